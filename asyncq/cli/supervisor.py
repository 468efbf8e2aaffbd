"""`--processes N`: several workers, each restarted if it dies."""

import asyncio
import logging
import signal
import time
from collections.abc import Sequence

import anyio

from asyncq.worker.lifeline import Child, describe_exit

log = logging.getLogger("asyncq")

_HEALTHY_AFTER = 10.0


def supervise(arguments: Sequence[str], count: int, until_empty: bool) -> int:
    return asyncio.run(_Supervisor(arguments, until_empty).run(count))


class _Supervisor:
    def __init__(self, arguments: Sequence[str], until_empty: bool) -> None:
        self._arguments = arguments
        self._until_empty = until_empty
        self._children: set[Child] = set()
        self._stopping = anyio.Event()

    async def run(self, count: int) -> int:
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self._pass_on_signal)
        threads = anyio.CapacityLimiter(count)
        async with anyio.create_task_group() as group:
            for _ in range(count):
                group.start_soon(self._keep_one, threads)
        return 0

    def _pass_on_signal(self) -> None:
        self._stopping.set()
        for child in self._children:
            child.process.send_signal(signal.SIGTERM)

    async def _keep_one(self, threads: anyio.CapacityLimiter) -> None:
        pause = 0.0
        while not self._stopping.is_set():
            child, began = Child(self._arguments), time.monotonic()
            self._children.add(child)
            await anyio.to_thread.run_sync(child.process.wait, limiter=threads)
            self._children.remove(child)
            status = child.kill()
            if self._stopping.is_set() or (status == 0 and self._until_empty):
                return
            log.error("Worker %d %s. Starting another.", child.process.pid, describe_exit(status))
            # One that cannot start at all must not be restarted in a tight loop.
            pause = 0.0 if time.monotonic() - began > _HEALTHY_AFTER else min(pause + 0.1, 2.0)
            with anyio.move_on_after(pause):
                await self._stopping.wait()
