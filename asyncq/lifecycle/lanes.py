"""Lanes: the ready jobs that a worker has no reason to tell apart, oldest first.

A lane has a row for as long as it may hold a ready job. Workers follow those rows by their
version, so a job that joins an open lane at its end costs no write here and wakes nobody.
"""

import json
from operator import attrgetter
from typing import Any

from asyncq.tables import lanes
from asyncq.tables.job_row import JobRow
from asyncq.tables.lanes import LaneRow
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.checks import shorten
from asyncq.values.limits import COST
from asyncq.values.workflows import BEGUN

# A job that has been running in three crashes runs beside no other such job, so that the innocent
# are not blamed for long. On its last chance, nothing else is started beside it at all.
SUSPECT, LAST_CHANCE = 1, 2
MOST_CRASHES = 5

_kind_of = attrgetter("task", "priority", "grp")


async def enter(work: UnitOfWork, rows: list[JobRow], newest: bool) -> None:
    """Put ready jobs in their lanes. `newest` says that no stored job has a higher id."""
    members: dict[tuple[Any, ...], list[JobRow]] = {}
    for row in rows:
        suspect = LAST_CHANCE if row.crashes >= MOST_CRASHES - 1 else int(row.crashes >= 3)
        keys, resumed = (None, 1) if row.stage == BEGUN else (row.keys, 0)
        stream, awaited = row.stream, row.awaited
        if row.batch:  # jobs of any enqueue and any cost, awaited or not, can start together
            stream, awaited, keys = 0, 1, keys and _without_costs(keys)
        traits = (
            *_kind_of(row),
            stream,
            keys,
            suspect,
            awaited,
            row.refused_by,
            resumed,
            row.batch,
        )
        members.setdefault(traits, []).append(row)
    entering = {
        LaneRow(shorten(repr(traits), 300), 0, 0, min([job.id for job in jobs]), *traits): jobs
        for traits, jobs in members.items()
    }
    for lane, jobs in zip(
        await lanes.open_all(work, entering, newest), members.values(), strict=True
    ):
        for job in jobs:
            job.lane = lane


def _without_costs(keys: str) -> str | None:
    if f'"{COST}' not in keys:
        return keys
    rest = {name: key for name, key in json.loads(keys).items() if not name.startswith(COST)}
    return json.dumps(rest) if rest else None
