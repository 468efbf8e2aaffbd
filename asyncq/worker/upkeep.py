"""What a worker does on the store's thread, however busy its own event loop is.

It shows that the worker lives, recovers the jobs of dead ones, catches what wake-ups missed,
finishes large changes that others have left, and prunes.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from asyncq.lifecycle import crash_recovery, pruning, resuming
from asyncq.lifecycle.inbox import admit_inbox
from asyncq.store.interface import Closable, Database, Meta, Reader
from asyncq.tables import backlog, workers
from asyncq.tables.job_store import JobStore
from asyncq.values.errors import StoreError
from asyncq.values.times import SECOND

log = logging.getLogger("asyncq")

_LOOK_EVERY = 0.5
_FULL_PRUNE_EVERY = 1200.0


class Upkeep:
    def __init__(
        self, store: JobStore, token: int, keep: int, seen: Callable[[Meta, int], None]
    ) -> None:
        self._store = store
        self._token = token
        self._keep = keep
        self._seen = seen
        self._presence: Closable | None = None
        self._chores: list[asyncio.Task[None]] = []
        self._found_abandoned = asyncio.Event()
        self._pruned_to = 0
        self._full_prune_at = 0.0

    async def start(
        self,
        database: Database,
        wake: Callable[[], None],
        cut_off: Callable[[], None],
        chores: bool,
    ) -> None:
        await self._store.open()
        self._presence = await database.attend(self._token, wake, cut_off)
        if chores:
            prune_every = min(max(self._keep / SECOND / 10, 1.0), 60.0)
            self._chores = [
                asyncio.create_task(_repeat(lambda: self._look(database), _LOOK_EVERY)),
                asyncio.create_task(_repeat(self._prune, prune_every)),
                asyncio.create_task(_repeat(self._resume, 0)),
            ]

    async def stop_chores(self) -> None:
        for chore in self._chores:
            chore.cancel()
        await asyncio.gather(*self._chores, return_exceptions=True)

    async def stop(self) -> None:
        if self._presence:
            await self._presence.close()

    async def _look(self, database: Database) -> None:
        async def look(reader: Reader) -> tuple[int, backlog.Backlog, list[int]]:
            others = set((await workers.read_tokens(reader)).values()) - {self._token}
            dead = await database.find_dead(list(others))
            return await reader.time(), await backlog.read(reader), dead

        meta = await self._store.look()
        now, left, dead = await self._store.read(look)
        self._seen(meta, now)
        if any(resuming.is_abandoned(at, now) for at in left.active_times):
            self._found_abandoned.set()
        if left.has_inbox:
            await self._store.write(admit_inbox)
        for token in dead:
            if count := await self._store.write(crash_recovery.recover, token):
                log.warning("A worker died. Recovered the %d job(s) that it was running.", count)

    async def _resume(self) -> None:
        await self._found_abandoned.wait()
        self._found_abandoned.clear()
        await resuming.finish_all(self._store)

    async def _prune(self) -> None:
        if time.monotonic() >= self._full_prune_at:
            self._full_prune_at = time.monotonic() + min(
                self._keep / SECOND + 30, _FULL_PRUNE_EVERY
            )
            self._pruned_to = 0
            await pruning.sweep(self._store, self._keep)
        self._pruned_to = (
            await pruning.prune(self._store, self._keep, {}, self._pruned_to)
        ).position


async def _repeat(chore: Callable[[], Awaitable[None]], every: float) -> None:
    while True:
        try:
            await chore()
        except StoreError as error:
            log.debug("Upkeep has to wait: %s", error)  # the worker's own polls report it
        except Exception:
            log.exception("Upkeep failed, and will be tried again.")
        await asyncio.sleep(every)
