"""huey on SQLite with fsync on. It has no async API, and deletes a job as it starts it."""

import asyncio

from huey import SqliteHuey

from benchmarks import probe
from benchmarks.compare.adapters import Base

# Its threads contend for SQLite's lock, so it drains no-ops faster with one than with 100.
THREADS = 1


def noop(number, to):
    probe.count_start()


class Adapter(Base):
    async def open(self, url):
        self.huey = SqliteHuey(filename=url, fsync=True, results=False, timeout=60)
        self.tasks = {"noop": self.huey.task()(noop)}

    async def enqueue(self, task, number):
        self.tasks[task](number, probe.ADDRESS)

    async def unfinished(self):
        return self.huey.pending_count()

    async def work(self):
        self.huey.create_consumer(workers=THREADS, periodic=False).start()
        await asyncio.Future()
