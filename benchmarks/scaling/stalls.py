"""How long another process's enqueue, and its lone job's start, take beside one large change."""

import asyncio
import time
from typing import NamedTuple

from benchmarks import timing
from benchmarks.processes import start
from benchmarks.scaling.app import App, enqueue_stamps, work


class Stall(NamedTuple):
    seconds: float  # that the change took
    enqueue: float  # the longest, in seconds
    start: float


async def _family(app: App, jobs: int):
    parent = await app.queue.enqueue(app.tasks["plain"](0, ""), delay=3600)
    for _ in range(0, jobs, 10_000):
        await app.queue.enqueue_many(app.calls("unserved", min(jobs, 10_000)), after=parent)
    return parent


async def _until_all(app: App, state: str, jobs: int) -> None:
    async def all_are_there():
        await asyncio.sleep(0.2)
        return await app.queue.count(task="unserved", state=state) == jobs

    await timing.until(all_are_there)


async def release(app: App, jobs: int):
    await app.queue.pause("plain")
    parent = await app.queue.enqueue(app.tasks["plain"](0, ""))
    for _ in range(0, jobs, 10_000):
        await app.queue.enqueue_many(app.calls("unserved", min(jobs, 10_000)), after=parent)
    yield
    await app.queue.resume("plain")
    await _until_all(app, "ready", jobs)


async def skip(app: App, jobs: int):
    parent = await _family(app, jobs)
    yield
    await parent.cancel()
    await _until_all(app, "skipped", jobs)


async def revive(app: App, jobs: int):
    parent = await _family(app, jobs)
    await parent.cancel()
    await _until_all(app, "skipped", jobs)
    yield
    await parent.retry()
    await _until_all(app, "waiting", jobs)


async def enqueue_many(app: App, jobs: int):
    yield
    await app.queue.enqueue_many(app.calls("unserved", jobs))
    await _until_all(app, "ready", jobs)


async def keyed_import(app: App, jobs: int):
    yield
    await app.queue.enqueue_many(app.calls("rate", jobs // 10))
    await asyncio.sleep(10)


async def resume(app: App, jobs: int):
    await app.queue.pause("plain")

    async def send(group):
        await app.queue.enqueue(app.tasks["plain"](0, ""), group=str(group))

    await timing.from_callers(send, range(jobs // 10), 500)
    yield
    await app.queue.resume("plain")
    await asyncio.sleep(10)


async def end_session(app: App, jobs: int):
    for _ in range(0, jobs, 10_000):
        calls = app.calls("as_user", min(jobs, 10_000))
        await app.queue.enqueue_many(calls, session="session", delay=3600)
    yield
    timing.check_count("expired jobs", await app.queue.end_session("session"), jobs)


CHANGES = {
    change.__name__: change
    for change in (release, skip, revive, enqueue_many, keyed_import, resume, end_session)
}


async def beside(url: str, change: str, jobs: int) -> Stall:
    """A change prepares the store, yields, and then does what is measured."""
    app = App(url)
    async with app.queue:
        steps = CHANGES[change](app, jobs)
        await anext(steps)
        async with start(work, url=url) as [worker], start(enqueue_stamps, url=url) as [producer]:
            await worker.next("delay")
            await asyncio.sleep(2)
            worker.so_far("delay"), producer.so_far("enqueue")
            began = time.monotonic()
            await anext(steps, None)
            seconds = time.monotonic() - began
            await asyncio.sleep(1)
            enqueues = [*producer.so_far("enqueue"), await producer.next("enqueue")]
            starts = [*worker.so_far("delay"), await worker.next("delay")]
    return Stall(seconds, max(enqueues), max(starts))
