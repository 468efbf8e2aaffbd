"""Waiting for a condition, in place of sleeping for a guessed time."""

import asyncio
import inspect
import time

# Only a test that is about to fail waits this long, so it can suit the slowest machine.
DEADLINE = 45


async def until(condition):
    """Poll `condition`, which may return an awaitable, and return its first true value."""
    deadline = time.monotonic() + DEADLINE
    while time.monotonic() < deadline:
        value = condition()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        await asyncio.sleep(0.02)
    raise AssertionError(f"Still false after {DEADLINE} s: {inspect.getsource(condition).strip()}")


async def state(job):
    return (await job.info()).state


async def states(*jobs):
    return [await state(job) for job in jobs]


async def outcome(job):
    """The job's state and its number of attempts."""
    info = await job.info()
    return info.state, info.attempts


async def reaches(job, wanted):
    """Wait until the job is in the wanted state, and return its JobInfo."""

    async def info_in_wanted_state():
        info = await job.info()
        return info if info.state == wanted else None

    return await until(info_in_wanted_state)


async def results(*jobs):
    return [await job.result(timeout=DEADLINE) for job in jobs]


async def result(job):
    return await job.result(timeout=DEADLINE)


async def drain(queue, **options):
    """Run a worker in this process until nothing is left for it."""
    async with asyncio.timeout(DEADLINE):
        await queue.worker(**options).run(until_empty=True)
