"""The worker as users hold it: starting it, and stopping it."""

import asyncio
import contextvars
import logging
from collections.abc import Iterable
from typing import Any, Self

import anyio

from asyncq.tasks.task import Task
from asyncq.values.checks import check_integer
from asyncq.values.errors import UsageError
from asyncq.values.times import SECOND, Duration, duration
from asyncq.worker import task_selection
from asyncq.worker.host import Host
from asyncq.worker.log_labels import label_log_records
from asyncq.worker.loop import WorkerLoop
from asyncq.worker.processes import child

log = logging.getLogger("asyncq")


class Worker:
    """Runs jobs: in the background under `async with`, or in the foreground with `run()`."""

    def __init__(
        self,
        host: Host,
        concurrency: int,
        tasks: str | Task[Any, Any] | Iterable[str | Task[Any, Any]] | None,
        grace: Duration,
    ) -> None:
        self._host = host
        self._slots = check_integer("A worker's concurrency", concurrency, 1)
        self._choose_tasks = task_selection.chooser(tasks)
        self._grace = duration("grace", grace) / SECOND
        self._main: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        main = self._launch(until_empty=False)
        await self._wait(main, self.loop.started)
        # A store that is only down or locked must not hold up the application.
        await self._wait(main, self.loop.joined, timeout=1)
        if main.done():
            await self._finished()
        main.add_done_callback(self._log_failure)
        return self

    async def __aexit__(self, *error: object) -> None:
        if not self.loop.stopping:
            self.stop()
        await self._finished()

    async def run(self, until_empty: bool = False) -> None:
        """Work until `stop()` or cancellation, or with `until_empty` until no job is left."""
        await self._wait(self._launch(until_empty))
        await self._finished()

    def stop(self) -> None:
        """Take no more jobs, and put back those that outlast `grace`. Again, it ends the wait."""
        if self._main:
            self._end(0 if self.loop.stopping else self._grace)

    def _end(self, grace: float) -> None:
        starting = not (self.loop.started.done() or self.loop.stopping)
        self.loop.stop(grace)
        if starting and self._main:
            self._main.cancel()  # an on_worker hook may be waiting for something

    def _new_loop(self, until_empty: bool) -> WorkerLoop:
        return WorkerLoop(self._host, self._slots, self._choose_tasks, until_empty)

    def _launch(self, until_empty: bool) -> asyncio.Task[None]:
        if child.is_task_process:
            raise UsageError(
                "A task's process tried to start a worker while importing your script. "
                'Put that code under `if __name__ == "__main__":`.'
            )
        if self._main:
            raise UsageError("This worker is running already. Call queue.worker() for another.")
        self._choose_tasks(self._host.registry)  # a mistake shows before anything starts
        label_log_records()
        self.loop = self._new_loop(until_empty)
        # An empty context, so that no job sees the request in which the worker was started.
        self._main = asyncio.create_task(
            self.loop.run(), name="asyncq worker", context=contextvars.Context()
        )
        return self._main

    async def _wait(self, *either: asyncio.Future[Any], timeout: float | None = None) -> None:
        try:
            await asyncio.wait(either, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            self._end(0)
            await self._finished()
            raise

    async def _finished(self) -> None:
        main, cancelled = self._main, None
        assert main
        with anyio.CancelScope(shield=True):
            while not main.done():
                try:
                    await asyncio.wait([main])
                except asyncio.CancelledError as error:
                    cancelled = error
                    self._end(0)
        self._main = None
        if cancelled:
            raise cancelled
        if not (main.cancelled() and self.loop.stopping):
            main.result()

    def _log_failure(self, main: asyncio.Task[None]) -> None:
        if not self.loop.stopping and not main.cancelled() and (error := main.exception()):
            log.critical("The worker has stopped: %s", error, exc_info=error)
