"""Telling workers that something has changed about them or their jobs."""

from asyncq.drafts import AttemptRef
from asyncq.store.interface import Reader, Transaction

_STOPPED = (
    "SELECT id FROM asyncq_jobs WHERE id = ANY($1) AND (cancelling = 1 OR state = 'cancelled')"
)


def give_notice(tx: Transaction) -> None:
    """Make every worker look again at pauses, cancels, waits for results and its own row."""
    tx.meta.notices += 1
    tx.announce("work")


async def find_stopped(reader: Reader, attempts: list[AttemptRef]) -> set[AttemptRef]:
    """Those of the attempts that were cancelled or superseded, of which they may not know yet."""
    cancelled = set(await reader.column(_STOPPED, [attempt.job for attempt in attempts]))
    workers = set(await reader.column("SELECT id FROM asyncq_workers"))
    return {each for each in attempts if each.job in cancelled or each.worker not in workers}
