"""The jobs that stand in the lines of `ordered` tasks. None is ever in the claim log."""

from collections.abc import Collection
from typing import NamedTuple

from asyncq.store.interface import Reader
from asyncq.tables.job_row import JobRow
from asyncq.tables.unit_of_work import UnitOfWork

# A job's `line_turn`, while it is in its line.
BEHIND, FIRST = 1, 2

_IN_LINE = "FROM asyncq_jobs j WHERE j.line = {} AND line_turn = {} AND line_turn IS NOT NULL"
# The OFFSET keeps the subquery from being run a second time for the condition.
_EARLIEST = f"""
    SELECT line, id FROM (
        SELECT v.line, (SELECT id {_IN_LINE} ORDER BY line_place LIMIT 1) AS id
        FROM unnest($1::text[]) AS v(line) LIMIT 9223372036854775807 OFFSET 0
    ) found WHERE id IS NOT NULL
"""
_FIRSTS, _SECONDS = (_EARLIEST.format("v.line", turn) for turn in (FIRST, BEHIND))


class First(NamedTuple):
    id: int
    state: str


async def find_firsts(work: UnitOfWork, lines: Collection[str]) -> dict[str, int]:
    return dict(await work.raw.fetch_bulk(_FIRSTS, list(lines)))


async def read_first(reader: Reader, line: str) -> First | None:
    rows = await reader.fetch(f"SELECT id, state {_IN_LINE.format('$1', FIRST)}", line)
    return next(map(First._make, rows), None)


async def load_seconds(work: UnitOfWork, lines: Collection[str]) -> list[JobRow]:
    return await work.load(job for _, job in await work.raw.fetch_bulk(_SECONDS, list(lines)))


async def find_ahead(work: UnitOfWork, line: str, place: int) -> list[int]:
    behind = await work.column(
        f"SELECT id {_IN_LINE.format('$1', BEHIND)} AND line_place < $2 ORDER BY line_place",
        line,
        place,
    )
    return [*(await find_firsts(work, [line])).values(), *behind]
