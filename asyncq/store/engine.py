"""The store's own thread and event loop.

Applications block their loops, close them, and run several. A transaction that waited for one
of those would hold the write lock against every process, so no transaction runs on them.
"""

import asyncio
import concurrent.futures
import contextvars
import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from asyncq.store.batching import Batcher, Writer
from asyncq.store.interface import Database

_TIDY_EVERY = 1.0


class _Background:
    def __init__(self) -> None:
        self._task: asyncio.Task[None] | None = None
        self._is_wanted = False

    def run(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        async def repeat() -> None:
            while self._is_wanted:
                self._is_wanted = False
                await work()

        self._is_wanted = True
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(repeat())

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])


class Engine:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.writer = Writer(database)
        self.reader = Batcher(database)
        self.users = 0  # workers and listeners, which need the thread between their requests
        self.closers = 0
        self.services: dict[str, Any] = {}  # long-lived tasks on this thread, closed with it
        self.loop = _new_loop()
        self._context = contextvars.Context()  # never that of the request which came first
        # As a daemon it never holds up exit, nor does aiosqlite's thread, which inherits that.
        self._thread = threading.Thread(target=self._run, name="asyncq store", daemon=True)
        self._thread.start()

    def _run(self) -> None:
        tidying = self.loop.create_task(self._keep_tidy())
        self.loop.run_forever()
        tidying.cancel()
        self.loop.run_until_complete(asyncio.wait([tidying]))
        self.loop.run_until_complete(self.loop.shutdown_default_executor())
        self.loop.close()

    async def _keep_tidy(self) -> None:
        while self.database.needs_tidying:
            await asyncio.sleep(_TIDY_EVERY)
            with suppress(Exception):  # whoever next writes will hear of it
                async with self.writer.busy:
                    await self.database.tidy()

    async def compact(self) -> None:
        more = True
        while more:
            async with self.writer.busy:
                more = await self.database.compact()
            await asyncio.sleep(0)

    def soon(self, callback: Callable[..., object], *args: Any) -> None:
        try:
            self.loop.call_soon_threadsafe(callback, *args, context=self._context)
        except RuntimeError:
            if not self.loop.is_closed():
                raise

    def spawn[T](self, coroutine: Coroutine[Any, Any, T]) -> concurrent.futures.Future[T]:
        return contextvars.Context().run(asyncio.run_coroutine_threadsafe, coroutine, self.loop)

    def run_in_background(self, name: str, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """On this thread. If that work is running already, it runs once more afterwards."""
        self.services.setdefault(name, _Background()).run(work)

    async def rest(self) -> None:
        """Serve what has been asked, and disconnect unless somebody is still waiting."""
        if not self.users:
            while self.services and not self.users:
                await self.services.popitem()[1].close()
            await self.writer.settle()
            await self.reader.settle()
        if not (self.writer.idle and self.reader.idle):
            return
        async with self.writer.busy, self.reader.busy:
            await self.database.disconnect()

    def stop(self) -> None:
        self.soon(self.loop.stop)

    def suspend(self, until: threading.Event) -> None:
        """Block until the thread has closed its connections and stands still."""
        still = threading.Event()

        async def stand_still() -> None:
            async with self.writer.busy, self.reader.busy:
                await self.database.disconnect()
                still.set()
                until.wait()

        if threading.current_thread() is not self._thread:
            self.database.interrupted = True  # the caller may be an event loop
            self.spawn(stand_still()).add_done_callback(lambda _: still.set())
            still.wait()
            self.database.interrupted = False


def _new_loop() -> asyncio.AbstractEventLoop:
    """uvloop makes each hop cheaper, so follow an application that has chosen it."""
    running = asyncio._get_running_loop()
    if running and type(running).__module__ == "uvloop":
        return type(running)()
    return asyncio.SelectorEventLoop()
