"""The sandbox's worker, which runs only while a test waits for it."""

import asyncio

from asyncq.client.client import Client
from asyncq.dispatch.poll import PollResponse
from asyncq.testing.virtual_clock import VirtualClock
from asyncq.values.times import NEVER
from asyncq.worker.loop import WorkerLoop
from asyncq.worker.worker import Worker

_REPLAYS = 100  # a workflow is parked at each of this many waits, to try its replay


class _SteppedLoop(WorkerLoop):
    """Works only until all that is due has been done, and then waits to be asked again."""

    does_upkeep = False
    clock: VirtualClock
    settled: asyncio.Future[int]

    async def _rest(self, response: PollResponse) -> None:
        if self._woken or response.wake_at <= self.clock.now:
            return await asyncio.sleep(0)
        residents = self.slots.residents
        if residents.by_id:  # a wake-up with their news may still be on its way
            residents.read_news()
            await self._wait_for(asyncio.shield(residents.reading or asyncio.sleep(0)))
            if self._woken:
                return
        # Only time can help if each handler sleeps on the clock, or awaits an unfinished job.
        if (
            self.slots.attempts.keys()
            <= self.clock.sleeping_jobs.keys() | response.snapshot.waiting
        ):
            self.settled.set_result(response.wake_at)
        while not self.stopping:
            await super()._rest(response._replace(wake_at=NEVER))
            if not self.settled.done():
                break
            self._woken = False


class SteppedWorker(Worker):
    loop: _SteppedLoop

    def __init__(self, client: Client, concurrency: int, clock: VirtualClock) -> None:
        super().__init__(client, concurrency, None, grace=0)
        self._clock = clock

    async def settle(self) -> int:
        """Give the time at which there is next something to do."""
        main = self._main or self._launch(until_empty=False)
        self.loop.settled = asyncio.get_running_loop().create_future()
        self.loop.wake()
        await self._wait(self.loop.settled, main)
        if not self.loop.settled.done():
            await self._finished()
        return self.loop.settled.result()

    async def park_workflows(self) -> None:
        if self.loop.slots.residents.by_id:
            self.loop.slots.residents.park_all()
            await self.settle()

    async def close(self) -> None:
        if self._main:
            await self.__aexit__()

    def _new_loop(self, until_empty: bool) -> _SteppedLoop:
        loop = _SteppedLoop(self._host, self._slots, self._choose_tasks, until_empty)
        loop.clock, self._clock.on_sleep = self._clock, loop.wake
        loop.slots.residents.must_park = lambda resident: resident.body.sightings < _REPLAYS
        loop.slots.residents.lingers_for_ever = True
        return loop
