"""Going on with what was too large for one transaction: cascades, and staged enqueues.

Whoever began such work sees it through. Workers take over any that has stood still for a while.
"""

from asyncq.lifecycle import commands, staging, transitions
from asyncq.lifecycle.cascades import PIECE
from asyncq.tables import backlog, cascades
from asyncq.tables.job_store import JobStore
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.info import RETRYABLE
from asyncq.values.times import NEVER, SECOND

ABANDONED_AFTER = 2 * SECOND


async def advance_cascade(work: UnitOfWork) -> list[int] | None:
    """Do one piece, and give the jobs that it revived. None if there was nothing to do."""
    if not (cascade := await cascades.take(work, PIECE)):
        return None
    if cascade.kind == "revive":
        return await commands.revive_descendants(work, cascade, [])
    if cascade.kind == "release":
        await transitions.release_children(work, cascade)
    elif lost := [row.id for row in await work.load(cascade.parents) if row.state in RETRYABLE]:
        await transitions.skip_descendants(work, cascade._replace(parents=lost))
    return []


async def finish_cascades(store: JobStore) -> list[int]:
    """Give the jobs that were revived."""
    revived: list[int] = []
    while (more := await store.write(advance_cascade)) is not None:
        revived += more
    return revived


async def finish_batches(store: JobStore) -> None:
    while (await store.read(backlog.read)).batches_active_at != NEVER:
        await store.write(staging.admit_abandoned_page)


def is_abandoned(left: backlog.Backlog, now: int) -> bool:
    times = (left.batches_active_at, left.cascades_active_at)
    return any(at != NEVER and abs(now - at) > ABANDONED_AFTER for at in times)
