"""An asyncio job queue that spreads load over time, on SQLite or PostgreSQL."""

# ruff: noqa: F401
# Names load on first use, so that `asyncq --help` need not wait for pydantic.
lazy import asyncq.metrics as metrics
lazy import asyncq.notify as notify
lazy import asyncq.testing as testing
lazy import asyncq.web as web
lazy from asyncq.client.job import Job
lazy from asyncq.client.queue import Queue
lazy from asyncq.tasks.current_job import CurrentJob, current_job
lazy from asyncq.tasks.decorator import batch, task, workflow
lazy from asyncq.tasks.signals import Signal
lazy from asyncq.tasks.task import Call, Task, TaskOptions, WorkflowOptions
lazy from asyncq.values.errors import (
    AsyncqError,
    AttemptStopped,
    Deadlock,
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
lazy from asyncq.values.info import Event, Failure, JobInfo, JobState
lazy from asyncq.values.limits import Concurrency, Ordered, Rate, Snooze
lazy from asyncq.values.overview import Overview, Sample
lazy from asyncq.values.workflows import HistoryEntry
lazy from asyncq.worker.worker import Worker

__all__ = [
    "AsyncqError", "AttemptStopped", "Call", "Concurrency", "CurrentJob", "Deadlock", "Event",
    "Fail", "Failure", "HistoryEntry", "InvalidArguments", "InvalidResult", "Job", "JobFailed",
    "JobInfo", "JobNotFound", "JobState", "Ordered", "Overview", "ProcessDied", "Queue",
    "QueueFull", "Rate", "Sample", "SessionExpired", "Signal", "Snooze", "StoreError",
    "StoreUnavailable", "Task", "TaskOptions", "UsageError", "Worker", "WorkflowOptions", "batch",
    "current_job", "task", "workflow",
]  # fmt: skip
