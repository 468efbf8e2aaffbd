"""The dashboard as `asyncq dashboard` serves it: for those who hold one token."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from asyncq import Queue
from asyncq.web.dashboard_app.app import dashboard


def behind_token(queue: Queue, token: str, port: int) -> ASGIApp:
    """The token comes as `?token=`, as a bearer token, or in the cookie that the first sets."""
    cookie = f"asyncq_token_{port}"  # all ports of a host share their cookies

    def is_token(given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), token.encode())

    async def authorize(request: Request) -> object:
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        offered = (request.query_params.get("token"), request.cookies.get(cookie), bearer)
        return any(map(is_token, offered)) or PlainTextResponse(
            "Open the address that `asyncq dashboard` printed, with its token.", 403
        )

    guarded = dashboard(queue, authorize=authorize)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                value = f"{cookie}={token}; Path=/; HttpOnly; SameSite=Lax"
                MutableHeaders(scope=message).append("set-cookie", value)
            await send(message)

        in_query = scope["type"] == "http" and is_token(Request(scope).query_params.get("token"))
        await guarded(scope, receive, send_with_cookie if in_query else send)

    return app
