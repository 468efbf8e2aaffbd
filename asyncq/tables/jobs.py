"""Finding jobs by their time or their fate, and erasing them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from asyncq.store.interface import Reader
from asyncq.store.schema import TASK_KEY
from asyncq.tables import counts, failures
from asyncq.tables.job_row import ARGS, JobRow
from asyncq.tables.settings import GROUP_IS_NOT_PAUSED
from asyncq.tables.unit_of_work import JobReader, UnitOfWork
from asyncq.values.times import NEVER

_SHORTEN_WAITS = """
    UPDATE asyncq_jobs SET run_at = run_at - $1, not_before = not_before - $1
    WHERE lane IS NULL AND state IN ('waiting', 'scheduled') AND coalesce(wait_kind, '') <> 'at'
"""
_REVISIT_SCHEDULES = (
    "UPDATE asyncq_schedules SET next_at = 0 WHERE definition IS NOT NULL AND last_at > $1"
)
_NEXT_DUE = """
    SELECT min(at) FROM (
        SELECT min(run_at) AS at FROM asyncq_jobs WHERE state = 'scheduled'
        UNION ALL SELECT min(wake_at) FROM asyncq_jobs WHERE wake_at IS NOT NULL
    ) due
"""
_HAS_SCHEDULED = f"""
    SELECT 1 FROM asyncq_jobs WHERE state = 'scheduled' AND task = ANY($1)
    AND coalesce(not_before, 0) <= $2 AND {GROUP_IS_NOT_PAUSED} ORDER BY run_at LIMIT 1
"""
_BELONGINGS = (
    *(("jobs", "id"), ("payloads", "id"), ("sessions", "job"), ("receipts", "job")),
    *(("edges", "child"), ("edges", "parent")),
)


class FinishedJob(NamedTuple):
    id: int
    task: str
    state: str
    finished_at: int
    linked: int
    stage: int
    halted_line: str | None
    is_step: int  # of a workflow that is still stored


async def load_due(work: UnitOfWork, limit: int) -> list[JobRow]:
    where = f"state = 'scheduled' AND run_at <= $1 ORDER BY run_at LIMIT {limit}"
    return await work.select(where, work.now)


async def load_to_wake(work: UnitOfWork, limit: int) -> list[JobRow]:
    return await work.select(f"wake_at <= $1 ORDER BY wake_at LIMIT {limit}", work.now)


async def find_next_due(work: UnitOfWork, guess: int) -> None:
    """Set `meta.next_due`. Until its commit, an optimistic transaction goes by the guess."""
    await work.flush()
    if work.optimistic:
        await work.write(f"UPDATE asyncq_meta SET next_due = coalesce(({_NEXT_DUE}), {NEVER})")
        work.meta.next_due = guess
    else:
        work.meta.next_due = await work.value(_NEXT_DUE) or NEVER


async def has_scheduled(work: UnitOfWork, tasks: Collection[str]) -> bool:
    """Whether any job of a group that is not paused waits for a retry, a snooze or a debounce."""
    return bool(await work.value(_HAS_SCHEDULED, list(tasks), work.now))


async def shorten_waits(work: UnitOfWork, by: int) -> None:
    await work.write(_SHORTEN_WAITS, by)
    await work.write(_REVISIT_SCHEDULES, work.now)
    work.meta.notices += 1


async def read_arguments(reader: JobReader, ids: list[int]) -> dict[int, str]:
    return dict(await reader.fetch(f"SELECT id, {ARGS} FROM asyncq_jobs WHERE id = ANY($1)", ids))


async def find_cancelled(reader: Reader, ids: list[int]) -> list[int]:
    """Also those that still run. A cancel is written straight to the row, so any reader will do."""
    sql = (
        "SELECT id FROM asyncq_jobs WHERE id = ANY($1) AND (cancelling = 1 OR state = 'cancelled')"
    )
    return await reader.column(sql, ids)


async def read_finished(reader: JobReader, ids: list[int]) -> list[FinishedJob]:
    sql = (
        "SELECT id, task, state, finished_at, linked, stage, "
        "CASE WHEN line_turn IS NOT NULL THEN line END, CASE WHEN workflow IS NOT NULL THEN "
        "(SELECT 1 FROM asyncq_jobs w WHERE w.id = asyncq_jobs.workflow) END FROM asyncq_jobs "
        "WHERE id = ANY($1) AND finished_at IS NOT NULL"
    )
    return [FinishedJob(*row) for row in await reader.fetch_bulk(sql, ids)]


async def list_ended(
    reader: JobReader, task: str, state: str, after: int, limit: int
) -> Sequence[tuple[int, int, int]]:
    """Oldest first, each with its id, and when it was created and when it ended."""
    sql = f"""
        SELECT id, created_at, finished_at FROM asyncq_jobs
        WHERE {TASK_KEY} = hashtextextended($1, 0) AND state = $2 AND lane IS NULL AND id + 0 > $3
        ORDER BY id + 0 LIMIT $4
    """
    return await reader.fetch(sql, task, state, after, limit)


async def delete(work: UnitOfWork, finished: Collection[FinishedJob]) -> None:
    for job in finished:
        counts.take_out(work.counts, job.task, job.state, None, None)
    await erase(work, [job.id for job in finished])


async def erase(work: UnitOfWork, ids: list[int]) -> None:
    """Remove every trace of jobs that have been taken out of the counters."""
    await failures.delete(work, ids)
    for table, column in _BELONGINGS:
        await work.write(f"DELETE FROM asyncq_{table} WHERE {column} = ANY($1)", ids)
