"""ardiq with its default prefetch. It drops results, so keeps no history."""

from ardiq import Ardiq

from benchmarks.compare.adapters import Base
from benchmarks.probe import ADDRESS, HANDLERS
from benchmarks.timing import SLOTS


class Adapter(Base):
    async def open(self, url):
        self.app = Ardiq(redis_url=url, concurrency=SLOTS, result_ttl_ms=0)
        self.tasks = {name: self.app.task(name=name)(fn) for name, fn in HANDLERS.items()}

    async def enqueue(self, task, number):
        await self.tasks[task].enqueue(number, ADDRESS)

    async def enqueue_batch(self, task, numbers):
        prepare = self.tasks[task].prepare
        await self.app.enqueue_many([prepare(number, ADDRESS) for number in numbers])

    async def unfinished(self):
        return await self.app.queue_size()

    async def work(self):
        await self.app.run()
