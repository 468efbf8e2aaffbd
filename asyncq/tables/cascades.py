"""What is left to do for the descendants of jobs that have too many for one transaction."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from asyncq.tables import bulk
from asyncq.tables.unit_of_work import UnitOfWork

_COLUMNS = "job kind after cause at"
_NEWEST = "SELECT job, kind, after, cause FROM asyncq_cascades ORDER BY job DESC LIMIT $1"
LAST_ACTIVE = "SELECT max(at) FROM asyncq_cascades"


class Cascade(NamedTuple):
    kind: Literal["release", "skip", "revive", "erase"]
    parents: Sequence[int]
    after: int = 0  # their children up to this id are done
    cause: str | None = None  # the error of those that are skipped


async def save(work: UnitOfWork, cascades: Sequence[Cascade]) -> None:
    rows = {
        (job, kind): (job, kind, after, cause, work.now)
        for kind, parents, after, cause in cascades
        for job in parents
    }
    if rows:
        work.has_left_cascades = True
        renew = bulk.replacing("job, kind", "after cause at")
        await bulk.insert_rows(work, "asyncq_cascades", _COLUMNS, list(rows.values()), renew)


async def take(work: UnitOfWork, most_parents: int) -> Cascade | None:
    """Remove one from the store. The newest jobs go first, which keeps the table short."""
    if not (rows := await work.fetch_bulk(_NEWEST, most_parents)):
        return None
    _, kind, after, cause = rows[0]
    parents = [row[0] for row in rows if tuple(row[1:]) == (kind, after, cause)]
    await work.write("DELETE FROM asyncq_cascades WHERE job = ANY($1) AND kind = $2", parents, kind)
    return Cascade(kind, parents, after, cause)
