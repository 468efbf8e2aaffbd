"""What workflows cost: asleep, on replay, as they grow, and by how they are enqueued."""

import asyncio
import time
from functools import partial
from statistics import median

from asyncq import Signal, current_job
from benchmarks import probe, timing
from benchmarks.features import app, kit
from benchmarks.features.app import queue
from benchmarks.features.kit import DRAIN, MILLION, calls, register, scenario
from benchmarks.processes import start
from benchmarks.timing import SLOTS, check_count

# These are not in `app`, so that the other scenarios' workers know no workflow.
go = Signal("go", int)
step = queue.task(probe.step)


@queue.workflow
async def in_a_row(steps: int) -> None:
    probe.report_workflow()
    for number in range(steps):
        await step(number)


@queue.workflow
async def gathered(steps: int) -> None:
    probe.report_workflow()
    await asyncio.gather(*(step(number) for number in range(steps)))


@queue.workflow
async def waiter(steps: int) -> None:
    for number in range(steps):
        await step(number)
    probe.report_delay(await current_job().wait(go))


@queue.workflow
async def sleeper(number: int, to: str) -> None:
    await current_job().sleep(86_400)


async def work(slots: int = SLOTS, until_empty: bool = False) -> None:
    await queue.worker(concurrency=slots).run(until_empty=until_empty)
    probe.report("stopped", time.monotonic())
    await asyncio.Event().wait()


async def park(workflows: int) -> None:
    """Run the stored workflows up to their waits, and leave them in no worker's memory."""
    async with start(work, until_empty=True) as [worker]:
        await worker.next("stopped")
    check_count("parked workflows", await queue.count(state="waiting"), workflows)


async def seconds_to_run(steps: int, slots: int = SLOTS) -> float:
    """From the start of the first stored workflow until the last has ended."""
    jobs = await queue.count(unfinished=True) + steps
    before = await queue.count(state="succeeded")
    async with start(work, slots=slots) as [worker]:
        began = await worker.next("workflow")
        ended = await kit.until_unfinished()
    check_count("succeeded jobs", await queue.count(state="succeeded") - before, jobs)
    return ended - began


async def plain_drain(jobs: int, held: int) -> tuple[float, float]:
    """A new worker's rate, and its megabytes once it has had time to look around."""
    await queue.enqueue_many(calls(app.noop, jobs))
    async with start(work) as [worker]:
        began = await worker.next("first")
        ended = await kit.until_unfinished(held)
        await asyncio.sleep(2)
        return jobs / (ended - began), kit.megabytes(worker.process.pid)


@scenario(long=True)
async def beside_sleeping(jobs):
    held = min(jobs * 10, MILLION)
    _, usual = await plain_drain(jobs, held=0)
    await queue.enqueue_many(calls(sleeper, held))
    seconds = await kit.seconds_for(park(held))
    rate, megabytes = await plain_drain(jobs, held)
    check_count("succeeded jobs", await queue.count(state="succeeded"), 2 * jobs)
    check_count("sleeping workflows", await queue.count(state="waiting"), held)
    return {
        DRAIN: rate,
        "MB worker": megabytes,
        "MB without them": usual,
        "asleep": held,
        "s to put them to sleep": seconds,
    }


async def wake_parked(workflows: int, steps: int) -> dict:
    """From `send` until a parked workflow goes on, in a worker that is idle and warm."""
    handles = await queue.enqueue_many([waiter(steps) for _ in range(workflows)])
    await park(workflows)
    delays = []
    async with start(work) as [worker]:
        await timing.start_delay(kit.enqueue_stamp, worker)
        for handle in handles:
            await asyncio.sleep(0.05)
            delays.append(await timing.start_delay(partial(handle.send, go), worker))
            await handle.result()
    check_count("steps", await queue.count(task=step), workflows * steps)
    return {"ms median": median(delays), "ms worst": max(delays), "steps replayed": steps}


@scenario
async def workflow_wake(jobs):
    return await wake_parked(30, steps=0)


@scenario
async def workflow_replay(jobs):
    return await wake_parked(3, steps=jobs // 10)


async def growth(jobs, workflow):
    """Growth is linear if ten times the steps take ten times as long."""
    seconds = {}
    for steps in (jobs // 50, jobs // 50 * 10):
        await queue.enqueue(workflow(steps))
        seconds[f"s for {steps:,} steps"] = await seconds_to_run(steps)
    short, long = seconds.values()
    return seconds | {"times as long": long / short}


register("workflow-in-a-row", partial(growth, workflow=in_a_row))
register("workflow-gather", partial(growth, workflow=gathered))


@scenario
async def workflows_singly(jobs):
    """Each enqueue makes a stream of steps, where `enqueue_many` makes one for all."""
    count = jobs // 100
    await timing.from_callers(lambda _: queue.enqueue(in_a_row(10)), range(count), 100)
    return await at_default_slots(count)


@scenario
async def workflows_batched(jobs):
    count = jobs // 100
    await queue.enqueue_many([in_a_row(10) for _ in range(count)])
    return await at_default_slots(count)


async def at_default_slots(workflows: int) -> dict:
    steps = workflows * 10
    return {"steps/s": steps / await seconds_to_run(steps, slots=10), "workflows": workflows}
