"""Group commit: whatever is asked while one transaction runs goes into the next one."""

import asyncio
import concurrent.futures
import logging
import math
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from asyncq.store import continuity
from asyncq.store.gil import brake
from asyncq.store.interface import CommitInDoubt, Conflict, Database, Later, NeedsLock, Transaction
from asyncq.values.errors import StoreError, StoreUnavailable

log = logging.getLogger("asyncq")

PATIENCE = 30.0  # seconds that a caller waits for a store that is locked or out of reach
_WARN_AFTER = 5.0
_MOST_REQUESTS = 2_000
_OPTIMISTIC_TRIES = 8
_FEW = 8

# An operation serves a list of items at once, and answers each with a result or an exception.
type Operation = Callable[[Any, list[Any]], Awaitable[Sequence[Any]]]
type Future = asyncio.Future[Any] | concurrent.futures.Future[Any]


@dataclass(slots=True, eq=False)
class Request:
    operation: Operation
    item: Any
    future: Future
    since: float  # when its patience began to run


class _ServeApart(Exception):
    """So that one operation's conflict, or its need of the lock, does not extend to the others."""


class Batcher:
    """Serves requests from any thread, in order, on the store's thread."""

    def __init__(self, database: Database) -> None:
        self.requests: deque[Request] = deque()
        self.busy = asyncio.Lock()  # held while a connection is in use
        self.trouble: StoreError | None = None  # what it is waiting out
        self._database = database
        self._task: asyncio.Task[None] | None = None
        self._serving: list[Request] = []
        self._warned = False

    def wake(self) -> None:
        if self._task is None and self.requests:
            self._task = asyncio.create_task(self._drain())

    @property
    def idle(self) -> bool:
        return self._task is None and not self.requests

    async def settle(self) -> None:
        """Wait until all that has been asked is served, or the store turns out to be in trouble."""
        self.wake()
        while self._task is not None and not (self.trouble and self._is_awaited()):
            await asyncio.wait([self._task], timeout=0.05)

    def _is_awaited(self) -> bool:
        return any(not request.future.done() for request in (*self._serving, *self.requests.copy()))

    async def _drain(self) -> None:
        try:
            while self.requests:
                self._serving = self._take()
                await self._serve(self._serving)
                if self.requests:
                    await asyncio.sleep(0)  # SQLite's transactions never yield by themselves
        finally:
            self._task, self.trouble, self._serving = None, None, []

    def _take(self) -> list[Request]:
        count = min(len(self.requests), _MOST_REQUESTS)
        return [self.requests.popleft() for _ in range(count)]

    async def _serve(self, batch: list[Request]) -> None:
        while batch := [request for request in batch if not request.future.done()]:
            groups: dict[Operation, list[Request]] = {}
            for request in batch:
                groups.setdefault(request.operation, []).append(request)
            batch = [request for group in groups.values() for request in group]
            try:
                async with self.busy:
                    results = await self._run(groups)
            except _ServeApart as apart:
                for group in apart.args:
                    await self._serve(group)
                return
            except Exception as error:
                explained = self._explain(error)
                if isinstance(explained, StoreUnavailable):
                    await self._wait(batch, explained)
                    continue
                if len(batch) > 1:
                    for request in batch:  # find the one to blame, and spare the others
                        await self._serve([request])
                    return
                results = [explained or error] * len(batch)
            self._warned, self.trouble = False, None
            _deliver([request.future for request in batch], list(map(_final, results)))
            return

    async def _run(self, groups: dict[Operation, list[Request]]) -> list[Any]:
        return await _apply(await self._database.reader(), groups)

    def _explain(self, error: Exception) -> StoreError | None:
        return error if isinstance(error, StoreError) else self._database.explain(error)

    async def _wait(self, batch: list[Request], trouble: StoreError) -> None:
        """Pause before another try, and let go of those who have waited long enough."""
        now, self.trouble = time.monotonic(), trouble
        waiting = [r for r in (*batch, *self.requests.copy()) if not r.future.done()]
        late = [r.future for r in waiting if now - r.since >= PATIENCE]
        _deliver(late, [StoreUnavailable(*trouble.args) for _ in late])
        if not self._warned and any(
            now - r.since > _WARN_AFTER or r.since == math.inf for r in waiting
        ):
            self._warned = True
            log.warning("%s Waiting for it.", trouble)
        # A late caller's loop may be blocked, so its future cannot be relied on to show it.
        given_up = set(late)
        batch[:] = [request for request in batch if request.future not in given_up]
        for request in self.requests.copy():
            if request.future in given_up:
                self.requests.remove(request)
        await asyncio.sleep(0.1)


