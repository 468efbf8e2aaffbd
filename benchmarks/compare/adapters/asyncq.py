"""asyncq at its defaults: durable, with history kept."""

from asyncq import Queue
from benchmarks.compare.adapters import Base
from benchmarks.probe import ADDRESS, HANDLERS


class Adapter(Base):
    async def open(self, url):
        self.queue = await self.enter_async_context(Queue(url))
        self.tasks = {name: self.queue.task(handler) for name, handler in HANDLERS.items()}

    async def enqueue(self, task, number):
        await self.queue.enqueue(self.tasks[task](number, ADDRESS))

    async def enqueue_batch(self, task, numbers):
        await self.queue.enqueue_many([self.tasks[task](number, ADDRESS) for number in numbers])

    async def unfinished(self):
        return await self.queue.count(unfinished=True)

    async def work(self):
        await self.queue.worker(concurrency=self.slots).run()
