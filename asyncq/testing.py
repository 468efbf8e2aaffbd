"""A sandbox for testing applications: the real scheduler, on a virtual clock."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import datetime
from pathlib import Path

from asyncq.errors import bad_option
from asyncq.permits import Permits, Sleep
from asyncq.queue import Queue, on_new_queue
from asyncq.scheduling.inbox import admit_inbox
from asyncq.scheduling.step import Orders
from asyncq.store.interface import Clock, system_clock
from asyncq.store.location import Location, locate
from asyncq.store.store import Store
from asyncq.times import NEVER, Duration, duration, instant, to_datetime
from asyncq.virtual_clock import VirtualClock, shared_time
from asyncq.worker.processes import setup_steps
from asyncq.worker.shift import Shift
from asyncq.worker.worker import Worker

__all__ = ["Sandbox", "sandbox"]


class _SteppedShift(Shift):
    """Works only until all that is due has been done, and then waits to be asked again."""

    does_upkeep = False
    clock: VirtualClock
    settled: asyncio.Future[int]

    async def _rest(self, orders: Orders) -> None:
        if self._woken or orders.wake_at <= self.clock.now:
            return await asyncio.sleep(0)
        # Only time can help if each handler sleeps on the clock, or awaits an unfinished job.
        if self.crew.attempts.keys() <= self.clock.sleeping_jobs.keys() | orders.standing.waiting:
            self.settled.set_result(orders.wake_at)
        while not self.stopping:
            await super()._rest(orders._replace(wake_at=NEVER))
            if not self.settled.done():
                break
            self._woken = False


class _SteppedWorker(Worker):
    shift: _SteppedShift

    def __init__(self, queue: Queue, concurrency: int, clock: VirtualClock) -> None:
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

    def __init__(self, queue: Queue, clock: VirtualClock, worker: _SteppedWorker) -> None:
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
    start = system_clock() if now is None else instant("now", now)
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        clock = VirtualClock(start, folder / "clock")
        worker = _SteppedWorker(queue, concurrency, clock)
        location = locate(folder / "sandbox.db" if url is None else url)
        setup_steps.append(step := _InChild(queue, location, folder / "clock"))
        stack.callback(setup_steps.remove, step)
        stack.callback(vars(queue).update, store=queue.store, permits=queue.permits)
        _redirect(queue, location, lambda: clock.now, clock.sleep)
        stack.push_async_callback(queue.store.close)
        stack.push_async_callback(worker.close)
        yield Sandbox(queue, clock, worker)


def _redirect(queue: Queue, location: Location, clock: Clock, sleep: Sleep) -> None:
    queue.store = Store(location, durable=False, clock=clock)
    queue.permits = Permits(sleep, in_line=False)


class _InChild:
    """A task's process imports the application anew, so its queue needs redirecting too."""

    def __init__(self, queue: Queue, location: Location, clock: Path) -> None:
        self._addresses = (queue.store.location.address, location.address)
        self._made_at = queue._made_at
        self._location, self._clock = location, clock

    def __call__(self, tell_worker: Callable[..., None]) -> None:
        time = shared_time(self._clock)

        async def sleep(microseconds: int) -> None:
            until = time[0] + microseconds
            tell_worker("sleep", microseconds)
            while time[0] < until:
                await asyncio.sleep(0.001)

        def adopt(queue: Queue) -> None:
            # A test may have changed the folder or the variable that the URL comes from.
            if queue.store.location.address in self._addresses or queue._made_at == self._made_at:
                _redirect(queue, self._location, lambda: time[0], sleep)

        on_new_queue.append(adopt)
