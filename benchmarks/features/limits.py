"""What held jobs cost the others, and what limits cost when they do not bind."""

import time

from asyncq import Queue, Rate
from asyncq.testing import sandbox
from benchmarks import timing
from benchmarks.features import app, basics, kit
from benchmarks.features.app import queue
from benchmarks.features.kit import MILLION, calls, drained, scenario, workers


async def spend_permits(permits):
    """Run one job for each open permit, which closes its rate for an hour."""
    held = await queue.count(unfinished=True) - permits
    async with workers():
        await kit.until_unfinished(held)
    return held


@scenario
async def beside_throttled(jobs):
    await queue.enqueue_many(calls(app.throttled, min(jobs * 10, MILLION) + 1))
    return await basics.drain(jobs, held=await spend_permits(1))


@scenario
async def beside_delayed(jobs):
    held = min(jobs * 10, MILLION)
    await queue.enqueue_many(calls(app.noop, held), delay=86_400)
    return await basics.drain(jobs, held=held)


def keyed_calls(task, count, keys):
    return (task(number, f"user {number % keys}") for number in range(count))


@scenario
async def beside_closed_keys(jobs):
    keys = min(jobs, 100_000)
    await queue.enqueue_many(keyed_calls(app.throttled_by_key, 2 * keys, keys))
    return await basics.drain(jobs, held=await spend_permits(keys))


@scenario
async def loose_keyed_rate(jobs):
    await queue.enqueue_many(keyed_calls(app.loose_rate, jobs, 1000))
    return await drained(jobs)


@scenario
async def loose_keyed_concurrency(jobs):
    await queue.enqueue_many(keyed_calls(app.loose_concurrency, jobs, 1000))
    return await drained(jobs)


@scenario
async def rate_reached(jobs):
    await queue.enqueue_many(calls(app.paced, 3 * app.PACE))
    figures = await drained(3 * app.PACE)
    return {f"% of a rate of {app.PACE:,}/s": figures[kit.DRAIN] / app.PACE * 100}


@scenario
async def idle_behind_rate(jobs):
    await queue.enqueue_many(calls(app.throttled, jobs))
    return await basics.idle(jobs)


@scenario(only_on="sqlite")
async def sandbox_mails(jobs):
    """1,500 mails over half an hour of virtual time."""
    mailer = Queue()

    @mailer.task(rate=Rate.every(1.2))
    async def send(number: int, to: str) -> None:
        pass

    began = time.monotonic()
    async with sandbox(mailer) as box:
        await mailer.enqueue_many(calls(send, 1500))
        await box.advance(1801)
        timing.check_count("succeeded jobs", await mailer.count(state="succeeded"), 1500)
    return {"s": time.monotonic() - began}
