"""Reading jobs as `JobInfo`s."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from asyncq.info import JobInfo, JobState
from asyncq.store.interface import Reader
from asyncq.times import to_datetime

STATE = "CASE WHEN worker IS NULL THEN state ELSE 'running' END"
ARGS = "coalesce(args, (SELECT p.args FROM asyncq_payloads p WHERE p.id = asyncq_jobs.id))"

_INFOS = f"""
    SELECT id, task, {ARGS}, {STATE}, attempts, error, result, progress, message, grp, priority,
        created_at, run_at, started_at, finished_at
    FROM asyncq_jobs WHERE id = ANY($1) ORDER BY id DESC
"""


def state_of(job: str) -> str:
    """SQL for a job's stored state. A join might be planned as a scan; this cannot."""
    return f"(SELECT j.state FROM asyncq_jobs j WHERE j.id = {job})"


async def read_infos(reader: Reader, ids: list[int]) -> list[JobInfo]:
    """Those of the jobs that exist, newest first, still without their `reason`."""
    return [_info(row) for row in await reader.fetch(_INFOS, ids)] if ids else []


def _arguments(text: str | None) -> dict[str, Any]:
    """One damaged row must not hide the jobs that are listed with it."""
    with suppress(ValueError, TypeError):
        if isinstance(arguments := from_json(text or ""), dict):
            return arguments
    return {}


def _info(row: Sequence[Any]) -> JobInfo:
    job_id, task, args, state, attempts, error, result, progress, message, group, *rest = row
    priority, created_at, run_at, started_at, finished_at = rest
    return JobInfo(
        id=job_id,
        task=task,
        args=_arguments(args),
        state=JobState(state),
        attempts=attempts,
        error=error,
        result=result and from_json(result),
        progress=progress and float(progress),
        message=message,
        group=group,
        priority=priority,
        created_at=to_datetime(created_at),
        run_at=to_datetime(run_at),
        started_at=None if started_at is None else to_datetime(started_at),
        finished_at=None if finished_at is None else to_datetime(finished_at),
    )
