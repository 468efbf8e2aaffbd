"""What the queue tells about a job."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, ConfigDict


class JobState(StrEnum):
    WAITING = "waiting"
    SCHEDULED = "scheduled"
    READY = "ready"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    SKIPPED = "skipped"
    EXPIRED = "expired"

    @property
    def finished(self) -> bool:
        return self in FINISHED


QUEUED = ("waiting", "scheduled", "ready")
UNFINISHED = (*QUEUED, "running")
RETRYABLE = ("failed", "cancelled", "skipped", "expired")
FINISHED = ("succeeded", *RETRYABLE)


class JobInfo(BaseModel):
    """A job as it stood when it was read."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    id: int
    task: str
    args: dict[str, Any]
    state: JobState
    reason: str | None = None
    attempts: int = 0
    error: str | None = None
    result: Any = None
    progress: float | None = None
    message: str | None = None
    group: str | None = None
    priority: int = 0
    workflow: int | None = None  # of which it is a step
    created_at: datetime
    run_at: datetime | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None
    expires_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class Failure:
    """One failed attempt."""

    attempt: int
    at: datetime
    error: str
    traceback: str


@dataclass(frozen=True, slots=True)
class Event:
    """A job's ending, or its progress while it runs. `id` is a cursor for `events(since=)`."""

    id: str
    job_id: int
    state: JobState
    progress: float | None = None
    message: str | None = None
