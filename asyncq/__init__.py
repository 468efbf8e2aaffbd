"""An asyncio job queue that spreads load over time, on SQLite or PostgreSQL."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asyncq import metrics as metrics
    from asyncq import notify as notify
    from asyncq import testing as testing
    from asyncq import web as web
    from asyncq.context import CurrentJob, current_job
    from asyncq.errors import (
        AsyncqError,
        Fail,
        InvalidArguments,
        InvalidResult,
        JobFailed,
        JobNotFound,
        ProcessDied,
        QueueFull,
        SessionExpired,
        StoreError,
        StoreUnavailable,
        UsageError,
    )
    from asyncq.info import Event, Failure, JobInfo, JobState
    from asyncq.job import Job
    from asyncq.limits import Concurrency, Rate, Snooze
    from asyncq.overview import Overview, Sample
    from asyncq.queue import Queue
    from asyncq.tasks import Call, Task, TaskOptions, task
    from asyncq.worker.worker import Worker

__all__ = [
    "AsyncqError", "Call", "Concurrency", "CurrentJob", "Event", "Fail", "Failure",
    "InvalidArguments", "InvalidResult", "Job", "JobFailed", "JobInfo", "JobNotFound", "JobState",
    "Overview", "ProcessDied", "Queue", "QueueFull", "Rate", "Sample", "SessionExpired", "Snooze",
    "StoreError", "StoreUnavailable", "Task", "TaskOptions", "UsageError", "Worker", "current_job",
    "task",
]  # fmt: skip

if not TYPE_CHECKING:
    _MODULES = ("errors", "info", "limits", "tasks", "context", "job", "queue", "worker.worker")

    def __getattr__(name: str) -> object:
        # Names load on first use, so that `asyncq --help` need not wait for pydantic.
        if name in ("testing", "web", "notify", "metrics"):
            return import_module(f"asyncq.{name}")
        for module in _MODULES if name in __all__ else ():
            if found := getattr(import_module(f"asyncq.{module}"), name, None):
                return globals().setdefault(name, found)
        raise AttributeError(f"module 'asyncq' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
