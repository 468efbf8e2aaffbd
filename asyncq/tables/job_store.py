"""The store as the layers above use it: each rule runs in a unit of work of its own."""

import asyncio
import concurrent.futures
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, Concatenate, cast

from asyncq.store.batching import Operation
from asyncq.store.interface import Database, Reader, Transaction
from asyncq.store.store import Store
from asyncq.tables import handles, jobs
from asyncq.tables.unit_of_work import JobReader, UnitOfWork
from asyncq.values.errors import StoreFull
from asyncq.values.times import SECOND

_CATCH_UP_FOR = 2.0  # seconds

type Rule[**P, T] = Callable[Concatenate[UnitOfWork, P], Awaitable[T]]
# It serves many callers' items at once, and answers each with a result or an exception.
type BatchRule = Callable[[UnitOfWork, list[Any]], Awaitable[Sequence[Any]]]


class JobStore(Store):
    def write[**P, T](self, rule: Rule[P, T], *a: P.args, **k: P.kwargs) -> asyncio.Future[T]:
        """Run `rule` in a transaction, which it may share and which may be tried again."""
        return self.ask(_each, (rule, a, k), write=True)

    def write_from_thread[T](
        self, rule: Rule[..., T], *args: Any, patient: bool = False
    ) -> concurrent.futures.Future[T]:
        return self.ask_from_thread(_each, (rule, args, {}), patient=patient)

    def write_batched(
        self, rule: BatchRule, item: Any, patient: bool = False
    ) -> asyncio.Future[Any]:
        """Have `rule` serve `item`, along with all other items that are asked of it meanwhile."""
        return self.ask(_as_operation(rule), item, write=True, patient=patient)

    def write_batched_from_thread(
        self, rule: BatchRule, item: Any, patient: bool = False
    ) -> concurrent.futures.Future[Any]:
        return self.ask_from_thread(_as_operation(rule), item, patient=patient)

    async def write_to_free[T](self, rule: Rule[..., T], *args: Any) -> T:
        """As `write`, for a rule that helps to free space, which must work on a full disk."""
        try:
            return await self.write(rule, *args)
        except StoreFull:
            await self.on_engine(_release_reserve)
            return await self.write(rule, *args)

    async def read_jobs[T](
        self,
        admit_inbox: Rule[[], None],
        query: Callable[Concatenate[JobReader, ...], Awaitable[T]],
        *args: Any,
        counters_only: bool = False,
        to_change: bool = False,
    ) -> T:
        """Bring the jobs up to date, and run `query` on them as they stand at one moment."""
        has_inbox, log_is_ahead = await self.read(handles.backlog)
        if to_change:
            await self.write_to_free(_catch_up, admit_inbox)
        elif has_inbox or (log_is_ahead and not counters_only):
            # A locked store is still worth reading: the lock may be the caller's own.
            with suppress(TimeoutError, StoreFull):
                await asyncio.wait_for(self.write(_catch_up, admit_inbox), _CATCH_UP_FOR)
        result: T = await self.read(_in_snapshot, query, *args)
        return result

    async def catch_up(self, admit_inbox: Rule[[], None], patient: bool) -> None:
        """For one whom `handles.look_up` has told that there may be news of a job."""
        with suppress(StoreFull):
            await self.write_batched(_catch_up_for_all, admit_inbox, patient)


async def _run[T](tx: Transaction, rule: Rule[..., T], /, *args: Any, **kwargs: Any) -> T:
    work, tx.sender = UnitOfWork(tx), 0
    if (step := tx.meta.clock - tx.now) > SECOND:
        # The clock was set back. What was to wait for a while must not wait for that as well.
        work.need_lock()
        await jobs.shorten_waits(work, step)
        tx.meta.clock, tx.meta.next_due = tx.now, 0
        tx.announce("work")
    result = await rule(work, *args, **kwargs)
    await work.complete()
    return result


async def _each(tx: Transaction, calls: list[Any]) -> list[Any]:
    return [await _run(tx, rule, *args, **kwargs) for rule, args, kwargs in calls]


@cache
def _as_operation(rule: BatchRule) -> Operation:
    return lambda tx, items: _run(tx, rule, items)


async def _catch_up(work: UnitOfWork, admit_inbox: Rule[[], None]) -> None:
    await work.checkpoint()
    await admit_inbox(work)


async def _catch_up_for_all(work: UnitOfWork, rules: list[Rule[[], None]]) -> list[None]:
    await _catch_up(work, rules[0])
    return [None] * len(rules)


async def _in_snapshot(reader: Reader, query: Callable[..., Awaitable[Any]], *args: Any) -> Any:
    async with reader.snapshot():
        return await query(cast(JobReader, reader), *args)


async def _release_reserve(database: Database) -> None:
    database.release_reserve()
