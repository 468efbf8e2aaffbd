"""What scenarios are made of. A scenario takes a number of jobs and returns named figures."""

import asyncio
import itertools
import time
from collections.abc import Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial

import psutil

from benchmarks import probe, timing
from benchmarks.features import app
from benchmarks.features.app import queue
from benchmarks.processes import start
from benchmarks.timing import SLOTS, check_count

DRAIN = "jobs/s drained"
MILLION = 1_000_000


@dataclass(frozen=True)
class Scenario:
    function: Callable
    long: bool = False
    slow_sync: bool = False
    only_on: str | None = None


SCENARIOS: dict[str, Scenario] = {}


def register(name: str, function, **options) -> None:
    SCENARIOS[name] = Scenario(function, **options)


def scenario(function=None, **options):
    if function is None:
        return partial(scenario, **options)
    register(function.__name__.replace("_", "-"), function, **options)
    return function


def calls(task, count: int):
    return (task(number, probe.ADDRESS) for number in range(count))


def enqueue_noop(number: int):
    return queue.enqueue(app.noop(number, probe.ADDRESS))


def enqueue_stamp(sent_ns: int, **options):
    return queue.enqueue(app.stamp(sent_ns, probe.ADDRESS), **options)


def workers(count: int = 1, *, slots: int = SLOTS, quiet: bool = False, keep: float | None = None):
    environment = {} if keep is None else {"BENCH_KEEP": str(keep)}
    return start(app.work, count=count, environment=environment, slots=slots, quiet=quiet)


async def until_unfinished(at_most: int = 0) -> float:
    async def reached():
        return await queue.count(unfinished=True) <= at_most

    return await timing.until(reached)


async def first_start(children) -> float:
    """When the earliest of these workers began. Call it once they are done."""
    waits = [asyncio.create_task(child.next("first")) for child in children]
    done, pending = await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
    for wait in pending:
        wait.cancel()
    return min(wait.result() for wait in done)


async def drained(jobs: int, *, held: int = 0, **worker_options) -> dict:
    """Time workers on `jobs` stored jobs, from the first start until only `held` are left."""
    check_count("unfinished jobs", await queue.count(unfinished=True), jobs + held)
    before = await queue.count(state="succeeded")
    async with workers(**worker_options) as children:
        ended = await until_unfinished(held)
        began = await first_start(children)
    check_count("succeeded jobs", await queue.count(state="succeeded") - before, jobs)
    return {DRAIN: jobs / (ended - began), "jobs": jobs} | ({"held": held} if held else {})


async def seconds_for(awaitable) -> float:
    began = time.monotonic()
    await awaitable
    return time.monotonic() - began


def megabytes(pid: int | None = None) -> float:
    return psutil.Process(pid).memory_info().rss / 1e6


def spread(what: str, milliseconds: list[float]) -> dict:
    return {
        f"ms median {what}": timing.percentile(milliseconds, 50),
        "ms p99": timing.percentile(milliseconds, 99),
        "ms worst": max(milliseconds),
    }


async def enqueue_now_and_then() -> None:
    for number in itertools.count():
        call = app.noop(number, probe.ADDRESS)
        probe.report("wait", await seconds_for(queue.enqueue(call, delay=3600)) * 1000)
        await asyncio.sleep(0.005)


@asynccontextmanager
async def bystander():
    """Another process enqueues delayed jobs meanwhile. Yields a dict that gets its waits."""
    figures = {}
    async with start(enqueue_now_and_then) as [child]:
        await child.next("wait")
        yield figures
        # The enqueue that is under way may be the one that waited longest.
        waits = [*child.so_far("wait"), await child.next("wait")]
    figures |= spread("for another's enqueue", waits)
