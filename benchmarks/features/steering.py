"""What tenants' limits and weights, order, idempotency keys, batches and stored schedules cost."""

import asyncio
import time
from collections import Counter
from functools import partial
from uuid import uuid4, uuid7

from asyncq import Rate
from benchmarks import probe, timing
from benchmarks.features import app, basics, kit
from benchmarks.features.app import queue
from benchmarks.features.kit import MILLION, calls, drained, register, scenario, workers
from benchmarks.features.limits import keyed_calls
from benchmarks.timing import check_count

WEIGHTS = {"small": 1, "medium": 3, "large": 10}


async def set_up_tenants(tenants: int) -> None:
    async def set_up(number):
        name = f"user {number}"
        await queue.set_limit("plan", Rate(10**6 + number, burst=10**6), key=name)
        await queue.set_weight(2 + number % 7, group=name)

    await timing.from_callers(set_up, range(tenants), 1000)


def enqueue_for_tenant(tenants: int, number: int):
    name = f"user {number % tenants}"
    return queue.enqueue(app.by_plan(number, name), group=name)


@scenario
async def tenants(jobs):
    """Each has its own limit and weight, and three jobs."""
    await set_up_tenants(jobs)
    await timing.from_callers(partial(enqueue_for_tenant, jobs), range(3 * jobs), 1000)
    return await drained(3 * jobs)


@scenario
async def tenant_change(jobs):
    """From raising one tenant's limit until its job has ended, while all tenants' jobs are held."""
    await set_up_tenants(jobs)
    closed = Rate.every(3600)
    close = partial(queue.set_limit, "plan", closed)
    await timing.from_callers(lambda number: close(key=f"user {number}"), range(jobs), 1000)
    await timing.from_callers(partial(enqueue_for_tenant, jobs), range(2 * jobs), 1000)
    seconds = []
    async with workers():
        await kit.until_unfinished(jobs)
        await asyncio.sleep(2)
        for number in range(0, jobs, jobs // 5):
            [held] = await queue.jobs(group=f"user {number}", unfinished=True)
            began = time.monotonic()
            await queue.set_limit("plan", Rate(10**6), key=f"user {number}")
            await queue.job(held.id).result()
            seconds.append(time.monotonic() - began)
    return {"s worst": max(seconds), "tenants": jobs}


async def weights(jobs, count):
    """Among the first third of the starts, while all still have a backlog."""
    for group, weight in WEIGHTS.items():
        await queue.set_weight(weight, group=group)
        await queue.enqueue_many(calls(app.noop, jobs // 10), group=group)
    await drained(3 * (jobs // 10), count=count, slots=10)
    infos = sorted(await queue.jobs(limit=jobs), key=lambda info: info.started_at)
    starts = Counter(info.group for info in infos[: jobs // 10])
    due = starts.total() / sum(WEIGHTS.values())
    return {
        f"of the share of weight {w}": starts[group] / (w * due) for group, w in WEIGHTS.items()
    }


register("weights-1", partial(weights, count=1))
register("weights-4", partial(weights, count=4))


@scenario
async def ordered(jobs):
    await queue.enqueue_many(keyed_calls(app.ordered, jobs, jobs // 10))
    return await drained(jobs)


async def idempotent(jobs, make_key):
    def with_key(number):
        return queue.enqueue(app.noop(number, probe.ADDRESS), idempotency_key=str(make_key()))

    plain = await kit.seconds_for(timing.from_callers(kit.enqueue_noop, range(jobs), 100))
    keyed = await kit.seconds_for(timing.from_callers(with_key, range(jobs), 100))
    check_count("jobs", await queue.count(), 2 * jobs)
    return {"jobs/s enqueued": jobs / keyed, "of plain": plain / keyed}


register("random-keys", partial(idempotent, make_key=uuid4))
register("rising-keys", partial(idempotent, make_key=uuid7))


@scenario
async def batch_task(jobs):
    await queue.enqueue_many(map(app.in_batches, range(jobs)))
    return await drained(jobs)


@scenario(long=True)
async def beside_schedules(jobs):
    count = min(jobs * 10, MILLION)

    def set_schedule(number):
        return queue.set_schedule(f"digest {number}", app.noop(number, probe.ADDRESS), every=86_400)

    await timing.from_callers(set_schedule, range(count), 1000)
    return await basics.idle(jobs) | {"schedules": count}
