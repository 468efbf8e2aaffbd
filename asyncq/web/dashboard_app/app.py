"""The dashboard's routes."""

from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from asyncq import AsyncqError, JobNotFound, Queue, StoreError
from asyncq.values.errors import bad_option
from asyncq.web.dashboard_app import actions, pages
from asyncq.web.dashboard_app.guard import Authorize, Guard
from asyncq.web.dashboard_app.rendering import render


def dashboard(queue: Queue, *, authorize: Authorize) -> ASGIApp:
    """An ASGI app to mount at any path.

    `authorize(request)`, plain or async, is asked about every request. A true value lets it in,
    and a false one gives 403. A `Response`, such as a redirect to a login page, is sent instead.
    """
    if not isinstance(queue, Queue):
        raise bad_option("The dashboard's queue", "a Queue", queue)
    if not callable(authorize):
        raise bad_option("authorize", "a function that takes the request", authorize)
    app = Starlette(
        routes=[
            Route("/", pages.overview),
            Route("/jobs", pages.jobs),
            Route("/jobs/{id}", pages.job),
            Route("/jobs/{id}/{action}", actions.change_job, methods=["POST"]),
            Route("/matching/{action}", actions.change_matching, methods=["GET", "POST"]),
            Route("/tasks/{action}", actions.change_task, methods=["POST"]),
            Route("/metrics", pages.metrics),
            Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        ],
        exception_handlers={HTTPException: _explain, AsyncqError: _explain},
    )
    app.state.queue = queue
    return Guard(app, authorize)


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        response = render(request, "error.html", error.status_code, message=error.detail)
        response.headers.update(error.headers or {})
        return response
    status = (
        404 if isinstance(error, JobNotFound) else 503 if isinstance(error, StoreError) else 400
    )
    return render(request, "error.html", status, message=str(error))
