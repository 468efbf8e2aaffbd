"""cairnq on aiosqlite. It leaves `synchronous` at SQLite's default, which is FULL."""

from cairnq import CairnQ, Worker

from benchmarks.compare.adapters import Base
from benchmarks.probe import ADDRESS, HANDLERS
from benchmarks.timing import SLOTS


async def handle(context, payload):
    await HANDLERS[context.name](**payload)


class Adapter(Base):
    async def open(self, url):
        self.url = url
        self.client = CairnQ.sqlite(url)
        self.push_async_callback(self.client.close)

    async def enqueue(self, task, number):
        await self.client.submit(task, {"number": number, "to": ADDRESS})

    async def unfinished(self):
        counts = (await self.client.stats("default"))["default"]
        return counts["queued"] + counts["running"]

    async def work(self):
        worker = Worker.sqlite(self.url, concurrency=SLOTS, poll_interval_ms=5)
        for name in HANDLERS:
            worker.task(name)(handle)
        await worker.run()
