"""Who may see the dashboard, and what a browser may do with its pages."""

import inspect
from collections.abc import Callable
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

type Authorize = Callable[[Request], object]

_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


class Guard:
    """Stands in front of the router, so that no route can be left out."""

    def __init__(self, app: ASGIApp, authorize: Authorize) -> None:
        self._app, self._authorize = app, authorize

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif scope["type"] != "http":
            await WebSocketClose()(scope, receive, send)
        elif refusal := await self._refusal(Request(scope)):
            await refusal(scope, receive, send_with_headers)
        else:
            # Mounts and proxies have both added to `root_path` by now.
            base = quote(scope.get("root_path", "").rstrip("/"))
            await self._app({**scope, "asyncq.base": base}, receive, send_with_headers)

    async def _refusal(self, request: Request) -> Response | None:
        try:
            if inspect.iscoroutinefunction(self._authorize):
                verdict = await self._authorize(request)
            else:
                verdict = await run_in_threadpool(self._authorize, request)  # it may block
            while inspect.isawaitable(verdict):  # a coroutine is true, whatever it would say
                verdict = await verdict
        except HTTPException as error:
            return PlainTextResponse(str(error.detail), error.status_code, error.headers)
        if isinstance(verdict, Response):
            return verdict
        return None if verdict else PlainTextResponse("You may not use this dashboard.", 403)
