"""The webhook task, against a real HTTP server on loopback."""

import base64
import hmac
import json
import logging
import socket
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from types import SimpleNamespace

import pytest
from fastapi import FastAPI, Request, Response
from standardwebhooks import Webhook

from asyncq import UsageError, notify
from tests.support.browser import serving
from tests.support.notices import all_recorded, end_a_job
from tests.support.site import client_of
from tests.support.stores import sqlite_only
from tests.support.waiting import outcome

KEY = b"a signing key of 32 bytes, or so"
SECRET = f"whsec_{base64.b64encode(KEY).decode()}"


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
async def receiver():
    app, receiver = FastAPI(), SimpleNamespace(posts=[], statuses=[], headers={})

    @app.post("/{path}")
    async def receive(request: Request):
        receiver.posts.append((request.headers, await request.body()))
        status = receiver.statuses.pop() if receiver.statuses else 200
        return Response(str(request.url), status, {"location": "/elsewhere"} | receiver.headers)

    async with serving(app) as url:
        receiver.url = f"{url}/token-in-path"
        yield receiver


def is_signed(headers, body):
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.{body.decode()}"
    expected = base64.b64encode(hmac.new(KEY, signed.encode(), "sha256").digest()).decode()
    return headers["webhook-signature"] == f"v1,{expected}"


@sqlite_only
@pytest.mark.parametrize("secret", [SECRET, SECRET.rstrip("="), KEY], ids=range(3))
async def test_an_ending_is_posted_and_signed(queue, box, receiver, secret):
    error = "<!channel>\r\nX-Added: 1"
    await end_a_job(queue, box, notify.webhook(receiver.url, secret=secret), error, group="acme")
    ((headers, body),) = receiver.posts
    assert is_signed(headers, body) and "x-added" not in headers
    Webhook(secret).verify(body, dict(headers))
    assert headers["content-type"] == "application/json"
    data = {"id": 1, "task": "export", "state": "failed", "attempts": 1, "group": "acme"}
    assert json.loads(body) == {
        "type": "job.failed",
        "timestamp": box.now.isoformat().replace("+00:00", "Z"),
        "text": "Job 1 (export) failed",
        "data": data | {"error": f"Fail: {error}"},
    }


async def test_it_is_retried_under_one_id_and_keeps_no_credential(queue, box, receiver, caplog):
    caplog.set_level(logging.INFO, "httpx")
    receiver.statuses = [307, 429, 500]
    token = {"Authorization": "Bearer token-in-header"}
    task = notify.webhook(receiver.url, secret=SECRET, headers=token, backoff=5)
    notice = await end_a_job(queue, box, task, session="token-of-session")
    await box.advance(15)
    assert await outcome(notice) == ("succeeded", 4)
    assert len(receiver.posts) == 4 and all(is_signed(*post) for post in receiver.posts)
    ((_, sent),) = {(h["webhook-id"], h["authorization"]) for h, _ in receiver.posts}
    assert sent == token["Authorization"] and "token-of-session" not in str(receiver.posts)
    recorded = await all_recorded(notice, caplog)
    assert "answered 500" in recorded and "Redirects are not followed" in recorded
    assert "token-" not in recorded and SECRET not in recorded
    async with client_of(receiver.url) as client:
        await client.get("/the-apps-own")
    assert "the-apps-own" in caplog.text


@sqlite_only
@pytest.mark.parametrize(
    ("status", "state"),
    [
        *((status, "failed") for status in (410, 413, 415, 422)),
        *((status, "scheduled") for status in (400, 401, 404, 408, 429, 503)),
    ],
)
async def test_only_a_permanent_refusal_is_not_retried(queue, box, receiver, status, state):
    receiver.statuses = [status]
    notice = await end_a_job(queue, box, notify.webhook(receiver.url, secret=SECRET))
    assert await outcome(notice) == (state, 1)
    assert f"answered {status}" in (await notice.info()).error


