"""The webhook task, against a real HTTP server on loopback."""

import base64
import hmac
import json
import logging
import socket
from types import SimpleNamespace

import pytest
from fastapi import FastAPI, Request, Response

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
    app, receiver = FastAPI(), SimpleNamespace(posts=[], statuses=[])

    @app.post("/{path}")
    async def receive(request: Request):
        receiver.posts.append((request.headers, await request.body()))
        status = receiver.statuses.pop() if receiver.statuses else 200
        return Response(str(request.url), status, {"location": "/elsewhere"})

    async with serving(app) as url:
        receiver.url = f"{url}/token-in-path"
        yield receiver


def is_signed(headers, body):
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.{body.decode()}"
    expected = base64.b64encode(hmac.new(KEY, signed.encode(), "sha256").digest()).decode()
    return headers["webhook-signature"] == f"v1,{expected}"


@sqlite_only
@pytest.mark.parametrize("secret", [SECRET, SECRET.rstrip("="), KEY, KEY.decode()], ids=range(4))
async def test_an_ending_is_posted_and_signed(queue, box, receiver, secret):
    error = "<!channel>\r\nX-Added: 1"
    await end_a_job(queue, box, notify.webhook(receiver.url, secret=secret), error, group="acme")
    ((headers, body),) = receiver.posts
    assert is_signed(headers, body) and "x-added" not in headers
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
        ({"headers": {"Authorization": "token-\r\nX: y"}}, "one line"),
    ],
)
def test_bad_settings_are_refused_without_being_shown(options, message):
    with pytest.raises(UsageError, match=message) as refusal:
        notify.webhook(**({"url": "http://127.0.0.1/", "secret": SECRET} | options))
    assert "token-" not in str(refusal.value)
