"""What e-mails and webhooks have in common."""

import inspect
from collections.abc import Awaitable, Callable
from typing import cast

from asyncq import AsyncqError, Fail, JobInfo, current_job

type PerJob[T] = T | Callable[[JobInfo], Awaitable[T] | T]

TIMEOUT = 60


class DeliveryFailed(AsyncqError):
    """The receiver could not be reached, or did not take the notice."""


class DeliveryRefused(DeliveryFailed, Fail):
    """The receiver has refused the notice for good, so the job is not retried."""


def summary(info: JobInfo) -> str:
    """One line about an ending. It holds no text from the job's arguments, result or error."""
    verb = "was " if info.state in ("cancelled", "skipped") else ""
    return f"Job {info.id} ({info.task}) {verb}{info.state}"


async def value_for[T](info: JobInfo, option: PerJob[T]) -> T:
    value = option(info) if callable(option) else option
    return cast(T, await value if inspect.isawaitable(value) else value)


def notice_id(info: JobInfo) -> str:
    """The same on every attempt, so that a receiver can drop repeats.

    The time keeps it apart from the notices of another store, whose jobs have the same ids.
    """
    return f"asyncq-{current_job().id}-{info.finished_at or info.created_at:%Y%m%d%H%M%S%f}"
