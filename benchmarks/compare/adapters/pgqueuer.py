"""pgqueuer on asyncpg, with its default, durable tables."""

import json

import asyncpg
from pgqueuer import AsyncpgPoolDriver, PgQueuer, Queries

from benchmarks.compare.adapters import Base
from benchmarks.probe import ADDRESS, HANDLERS
from benchmarks.timing import SLOTS


def encode(number):
    return json.dumps([number, ADDRESS]).encode()


async def handle(job):
    await HANDLERS[job.entrypoint](*json.loads(job.payload))


class Adapter(Base):
    """At its fastest: batches of 100, and no cap on how many jobs run at once."""

    batch_size, cap = SLOTS, None
    pool_size = 10

    async def open(self, url):
        pool = asyncpg.create_pool(url, min_size=self.pool_size)
        self.pool = await self.enter_async_context(pool)
        self.queries = Queries(AsyncpgPoolDriver(self.pool))

    async def install(self):
        await self.queries.install()

    async def enqueue(self, task, number):
        await self.queries.enqueue(task, encode(number))

    async def enqueue_batch(self, task, numbers):
        size = len(numbers)
        await self.queries.enqueue([task] * size, list(map(encode, numbers)), [0] * size)

    async def unfinished(self):
        return await self.pool.fetchval("SELECT count(*) FROM pgqueuer")

    async def work(self):
        app = PgQueuer(AsyncpgPoolDriver(self.pool))
        for name in HANDLERS:
            app.entrypoint(name)(handle)
        await app.qm.run(batch_size=self.batch_size, max_concurrent_tasks=self.cap)


class Capped(Adapter):
    """With as many slots as the others. It allows batches of at most half of them."""

    async def work(self):
        self.batch_size, self.cap = self.slots // 2, self.slots
        await super().work()


class Distant(Capped):
    """Its pool grows as it needs, so that 30 of them fit in the server's connections."""

    pool_size = 1
