"""The dashboard over HTTP: its pages, its guard and its forms."""

import html
import re
import signal
import socket
from functools import partial

import pytest
from fastapi import FastAPI, HTTPException
from starlette.responses import RedirectResponse

from asyncq import Fail, Queue, Rate, UsageError
from asyncq.web import dashboard
from tests.support.operating import client_of, loopback_client, mounted, printed_url
from tests.support.stores import sqlite_only
from tests.support.waiting import state, states

PAGES = ["/", "/jobs", "/jobs/1", "/matching/cancel?task=work", "/metrics", "/static/page.css"]
ACTIONS = ["/jobs/1/cancel", "/matching/cancel?task=work", "/tasks/pause?task=work"]


@pytest.fixture
async def client(queue):
    async with client_of(mounted(queue)) as client:
        yield client


async def submit(client, path, headers=None, **fields):
    secret = re.search(r'name="csrf" value="(\w+)"', (await client.get("/ops/")).text)[1]
    return await client.post(f"/ops{path}", data={"csrf": secret, **fields}, headers=headers)


def listed(response):
    return [int(job) for job in re.findall(r'href="/ops/jobs/(\d+)"', response.text)]


@sqlite_only
def test_authorize_is_required(queue):
    with pytest.raises(TypeError, match="authorize"):
        dashboard(queue)
    with pytest.raises(UsageError, match="authorize"):
        dashboard(queue, authorize=True)


def is_admin(request):
    return request.headers.get("x-user") == "admin"


async def is_admin_later(request, *_):
    return is_admin(request)


@sqlite_only
@pytest.mark.parametrize(
    "authorize", [is_admin, is_admin_later, partial(is_admin_later), lambda r: is_admin_later(r)]
)
async def test_authorize_guards_every_route(queue, runs, authorize):
    await queue.enqueue(runs.task()())
    async with client_of(mounted(queue, authorize=authorize)) as client:
        for path in PAGES:
            assert (await client.get(f"/ops{path}", headers={"x-user": "admin"})).status_code == 200
        for path in [*PAGES, *ACTIONS, "/nothing"]:
            for method in ("GET", "POST"):
                refusal = await client.request(method, f"/ops{path}")
                assert (refusal.status_code, refusal.text) == (
                    403,
                    "You may not use this dashboard.",
                )


@sqlite_only
async def test_authorize_may_answer_by_itself(queue):
    def challenge(request):
        raise HTTPException(401, headers={"www-authenticate": "Basic"})

    app = FastAPI()
    app.mount("/a", dashboard(queue, authorize=lambda request: RedirectResponse("/login")))
    app.mount("/b", dashboard(queue, authorize=challenge))
    async with client_of(app) as client:
        assert (await client.get("/a/")).headers["location"] == "/login"
        assert (await client.get("/b/")).headers["www-authenticate"] == "Basic"


@sqlite_only
@pytest.mark.parametrize(("at", "base"), [("", ""), ("/a b/é", "/a%20b/%C3%A9")])
async def test_every_link_works_wherever_it_is_mounted(queue, runs, at, base):
    work = runs.task()
    await queue.chain([work(), work()], group="a&b")
    to_visit, seen = [f"{base}/"], set()
    async with client_of(mounted(queue, at)) as client:
        while to_visit:
            if (link := to_visit.pop()) not in seen:
                seen.add(link)
                assert link.startswith(f"{base}/") and not link.startswith("//")
                page = await client.get(link)
                assert page.status_code == 200, link
                to_visit += map(html.unescape, re.findall(r'(?:href|src)="([^#"]+)"', page.text))
    assert {f"{base}/jobs/2", f"{base}/jobs?group=a%26b", f"{base}/static/live.js"} < seen


async def test_the_list_filters_and_pages(queue, runs, box, client):
    work = runs.task()
    failed = await queue.enqueue(runs.broken()())
    await box.run()
    jobs = [job.id for job in await queue.enqueue_many((work() for _ in range(60)), group="g")]
    first = await client.get("/ops/jobs?task=work&state=&group=g")
    older = html.unescape(re.search(r'rel="next" href="([^"]+)"', first.text)[1])
    assert listed(first) + listed(await client.get(older)) == jobs[::-1]
    assert listed(await client.get("/ops/jobs?state=failed")) == [failed.id]
    assert "No job matches" in (await client.get("/ops/jobs?group=other")).text


async def test_a_jobs_page_has_its_reason_and_failures_but_no_session(queue, runs, box, client):
    job = await queue.enqueue(runs.task(failures=1)("a label"), session="secret-session")
    await box.run()
    pages = [(await client.get(f"/ops{path}")).text for path in PAGES]
    page = (await client.get(f"/ops/jobs/{job.id}")).text
    assert "waiting to retry until" in page and "Traceback" in page and "a label" in page
    assert "secret-session" not in "".join(pages)


async def test_the_graph_reaches_two_generations_and_says_when_it_is_cut(queue, runs, client):
    work = runs.task()
    chain = [job.id for job in await queue.chain(work() for _ in range(7))]
    page = await client.get(f"/ops/jobs/{chain[3]}")
    assert listed(page) == chain[1:6] and page.text.count('class="edge"') == 4
    assert "left out" not in page.text
    await queue.enqueue_many((work() for _ in range(30)), after=chain[6])
    page = await client.get(f"/ops/jobs/{chain[6]}")
    assert len(listed(page)) == 11 and "left out" in page.text


