"""Schedules: when each last fired, and for those that were set at run time, all else too."""

from collections.abc import Collection
from typing import NamedTuple

from asyncq.store.interface import Reader
from asyncq.tables import bulk
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.times import NEVER

_COLUMNS = "name last_at job next_at task timing submission definition paused"
_SELECT = f"SELECT {_COLUMNS.replace(' ', ', ')} FROM asyncq_schedules"
_STORED = "definition IS NOT NULL"


class ScheduleRow(NamedTuple):
    name: str
    last_at: int
    job: int | None  # that the last tick made
    next_at: int
    task: str
    timing: str
    submission: str | None
    definition: str | None  # of its timing, unless that is in code
    paused: int


async def read(reader: Reader, names: Collection[str]) -> dict[str, ScheduleRow]:
    rows = await reader.fetch(f"{_SELECT} WHERE name = ANY($1)", list(names))
    return {row.name: row for row in map(ScheduleRow._make, rows)}


async def read_in_code(reader: Reader) -> list[ScheduleRow]:
    rows = await reader.fetch(f"{_SELECT} WHERE definition IS NULL ORDER BY name")
    return sorted(map(ScheduleRow._make, rows), key=lambda row: row.task)


async def read_stored(reader: Reader, due_by: int, limit: int) -> list[ScheduleRow]:
    """The earliest first."""
    sql = f"{_SELECT} WHERE {_STORED} AND next_at <= $1 ORDER BY next_at LIMIT $2"
    return list(map(ScheduleRow._make, await reader.fetch(sql, due_by, limit)))


async def find_next_tick(reader: Reader) -> int:
    sql = f"SELECT next_at FROM asyncq_schedules WHERE {_STORED} ORDER BY next_at LIMIT 1"
    return min([NEVER, *await reader.column(sql)])


async def save(work: UnitOfWork, rows: list[ScheduleRow]) -> None:
    await bulk.insert_rows(
        work, "asyncq_schedules", _COLUMNS, rows, bulk.replacing("name", _COLUMNS)
    )


async def delete(work: UnitOfWork, name: str) -> None:
    await work.write("DELETE FROM asyncq_schedules WHERE name = $1", name)
