"""The ways in which a worker reads the rows of lanes."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from pydantic_core import from_json

from asyncq.store.interface import Rows
from asyncq.tables.lanes import LISTED, LaneRow, name_range
from asyncq.tables.unit_of_work import UnitOfWork

# A row's head may be long out of date. Lanes with keys may go dormant, in the order of theirs.
_HEAD = """CASE WHEN keys IS NULL THEN head ELSE coalesce((
    SELECT j.id FROM asyncq_jobs j WHERE j.lane = l.id AND j.id + 0 >= l.head AND j.worker IS NULL
    ORDER BY j.id + 0 LIMIT 1
), head) END"""
_FIELDS = LISTED.replace("head", _HEAD)
_SELECT = f"SELECT {_FIELDS} FROM asyncq_lanes l"
_SINCE = f"{_SELECT} WHERE version > $1 AND version <= $2 ORDER BY version LIMIT $3"
_OF_TASKS = _SINCE.replace("ORDER BY", "AND task = ANY($4) ORDER BY")
_VERSION_AT = (
    "SELECT version FROM asyncq_lanes WHERE version > $1 ORDER BY version LIMIT 1 OFFSET $2"
)
_CHANGED_NOW = f"""
    SELECT json_build_object('last_lane', last_lane, 'rows', ARRAY(
        SELECT json_build_array({_FIELDS}) FROM asyncq_lanes l
        WHERE version > $1 ORDER BY version LIMIT $2
    ))::text FROM asyncq_meta
"""
_RANGES = "unnest($1::text[], $2::text[]) AS v(low, high)"
_LAST_IN_RANGE = "WHERE name >= v.low AND name < v.high ORDER BY name DESC LIMIT $3"
_SAMPLE = {
    "postgres": f"SELECT l.* FROM {_RANGES}, LATERAL ({_SELECT} {_LAST_IN_RANGE}) l",
    "sqlite": f"SELECT {LISTED} FROM {_RANGES} CROSS JOIN asyncq_lanes l "
    f"WHERE l.name IN (SELECT name FROM asyncq_lanes {_LAST_IN_RANGE})",
}


class Changes(NamedTuple):
    lanes: list[LaneRow]
    version: int  # up to which there are no others


async def sample(work: UnitOfWork, tasks: Collection[str], each: int) -> list[LaneRow]:
    """Up to that many lanes of each task, last by name, which puts raised priorities first."""
    ranges = dict(map(name_range, tasks))
    rows = await work.raw.peek(_SAMPLE[work.dialect], list(ranges), list(ranges.values()), each)
    return list(map(LaneRow._make, rows))


async def newest(work: UnitOfWork, limit: int) -> list[LaneRow]:
    sql = f"{_SELECT} WHERE version > 0 ORDER BY version DESC LIMIT $1"
    return list(map(LaneRow._make, await work.raw.peek(sql, limit)))


async def of_tasks(
    work: UnitOfWork, tasks: Collection[str], after: int, up_to: int, limit: int
) -> Changes:
    """As `since`, for some tasks. It passes over a bounded number of others' lanes."""
    far = await work.raw.peek(_VERSION_AT, after, 10 * limit)
    up_to = min(up_to, far[0][0]) if far else up_to
    return _changes(up_to, await work.raw.peek(_OF_TASKS, after, up_to, limit, list(tasks)), limit)


async def outnumber(work: UnitOfWork, count: int) -> bool:
    return work.meta.last_lane > count and bool(await work.raw.peek(_VERSION_AT, 0, count))


async def since(work: UnitOfWork, version: int, limit: int) -> Changes:
    last_lane = work.meta.last_lane
    return _changes(last_lane, await work.raw.peek(_SINCE, version, last_lane, limit), limit)


def with_the_commit(work: UnitOfWork, version: int, limit: int) -> Callable[[], Changes]:
    """As `since`, with the answer to an optimistic commit. That saves a round trip."""
    assert work.optimistic
    answer = work.optimistic.collect(_CHANGED_NOW, version, limit)
    return lambda: _changes(**from_json(answer()), limit=limit)


async def by_version(work: UnitOfWork, versions: list[int]) -> list[LaneRow]:
    """Those that have not closed or changed since."""
    return list(
        map(LaneRow._make, await work.raw.peek(f"{_SELECT} WHERE version = ANY($1)", versions))
    )


def _changes(last_lane: int, rows: Rows, limit: int) -> Changes:
    lanes = list(map(LaneRow._make, rows))
    return Changes(lanes, max(lane.version for lane in lanes) if len(lanes) == limit else last_lane)
