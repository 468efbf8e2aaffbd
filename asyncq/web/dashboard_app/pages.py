"""The pages. None of them changes anything."""

import re
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
lazy from prometheus_client.exposition import choose_encoder

from asyncq import Queue
from asyncq.values.errors import bad_option
from asyncq.web.dashboard_app.charts import charts
from asyncq.web.dashboard_app.graph import graph_around
from asyncq.web.dashboard_app.rendering import render
lazy from asyncq.metrics import registry_of

_SPANS = {"5m": 300, "15m": 900, "1h": 3600}
_PAGE_SIZE = 50


def queue_of(request: Request) -> Queue:
    queue: Queue = request.app.state.queue
    return queue


def filters_of(request: Request) -> Any:
    """The filters in the query. A form sends those that were left blank too."""
    query = request.query_params
    return {name: query[name] for name in ("task", "state", "group") if query.get(name)}


def job_id_of(request: Request) -> int:
    given = request.path_params["id"]
    if not re.fullmatch("[0-9]{1,18}", given):
        raise HTTPException(404)
    return int(given)


async def overview(request: Request) -> Response:
    queue, query = queue_of(request), request.query_params
    span, task = query.get("span", "15m"), query.get("task") or None
    if span not in _SPANS:
        raise bad_option("span", f"one of {', '.join(_SPANS)}", span)
    now = await queue.overview()
    samples = await queue.history(_SPANS[span], task=task)
    tasks = [each for each in now.tasks if each.in_use]
    drawn = charts(samples, [each for each in tasks if task in (None, each.name)])
    view = {"spans": _SPANS, "span": span, "charted": task}
    return render(request, "overview.html", overview=now, tasks=tasks, charts=drawn, **view)


async def jobs(request: Request) -> Response:
    queue, filters = queue_of(request), filters_of(request)
    given = request.query_params.get("before")
    try:
        before = int(given) if given else None
    except ValueError:
        raise bad_option("before", "a job's id", given) from None
    found = await queue.jobs(limit=_PAGE_SIZE, before=before, **filters)
    now = await queue.overview()
    page = {"before": before, "older": found[-1].id if len(found) == _PAGE_SIZE else None}
    return render(request, "jobs.html", jobs=found, filters=filters, overview=now, **page)


async def job(request: Request) -> Response:
    queue = queue_of(request)
    handle = queue.job(job_id_of(request))
    info = await handle.info()
    failures, graph = await handle.failures(), await graph_around(queue, info)
    return render(request, "job.html", job=info, failures=failures, graph=graph)


def metrics(request: Request) -> Response:
    """A plain function, which Starlette runs in a thread: collectors block."""
    encode, content_type = choose_encoder(request.headers.get("accept", ""))
    return Response(encode(registry_of(queue_of(request))), media_type=content_type)
