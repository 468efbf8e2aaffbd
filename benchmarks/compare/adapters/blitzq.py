"""blitzq in its at-least-once mode, with hiredis. It stores no results, so keeps no history."""

from blitzq import Queue, Worker

from benchmarks.compare.adapters import Base
from benchmarks.probe import ADDRESS, HANDLERS
from benchmarks.timing import SLOTS


class Adapter(Base):
    async def open(self, url):
        self.queue = Queue(redis_url=url, mode="reliable", store_results=False)
        self.push_async_callback(self.queue.close)
        self.tasks = {name: self.queue.task(name=name)(fn) for name, fn in HANDLERS.items()}

    async def enqueue(self, task, number):
        await self.tasks[task].enqueue(number, ADDRESS)

    async def enqueue_batch(self, task, numbers):
        await self.tasks[task].enqueue_many([(number, ADDRESS) for number in numbers])

    async def unfinished(self):
        [stats] = await self.queue.broker.queue_stats(["default"])
        return stats.waiting + stats.in_progress

    async def work(self):
        await Worker(self.queue, concurrency=SLOTS).run()
