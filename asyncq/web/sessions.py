"""Tying the jobs that a request enqueues to that request's session."""

import inspect
from collections.abc import Awaitable, Callable

from starlette.requests import HTTPConnection, Request
from starlette.types import ASGIApp, Receive, Scope, Send

from asyncq import Queue, UsageError

type SessionFunction = Callable[[HTTPConnection], Awaitable[str | None] | str | None]


class SessionFinder:
    """Asks the application's function, which is the only source of a session."""

    def __init__(self, queue: Queue, function: SessionFunction) -> None:
        if not callable(function):
            raise UsageError(
                "session= must be a function that takes the request, such as "
                'lambda request: request.cookies.get("session").'
            )
        self._queue, self._function = queue, function

    async def find(self, request: HTTPConnection) -> str | None:
        answer = self._function(request)
        session = await answer if inspect.isawaitable(answer) else answer
        if not isinstance(session, str | None):
            raise UsageError(
                f"The session function must return a string or None, not {type(session).__name__}. "
                "Return the session's id, as str(id)."
            )
        try:
            with self._queue.session(session):
                return session
        except UsageError:  # an empty or oversized cookie is nobody's session, and no server error
            return None


class JobSessionMiddleware:
    """Runs each request and WebSocket inside `queue.session(...)`.

    `session` takes the request and returns its session id or None. It may be async.
    """

    def __init__(self, app: ASGIApp, queue: Queue, *, session: SessionFunction) -> None:
        self._app, self._queue = app, queue
        self._sessions = SessionFinder(queue, session)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] not in ("http", "websocket"):
            return await self._app(scope, receive, send)
        # Without `receive`, the function cannot use up the body that the route needs.
        request = Request(scope) if scope["type"] == "http" else HTTPConnection(scope)
        with self._queue.session(await self._sessions.find(request)):
            await self._app(scope, receive, send)
