"""Calls that touch ten times `jobs` at once: their speed, memory, and what others wait."""

import resource
import sys
import time

from benchmarks import timing
from benchmarks.features import app, kit
from benchmarks.features.app import queue
from benchmarks.features.kit import MILLION, calls, scenario
from benchmarks.timing import BATCH, check_count


def size(jobs):
    return min(jobs * 10, MILLION)


def peak_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


async def fill(count):
    """In batches, which leave this process's peak memory low."""
    for first in range(0, count, BATCH):
        await queue.enqueue_many(calls(app.noop, min(BATCH, count - first)), group="bulk")


async def watched(count, operation):
    """`operation` returns how many jobs it changed."""
    async with kit.bystander() as waits:
        before, began = kit.megabytes(), time.monotonic()
        check_count("jobs changed", await operation, count)
        seconds = time.monotonic() - began
    growth = max(0, peak_megabytes() - before)
    return {"jobs/s": count / seconds, "jobs": count, "MB more at the peak": growth} | waits


@scenario
async def bulk_enqueue(jobs):
    async def enqueue():
        return len(await queue.enqueue_many(calls(app.noop, size(jobs))))

    return await watched(size(jobs), enqueue())


@scenario
async def bulk_cancel(jobs):
    await fill(size(jobs))
    return await watched(size(jobs), queue.cancel(group="bulk"))


@scenario
async def bulk_retry(jobs):
    await fill(size(jobs))
    await queue.cancel(group="bulk")
    return await watched(size(jobs), queue.retry(group="bulk"))


@scenario
async def bulk_delete(jobs):
    await fill(size(jobs))
    await queue.cancel(group="bulk")
    return await watched(size(jobs), queue.delete(group="bulk"))


@scenario
async def bulk_prune(jobs):
    """A worker with a short `keep` meets a long history. Timed from the first job to go."""
    count, memory = size(jobs), []

    async def fewer_than(limit):
        memory.append(kit.megabytes(worker.process.pid))
        return await queue.count(state="succeeded") < limit

    await fill(count)
    await kit.drained(count)
    async with kit.bystander() as waits, kit.workers(keep=0.001) as [worker]:
        began = await timing.until(lambda: fewer_than(count))
        seconds = await timing.until(lambda: fewer_than(1)) - began
    return {"s": seconds, "jobs": count, "MB worker at the peak": max(memory)} | waits
