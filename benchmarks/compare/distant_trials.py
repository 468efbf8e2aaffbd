"""The measurements across a delayed link, with several workers or producers."""

import asyncio
import time
from contextlib import AsyncExitStack
from functools import partial
from statistics import median

from benchmarks import probe, timing
from benchmarks.compare.trials import Setting, opened
from benchmarks.processes import start

SLOTS = 10
_PROCESSES, _PRODUCERS_IN_EACH, _SECONDS = 3, 10, 4


async def drain(setting: Setting, workers: int, slots: int, jobs: int) -> float:
    """The workers wait idle, so that their starts are not part of it."""

    async def empty():
        await asyncio.sleep(0.03)  # counting is dear for some, and so competes with the drain
        return await setting.queue.unfinished() == 0

    jobs = int(jobs * setting.scale)
    async with setting.worker(count=workers, slots=slots) as running:
        await asyncio.sleep(1 + workers / 2)
        await setting.queue.enqueue_batch("noop", range(jobs))
        firsts = [asyncio.ensure_future(worker.next("first")) for worker in running]
        ended = await timing.until(empty)
        began = min(first.result() for first in firsts if first.done())
        for first in firsts:
            first.cancel()
        return jobs / (ended - began)


async def produce(adapter: str, url: str) -> None:
    """Producers that share nothing: each has a queue, and so connections, of its own."""
    async with AsyncExitStack() as stack:
        queues = [
            await stack.enter_async_context(opened(adapter, url)) for _ in range(_PRODUCERS_IN_EACH)
        ]
        sends = [partial(queue.enqueue, "noop") for queue in queues]
        await asyncio.gather(*(timing.repeat_for(1, send, 1) for send in sends))
        timed = await asyncio.gather(*(timing.repeat_for(_SECONDS, send, 1) for send in sends))
        probe.report("rate", sum(calls / seconds for calls, seconds in timed))
        await asyncio.Event().wait()


async def many_producers(setting: Setting) -> float:
    where = {"adapter": setting.contender.adapter, "url": setting.url}
    async with (
        setting.worker(count=3, slots=SLOTS),
        start(produce, count=_PROCESSES, **where) as producers,
    ):
        return sum([await producer.next("rate") for producer in producers])


async def one_producer(setting: Setting) -> float:
    async def sample():
        began = time.monotonic()
        await setting.queue.enqueue("noop", 0)
        return (time.monotonic() - began) * 1000

    async with setting.worker(count=3, slots=SLOTS):
        await asyncio.sleep(2.5)
        return median([await sample() for _ in range(int(100 * setting.scale))])
