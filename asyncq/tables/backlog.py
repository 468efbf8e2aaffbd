"""What the store holds that the rules have yet to take in."""

from typing import NamedTuple

from asyncq.store.interface import Reader
from asyncq.tables import cascades, inbox, staged_batches
from asyncq.values.times import NEVER

_READ = f"""
    SELECT ({inbox.HAS_ROWS}) IS NOT NULL, coalesce(({cascades.LAST_ACTIVE}), {NEVER}),
        coalesce(({staged_batches.LAST_ACTIVE}), {NEVER})
"""


class Backlog(NamedTuple):
    has_inbox: bool = False
    cascades_active_at: int = NEVER
    batches_active_at: int = NEVER  # of the one that has stood still longest


async def read(reader: Reader) -> Backlog:
    return Backlog(*(await reader.fetch(_READ))[0])
