"""The Server-Sent Events endpoint, on a real server."""

import asyncio

import pytest
from starlette.middleware.gzip import GZipMiddleware

from asyncq import StoreUnavailable, UsageError, current_job
from asyncq.web import events_endpoint
from tests.support.browser import page, serving  # noqa: F401
from tests.support.site import client_of, from_cookie, listening, make_site
from tests.support.stores import sqlite_only
from tests.support.tasks import echo
from tests.support.waiting import until


@pytest.fixture
async def site(queue):
    async with serving(make_site(queue)) as url:
        yield url


@pytest.fixture
def end_job(queue):
    """Ends a job of that session, and gives the event that its listeners should get."""
    queue.include(echo)

    async def end_job(session):
        job = await queue.enqueue(echo(), session=session)
        await job.cancel()
        return {"job_id": job.id, "state": "cancelled", "progress": None, "message": None}

    return end_job


async def test_progress_and_the_ending_arrive_and_text_stays_text(queue, site, gate):
    text = 'one\n\ndata: {"job_id": 0}\r\nid: 9-9\u2028é'

    @queue.task
    async def export() -> None:
        current_job().progress(0.5, text)
        await gate.wait("export")

    async with listening(site, "ann") as ann, queue.worker():
        assert ann.response.headers["content-type"].startswith("text/event-stream")
        assert ann.response.headers["cache-control"] == "no-store"
        job = await queue.enqueue(export(), session="ann")
        progress = {"job_id": job.id, "state": "running", "progress": 0.5, "message": text}
        assert await ann.event() == progress
        gate.open("export")
        assert (await ann.event())["state"] == "succeeded"


async def test_users_hear_only_of_their_own_jobs(site, end_job):
    async with listening(site, "ann") as ann, listening(site, "bob", session="ann") as bob:
        endings = [await end_job(session) for session in (None, "ann", "bob", "ann", "bob")]
        assert [await ann.event(), await ann.event()] == endings[1::2]
        assert [await bob.event(), await bob.event()] == endings[2::2]
    async with listening(site, "bob", last_id="0-0") as bob:
        assert [await bob.event(), await bob.event()] == endings[2::2]


async def test_a_reconnection_misses_nothing_even_before_the_first_event(site, end_job):
    await end_job("ann")  # before she first connected
    async with listening(site, "ann") as ann:
        pass
    for _ in range(2):
        missed = [await end_job("ann"), await end_job("ann")]
        async with listening(site, "ann", ann.last_id) as ann:
            assert [await ann.event(), await ann.event()] == missed


async def test_since_covers_a_page_load_and_the_header_overrides_it(queue, site, end_job):
    since = await queue.cursor()
    first, second = await end_job("ann"), await end_job("ann")
    async with listening(site, "ann", since=since) as ann:
        assert await ann.event() == first
    async with listening(site, "ann", ann.last_id, since=since) as ann:
        assert await ann.event() == second


@sqlite_only
async def test_a_browser_resumes_before_its_first_event(queue, end_job, page):  # noqa: F811
    asked, missed = [], []

    async def session(request):
        asked.append(request.headers.get("last-event-id"))
        if asked[-1] and not missed:  # it is between two connections
            missed.append(await end_job("ann"))
        return "ann" if asked[-1] or not await page.evaluate("window.opened") else None

    async with serving(make_site(queue, session, keep_alive=0.05)) as url:
        await page.goto(f"{url}/openapi.json")
        heard = await page.evaluate("""new Promise((resolve) => {
            const events = new EventSource("/events");
            events.onopen = () => { window.opened = true; };
            events.onerror = () => events.readyState === events.CLOSED && resolve("gave up");
            events.onmessage = ({data}) => { events.close(); resolve(JSON.parse(data)); };
        })""")
    assert [heard] == missed


@sqlite_only
async def test_no_session_gets_no_events(site):
    for session in (None, "", "x" * 1025):
        async with client_of(site, session) as client:
            answer = await client.get("/events", params={"session": "ann", "since": "0-0"})
        assert (answer.status_code, answer.text) == (401, "Sign in to get events.")


@sqlite_only
async def test_a_bad_cursor_is_refused_and_not_echoed(site):
    async with client_of(site, "ann") as client:
        bad = ["nonsense", "1-", "-1-1", "9" * 30 + "-1", "<script>", "1-²"]
        answers = [await client.get("/events", headers={"last-event-id": b.encode()}) for b in bad]
        answers.append(await client.get("/events", params={"since": "1-1\ndata: x"}))
    ((status, text),) = {(answer.status_code, answer.text) for answer in answers}
    assert status == 400 and "Last-Event-ID" in text


async def test_a_cursor_from_the_future_hides_nothing(site, end_job):
    async with listening(site, "ann", last_id="999999-1") as ann:
        ending = await end_job("ann")
        assert await ann.event() == ending


@sqlite_only
async def test_head_is_answered_at_once(site):
    async with client_of(site, "ann") as client:
        for _ in range(2):  # the second waits for the first to end
            assert (await client.head("/events")).status_code == 200


@sqlite_only
async def test_keep_alives_go_on_until_the_user_signs_out(queue, end_job):
    signed_in = {"ann": "ann"}
    app = make_site(queue, lambda request: signed_in.get(from_cookie(request)), keep_alive=0.01)
    async with serving(app) as url, listening(url, "ann") as ann:
        assert [await ann.message(), await ann.message()] == [{"": "keep-alive"}] * 2
        ending = await end_job("ann")
        assert await ann.event() == ending
        signed_in.clear()
        assert set(await ann.rest()) <= {": keep-alive", ""}


@sqlite_only
async def test_it_works_as_a_fastapi_route_behind_other_middleware(queue, end_job):
    app = make_site(queue)
    app.router.routes.pop()
    app.add_api_route("/events", events_endpoint(queue, session=from_cookie))
    app.add_middleware(GZipMiddleware, minimum_size=1)
    app.middleware("http")(lambda request, call_next: call_next(request))
    async with serving(app) as url, listening(url, "ann") as ann:
        ending = await end_job("ann")
        assert await ann.event() == ending


@sqlite_only
async def test_a_client_that_leaves_is_let_go(queue):
    app, left = make_site(queue), asyncio.Event()

    async def watched(scope, receive, send):
        await app(scope, receive, send)
        left.set()

    async with serving(watched) as url:
        async with listening(url, "ann"):
            assert not left.is_set()
        await until(left.is_set)


@sqlite_only
async def test_a_store_that_is_down_lets_the_browser_come_back(queue, site, monkeypatch, caplog):
    async def give_up():  # the real store takes 30 s to do so
        raise StoreUnavailable("It stayed locked.")

    monkeypatch.setattr(queue, "cursor", give_up)
    async with client_of(site, "ann") as client:
        answer = await client.get("/events")
    assert (answer.status_code, answer.text) == (200, "")
    assert "It stayed locked." in caplog.text


@sqlite_only
@pytest.mark.parametrize("keep_alive", [0, -1, float("nan"), "15"])
def test_a_bad_keep_alive_is_refused(queue, keep_alive):
    with pytest.raises(UsageError, match="keep_alive"):
        events_endpoint(queue, session=from_cookie, keep_alive=keep_alive)
