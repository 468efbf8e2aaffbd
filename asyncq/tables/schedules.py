"""When each schedule last fired."""

from typing import NamedTuple

from asyncq.store.interface import Reader
from asyncq.tables import bulk
from asyncq.tables.unit_of_work import UnitOfWork

_COLUMNS = "name last_at job next_at task timing"
_SELECT = f"SELECT {_COLUMNS.replace(' ', ', ')} FROM asyncq_schedules"


class ScheduleRow(NamedTuple):
    name: str
    last_at: int
    job: int | None  # that the last tick made
    next_at: int
    task: str
    timing: str


async def read(reader: Reader, names: list[str]) -> dict[str, ScheduleRow]:
    rows = await reader.fetch(f"{_SELECT} WHERE name = ANY($1)", names)
    return {row.name: row for row in map(ScheduleRow._make, rows)}


async def read_all(reader: Reader) -> list[ScheduleRow]:
    return [ScheduleRow(*row) for row in await reader.fetch(f"{_SELECT} ORDER BY task, name")]


async def save(work: UnitOfWork, rows: list[ScheduleRow]) -> None:
    await bulk.insert_rows(
        work, "asyncq_schedules", _COLUMNS, rows, bulk.replacing("name", _COLUMNS)
    )
