"""Plain jobs: draining, enqueueing, waking up, and more processes at once."""

import asyncio
import time
from functools import partial

from benchmarks import timing
from benchmarks.features import app, kit
from benchmarks.features.app import queue
from benchmarks.features.kit import calls, drained, register, scenario, workers
from benchmarks.processes import start
from benchmarks.timing import BATCH, check_count


@scenario
async def drain(jobs, **worker_options):
    await queue.enqueue_many(calls(app.noop, jobs))
    return await drained(jobs, **worker_options)


register("slots-10", partial(drain, slots=10))
for count in (1, 2, 4, 8):
    register(f"workers-{count}", partial(drain, count=count))


async def enqueued(jobs, enqueueing):
    seconds = await kit.seconds_for(enqueueing)
    check_count("jobs", await queue.count(unfinished=True), jobs)
    return {"jobs/s enqueued": jobs / seconds, "jobs": jobs}


@scenario
async def enqueue_100(jobs):
    return await enqueued(jobs, timing.from_callers(kit.enqueue_noop, range(jobs), 100))


@scenario
async def enqueue_1(jobs, share=20):
    jobs = max(jobs // share, 10)
    return await enqueued(jobs, timing.from_callers(kit.enqueue_noop, range(jobs), 1))


@scenario
async def enqueue_batches(jobs):
    async def produce():
        for first in range(0, jobs, BATCH):
            await queue.enqueue_many(calls(app.noop, min(BATCH, jobs - first)))

    return await enqueued(jobs, produce())


@scenario
async def enqueue_sync(jobs):
    def produce():
        for call in calls(app.noop, jobs // 20):
            queue.sync.enqueue(call)

    return await enqueued(jobs // 20, asyncio.to_thread(produce))


register("slow-sync-drain", drain, slow_sync=True)
register("slow-sync-enqueue-100", enqueue_100, slow_sync=True)
register("slow-sync-enqueue-1", partial(enqueue_1, share=500), slow_sync=True)


@scenario
async def latency(jobs):
    async with workers() as [worker]:
        sample = partial(timing.start_delay, kit.enqueue_stamp, worker)
        return kit.spread("to start", await timing.idle_samples(sample, 300))


@scenario
async def idle(jobs):
    async with workers() as [worker]:
        await timing.start_delay(kit.enqueue_stamp, worker)
        return {"% of a core": await timing.idle_cpu(worker, 10)}


@scenario
async def lone_job(jobs):
    """Behind 20,000 jobs of 10 ms, so two rounds of the slots take a little over 20 ms."""
    await queue.enqueue_many(calls(app.nap, 20_000))
    async with workers() as [worker]:
        await worker.next("first")
        sample = partial(timing.start_delay, kit.enqueue_stamp, worker)
        delays = await timing.idle_samples(sample, 20)
        left = await queue.count(unfinished=True)
    return kit.spread("to start", delays) | {"of the flood still waiting": left}


@scenario
async def produce_and_drain(jobs):
    async with workers(2) as children:
        await timing.from_callers(kit.enqueue_noop, range(jobs), 100)
        seconds = await kit.until_unfinished() - await kit.first_start(children)
    check_count("succeeded jobs", await queue.count(state="succeeded"), jobs)
    return {kit.DRAIN: jobs / seconds, "jobs": jobs}


async def produce_in_bulk():
    while True:
        await queue.enqueue_many(calls(app.noop, BATCH))


@scenario
async def busy_enqueue(jobs):
    """A web request's enqueue beside four busy workers and a bulk producer."""
    await queue.enqueue_many(calls(app.noop, jobs))
    async with start(produce_in_bulk), workers(4), kit.bystander() as waits:
        await asyncio.sleep(10)
    return waits | {"jobs ran meanwhile": await queue.count(state="succeeded")}


@scenario
async def await_results(jobs):
    jobs = min(jobs, 10_000)
    handles = await queue.enqueue_many(calls(app.noop, jobs))
    results = asyncio.gather(*(handle.result() for handle in handles))
    async with workers() as [worker]:
        await results
        return {kit.DRAIN: jobs / (time.monotonic() - await worker.next("first")), "jobs": jobs}