@sqlite_only
@pytest.mark.parametrize(
    ("status", "asked", "wait"),
    [
        (429, "600", 600),
        (413, "600", 600),
        (503, timedelta(minutes=10), 600),
        (503, timedelta(minutes=-10), 30),
        (429, "0", 30),
        (429, "-5", 30),
        (429, "soon", 30),
        pytest.param(429, "9" * 400, 24 * 3600, id="endless"),
    ],
)
async def test_retry_after_lengthens_the_backoff(queue, box, receiver, status, asked, wait):
    if isinstance(asked, timedelta):
        asked = format_datetime(datetime.now(UTC) + asked, usegmt=True)
    receiver.statuses, receiver.headers = [500, status], {"retry-after": asked}
    notice = await end_a_job(queue, box, notify.webhook(receiver.url, secret=SECRET, backoff=30))
    receiver.headers = {}
    await box.advance(wait - 10)
    assert len(receiver.posts) == 1
    await box.advance(20)
    assert len(receiver.posts) == 2
    await box.advance(30)  # the second answer asked for nothing
    assert await outcome(notice) == ("succeeded", 3)


@sqlite_only
async def test_a_receiver_that_always_asks_for_a_wait_uses_up_the_retries(queue, box, receiver):
    receiver.statuses, receiver.headers = [429] * 10, {"retry-after": "600"}
    notice = await end_a_job(queue, box, notify.webhook(receiver.url, secret=SECRET, retries=2))
    await box.advance(1190)
    assert await outcome(notice) == ("scheduled", 2)
    await box.advance(20)
    assert await outcome(notice) == ("failed", 3)


@sqlite_only
async def test_a_chat_app_gets_its_own_payload_unsigned(queue, box, receiver):
    async def url(info):
        return receiver.url

    task = notify.webhook(url, secret=None, payload=lambda info: {"content": info.result})
    await end_a_job(queue, box, task)
    ((headers, body),) = receiver.posts
    assert json.loads(body) == {"content": "private text"} and "webhook-signature" not in headers


@sqlite_only
@pytest.mark.parametrize(("chosen", "state"), [(None, "succeeded"), ("token-in-path", "failed")])
async def test_a_function_may_give_no_url_but_not_a_bad_one(queue, box, caplog, chosen, state):
    notice = await end_a_job(queue, box, notify.webhook(lambda info: chosen, secret=SECRET))
    assert await outcome(notice) == (state, 1)
    assert "token-" not in await all_recorded(notice, caplog)


@sqlite_only
@pytest.mark.parametrize(
    ("listens", "timeout", "error"), [(False, 60, "ConnectError"), (True, 0.2, "timed out")]
)
async def test_a_dead_or_silent_receiver_is_retried(queue, box, caplog, listens, timeout, error):
    with socket.socket() as receiver:
        receiver.bind(("127.0.0.1", 0))
        if listens:
            receiver.listen()
        url = f"http://127.0.0.1:{receiver.getsockname()[1]}/token-in-path"
        notice = await end_a_job(queue, box, notify.webhook(url, secret=SECRET, timeout=timeout))
    assert await outcome(notice) == ("scheduled", 1)
    recorded = await all_recorded(notice, caplog)
    assert error in recorded and "token-" not in recorded


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"url": "127.0.0.1/token-"}, "URL must be"),
        ({"url": "http://127.0.0.1:token-/"}, "URL must be"),
        ({"url": None}, "URL must be"),
        ({"secret": ""}, "non-empty"),
        ({"secret": "whsec_token-é"}, "base64"),
        ({"secret": "token-of-any-text"}, r"pass secret\.encode\(\)"),
        ({"secret": SECRET.removeprefix("whsec_")}, "put whsec_ in front"),
        ({"backoff": "soon"}, "backoff must be"),
        ({"headers": {"Authorization": "token-\r\nX: y"}}, "one line"),
    ],
)
def test_bad_settings_are_refused_without_being_shown(options, message):
    with pytest.raises(UsageError, match=message) as refusal:
        notify.webhook(**({"url": "http://127.0.0.1/", "secret": SECRET} | options))
    assert "token-" not in str(refusal.value)
