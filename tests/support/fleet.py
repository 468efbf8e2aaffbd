"""Several workers in the test's process, each with connections of its own, as on many machines."""

import asyncio
import contextlib
from collections import defaultdict

from asyncq import Queue
from tests.support.tasks import echo
from tests.support.waiting import until


class Fleet(contextlib.AsyncExitStack):
    """Its queues know `echo`, and `hold`, whose jobs run until `release` and return who ran them.

    `history[label]` lists the starts and the ends of a job's attempts, in order.
    """

    def __init__(self):
        super().__init__()
        self.history = defaultdict(list)
        self.release = asyncio.Event()

    def queue(self, url, name="producer"):
        queue = Queue(url)
        self.push_async_callback(queue.close)
        queue.include(echo)

        @queue.task
        async def hold(label: str) -> str:
            self.history[label].append(f"{name} starts")
            try:
                await self.release.wait()
            finally:
                self.history[label].append(f"{name} ends")
            return name

        self.hold = hold
        return queue

    async def worker(self, url, name, concurrency=10):
        queue = self.queue(url, name)
        await self.enter_async_context(queue.worker(concurrency, grace=0))
        return queue

    async def busy_worker(self, url, name, producer):
        """Start a worker with one slot, and give the job, labelled `name`, that fills it."""
        job = await producer.enqueue(self.hold(name))
        await self.worker(url, name, concurrency=1)
        await self.has(name, f"{name} starts")
        return job

    async def has(self, label, entry):
        await until(lambda: entry in self.history[label])
