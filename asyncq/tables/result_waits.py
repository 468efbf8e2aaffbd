"""Which running jobs await which others' results."""

from typing import NamedTuple

from asyncq.tables import bulk
from asyncq.tables.job_row import state_of
from asyncq.tables.lines import BEHIND
from asyncq.tables.unit_of_work import UnitOfWork

# Of a row `t`: whether its attempt is still running, and is not being stopped.
IS_LIVE = (
    "EXISTS (SELECT 1 FROM asyncq_jobs j WHERE j.id = t.waiter AND j.worker = t.worker "
    "AND j.cancelling = 0)"
)
_UNANSWERED = f"""
    SELECT waiter FROM asyncq_waits w WHERE worker = $1 GROUP BY waiter
    HAVING count(*) = count(*)
        FILTER (WHERE {state_of("w.job")} IN ('waiting', 'scheduled', 'ready'))
"""
_UNFINISHED = f"""
    SELECT id, task, keys, twin, worker, pending, awaited, stage, grp, line,
        CASE line_turn WHEN {BEHIND} THEN line_place END
    FROM asyncq_jobs
    WHERE id = ANY($1) AND finished_at IS NULL
"""


class UnfinishedJob(NamedTuple):
    """What a job may have to wait for. It is lighter than a `JobRow`."""

    id: int
    task: str
    keys: str | None
    twin: str | None
    worker: int | None
    pending: int
    awaited: int
    stage: int
    group: str | None
    line: str | None
    place_behind: int | None  # unless it is the first of its line


class WaitRow(NamedTuple):
    id: int
    waiter: int
    worker: int
    job: int


async def add(work: UnitOfWork, waits: list[WaitRow]) -> None:
    await bulk.insert_rows(work, "asyncq_waits", "id waiter worker job", waits, "DO NOTHING")


async def remove(work: UnitOfWork, waits: list[int]) -> None:
    await work.write("DELETE FROM asyncq_waits WHERE id = ANY($1)", waits)


async def remove_by_waiter(work: UnitOfWork, waiters: list[int]) -> None:
    await work.write("DELETE FROM asyncq_waits WHERE waiter = ANY($1)", waiters)


async def read_live(work: UnitOfWork) -> list[tuple[int, int]]:
    """Each waiter, with a job that it awaits."""
    rows = await work.fetch_bulk(f"SELECT waiter, job FROM asyncq_waits t WHERE {IS_LIVE}")
    return [(waiter, job) for waiter, job in rows]


async def find_unanswered(work: UnitOfWork, worker: int) -> list[int]:
    """Those of a worker's waiters all of whose awaited jobs are unfinished."""
    await work.flush()
    return await work.column(_UNANSWERED, worker)


async def read_unfinished(work: UnitOfWork, ids: list[int]) -> list[UnfinishedJob]:
    return [UnfinishedJob(*row) for row in await work.fetch_bulk(_UNFINISHED, ids)]
