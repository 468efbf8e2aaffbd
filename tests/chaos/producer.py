"""Enqueues a share of the jobs at a steady pace, and logs each enqueue that was acknowledged."""

import asyncio
import itertools
import random
import sys
import time

from asyncq.store import crowding
from tests.chaos import app
from tests.chaos.limits import SIGNALS
from tests.chaos.log import now, read


class Producer:
    def __init__(self, jobs, seed):
        # It goes on from where the last process in its place was killed.
        earlier = read(app.FOLDER, app.PROCESS.partition("-")[0])
        self.stored = {job for e in earlier if not e.facts["twin"] for job in e.facts["jobs"]}
        self._jobs = jobs
        self._random = random.Random(f"{seed} {len(earlier)}")
        self._latest = []
        workflows = [[app.outer, app.approved], [app.guarded] * 3, [app.fan, app.relay]]
        self._random.shuffle(workflows)
        self._workflows = itertools.cycle(workflows)

    async def submit(self, verb, calls, after=()):
        asked, group = now(), self._random.choice([None, None, "a", "b", "c"])
        handles = await getattr(app.queue, verb)(calls, after=after, group=group)
        ids = [handles.id] if verb == "enqueue" else [handle.id for handle in handles]
        twin = verb == "enqueue" and calls.task is app.twin
        app.log.write("ack", jobs=ids, asked=asked, after=after, chain=verb == "chain", twin=twin)
        if not twin:  # another producer may get the same job
            self.stored.update(ids)
        self._latest = ids[-5:]

    async def approve(self):
        """Also those of a producer that was killed, so most signals are sent more than once."""
        for info in await app.queue.jobs(task=app.approved, unfinished=True, limit=10_000):
            for name in SIGNALS:
                value = f"{name} for {info.id}"
                await app.queue.job(info.id).send(app.approval, value, idempotency_key=name)

    async def produce_round(self):
        """Some of each kind of job, then plain ones, which now and then come as a flood."""
        pick, key = self._random.choice, self._random.randrange
        ordinary = [app.plain, app.plain, app.flaky, app.leader, app.blocking]
        await self.approve()  # late, for one that has waited since the last round
        await self.submit("enqueue_many", [workflow() for workflow in next(self._workflows)])
        await self.submit("enqueue_many", [pick(app.LIMITED)(key(3)) for _ in range(20)])
        await self.submit("enqueue_many", [app.slow() for _ in range(3)])
        await self.submit("enqueue", app.plain(), after=self._latest)
        await self.submit("enqueue_many", [pick(ordinary)() for _ in range(10)])
        await self.submit("chain", [pick(ordinary)() for _ in range(8)], after=self._latest)
        await self.submit("enqueue", app.twin(key(3)), after=self._latest[:1])
        await asyncio.gather(*(self.submit("enqueue", app.twin(key(3))) for _ in range(6)))
        await asyncio.gather(*(self.submit("enqueue", app.plain()) for _ in range(20)))
        for _ in range(6):  # in a crowd, these are only appended
            await self.submit("enqueue", pick(ordinary)())
        if pick([True, False]):
            await self.approve()
        size = min(pick([10, 30, 100, 2_000]), self._jobs // 3, self._jobs - len(self.stored))
        if size > 0:
            await self.submit("enqueue_many", [app.plain() for _ in range(size)])


async def produce(jobs, began, seconds, seed):
    producer = Producer(jobs, seed)
    async with app.queue:
        while len(producer.stored) < jobs:
            await asyncio.sleep(began + seconds * len(producer.stored) / jobs - time.time())
            await producer.produce_round()
        await producer.approve()


if __name__ == "__main__":
    jobs, began, seconds, seed = sys.argv[1:]
    if seed.endswith("1"):  # two producers would seldom make a crowd
        crowding.LEAST_GAP = crowding.LEAST_RATE = 0
    asyncio.run(produce(int(jobs), float(began), float(seconds), seed))
