"""Forms that another site cannot forge.

A form repeats a secret from the browser's cookie. A neighbour on the same domain could plant that
cookie, so the browser's own word on where the form came from must agree too.
"""

import re
import secrets
from urllib.parse import parse_qsl

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

_COOKIE = "asyncq_csrf"
_LARGEST_FORM = 64 * 1024


def form_secret(request: Request) -> str:
    known = request.cookies.get(_COOKIE, "")
    return known if re.fullmatch("[0-9a-f]{32}", known) else secrets.token_hex(16)


def remember_secret(request: Request, response: Response, secret: str) -> None:
    if request.cookies.get(_COOKIE) != secret:
        secure = request.url.scheme == "https"
        response.set_cookie(_COOKIE, secret, httponly=True, samesite="lax", secure=secure)


async def read_form(request: Request) -> dict[str, str]:
    """The fields of a form that came from one of the dashboard's own pages."""
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _LARGEST_FORM:
            raise HTTPException(413, "The form is too large.")
    fields = dict(parse_qsl(body.decode(errors="replace")))
    agrees = secrets.compare_digest(fields.get("csrf", "").encode(), form_secret(request).encode())
    if not (agrees and _is_same_origin(request)):
        raise HTTPException(
            403, "Nothing was changed: the form is not from this dashboard. Reload it and retry."
        )
    return fields


def _is_same_origin(request: Request) -> bool:
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        return site == "same-origin"
    if origin := headers.get("origin"):  # over plain HTTP, browsers tell only this
        return origin.partition("://")[2] in (headers.get("host"), headers.get("x-forwarded-host"))
    return True
