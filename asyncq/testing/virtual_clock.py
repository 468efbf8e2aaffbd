"""The sandbox's clock, which its child processes read too."""

import asyncio
import heapq
import itertools
import mmap
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from asyncq.tasks.current_job import running_job
from asyncq.values.times import NEVER


def shared_time(path: Path) -> memoryview:
    """One integer, in a file that each process maps."""
    with path.open("a+b") as file:
        file.truncate(8)
        return memoryview(mmap.mmap(file.fileno(), 8, trackfd=False)).cast("q")


class VirtualClock:
    def __init__(self, now: int, path: Path) -> None:
        self._time = shared_time(path)
        self.now = now
        self.sleeping_jobs: Counter[int] = Counter()
        self.on_sleep: Callable[[], None] = lambda: None
        self._alarms: list[tuple[int, int, asyncio.Future[None]]] = []
        self._order = itertools.count()

    @property
    def now(self) -> int:
        return self._time[0]

    @now.setter
    def now(self, value: int) -> None:
        self._time[0] = value

    @property
    def next_alarm(self) -> int:
        return self._alarms[0][0] if self._alarms else NEVER

    async def sleep(self, microseconds: int) -> None:
        alarm = asyncio.get_running_loop().create_future()
        heapq.heappush(self._alarms, (self.now + microseconds, next(self._order), alarm))
        job = running_job.get()
        sleeper = Counter([ref.job] if job and (ref := job.attempt_ref) else [])
        self.sleeping_jobs += sleeper
        self.on_sleep()
        try:
            await alarm
        finally:
            self.sleeping_jobs -= sleeper

    async def move_to(self, now: int) -> None:
        self.now = now
        while self.next_alarm <= now:
            if not (alarm := heapq.heappop(self._alarms)[2]).done():
                alarm.set_result(None)
                await asyncio.sleep(0)
