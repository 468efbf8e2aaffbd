"""asyncq in a Starlette or FastAPI application."""

# ruff: noqa: E402
from asyncq.values.extras import require

require("web", "starlette", "jinja2")

from asyncq.web.dashboard_app.app import dashboard as dashboard
from asyncq.web.events import events_endpoint as events_endpoint
from asyncq.web.sessions import JobSessionMiddleware as JobSessionMiddleware
