"""The rows of lanes, and the ready jobs in them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple, Protocol

from pydantic_core import from_json

from asyncq.tables import bulk
from asyncq.tables.job_row import JobRow
from asyncq.tables.unit_of_work import UnitOfWork

_COLUMNS = (
    "name id version head task priority grp stream keys suspect awaited refused_by resumed batch"
)
_RENEW = bulk.replacing("name", "version head")
LISTED = _COLUMNS.replace(" ", ", ")
# Lanes open and close too often for an optimistic transaction to know which are open.
_TRAITS = "task, priority, grp, stream, keys, suspect, awaited, refused_by, resumed, batch"
_FIND_ALL = """
    SELECT ARRAY(
        SELECT l.id FROM unnest($1::text[]) AS v(name),
        LATERAL (SELECT id FROM asyncq_lanes WHERE name = v.name LIMIT 1) l
    )
"""
_OPEN_ALL = f"""
    WITH entering AS MATERIALIZED (
        SELECT v.*, (SELECT id FROM asyncq_lanes l WHERE l.name = v.name) AS id
        FROM unnest(
            $2::text[], $3::bigint[], $4::text[], $5::bigint[], $6::text[], $7::bigint[],
            $8::text[], $9::int[], $10::int[], $11::text[], $12::int[], $13::int[]
        ) WITH ORDINALITY AS v(name, head, {_TRAITS}, place)
    ), counted AS (
        UPDATE asyncq_meta SET last_lane = last_lane + cardinality($2::text[])
        WHERE $1 = 1 OR EXISTS (SELECT FROM entering WHERE id IS NULL)
        RETURNING last_lane - cardinality($2::text[]) AS base
    ), stored AS (
        INSERT INTO asyncq_lanes AS l ({LISTED})
        SELECT name, base + place, base + place, head, {_TRAITS} FROM entering, counted
        WHERE $1 = 1 OR id IS NULL
        ON CONFLICT (name)
        DO UPDATE SET version = excluded.version, head = least(l.head, excluded.head)
    )
    SELECT ARRAY(
        SELECT coalesce(id, (SELECT base FROM counted) + place) FROM entering ORDER BY place
    )
"""
_CLOSE_IF_EMPTY = """
    WITH found AS MATERIALIZED (
        SELECT l.name, l.id, (l.id <= $5 AND l.version <> v.version) OR (
            SELECT 1 FROM asyncq_jobs j
            WHERE j.lane = v.id AND j.id + 0 >= v.head AND j.worker IS NULL LIMIT 1
        ) IS NOT NULL AS stays
        FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[])
            AS v(name, id, head, version),
        LATERAL (
            SELECT name, id, version FROM asyncq_lanes WHERE name = v.name AND id = v.id LIMIT 1
        ) l
    ), closed AS (
        DELETE FROM asyncq_lanes WHERE name = ANY(ARRAY(SELECT name FROM found WHERE NOT stays))
    )
    SELECT to_json(ARRAY(SELECT id FROM found WHERE stays))::text
