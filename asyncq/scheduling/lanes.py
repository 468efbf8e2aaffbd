"""Lanes: the ready jobs that the scheduler has no reason to tell apart, oldest first.

A lane has a row for as long as it may hold a ready job. Workers follow those rows by their
version, so a job that joins an open lane at its end costs no write here and wakes nobody.
"""

from operator import attrgetter
from typing import Any

from asyncq.checks import shorten
from asyncq.scheduling.books import Books
from asyncq.scheduling.rows import Row
from asyncq.store import bulk

# A job that has been running in three crashes runs beside no other such job, so that the innocent
# are not blamed for long. On its last chance, nothing else is started beside it at all.
SUSPECT, LAST_CHANCE = 1, 2
MOST_CRASHES = 5

COLUMNS = "name id version head task priority grp stream keys suspect awaited refused_by"
_RENEW = "(name) DO UPDATE SET version = excluded.version, head = excluded.head"
_kind_of = attrgetter("task", "priority", "grp", "stream", "keys")


async def enter(books: Books, rows: list[Row], newest: bool) -> None:
    """Put ready jobs in their lanes. `newest` says that no stored job has a higher id."""
    members: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        suspect = LAST_CHANCE if row.crashes >= MOST_CRASHES - 1 else int(row.crashes >= 3)
        traits: tuple[Any, ...] = (*_kind_of(row), suspect, row.awaited, row.refused_by)
        members.setdefault(traits, []).append(row)
    names = [shorten(repr(traits), 300) for traits in members]
    tx = books.tx
    if len(names) == 1:
        found = await tx.fetch("SELECT name, id, head FROM asyncq_lanes WHERE name = $1", *names)
    else:
        sql = "SELECT name, id, head FROM asyncq_lanes WHERE name = ANY($1)"
        found = await tx.fetch_bulk(sql, names)
    existing = {name: (lane, head) for name, lane, head in found}
    changed = []
    for name, (traits, jobs) in zip(names, members.items(), strict=True):
        lane, head = existing.get(name, (0, 2**63))
        first = min([job.id for job in jobs])
        if first < head or not newest:
            if lane:
                await books.fold()  # workers will go back over jobs that the log has as claimed
            tx.meta.last_lane += 1
            lane = lane or tx.meta.last_lane
            changed.append((name, lane, tx.meta.last_lane, min(head, first), *traits))
            books.opened_lanes.add(lane)
        for job in jobs:
            job.lane = lane
    if changed:
        await bulk.insert_rows(tx, "asyncq_lanes", COLUMNS, changed, _RENEW)


async def close(books: Books, emptied: dict[int, str]) -> None:
    """Remove empty lanes, given by id and name. Another lane may have taken a name meanwhile."""
    sql = "DELETE FROM asyncq_lanes WHERE name = ANY($1) AND id = ANY($2)"
    await books.tx.write(sql, list(emptied.values()), list(emptied))
    books.opened_lanes.difference_update(emptied)
