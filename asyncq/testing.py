"""A sandbox for testing applications: the real scheduler, on a virtual clock."""

import asyncio
import heapq
import itertools
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from datetime import datetime
from pathlib import Path

from asyncq.context import running_job
from asyncq.errors import bad_option
from asyncq.permits import Permits
from asyncq.queue import Queue
from asyncq.scheduling.books import Books
from asyncq.scheduling.inbox import admit_inbox
from asyncq.scheduling.rows import Row
from asyncq.scheduling.step import Orders
from asyncq.store.interface import Transaction, system_clock
from asyncq.store.location import locate
from asyncq.store.store import Store
from asyncq.times import NEVER, Duration, duration, instant, to_datetime
from asyncq.worker.shift import Shift
from asyncq.worker.worker import Worker

__all__ = ["Sandbox", "sandbox"]


class _Clock:
    def __init__(self, now: int) -> None:
        self.now = now
        self.sleeping_jobs = 0
        self.awaited: list[tuple[int, int]] = []  # a running job, and one whose result it awaits
        self.on_sleep: Callable[[], None] = lambda: None
        self._alarms: list[tuple[int, int, asyncio.Future[None]]] = []
        self._order = itertools.count()

    @property
    def next_alarm(self) -> int:
        return self._alarms[0][0] if self._alarms else NEVER

    async def sleep(self, microseconds: int) -> None:
        alarm = asyncio.get_running_loop().create_future()
        heapq.heappush(self._alarms, (self.now + microseconds, next(self._order), alarm))
        in_job = running_job.get() is not None
        self.sleeping_jobs += in_job
        self.on_sleep()
        try:
            await alarm
        finally:
            self.sleeping_jobs -= in_job

    @contextmanager
    def awaiting(self, job: int) -> Iterator[None]:
        if (waiter := running_job.get()) is None:
            yield
            return
        self.awaited.append(pair := (waiter.id, job))
        self.on_sleep()
        try:
            yield
        finally:
            self.awaited.remove(pair)

    async def move_to(self, now: int) -> None:
        self.now = now
        while self.next_alarm <= now:
            if not (alarm := heapq.heappop(self._alarms)[2]).done():
                alarm.set_result(None)
                await asyncio.sleep(0)


class _SteppedShift(Shift):
    """Works only until all that is due has been done, and then waits to be asked again."""

    does_upkeep = False
    clock: _Clock
    settled: asyncio.Future[int]

    async def _rest(self, orders: Orders) -> None:
        if self._woken or orders.wake_at <= self.clock.now:
            return await asyncio.sleep(0)
        if await self._only_time_can_help():
            self.settled.set_result(orders.wake_at)
        elif self._woken:
            return
        while not self.stopping:
            await super()._rest(orders._replace(wake_at=NEVER))
            if not self.settled.done():
                break
            self._woken = False

    async def _only_time_can_help(self) -> bool:
        """Whether each handler sleeps on the clock, or awaits a job that has not ended."""
        awaited = [pair for pair in self.clock.awaited if pair[0] in self.crew.attempts]
        if len(self.crew.attempts) > self.clock.sleeping_jobs + len({by for by, _ in awaited}):
            return False
        if not awaited:
            return True
        jobs = {job for _, job in awaited}
        return len(await self._store.write(_unfinished, jobs)) == len(jobs) and not self._woken


async def _unfinished(tx: Transaction, jobs: set[int]) -> list[Row]:
    return [row for row in await Books(tx).load(jobs) if row.finished_at is None]


class _SteppedWorker(Worker):
    shift: _SteppedShift

    def __init__(self, queue: Queue, concurrency: int, clock: _Clock) -> None:
        super().__init__(queue, concurrency, None, grace=0)
        self._clock = clock

    async def settle(self) -> int:
        """Give the time at which there is next something to do."""
        main = self._main or self._launch(until_empty=False)
        self.shift.settled = asyncio.get_running_loop().create_future()
        self.shift.wake()
        await self._wait(self.shift.settled, main)
        if not self.shift.settled.done():
            await self._finished()
        return self.shift.settled.result()

    async def close(self) -> None:
        if self._main:
            await self.__aexit__()

    def _new_shift(self, until_empty: bool) -> _SteppedShift:
        shift = _SteppedShift(self._queue, self._slots, self._choose_tasks, until_empty)
        shift.clock, self._clock.on_sleep = self._clock, shift.wake
        return shift


class Sandbox:
    """Nothing runs, and no time passes, except in `run` and `advance`."""

    def __init__(self, queue: Queue, clock: _Clock, worker: _SteppedWorker) -> None:
        self._queue, self._clock, self._worker = queue, clock, worker

    @property
    def now(self) -> datetime:
        return to_datetime(self._clock.now)

    async def run(self) -> None:
        """Run everything that is due now, and all that it leads to."""
        await self.advance(0)

    async def advance(self, by: Duration) -> None:
        """Move the clock, running what falls due on the way, schedules too."""
        clock = self._clock
        until = clock.now + duration("advance()'s duration", by)
        await self._queue.store.write(admit_inbox)
        while True:
            next_at = min(await self._worker.settle(), clock.next_alarm)
            if next_at > until:
                break
            await clock.move_to(max(next_at, clock.now))
        await clock.move_to(until)
        await self._queue.prune()


@asynccontextmanager
async def sandbox(
    queue: Queue, now: datetime | None = None, *, concurrency: int = 10, url: str | None = None
) -> AsyncIterator[Sandbox]:
    """Point `queue` at a temporary store, or at the one at `url`, whose clock starts at `now`."""
    if not isinstance(queue, Queue):
        raise bad_option("sandbox()'s first argument", "a Queue", queue)
    clock = _Clock(system_clock() if now is None else instant("now", now))
    worker = _SteppedWorker(queue, concurrency, clock)
    async with AsyncExitStack() as stack:
        if url is None:
            url = str(Path(stack.enter_context(tempfile.TemporaryDirectory()), "sandbox.db"))
        stack.callback(
            vars(queue).update, store=queue.store, permits=queue.permits, awaiting=queue.awaiting
        )
        queue.awaiting = clock.awaiting
        queue.store = Store(locate(url), durable=False, clock=lambda: clock.now)
        queue.permits = Permits(clock.sleep, in_line=False)
        stack.push_async_callback(queue.store.close)
        stack.push_async_callback(worker.close)
        yield Sandbox(queue, clock, worker)
