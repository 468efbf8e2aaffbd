"""The child processes of one worker: started as they are needed, and reused until killed."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from asyncq.tasks.registry import PlainHook
from asyncq.tasks.task import Task
from asyncq.worker.host import Host
from asyncq.worker.processes.executor import Executor

_WAIT_FOR_IDLE = 0.1  # a start takes longer than this, and quick jobs need only a few children


class ProcessPool:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._idle: asyncio.LifoQueue[Executor] = asyncio.LifoQueue()
        self._count = 0
        self._starting = 0

    @asynccontextmanager
    async def lease(self, task: Task[Any, Any], hooks: list[PlainHook]) -> AsyncIterator[Executor]:
        """A child that has imported the task, so that none of that counts against a timeout."""
        executor = await self._take()
        try:
            if task not in executor.prepared:
                self._starting += 1
                try:
                    await executor.prepare(task, hooks)
                finally:
                    self._starting -= 1
            yield executor
        finally:
            if executor.is_usable:
                self._idle.put_nowait(executor)
            else:
                self._discard(executor)

    def close(self) -> None:
        while not self._idle.empty():
            self._discard(self._idle.get_nowait())

    async def _take(self) -> Executor:
        cores = os.process_cpu_count() or 1
        waited = False
        while True:
            if self._idle.empty() and (self._count < cores or (waited and self._starting < cores)):
                executor = Executor(self._host)
                self._count += 1
                return executor
            with suppress(TimeoutError):
                async with asyncio.timeout(_WAIT_FOR_IDLE):
                    executor = await self._idle.get()
                if executor.is_usable:
                    return executor
                self._discard(executor)
            waited = True

    def _discard(self, executor: Executor) -> None:
        self._count -= 1
        executor.close()
