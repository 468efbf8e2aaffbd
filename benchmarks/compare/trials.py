"""One measurement of one queue on an empty store. `scale` is below 1 in a quick run."""

import pkgutil
from contextlib import asynccontextmanager
from functools import partial
from statistics import median

from benchmarks import probe, timing
from benchmarks.processes import start
from benchmarks.timing import BATCH, SLOTS, check_count

FLOOD = 20_000


@asynccontextmanager
async def opened(adapter: str, url: str):
    async with pkgutil.resolve_name(f"benchmarks.compare.adapters.{adapter}")() as queue:
        await queue.open(url)
        yield queue


async def work(adapter: str, url: str, expected_starts: int, slots: int) -> None:
    probe.expected_starts = expected_starts
    async with opened(adapter, url) as queue:
        queue.slots = slots
        await queue.work()


async def run(trial, contender, url: str, scale: float) -> float:
    async with opened(contender.adapter, url) as queue:
        await queue.install()
        return await trial(Setting(queue, contender, url, scale))


class Setting:
    def __init__(self, queue, contender, url: str, scale: float) -> None:
        self.queue, self.contender, self.url, self.scale = queue, contender, url, scale

    def worker(self, expected_starts: int = 0, count: int = 1, slots: int = SLOTS):
        where = {"adapter": self.contender.adapter, "url": self.url}
        return start(work, count=count, expected_starts=expected_starts, slots=slots, **where)

    async def fill(self, task: str, jobs: int) -> int:
        jobs = int(jobs * self.scale)
        for first in range(0, jobs, BATCH):
            await self.queue.enqueue_batch(task, range(first, min(first + BATCH, jobs)))
        check_count("waiting jobs", await self.queue.unfinished(), jobs)
        return jobs

    async def enqueue_rate(self, send, callers: int, jobs_per_call: int = 1) -> float:
        warm_up, _ = await timing.repeat_for(0.1, send, callers)
        calls, seconds = await timing.repeat_for(0.8 * self.scale, send, callers)
        stored = await self.queue.unfinished()
        check_count("waiting jobs", stored, (warm_up + calls) * jobs_per_call)
        return calls * jobs_per_call / seconds

    async def start_delay(self, worker) -> float:
        return await timing.start_delay(partial(self.queue.enqueue, "stamp"), worker)


async def drain(setting: Setting) -> float:
    async def empty():
        return await setting.queue.unfinished() == 0

    jobs = await setting.fill("noop", setting.contender.backlog)
    async with setting.worker(expected_starts=jobs) as [worker]:
        first = await worker.next("first")
        # Polling any sooner would slow the queues for which counting is dear.
        await worker.next("last")
        return jobs / (await timing.until(empty) - first)


async def enqueue_100(setting: Setting) -> float:
    return await setting.enqueue_rate(partial(setting.queue.enqueue, "noop"), SLOTS)


async def enqueue_1(setting: Setting) -> float:
    return await setting.enqueue_rate(partial(setting.queue.enqueue, "noop"), 1)


async def enqueue_batches(setting: Setting) -> float:
    def send(index):
        return setting.queue.enqueue_batch("noop", range(index * BATCH, (index + 1) * BATCH))

    return await setting.enqueue_rate(send, 1, BATCH)


async def latency(setting: Setting) -> float:
    async with setting.worker() as [worker]:
        sample = partial(setting.start_delay, worker)
        return median(await timing.idle_samples(sample, int(100 * setting.scale)))


async def idle(setting: Setting) -> float:
    async with setting.worker() as [worker]:
        await setting.start_delay(worker)
        return await timing.idle_cpu(worker, 4 * setting.scale)


async def fairness(setting: Setting) -> float:
    await setting.fill("nap", FLOOD)
    async with setting.worker() as [worker]:
        await worker.next("first")
        return await setting.start_delay(worker)
