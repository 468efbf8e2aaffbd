"""The errors that asyncq raises, and the exceptions that handlers raise to steer a job."""

from typing import Any

lazy from asyncq.values.info import JobInfo


class AsyncqError(Exception):
    """The base of every error that asyncq raises."""


class UsageError(AsyncqError, ValueError, TypeError):
    """An option, a filter or a definition that asyncq cannot accept."""


class InvalidArguments(UsageError):
    """A call's arguments do not fit its task, or would not survive being stored."""


class SessionMissing(UsageError):
    """An `as_user` task was enqueued without a session."""


class InvalidResult(AsyncqError):
    """A handler returned what its annotation rules out, or what cannot be stored."""


class QueueFull(AsyncqError):
    """The task already has `max_waiting` unstarted jobs."""


class JobNotFound(AsyncqError, LookupError):
    """No such job: it never existed, was deleted, or is another session's."""

    def __init__(self, job_id: int) -> None:
        super().__init__(job_id)
        self.job_id = job_id

    def __str__(self) -> str:
        return f"There is no job {self.job_id}. It was never committed here, or was removed."


class JobFailed(AsyncqError):
    """The job ended in any way but success. `info` has the details."""

    def __init__(self, info: JobInfo) -> None:
        super().__init__(info)
        self.info = info

    def __str__(self) -> str:
        detail = f": {self.info.error}" if self.info.error else ""
        return f"Job {self.info.id} ({self.info.task}) ended {self.info.state}{detail}"


class StoreError(AsyncqError):
    """The store cannot be used as it is."""


class StoreUnavailable(StoreError):
    """The store stayed locked or out of reach."""


class StoreFull(StoreError):
    """The store's disk has no room, or may have none."""


class AttemptStopped(AsyncqError):
    """The attempt was cancelled, timed out or superseded, so it may enqueue nothing more."""

    def __init__(self, job_id: int) -> None:
        super().__init__(job_id)
        self.job_id = job_id

    def __str__(self) -> str:
        return (
            f"This attempt of job {self.job_id} was cancelled, timed out or superseded, so it "
            "cannot enqueue. Let the handler end. To act on a job's ending, use on_finished."
        )


class Deadlock(UsageError):
    """A handler awaits the result of a job that cannot end before the handler does."""


class ProcessDied(AsyncqError):
    """The child process of an `executor="process"` attempt ended without an answer."""


class Fail(AsyncqError):
    """Raise it in a handler to end the job without retries."""


class SessionExpired(AsyncqError):
    """Raise it in `restore_session` to end the job `expired`, unrun."""


def describe(error: BaseException) -> str:
    """An exception's type and text. Its `__str__` is user code, which may fail too."""
    try:
        text = str(error)
    except BaseException:
        text = "(its text could not be read)"
    if isinstance(error, BaseExceptionGroup):
        text += ": " + "; ".join(map(describe, error.exceptions[:10]))
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def bad_option(name: str, rule: str, given: Any) -> UsageError:
    return UsageError(f"{name} must be {rule}, but got {given!r:.100}.")
