"""Reading jobs as users see them."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic_core import from_json

from asyncq.store.interface import Reader
from asyncq.tables.job_row import ARGS, STATE
from asyncq.tables.lines import BEHIND
from asyncq.tables.unit_of_work import JobReader
from asyncq.values.info import JobInfo, JobState
from asyncq.values.times import to_datetime

_INFOS = f"""
    SELECT id, task, {ARGS}, {STATE}, attempts, error, result, progress, message, grp, priority,
        workflow, created_at, run_at, started_at, finished_at, expires_at
    FROM asyncq_jobs WHERE id = ANY($1) ORDER BY id DESC
"""
_QUEUED = f"""
    SELECT id, task, state, pending, twin, run_at, not_before, wait_kind, started_at, keys,
        CASE WHEN refused_at IS NOT NULL THEN error END, stage, awaits, grp, batch,
        CASE line_turn WHEN {BEHIND} THEN line END
    FROM asyncq_jobs WHERE id = ANY($1)
"""
_FLOWS = """
    SELECT grp IS NOT NULL, coalesce(grp, task), count(*) FROM asyncq_jobs WHERE id = ANY($1)
    GROUP BY 1, 2 ORDER BY 3 DESC, 2
"""


class QueuedJob(NamedTuple):
    """What may keep a job from running."""

    id: int
    task: str
    state: str
    pending: int
    twin: str | None
    run_at: int
    not_before: int | None
    wait_kind: str | None
    started_at: int | None
    keys: str | None
    misfit: str | None  # why its arguments did not fit a worker's code
    stage: int
    awaits: str | None
    group: str | None
    batch: int
    line_behind: str | None  # if it is in a line, and not the first


class FlowSize(NamedTuple):
    is_group: bool
    name: str
    jobs: int


async def read(reader: JobReader, ids: list[int]) -> list[JobInfo]:
    """Those of the jobs that exist, newest first, still without their `reason`."""
    return [_info(row) for row in await reader.fetch(_INFOS, ids)] if ids else []


async def read_queued(reader: JobReader, ids: list[int]) -> list[QueuedJob]:
    return [QueuedJob(*row) for row in await reader.fetch(_QUEUED, ids)]


async def count_by_flow(reader: Reader, ids: list[int]) -> list[FlowSize]:
    """The largest first. A claim changes neither group nor task, so any reader will do."""
    return [FlowSize(*row) for row in await reader.fetch(_FLOWS, ids)]


def parse_arguments(text: str | None) -> dict[str, Any]:
    """One damaged row must not hide the jobs that are listed with it."""
    with suppress(ValueError, TypeError):
        if isinstance(arguments := from_json(text or ""), dict):
            return arguments
    return {}


def _info(row: Sequence[Any]) -> JobInfo:
    job_id, task, args, state, attempts, error, result, progress, message, group, *rest = row
    priority, workflow, created_at, run_at, started_at, finished_at, expires_at = rest
    return JobInfo(
        id=job_id,
        task=task,
        args=parse_arguments(args),
        state=JobState(state),
        attempts=attempts,
        error=error,
        result=result and from_json(result),
        progress=progress and float(progress),
        message=message,
        group=group,
        priority=priority,
        workflow=workflow,
        created_at=to_datetime(created_at),
        run_at=to_datetime(run_at),
        started_at=None if started_at is None else to_datetime(started_at),
        finished_at=None if finished_at is None else to_datetime(finished_at),
        expires_at=None if expires_at is None else to_datetime(expires_at),
    )
