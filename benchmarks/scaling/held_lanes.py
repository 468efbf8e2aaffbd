"""A new worker's plain drain beside lanes that it cannot serve."""

import asyncio
from pathlib import Path
from typing import NamedTuple

from benchmarks import timing
from benchmarks.processes import start
from benchmarks.scaling.app import App, work

KINDS = ("nothing", "closed_keys", "paused", "other_tasks")
_JOBS = 200_000


class Drain(NamedTuple):
    first_job: float  # seconds after the worker began
    rate: float
    megabytes: float  # at the most, until it has been idle for a while


async def drain(url: str, kind: str, lanes: int) -> Drain:
    app = App(url)

    async def are_ready(task, jobs):
        await asyncio.sleep(0.03)
        return await app.queue.count(task=task, unfinished=True) == jobs

    async with app.queue as queue:
        await queue.enqueue_many(app.calls("plain", _JOBS))
        if kind == "closed_keys":
            await queue.enqueue_many(app.calls("rate", lanes))
            async with start(work, url=url, slots=500, tasks=["rate"]):
                await timing.until(lambda: are_ready("rate", 0))
        if kind != "nothing":
            await queue.enqueue_many(app.calls("rate", lanes))
        if kind == "paused":
            await queue.pause("rate")
        tasks = ["plain"] if kind == "other_tasks" else ["plain", "rate"]
        async with start(work, url=url, slots=timing.SLOTS, tasks=tasks) as [worker]:
            began, first = await worker.next("began"), await worker.next("first")
            ended = await timing.until(lambda: are_ready("plain", 0))
            while await timing.idle_cpu(worker, 1) > 20:
                pass
            status = Path(f"/proc/{worker.process.pid}/status").read_text()
        timing.check_count(
            "held jobs", await queue.count(unfinished=True), lanes * (kind != "nothing")
        )
    peak = int(status.partition("VmHWM:")[2].split()[0]) / 1000
    return Drain(first - began, _JOBS / (ended - first), peak)
