"""Going on with what was too large for one transaction: cascades, staged enqueues and logouts.

Whoever began such work sees it through. Workers take over any that has stood still for a while.
"""

from contextlib import suppress

from asyncq.lifecycle import commands, deleting, staging, transitions
from asyncq.lifecycle.cascades import PIECE
from asyncq.tables import backlog, cascades, sessions
from asyncq.tables.job_store import JobStore
from asyncq.tables.sessions import Expiry
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.errors import StoreError
from asyncq.values.info import RETRYABLE
from asyncq.values.times import NEVER, SECOND

ABANDONED_AFTER = 2 * SECOND


async def advance_cascade(work: UnitOfWork) -> list[int] | None:
    """Do one piece, and give the jobs that it revived. None if there was nothing to do."""
    if not (cascade := await cascades.take(work, PIECE)):
        return None
    if cascade.kind == "revive":
        return await commands.revive_descendants(work, cascade, [])
    if cascade.kind == "erase":
        await deleting.erase_piece(work, cascade)
    elif cascade.kind == "release":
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


async def finish_expiry(store: JobStore, expiry: Expiry) -> int:
    """End a session, and tell how many jobs that expired."""

    async def advance(work: UnitOfWork, left: Expiry) -> tuple[int, Expiry | None, bool]:
        return *await commands.end_session(work, left), work.has_left_cascades

    total, cascading = 0, False
    left: Expiry | None = expiry
    while left:
        count, left, has_left_cascades = await store.write(advance, left)
        total, cascading = total + count, cascading or has_left_cascades
    if cascading:
        await finish_cascades(store)
    return total


async def finish_all(store: JobStore) -> bool:
    """Tell whether there was anything to do."""
    if not (await store.read(backlog.read)).active_times:
        return False
    while expiry := await store.read(sessions.find_half_ended):
        await finish_expiry(store, expiry)
    await finish_batches(store)
    await finish_cascades(store)
    return True


async def finish_abandoned_batches(store: JobStore) -> None:
    """For a reader that would miss their jobs. One that cannot write must still be able to read."""
    active_at = (await store.read(backlog.read)).batches_active_at
    if active_at != NEVER and is_abandoned(active_at, await store.time()):
        with suppress(StoreError):
            await finish_batches(store)


def is_abandoned(active_at: int, now: int) -> bool:
    return abs(now - active_at) > ABANDONED_AFTER
