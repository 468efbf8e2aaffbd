"""The middleware that ties a request's enqueues to its session."""

import asyncio

import httpx
import pytest
from fastapi import BackgroundTasks, FastAPI, Request

from asyncq import UsageError, current_job
from asyncq.web import JobSessionMiddleware
from tests.support.site import from_cookie
from tests.support.stores import sqlite_only
from tests.support.waiting import drain, result


async def from_cookie_later(request):
    await asyncio.sleep(0)
    return from_cookie(request)


@pytest.fixture
def whose(queue):
    @queue.task
    async def whose() -> str | None:
        return current_job().session

    return whose


@pytest.fixture
def post(queue, whose):
    """Posts to a site with the middleware, and gives the answer."""
    app = FastAPI()

    @app.post("/async")
    async def in_the_loop(request: Request):
        return {"job": (await queue.enqueue(whose())).id, "body": (await request.body()).decode()}

    @app.post("/def")
    def in_a_thread():
        return {"job": queue.sync.enqueue(whose()).id}

    @app.post("/later")
    async def after_the_response(background: BackgroundTasks):
        background.add_task(queue.enqueue, whose())

    async def post(path, cookie=None, session=from_cookie):
        transport = httpx.ASGITransport(JobSessionMiddleware(app, queue, session=session))
        headers = {} if cookie is None else {"cookie": f"session={cookie}"}
        async with httpx.AsyncClient(transport=transport, base_url="http://site") as client:
            return (await client.post(path, headers=headers, content="text")).json()

    return post


@pytest.mark.parametrize(
    ("path", "session"), [("/async", from_cookie_later), ("/def", from_cookie)]
)
async def test_simultaneous_requests_keep_their_own_sessions(queue, post, path, session):
    cookies = ["ann", "bob", None] * 5
    answers = await asyncio.gather(*(post(path, cookie, session) for cookie in cookies))
    await drain(queue)
    assert [await result(queue.job(answer["job"])) for answer in answers] == cookies


@sqlite_only
async def test_a_background_task_has_the_session(queue, post):
    await post("/later", "ann")
    assert await queue.count(session="ann") == 1


@sqlite_only
@pytest.mark.parametrize("cookie", [None, "", "x" * 1025, r'"a\000b"'], ids=range(4))
async def test_a_missing_or_unusable_cookie_is_no_session(queue, post, cookie):
    with queue.session("left over in the server's context"):
        answer = await post("/async", cookie)
    await drain(queue)
    assert await result(queue.job(answer["job"])) is None
    assert answer["body"] == "text"


@sqlite_only
async def test_a_websocket_has_its_session_and_the_lifespan_has_none(queue, whose):
    async def app(scope, receive, send):
        await queue.enqueue(whose())

    middleware = JobSessionMiddleware(app, queue, session=from_cookie)
    await middleware({"type": "lifespan"}, None, None)
    await middleware({"type": "websocket", "headers": [(b"cookie", b"session=ann")]}, None, None)
    assert (await queue.count(), await queue.count(session="ann")) == (2, 1)


@sqlite_only
async def test_mistakes_in_the_session_function_are_named(post):
    with pytest.raises(UsageError, match="must be a function") as refusal:
        await post("/async", session="a-secret-id")
    assert "a-secret-id" not in str(refusal.value)
    with pytest.raises(UsageError, match="string or None, not int"):
        await post("/async", session=lambda request: 7)