@sqlite_only
async def test_a_jobs_text_stays_text_and_large_arguments_are_cut(queue, box, client):
    markup = "\"'><b>bold</b>{{ 7 * 7 }}"

    @queue.task(name=markup, rate=Rate.every(60, key="text", name=markup))
    async def odd(text: str, padding: str) -> None:
        raise Fail(text)

    queue.schedule(odd("", ""), every=60, name=markup)
    await queue.chain([odd(markup, "x" * 10**6), odd(markup, "")], group=markup)
    await box.run()
    for path in ("/", "/jobs", "/jobs/1", "/matching/retry"):
        page = await client.get(f"/ops{path}", params={"task": markup, "group": markup})
        assert "<b>" not in page.text and "&lt;b&gt;bold&lt;/b&gt;{{" in page.text
        assert len(page.text) < 100_000
        assert "script-src 'self'" in page.headers["content-security-policy"]


async def test_bad_addresses_get_a_page_that_says_why(client):
    for path, status, words in [
        ("/jobs/7", 404, "no job 7"),
        (f"/jobs/{2**70}", 404, "Not Found"),
        (f"/jobs/{'9' * 5000}", 404, "Not Found"),
        ("/jobs/seven", 404, "Not Found"),
        ("/jobs?state=done", 400, "state must be"),
        ("/jobs?before=x", 400, "before must be"),
        (f"/jobs?before={2**70}", 400, "before must be"),
        ("/jobs?task=%00", 400, "NUL"),
        ("/?span=year", 400, "span must be"),
        ("/matching/cancel", 400, "Choose a task"),
        ("/matching/delete?task=a", 404, "Not Found"),
        ("/jobs/1/cancel", 405, "Not Allowed"),
    ]:
        page = await client.get(f"/ops{path}")
        assert (page.status_code, words in page.text) == (status, True), path


async def test_a_missing_store_gives_503(url):
    async with Queue(url, create=False) as missing, client_of(mounted(missing)) as client:
        page = await client.get("/ops/")
    assert page.status_code == 503 and "no asyncq store" in page.text


async def test_a_bulk_change_states_its_count_first(queue, runs, box, client):
    broken = runs.broken()
    jobs = await queue.enqueue_many([broken(), broken(), runs.task()()], group="g")
    await box.run()
    assert "Retry 2 jobs?" in (await client.get("/ops/matching/retry?group=g")).text
    assert await states(*jobs) == ["failed", "failed", "succeeded"]
    done = await submit(client, "/matching/retry?group=g", back="/jobs?group=g")
    assert done.headers["location"] == "/ops/jobs?group=g&done=retry&n=2"
    assert "2 jobs were retried" in (await client.get(done.headers["location"])).text
    assert await states(*jobs) == ["ready", "ready", "succeeded"]


@sqlite_only
async def test_a_form_from_elsewhere_changes_nothing(queue, runs, client):
    job = await queue.enqueue(runs.task()())
    for path in ACTIONS:
        client.cookies.clear()
        assert (await client.post(f"/ops{path}", data={"csrf": ""})).status_code == 403
        assert (await submit(client, path, csrf="é" * 32)).status_code == 403
        assert (await submit(client, path, back="x" * 100_000)).status_code == 413
        for headers in (
            {"origin": "http://127.0.0.1:1"},
            {"origin": "null"},
            {"sec-fetch-site": "same-site"},
        ):
            assert (await submit(client, path, headers)).status_code == 403
    assert await state(job) == "ready" and not (await queue.overview()).tasks[0].paused
    done = await submit(client, ACTIONS[0], {"origin": "http://127.0.0.1"}, back="//elsewhere")
    assert done.headers["location"] == "/ops/?done=cancel&n=1"
    assert await state(job) == "cancelled"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
async def test_the_command_serves_it_behind_a_token(queue, processes, stop):
    await queue.pause("mail")
    server = processes.python("-m", "asyncq", "dashboard", "--port", "0")
    address = await printed_url(server)
    base, token = address.split("?token=")
    async with loopback_client() as client:
        for wrong in (base, f"{base}?token=é", f"{base}static/page.css"):
            assert (await client.get(wrong)).status_code == 403
        bearer = {"authorization": f"Bearer {token}"}
        assert "asyncq_jobs" in (await client.get(f"{base}metrics", headers=bearer)).text
        assert "mail" in (await client.get(address)).text
        assert (await client.get(f"{base}jobs")).status_code == 200  # by the cookie
    server.send_signal(stop)
    assert (await server.succeeds()).count(token) == 1


@sqlite_only
async def test_a_port_in_use_gets_one_sentence(queue, processes):
    await queue.pause("mail")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        server = processes.python("-m", "asyncq", "dashboard", f"--port={taken.getsockname()[1]}")
        assert await server.exit_code() == 1
    [line] = server.output.splitlines()
    assert "in use" in line and "--port" in line


async def test_the_overview_shows_stored_and_paused_schedules(queue, client):
    work = queue.task(name="work")(lambda: None)
    await queue.set_schedule("<b>ann", work(), every=60)
    await queue.set_schedule("bob", work(), every=60)
    await queue.pause(schedule="bob")
    await queue.pause(all=True)
    page = (await client.get("/ops/")).text
    schedules = page.partition('id="schedules"')[2]
    assert "&lt;b&gt;ann</bdi>" in schedules and "the queue is paused" in page
    assert schedules.count(">paused<") == 1 and "no worker" not in schedules