class Writer(Batcher):
    async def _run(self, groups: dict[Operation, list[Request]]) -> list[Any]:
        database = self._database
        for tries in range(_OPTIMISTIC_TRIES if database.can_be_optimistic else 0):
            try:
                begin = partial(database.begin_optimistic, tries > 0, len(groups) > 1)
                return await self._transact(begin, groups)
            except Exception as error:
                if isinstance(self._explain(error), StoreUnavailable):
                    raise
                if len(groups) > 1:
                    raise _ServeApart(*groups.values()) from None
                [requests] = groups.values()
                if tries and 1 < len(requests) <= _FEW:  # they may be in each other's way
                    raise _ServeApart(*([request] for request in requests)) from None
                # Reads from different moments can also make a rule fail. The lock will tell.
                if not isinstance(error, Conflict):
                    if not isinstance(error, NeedsLock):
                        log.debug("An optimistic transaction failed: %r", error, exc_info=True)
                    break
        return await self._transact(self._begin_locked, groups)

    async def _begin_locked(self) -> Transaction:
        tx = await self._database.begin()
        await continuity.check(tx, self._database.watermark)
        return tx

    async def _transact(
        self, begin: Callable[[], Awaitable[Transaction]], groups: dict[Operation, list[Request]]
    ) -> list[Any]:
        database = self._database
        try:
            with brake:
                tx = await begin()
                results = await _apply(tx, groups)
                await tx.save_meta()
                await database.commit()
            database.watermark.raise_to(tx.meta)
        except CommitInDoubt as doubt:
            if not await self._was_committed([r for group in groups.values() for r in group]):
                raise StoreUnavailable(*doubt.args) from None
        except BaseException:
            await database.rollback()
            raise
        return results

    async def _was_committed(self, batch: list[Request]) -> bool:
        """Trying again blindly could store a job twice, so wait until the store can tell."""
        while batch:
            try:
                return await self._database.was_committed()
            except Exception as error:
                await self._database.rollback()
                trouble = self._explain(error) or error
                await self._wait(batch, StoreError(f"{trouble} The last change may be stored."))
                batch = [request for request in batch if not request.future.done()]
        return False  # nobody is left to tell, so it will not run again


async def _apply(session: Any, groups: dict[Operation, list[Request]]) -> list[Any]:
    results: list[Any] = []
    for operation, requests in groups.items():
        results += await operation(session, [request.item for request in requests])
    return results


def _final(result: Any) -> Any:
    """Whatever goes wrong after the commit must not make the rule run again."""
    try:
        return result.compute() if type(result) is Later else result
    except Exception as error:
        return error


def _deliver(futures: list[Future], results: Sequence[Any]) -> None:
    """Wake each event loop once, however many of its callers are answered."""
    by_loop: dict[asyncio.AbstractEventLoop, list[tuple[Future, Any]]] = {}
    for answer in zip(futures, results, strict=True):
        future = answer[0]
        if isinstance(future, asyncio.Future):
            by_loop.setdefault(future.get_loop(), []).append(answer)
        else:
            with suppress(concurrent.futures.InvalidStateError):
                _resolve([answer])
    for loop, answers in by_loop.items():
        with suppress(RuntimeError):  # that loop has closed
            loop.call_soon_threadsafe(_resolve, answers)


def _resolve(answers: list[tuple[Future, Any]]) -> None:
    for future, result in answers:
        if future.done():
            continue
        if isinstance(result, Exception):
            future.set_exception(result)
        else:
            future.set_result(result)
