"""Drains by eight workers across the delayed link, of jobs whose keys all differ."""

import asyncio

from benchmarks import timing
from benchmarks.processes import start
from benchmarks.scaling.app import App, work

SHAPES = ("plain", "rate", "concurrency", "twin", "parent")
_WORKERS, _JOBS = 8, 10_000


async def drain(url: str, shape: str) -> float:
    app = App(url)
    task = "plain" if shape == "parent" else shape

    async def empty():
        await asyncio.sleep(0.03)
        return await app.queue.count(unfinished=True) == 0

    async with app.queue as queue:
        await queue.pause(task)
        if shape == "parent":
            pairs = (queue.chain(app.calls(task, 2)) for _ in range(_JOBS // 2))
            await timing.from_callers(lambda pair: pair, pairs, 100)
        else:
            await queue.enqueue_many(app.calls(task, _JOBS))
        async with start(work, count=_WORKERS, url=url) as workers:
            await asyncio.sleep(1 + _WORKERS / 2)
            await queue.resume(task)
            firsts = [asyncio.ensure_future(worker.next("first")) for worker in workers]
            ended = await timing.until(empty)
            began = min(first.result() for first in firsts if first.done())
            for first in firsts:
                first.cancel()
        timing.check_count("succeeded jobs", await queue.count(state="succeeded"), _JOBS)
    return _JOBS / (ended - began)
