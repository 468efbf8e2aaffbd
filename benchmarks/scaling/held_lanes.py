"""A new worker's plain drain beside lanes that it cannot serve."""

import asyncio
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import timing
from benchmarks.processes import start
from benchmarks.scaling.app import App, work

KINDS = ("closed_keys", "paused", "other_tasks")
_JOBS, _ROUNDS = 100_000, 3


class Figures(NamedTuple):
    first_job: float  # seconds after the worker began
    share: float  # of the same drain in a store that holds nothing else
    megabytes: float  # at the most, until it has gone idle


async def measure(url: str, empty_url: str, kind: str, lanes: int) -> Figures:
    app, alone = App(url), App(empty_url)
    tasks = ["plain"] if kind == "other_tasks" else ["plain", "rate"]
    async with app.queue as queue, alone.queue:
        if kind == "closed_keys":
            await queue.enqueue_many(app.calls("rate", lanes))
            async with start(work, url=url, slots=500, tasks=["rate"]):
                await _until_done(app, "rate")
        await queue.enqueue_many(app.calls("rate", lanes))
        if kind == "paused":
            await queue.pause("rate")
        firsts, shares = [], []
        for round_ in range(_ROUNDS):
            _, usual, _ = await _drain(alone, empty_url, tasks, until_idle=False)
            first, seconds, megabytes = await _drain(app, url, tasks, round_ == _ROUNDS - 1)
            firsts.append(first)
            shares.append(usual / seconds)
        timing.check_count("held jobs", await queue.count(unfinished=True), lanes)
    return Figures(max(firsts), median(shares), megabytes)


async def _drain(app: App, url: str, tasks: list[str], until_idle: bool):
    await app.queue.enqueue_many(app.calls("plain", _JOBS))
    async with start(work, url=url, slots=timing.SLOTS, tasks=tasks) as [worker]:
        began, first = await worker.next("began"), await worker.next("first")
        ended = await _until_done(app, "plain")
        while until_idle and await timing.idle_cpu(worker, 1) > 5:
            pass
        status = Path(f"/proc/{worker.process.pid}/status").read_text()
    return first - began, ended - first, int(status.partition("VmHWM:")[2].split()[0]) / 1000


async def _until_done(app: App, task: str) -> float:
    async def is_done():
        await asyncio.sleep(0.03)
        return not await app.queue.count(task=task, unfinished=True)

    return await timing.until(is_done)
