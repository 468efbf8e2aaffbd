"""Reaching a database from any thread, event loop or forked child."""

import asyncio
import concurrent.futures
import math
import os
import sys
import threading
import weakref
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from contextvars import ContextVar
from time import monotonic
from typing import Any, Concatenate

from asyncq.store import continuity, schema
from asyncq.store.batching import Batcher, Future, Operation, Request
from asyncq.store.engine import Engine
from asyncq.store.interface import Clock, Database, Meta, Reader, Transaction, system_clock
from asyncq.store.location import Location
from asyncq.values.errors import StoreError, UsageError
lazy from asyncq.store.postgres.database import PostgresDatabase
lazy from asyncq.store.sqlite.database import SqliteDatabase

# Set for code that must not reach any store, to the words with which it is refused.
refusal: ContextVar[str | None] = ContextVar("asyncq_refusal", default=None)


class Store:
    def __init__(
        self,
        location: Location,
        *,
        durable: bool = True,
        create: bool = True,
        clock: Clock | None = None,
    ) -> None:
        self.location = location
        self.name = location.name
        self.durable = durable
        self.clock = clock  # only the sandbox has its own
        self._settings = (durable, create, clock)
        self._lock = threading.RLock()
        self._engine: Engine | None = None
        self._wake_pending: tuple[Batcher, asyncio.AbstractEventLoop] | None = None
        _stores.add(self)

    def read[**P, T](
        self, query: Callable[Concatenate[Reader, P], Awaitable[T]], *a: P.args, **k: P.kwargs
    ) -> asyncio.Future[T]:
        return self.ask(_each, (query, a, k), write=False)

    async def compact(self) -> None:
        """Give the space of deleted jobs back to the disk, unless the store is busy or full."""
        engine = self.hold()
        try:
            with suppress(StoreError):
                await self.on_engine(lambda _: engine.compact())
        finally:
            self.release(engine)

    async def look(self) -> Meta:
        """How the store stands. If it has gone back in time, first begin its new epoch."""
        engine = self.hold()
        try:
            while True:
                glimpse = await self.read(lambda r: continuity.look(r, engine.database.watermark))
                schema.check_format(glimpse.meta.format, self.name)
                if not glimpse.in_doubt:
                    return glimpse.meta
                await self.ask(_do_nothing, None, write=True)
        finally:
            self.release(engine)

    async def check_room(self) -> None:
        engine = self.hold()
        try:
            await self.read(lambda _: engine.database.check_room())
        finally:
            self.release(engine)

    def read_patiently[T](
        self, query: Callable[..., Awaitable[T]], *args: Any
    ) -> asyncio.Future[T]:
        """As `read`, but wait for as long as the store is out of reach."""
        return self.ask(_each, (query, args, {}), write=False, patient=True)

    def read_from_thread[T](
        self, query: Callable[[Reader], Awaitable[T]]
    ) -> concurrent.futures.Future[T]:
        return self.ask_from_thread(_each, (query, (), {}), write=False, patient=True)

    @property
    def trouble(self) -> StoreError | None:
        """Why reads are waiting, if they are."""
        return self._engine.reader.trouble if self._engine else None

    async def time(self) -> int:
        """The store's clock. A file's is this machine's, so it need not be open for that."""
        if self.location.is_file:
            return (self.clock or system_clock)()
        return await self.read(lambda reader: reader.time())

    def open(self) -> asyncio.Future[Any]:
        return self.read(Reader.value, "SELECT 1")

    def ask(
        self, operation: Operation, item: Any, *, write: bool, patient: bool = False
    ) -> asyncio.Future[Any]:
        """Have `operation` serve `item`, along with all other items that are asked of it."""
        loop = asyncio.get_running_loop()
        future = loop.create_future()
        engine, batcher = self._submit(operation, item, future, write, patient)
        # Wake the store's thread only once this turn of the loop is over: the callers that run
        # in the same turn then share one commit.
        if self._wake_pending != (batcher, loop):
            self._wake_pending = (batcher, loop)
            loop.call_soon(self._wake, engine, batcher)
        return future

    def ask_from_thread(
        self, operation: Operation, item: Any, *, write: bool = True, patient: bool = False
    ) -> concurrent.futures.Future[Any]:
        future: concurrent.futures.Future[Any] = concurrent.futures.Future()
        engine, batcher = self._submit(operation, item, future, write, patient)
        engine.soon(batcher.wake)
        return future

    def hold(self) -> Engine:
        """Keep the store's thread running until `release`."""
        check_caller()
        with self._lock:
            engine = self._engine or self._start()
            engine.users += 1
            return engine

    def release(self, engine: Engine) -> None:
        with self._lock:
            engine.users -= 1

    async def on_engine[T](self, work: Callable[[Database], Coroutine[Any, Any, T]]) -> T:
        """Run `work` on the store's thread, with the driver's errors explained."""
        engine = self.hold()
        try:
            return await asyncio.wrap_future(engine.spawn(work(engine.database)))
        except Exception as error:
            if explained := engine.database.explain(error):
                raise explained from None
            raise
        finally:
            self.release(engine)

    def run_in_background(self, name: str, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """For as long as the store stays open."""
        if engine := self._engine:
            engine.soon(engine.run_in_background, name, work)

    def block_on[T](self, work: Coroutine[Any, Any, T]) -> T:
        """Run `work` on the store's thread, for a caller that has no event loop."""
        engine = self.hold()
        try:
            return engine.spawn(work).result()
        finally:
            self.release(engine)

    async def close(self) -> None:
        check_caller()
        if closing := self.close_from_thread():
            await asyncio.shield(asyncio.wrap_future(closing))

    def close_from_thread(self) -> concurrent.futures.Future[None] | None:
        closed: concurrent.futures.Future[None] = concurrent.futures.Future()

        def retire(engine: Engine) -> None:
            with self._lock:
                engine.closers -= 1
                unused = not (engine.users or engine.closers)
                if unused and engine.writer.idle and engine.reader.idle:
                    self._engine = None
                    engine.stop()
            closed.set_result(None)

        with self._lock:
            if (engine := self._engine) is None:
                return None
            engine.closers += 1
            engine.spawn(engine.rest()).add_done_callback(lambda _: retire(engine))
        return closed

    def _submit(
        self, operation: Operation, item: Any, future: Future, write: bool, patient: bool
    ) -> tuple[Engine, Batcher]:
        check_caller()
        with self._lock:
            engine = self._engine or self._start()
            batcher = engine.writer if write else engine.reader
            since = math.inf if patient else monotonic()
            batcher.requests.append(Request(operation, item, future, since))
        return engine, batcher

    def _wake(self, engine: Engine, batcher: Batcher) -> None:
        self._wake_pending = None
        engine.soon(batcher.wake)

    def _start(self) -> Engine:
        self._engine = Engine(_database(self.location)(self.location, *self._settings))
        return self._engine


def check_caller() -> None:
    if words := refusal.get():
        raise UsageError(words)


def _database(location: Location) -> Callable[[Location, bool, bool, Clock | None], Database]:
    if location.is_file:
        return SqliteDatabase
    try:
        return PostgresDatabase
    except ModuleNotFoundError:
        raise UsageError(
            f"The store {location.name} needs asyncpg: pip install 'asyncq[postgres]'."
        ) from None


async def _each(reader: Reader, calls: list[Any]) -> list[Any]:
    return [await query(reader, *args, **kwargs) for query, args, kwargs in calls]


async def _do_nothing(tx: Transaction, items: list[None]) -> list[None]:
    """A write for the sake of what every transaction checks."""
    return items


_stores: weakref.WeakSet[Store] = weakref.WeakSet()
_inherited: list[Engine] = []  # never to be closed or collected: they are the parent's
_forking = threading.local()
# These modules fork only to start a program. uvloop runs the fork hooks for that, on the loop.
_ONLY_EXEC = (
    "subprocess",
    "asyncio.subprocess",
    "anyio._backends._asyncio",
    "asyncq.worker.processes.descendants",
)


def _before_fork() -> None:
    # SQLite keeps the state of its file locks in memory. A child that inherited that state
    # would rely on locks that it does not hold, so the file is closed across a fork.
    _forking.done = threading.Event()
    caller = sys._getframe().f_back
    stores = [] if caller and caller.f_globals.get("__name__") in _ONLY_EXEC else list(_stores)
    _forking.held = [(store, store.hold()) for store in stores if store._engine]
    for _, engine in _forking.held:
        if not engine.database.survives_fork:
            engine.suspend(_forking.done)


def _after_fork_in_parent() -> None:
    _forking.done.set()
    while _forking.held:
        store, engine = _forking.held.pop()
        store.release(engine)


def _after_fork_in_child() -> None:
    for store in _stores:
        if store._engine:
            _inherited.append(store._engine)
        store._engine, store._lock, store._wake_pending = None, threading.RLock(), None


os.register_at_fork(
    before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child
)
