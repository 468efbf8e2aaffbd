"""tinyjobs on SQLite, made to sync every commit as the others do."""

from tinyjobs import TinyJobs
from tinyjobs.backends.sqlite import connection

from benchmarks.compare.adapters import Base
from benchmarks.probe import ADDRESS, HANDLERS
from benchmarks.timing import SLOTS


class AsShipped(Base):
    """With `synchronous = NORMAL`, under which a power cut loses acknowledged jobs."""

    async def open(self, url):
        self.app = TinyJobs(f"sqlite:///{url}")
        self.push_async_callback(self.app.aclose)
        self.tasks = {name: self.app.task(name=name)(fn) for name, fn in HANDLERS.items()}

    async def enqueue(self, task, number):
        await self.tasks[task].aenqueue(number, ADDRESS)

    async def unfinished(self):
        counts = await self.app.acounts()
        return counts.get("queued", 0) + counts.get("running", 0)

    async def work(self):
        await self.app.worker(concurrency=SLOTS, scheduler=False).start()


class Adapter(AsShipped):
    async def open(self, url):
        # There is no option for this. The later pragma wins.
        connection.FILE_PRAGMAS += ("PRAGMA synchronous = FULL",)
        await super().open(url)
