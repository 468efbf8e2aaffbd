"""Retry, cancel, pause and resume."""

import re

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from asyncq import UsageError
from asyncq.values.info import RETRYABLE, UNFINISHED
from asyncq.web.dashboard_app.forms import read_form
from asyncq.web.dashboard_app.pages import filters_of, job_id_of, queue_of
from asyncq.web.dashboard_app.rendering import path, render

_APPLIES_TO = {"retry": RETRYABLE, "cancel": UNFINISHED}
_OWN_PAGE = re.compile(r"/(jobs(/\d+)?)?(\?[\w%=&+.~-]+)?", re.ASCII)


async def change_job(request: Request) -> Response:
    action, form = _action(request, *_APPLIES_TO), await read_form(request)
    job = queue_of(request).job(job_id_of(request))
    changed = await (job.retry() if action == "retry" else job.cancel())
    return _go_back(request, form, done=action, n=int(changed))


async def change_matching(request: Request) -> Response:
    """A GET states how many jobs would change, and asks."""
    action, queue, filters = _action(request, *_APPLIES_TO), queue_of(request), filters_of(request)
    if not filters:
        raise UsageError(f"Choose a task, a state or a group whose jobs to {action}.")
    if request.method != "POST":
        states = [state for state in _APPLIES_TO[action] if filters.get("state") in (None, state)]
        count = await queue.count(**{**filters, "state": states})
        return render(request, "confirm.html", action=action, filters=filters, count=count)
    form = await read_form(request)
    changed = await (queue.retry if action == "retry" else queue.cancel)(**filters)
    return _go_back(request, form, done=action, n=changed)


async def change_task(request: Request) -> Response:
    action, form = _action(request, "pause", "resume"), await read_form(request)
    # In the query, because a browser rewrites line breaks in a form's fields.
    queue, task = queue_of(request), request.query_params.get("task", "")
    await (queue.pause if action == "pause" else queue.resume)(task)
    return _go_back(request, form, done=action)


def _action(request: Request, *known: str) -> str:
    action: str = request.path_params["action"]
    if action not in known:
        raise HTTPException(404)
    return action


def _go_back(request: Request, form: dict[str, str], **notice: object) -> Response:
    page = form["back"] if _OWN_PAGE.fullmatch(form.get("back", "")) else "/"
    query = path("", **notice).replace("?", "&" if "?" in page else "?")
    return RedirectResponse(f"{request.scope['asyncq.base']}{page}{query}", 303)
