"""`--processes N` and `--reload`: workers in child processes, restarted as need be."""

import asyncio
import logging
import os
import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import cache_from_source

import anyio
lazy from watchfiles import PythonFilter, awatch

from asyncq.worker.processes.lifeline import Child, describe_exit

log = logging.getLogger("asyncq")

_HEALTHY_AFTER = 10.0
DRAINED = 93  # how a child says that no job is left; the application's own code may exit with 0


def supervise(arguments: Sequence[str], count: int, until_empty: bool, reload: bool) -> bool:
    """Tell whether it ended well."""
    supervisor = _Supervisor(arguments, until_empty, reload)
    asyncio.run(supervisor.run(count))
    return not supervisor.gave_up


class _Supervisor:
    def __init__(self, arguments: Sequence[str], until_empty: bool, reload: bool) -> None:
        self._arguments = arguments
        self._until_empty = until_empty
        self._reload = reload
        self.gave_up = False
        self._children: set[Child] = set()
        self._stopping = asyncio.Event()
        self._dismissed = asyncio.Event()  # set when the current children are told to stop

    async def run(self, count: int) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self._pass_on_signal)
        threads = anyio.CapacityLimiter(count)
        async with anyio.create_task_group() as group:
            if self._reload:
                group.start_soon(self._watch)
            for _ in range(count):
                group.start_soon(self._keep_one, threads)

    def _pass_on_signal(self) -> None:
        # To a child, SIGTERM means "stop" however often it comes, and SIGINT after it "now".
        self._dismiss(signal.SIGINT if self._stopping.is_set() else signal.SIGTERM)
        self._stopping.set()

    def _dismiss(self, number: int = signal.SIGTERM) -> None:
        self._dismissed.set()
        self._dismissed = asyncio.Event()
        for child in self._children:
            child.process.send_signal(number)

    async def _watch(self) -> None:
        logging.getLogger("watchfiles").setLevel(logging.WARNING)
        log.info("Watching the Python files in %s.", os.getcwd())
        async for changes in awatch(
            os.getcwd(),
            watch_filter=PythonFilter(),
            stop_event=self._stopping,
            ignore_permission_denied=True,
        ):
            paths = sorted(path for _, path in changes)
            for path in paths:
                # Python would trust its cache after an edit of equal size within the same second.
                with suppress(OSError):
                    os.unlink(cache_from_source(path))
            log.info("%r changed. Reloading.", os.path.relpath(paths[0]))
            self._dismiss()

    async def _keep_one(self, threads: anyio.CapacityLimiter) -> None:
        pause = 0.0
        while not self._stopping.is_set():
            child, began, dismissed = Child(self._arguments), time.monotonic(), self._dismissed
            self._children.add(child)
            await anyio.to_thread.run_sync(child.process.wait, limiter=threads)
            self._children.remove(child)
            status = child.kill()
            if status == DRAINED and self._until_empty:
                return
            if dismissed.is_set():
                continue
            ending = f"Worker {child.process.pid} {describe_exit(status)}."
            if self._reload and status > 0:  # the same code would only fail again
                log.error("%s Waiting for a change.", ending)
                await dismissed.wait()
                continue
            if self._until_empty and status >= 0 and pause > 0.2:  # a batch run has to end
                self.gave_up = True
                return
            log.error("%s Starting another.", ending)
            # One that cannot start at all must not be restarted in a tight loop.
            pause = 0.0 if time.monotonic() - began > _HEALTHY_AFTER else min(pause + 0.1, 2.0)
            with anyio.move_on_after(pause):
                await dismissed.wait()
