"""`queue.acquire`: waiting for a rate outside any job."""

import asyncio
import weakref
from collections.abc import Awaitable, Callable
from contextlib import nullcontext

from asyncq.dispatch import acquiring
from asyncq.tables.job_store import JobStore
from asyncq.values.errors import UsageError
from asyncq.values.keys import limit_key
from asyncq.values.limits import Limit
from asyncq.values.times import NEVER, SECOND

_LOOK_AGAIN = SECOND * 9 // 10  # during a long wait, in case the limit has been raised

type Sleep = Callable[[int], Awaitable[None]]


async def _sleep(microseconds: int) -> None:
    await asyncio.sleep(microseconds / SECOND)


class Permits:
    def __init__(self, sleep: Sleep = _sleep, in_line: bool = True) -> None:
        self._in_line = in_line  # the sandbox must see every waiting job asleep on its clock
        self.sleep = sleep
        self._lines: weakref.WeakValueDictionary[object, asyncio.Lock] = (
            weakref.WeakValueDictionary()
        )

    async def acquire(self, store: JobStore, limit: Limit, key: object, cost: float) -> None:
        if (key is None) != (limit.key_id is None):
            fix = "has a key, so pass key=" if key is None else "has no key, so leave key= out"
            raise UsageError(f"In acquire(), {limit.label} {fix}.")
        gate = limit.gate(None if key is None else limit_key(key))
        # Only the first in line asks the store, so callers are served in order and cost nothing.
        line = self._lines.setdefault((asyncio.get_running_loop(), gate), asyncio.Lock())
        async with line if self._in_line else nullcontext():
            losses, expected = 0, NEVER
            while True:
                book = losses >= 2
                got, wait = await store.write(acquiring.acquire, limit, gate, cost, book)
                if not got and wait > _LOOK_AGAIN + acquiring.BOOK_AHEAD and self._in_line:
                    losses += cost > 1 and wait > expected
                    expected = wait - _LOOK_AGAIN + acquiring.BOOK_AHEAD
                    await self.sleep(_LOOK_AGAIN)
                    continue
                losses += 1
                if wait:
                    early = acquiring.BOOK_AHEAD // 2 if losses >= 2 and not got else 0
                    await self.sleep(max(wait - early, 0))
                if got:
                    return
