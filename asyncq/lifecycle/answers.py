"""The store's answers to what a workflow's body asks, other than steps and signals, as JSON.

They are kept in the log, since the jobs that they tell of may be pruned before a replay.
"""

from typing import Any

from pydantic_core import from_json, to_json

from asyncq.tables.handles import JobStatus
from asyncq.values import errors
from asyncq.values.errors import AsyncqError, JobFailed
from asyncq.values.info import JobInfo


def of_value(value: object) -> str:
    return to_json(value).decode()


def of_success(job: JobStatus) -> str:
    return of_value([job.task, job.result])


def of_failure(info: JobInfo) -> str:
    return of_value({"failed": info.model_dump_json()})


def of_error(error: AsyncqError) -> str:
    return of_value({"error": type(error).__name__, "args": error.args})


def read(text: str) -> Any:
    """The value, or the error that is to be raised."""
    answer = from_json(text)
    if not isinstance(answer, dict):
        return answer
    if "failed" in answer:
        return JobFailed(JobInfo.model_validate_json(answer["failed"]))
    return getattr(errors, answer["error"])(*answer["args"])
