"""What workers' meters have recorded, for each task and period."""

from collections.abc import Mapping
from typing import NamedTuple

from asyncq.store.interface import Reader
from asyncq.store.schema import TASK_KEY
from asyncq.tables import bulk
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.times import HOUR

KEPT = 3 * HOUR

_ADD_OR_REPLACE = f"""(at, {TASK_KEY}, name) DO UPDATE
    SET n = excluded.n + CASE WHEN excluded.name = 'backlog' THEN 0 ELSE asyncq_activity.n END"""
_OF_TASK = "task = coalesce($2, task)"
_SUMS = ", ".join(
    f"CAST(coalesce(sum(n) FILTER (WHERE name = '{name}' AND {_OF_TASK}), 0) AS BIGINT)"
    for name in ("ended", "errors", "started", "wait sum", "backlog")
)


class Period(NamedTuple):
    ended: int = 0
    errors: int = 0  # failed attempts
    started: int = 0
    waited: int = 0  # by those that started, in all
    backlog: int | None = None  # ready jobs


async def add(work: UnitOfWork, at: int, figures: Mapping[tuple[str, str], int]) -> None:
    """The figures are by task and name. A backlog replaces the last, and the others add up."""
    rows = [(at, *key, n) for key, n in figures.items()]
    await bulk.insert_rows(work, "asyncq_activity", "at task name n", rows, _ADD_OR_REPLACE)


async def count_endings(reader: Reader, after: int) -> dict[str, int]:
    sql = "SELECT task, sum(n) FROM asyncq_activity WHERE at > $1 AND name = 'ended' GROUP BY task"
    return {task: int(n) for task, n in await reader.fetch(sql, after)}


async def read_periods(reader: Reader, start: int, task: str | None) -> dict[int, Period]:
    sql = f"SELECT at, {_SUMS} FROM asyncq_activity WHERE at >= $1 GROUP BY at"
    return {at: Period(*sums) for at, *sums in await reader.fetch(sql, start, task)}
