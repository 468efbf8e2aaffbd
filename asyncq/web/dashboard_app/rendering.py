"""From a template to a page."""

import json
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse

from asyncq import JobState
from asyncq.values.checks import storable
from asyncq.values.figures import amount, span
from asyncq.web.dashboard_app.forms import form_secret, remember_secret


def path(route: str, **query: object) -> str:
    """A path below the dashboard's own, with those of the parameters that have a value."""
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{route}?{urlencode(given)}" if given else route


def render(request: Request, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    base, secret = request.scope["asyncq.base"], form_secret(request)

    def link(route: str, **query: object) -> str:
        return f"{base}{path(route, **query)}"

    page = _templates.get_template(template).render(
        link=link, csrf=secret, notice=_notice(request), status=status, **values
    )
    response = HTMLResponse(storable(page, 2**31), status)
    remember_secret(request, response, secret)
    return response


def _notice(request: Request) -> str | None:
    """What the last action did. A link can choose among these words, but not add its own."""
    done, count = request.query_params.get("done"), request.query_params.get("n", "")
    if done in ("pause", "resume"):
        return f"The task was {done}d."
    verb = {"retry": "retried", "cancel": "cancelled"}.get(done or "")
    if not (verb and count.isascii() and count.isdigit() and len(count) < 20):
        return None
    if count == "0":
        return f"Nothing could be {verb}."
    return f"1 job was {verb}." if count == "1" else f"{int(count):,} jobs were {verb}."


def _clip(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _json(value: Any, most: int, indent: int | None = None) -> str:
    """Arguments may run to megabytes, so only as much is encoded as is shown."""
    text = ""
    for piece in json.JSONEncoder(ensure_ascii=False, indent=indent).iterencode(value):
        if len(text := text + piece[: most + 1]) > most:
            break
    return _clip(text, most)


def _relative(moment: datetime, now: datetime) -> str:
    seconds = (moment - now).total_seconds()
    if abs(seconds) < 1:
        return "now"
    return f"in {span(seconds)}" if seconds > 0 else f"{span(-seconds)} ago"


_templates = Environment(
    loader=PackageLoader("asyncq.web.dashboard_app"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals.update(states=list(JobState), path=path)
_templates.filters.update(
    amount=amount, span=span, number="{:,}".format, clip=_clip, json=_json, relative=_relative
)
