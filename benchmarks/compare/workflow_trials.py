"""The measurements of durable workflows, whose steps do nothing."""

import asyncio
import time
from statistics import median

from benchmarks import probe, timing
from benchmarks.compare.trials import Setting, opened
from benchmarks.processes import start
from benchmarks.timing import check_count

_STEPS = 10


async def work(adapter: str, url: str, expected_starts: int, kind: str) -> None:
    probe.expected_starts = expected_starts
    async with opened(adapter, url) as queue:
        await queue.work_on_workflows(kind)


async def many(setting: Setting) -> float:
    return await _steps_per_second(
        setting, int(setting.contender.workflows * setting.scale), _STEPS
    )


async def long(setting: Setting) -> float:
    return await _steps_per_second(setting, 1, int(setting.contender.steps * setting.scale))


async def signal(setting: Setting) -> float:
    """Each sample has a new workflow, so that none has earlier waits to replay."""
    queue, warm_up, samples = setting.queue, 3, []
    async with _worker(setting, "signal") as [worker]:
        for index in range(warm_up + int(20 * setting.scale)):
            workflow = await queue.start_waiter()
            await worker.next("waiting")
            # Time to store the wait. Uneven pauses cannot fall into step with a polling worker.
            await asyncio.sleep(0.03 + index % 7 * 0.0013)
            await queue.send(workflow, time.monotonic_ns())
            samples.append(await worker.next("delay") * 1000)
            await _until_finished(queue)
            worker.so_far("waiting")  # a replay reports it again
    check_count("succeeded workflows", await queue.succeeded_workflows(), len(samples))
    return median(samples[warm_up:])


async def _steps_per_second(setting: Setting, workflows: int, steps_in_each: int) -> float:
    queue, steps = setting.queue, workflows * steps_in_each
    await queue.start_workflows(workflows, steps_in_each)
    async with _worker(setting, "long" if workflows == 1 else "many", steps) as [worker]:
        # Not from the first step: a worker may begin many workflows before it runs one.
        began = await worker.next("workflow")
        await worker.next("last")
        ended = await _until_finished(queue)
    check_count("succeeded workflows", await queue.succeeded_workflows(), workflows)
    check_count("recorded steps", await queue.recorded_steps(), steps)
    return steps / (ended - began)


def _worker(setting: Setting, kind: str, expected_starts: int = 0):
    where = {"adapter": setting.contender.adapter, "url": setting.url}
    return start(work, expected_starts=expected_starts, kind=kind, **where)


async def _until_finished(queue) -> float:
    async def finished():
        return await queue.unfinished() == 0

    return await timing.until(finished)
