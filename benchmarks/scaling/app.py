"""The tasks that the scaling trials share, and the processes that use them."""

import asyncio
import time

from asyncq import Concurrency, Queue, Rate
from benchmarks import probe

OPTIONS = {
    "plain": {},
    "rate": {"rate": Rate.every(3600, key="number")},
    "concurrency": {"concurrency": Concurrency(1, key="number")},
    "twin": {"unique": True},
    "as_user": {"as_user": True},
    "unserved": {},
}


class App:
    def __init__(self, url: str) -> None:
        self.queue = Queue(url)
        self.stamp = self.queue.task(probe.stamp)
        self.tasks = {
            name: self.queue.task(name=name, **options)(probe.noop)
            for name, options in OPTIONS.items()
        }

    def calls(self, task: str, jobs: int):
        return (self.tasks[task](number, probe.ADDRESS) for number in range(jobs))


async def work(url: str, slots: int = 10, tasks: list[str] | None = None, starts: int = 0) -> None:
    probe.expected_starts = starts
    probe.report("began", time.monotonic())
    tasks = tasks or ["stamp", *OPTIONS.keys() - {"unserved"}]
    await App(url).queue.worker(concurrency=slots, tasks=tasks).run()


async def enqueue_stamps(url: str) -> None:
    """Report how long each enqueue takes. The worker reports how long until its job starts."""
    app = App(url)
    while True:
        began = time.monotonic_ns()
        await app.queue.enqueue(app.stamp(began, probe.ADDRESS))
        probe.report("enqueue", (time.monotonic_ns() - began) / 1e9)
        await asyncio.sleep(0.02)