"""
# Of a row `t`.
IS_EMPTY = "(SELECT 1 FROM asyncq_jobs j WHERE j.lane = t.id AND j.worker IS NULL LIMIT 1) IS NULL"
# Its task has more lanes than ready jobs, which is much cheaper to find out.
HAS_SURPLUS = """t.task IN (
    SELECT task FROM asyncq_lanes l GROUP BY task HAVING count(*) > (
        SELECT coalesce(max(n), 0) FROM asyncq_counts c WHERE c.task = l.task AND c.name = 'ready'
    )
)"""
_READY = "lane = ANY($1) AND worker IS NULL"


class LaneRow(NamedTuple):
    name: str
    id: int
    version: int  # rises when workers must look at the lane again
    head: int  # none of its ready jobs has a lower id
    task: str
    priority: int
    group: str | None
    stream: int
    keys: str | None
    suspect: int
    awaited: int
    refused_by: str | None
    resumed: int  # its jobs are workflows that have begun, and so have passed their limits
    batch: int  # as its jobs have it


class EmptiedLane(Protocol):
    id: int
    name: str
    head: int
    version: int


async def open_all(
    work: UnitOfWork, members: Mapping[LaneRow, list[JobRow]], newest: bool
) -> Sequence[int]:
    """Give the ids of lanes that jobs enter, each with the lowest of those jobs as its head.

    A lane gets a new version if it was not open, or if the jobs may lie behind a worker's head.
    """
    entering = list(members)
    if not newest:
        await work.checkpoint()  # workers will go back over jobs that the log has as claimed
    if tx := work.optimistic:
        name, _, _, *rest = map(list, zip(*entering, strict=True))
        if newest:
            tx.shortcut(len(name), _FIND_ALL, name)
        opened = tx.define(len(name), _OPEN_ALL, int(not newest), name, *rest)
        tx.notes += zip(opened, members.items(), strict=True)
        return opened
    found = await _find_open(work, [lane.name for lane in entering])
    meta, ids, changed = work.meta, [], []
    for lane in entering:
        lane_id, head = found.get(lane.name, (0, lane.head))
        if not (lane_id and newest):
            meta.last_lane += 1
            lane_id = lane_id or meta.last_lane
            changed.append(
                LaneRow(lane.name, lane_id, meta.last_lane, min(head, lane.head), *lane[4:])
            )
        ids.append(lane_id)
    if changed:
        work.opened_lanes.update(lane.id for lane in changed)
        await bulk.insert_rows(work.raw, "asyncq_lanes", _COLUMNS, changed, _RENEW)
    return ids


def take_own_entries(work: UnitOfWork) -> list[tuple[LaneRow, list[int]]]:
    """The jobs that an optimistic transaction has made ready, by lane. Each lane's id is new."""
    if not ((tx := work.optimistic) and tx.notes):
        return []
    notes, tx.notes = tx.notes, []
    by_name: dict[str, tuple[LaneRow, list[int]]] = {}
    for lane_id, (lane, jobs) in notes:
        _, ids = by_name.setdefault(lane.name, (lane._replace(id=lane_id), []))
        for job in jobs:
            if job.lane == lane_id:  # or it has moved on
                ids += job.alike.ids if job.alike else (job.id,)
    return [(lane._replace(head=min(ids)), ids) for lane, ids in by_name.values() if ids]


async def _find_open(work: UnitOfWork, names: list[str]) -> dict[str, tuple[int, int]]:
    sql = "SELECT name, id, head FROM asyncq_lanes WHERE name = "
    if len(names) == 1:
        found = await work.raw.fetch(sql + "$1", *names)
    else:
        found = await work.raw.fetch_bulk(sql + "ANY($1)", names)
    return {name: (lane, head) for name, lane, head in found}


async def close(work: UnitOfWork, emptied: Mapping[int, str]) -> None:
    """Remove empty lanes, given by id and name. Another lane may have taken a name meanwhile."""
    work.need_lock()
    sql = "DELETE FROM asyncq_lanes WHERE name = ANY($1) AND id = ANY($2)"
    await work.write(sql, list(emptied.values()), list(emptied))
    work.opened_lanes.difference_update(emptied)


async def close_if_empty(
    work: UnitOfWork, emptied: Sequence[EmptiedLane], version: int
) -> Callable[[], list[int]]:
    """Remove lanes that a worker at that version found empty from their heads on.

    A lane above that version is one that this transaction has entered, and may have opened.
    After the commit, the function tells which of them have stayed, because jobs had joined them.
    """
    if not (tx := work.optimistic):
        await close(work, {lane.id: lane.name for lane in emptied})
        return list
    columns = [list(map(attrgetter(name), emptied)) for name in ("name", "id", "head", "version")]
    tx.changed = True
    refilled = tx.collect(_CLOSE_IF_EMPTY, *columns, version)
    return lambda: from_json(refilled())


def name_range(task: str) -> tuple[str, str]:
    """A lane's name begins with its task, so a task's lanes need no index of their own."""
    prefix = f"({task!r},"[:200]
    return prefix, prefix + "\U0010ffff"


async def load_jobs(work: UnitOfWork, lanes: Collection[int], limit: int) -> list[JobRow]:
    return await work.select(f"{_READY} LIMIT {limit}", list(lanes))


async def count_jobs(work: UnitOfWork, lanes: Collection[int]) -> int:
    return int(await work.value(f"SELECT count(*) FROM asyncq_jobs WHERE {_READY}", list(lanes)))


async def first_refusals(work: UnitOfWork, lanes: Collection[int]) -> dict[int, int]:
    """For each lane that has jobs, when one of them first did not fit a worker's code."""
    await work.flush()
    sql = f"SELECT lane, min(refused_at) FROM asyncq_jobs WHERE {_READY} GROUP BY lane"
    return dict(await work.fetch(sql, list(lanes)))


async def load_refused(work: UnitOfWork, lanes: list[int], before: int, limit: int) -> list[JobRow]:
    return await work.select(f"{_READY} AND refused_at <= $2 LIMIT {limit}", lanes, before)
