"""Oban for Python, the open-source edition, with a full pool of its default size."""

import asyncio

from oban import Oban, schema, worker

from benchmarks.compare.adapters import Base
from benchmarks.probe import ADDRESS, HANDLERS
from benchmarks.timing import SLOTS


@worker()
class Noop:
    async def process(self, job):
        await HANDLERS["noop"](**job.args)


@worker()
class Nap:
    async def process(self, job):
        await HANDLERS["nap"](**job.args)


@worker()
class Stamp:
    async def process(self, job):
        await HANDLERS["stamp"](**job.args)


TASKS = {"noop": Noop, "nap": Nap, "stamp": Stamp}


def new_job(task, number):
    return TASKS[task].new({"number": number, "to": ADDRESS})


class Adapter(Base):
    async def open(self, url):
        self.pool = await Oban.create_pool(url, min_size=10)
        self.push_async_callback(self.pool.close)
        self.client = Oban(pool=self.pool)

    async def install(self):
        await schema.install(self.pool)

    async def enqueue(self, task, number):
        await self.client.enqueue(new_job(task, number))

    async def enqueue_batch(self, task, numbers):
        await self.client.enqueue_many([new_job(task, number) for number in numbers])

    async def unfinished(self):
        query = "SELECT count(*) FROM oban_jobs WHERE state IN ('available', 'executing')"
        async with self.pool.connection() as connection:
            [count] = await (await connection.execute(query)).fetchone()
        return count

    async def work(self):
        async with Oban(pool=self.pool, queues={"default": SLOTS}):
            await asyncio.Future()
