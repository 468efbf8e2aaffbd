"""A session's progress and endings, as Server-Sent Events."""

import json
import logging
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from datetime import timedelta

import anyio
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from asyncq import Event, Queue, StoreUnavailable, UsageError
from asyncq.web.sessions import SessionFinder, SessionFunction
from asyncq.web.shutdown import on_shutdown

log = logging.getLogger("asyncq")

_HEADERS = {
    "content-type": "text/event-stream; charset=utf-8",
    "cache-control": "no-store",
    "x-accel-buffering": "no",  # or nginx would hold events back
}
_RECONNECT = "retry: 1000\n"


def events_endpoint(
    queue: Queue, *, session: SessionFunction, keep_alive: float | timedelta = 15
) -> Callable[[Request], Awaitable[Response]]:
    """A route that sends the events of the request's session, and of no other.

    It resumes after the `Last-Event-ID` header, or else the `since` query parameter. Every
    `keep_alive`, it asks `session` again, and either sends a comment or ends the response.
    """
    sessions = SessionFinder(queue, session)
    seconds = keep_alive.total_seconds() if isinstance(keep_alive, timedelta) else keep_alive
    if not isinstance(seconds, int | float) or not seconds > 0:
        raise UsageError(
            f"keep_alive must be seconds or a timedelta, above 0, but got {keep_alive!r}."
        )

    async def job_events(request: Request) -> Response:
        """The progress and endings of this session's jobs, as Server-Sent Events."""
        found = await sessions.find(request)
        if found is None:
            return PlainTextResponse("Sign in to get events.", 401)

        async def signed_in() -> bool:
            # A cancellation would cut short the function's cleanup, such as closing a database.
            with anyio.CancelScope(shield=True):
                current = await sessions.find(request)
            return current == found

        since = request.headers.get("last-event-id") or request.query_params.get("since")
        return _EventResponse(queue, found, since, seconds, signed_in)

    return job_events


class _EventResponse(Response):
    def __init__(
        self,
        queue: Queue,
        session: str,
        since: str | None,
        keep_alive: float,
        signed_in: Callable[[], Awaitable[bool]],
    ) -> None:
        self.status_code, self.background = 200, None
        self.init_headers(_HEADERS)
        self._queue, self._session, self._since = queue, session, since
        self._keep_alive, self._signed_in = keep_alive, signed_in
        self._started = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            resumed = self._follow(self._since) if self._since else None
        except UsageError:
            refusal = "Last-Event-ID or since must be the id of an earlier event. Or leave it out."
            return await PlainTextResponse(refusal, 400)(scope, receive, send)
        if scope["method"] == "HEAD":
            return await self._write(send, "", more=False)
        sending = anyio.CancelScope()
        with on_shutdown(scope, sending.cancel):
            with sending:
                async with anyio.create_task_group() as group:
                    group.start_soon(self._relay, resumed, send, sending.cancel)
                    group.start_soon(self._send_keep_alives, send, sending.cancel)
                    while (await receive())["type"] != "http.disconnect":
                        pass
                    return group.cancel_scope.cancel()
            await self._write(send, "", more=False)

    def _follow(self, since: str) -> AsyncGenerator[Event]:
        return self._queue.events(session=self._session, since=since)

    async def _relay(
        self, resumed: AsyncGenerator[Event] | None, send: Send, end: Callable[[], None]
    ) -> None:
        try:
            since = self._since or await self._queue.cursor()
            async with aclosing(resumed or self._follow(since)) as events:
                # An id without data gives the browser a place to resume from, before any event.
                await self._write(send, f"{_RECONNECT}id: {since}\n\n")
                async for event in events:
                    await self._write(send, _encode(event))
        except StoreUnavailable as error:
            # Browsers come back after a response that ends, but never after an error status.
            log.warning("Events cannot be sent for now: %s", error)
        end()

    async def _send_keep_alives(self, send: Send, end: Callable[[], None]) -> None:
        await anyio.sleep(self._keep_alive)
        while await self._signed_in():
            if self._started:  # the headers tell the client that it will miss nothing from then on
                await self._write(send, ": keep-alive\n\n")
            await anyio.sleep(self._keep_alive)
        end()

    async def _write(self, send: Send, text: str, more: bool = True) -> None:
        if not self._started:
            self._started = True
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        await send({"type": "http.response.body", "body": text.encode(), "more_body": more})


def _encode(event: Event) -> str:
    """JSON escapes line breaks, so a job's message cannot add a field or an event."""
    data = {name: getattr(event, name) for name in ("job_id", "state", "progress", "message")}
    return f"id: {event.id}\ndata: {json.dumps(data)}\n\n"
