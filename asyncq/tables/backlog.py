"""What the store holds that the rules have yet to take in."""

from typing import NamedTuple

from asyncq.store.interface import Reader
from asyncq.tables import cascades, inbox, sessions, staged_batches
from asyncq.values.times import NEVER

_READ = f"""
    SELECT ({inbox.HAS_ROWS}) IS NOT NULL, coalesce(({cascades.LAST_ACTIVE}), {NEVER}),
        coalesce(({staged_batches.LAST_ACTIVE}), {NEVER}),
        coalesce(({sessions.LAST_ACTIVE}), {NEVER})
"""


class Backlog(NamedTuple):
    has_inbox: bool = False
    cascades_active_at: int = NEVER
    batches_active_at: int = NEVER  # of the one that has stood still longest
    logouts_active_at: int = NEVER

    @property
    def active_times(self) -> list[int]:
        times = (self.cascades_active_at, self.batches_active_at, self.logouts_active_at)
        return [at for at in times if at != NEVER]


async def read(reader: Reader) -> Backlog:
    return Backlog(*(await reader.fetch(_READ))[0])
