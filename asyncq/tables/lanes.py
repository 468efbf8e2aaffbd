"""The rows of lanes, and the ready jobs in them."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from asyncq.tables import bulk
from asyncq.tables.job_row import JobRow
from asyncq.tables.unit_of_work import UnitOfWork

_COLUMNS = "name id version head task priority grp stream keys suspect awaited refused_by"
_RENEW = bulk.replacing("name", "version head")
_SINCE = (
    f"SELECT {_COLUMNS.replace(' ', ', ')} FROM asyncq_lanes WHERE version > $1 ORDER BY version"
)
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


class OpenLane(NamedTuple):
    id: int
    head: int


async def find_open(work: UnitOfWork, names: list[str]) -> dict[str, OpenLane]:
    sql = "SELECT name, id, head FROM asyncq_lanes WHERE name = "
    if len(names) == 1:
        found = await work.raw.fetch(sql + "$1", *names)
    else:
        found = await work.raw.fetch_bulk(sql + "ANY($1)", names)
    return {name: OpenLane(lane, head) for name, lane, head in found}


async def publish(work: UnitOfWork, changed: list[LaneRow]) -> None:
    """Store lanes that are new, or to which an older job has returned."""
    if any(lane.id != lane.version for lane in changed):
        await work.checkpoint()  # workers will go back over jobs that the log has as claimed
    work.opened_lanes.update(lane.id for lane in changed)
    await bulk.insert_rows(work.raw, "asyncq_lanes", _COLUMNS, changed, _RENEW)


async def close(work: UnitOfWork, emptied: Mapping[int, str]) -> None:
    """Remove empty lanes, given by id and name. Another lane may have taken a name meanwhile."""
    sql = "DELETE FROM asyncq_lanes WHERE name = ANY($1) AND id = ANY($2)"
    await work.write(sql, list(emptied.values()), list(emptied))
    work.opened_lanes.difference_update(emptied)


async def changed_since(work: UnitOfWork, version: int, limit: int) -> list[LaneRow]:
    return [LaneRow(*row) for row in await work.fetch_bulk(f"{_SINCE} LIMIT {limit}", version)]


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
