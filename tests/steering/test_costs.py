"""Rates whose starts spend more or less than one permit."""

import asyncio
import math

import pytest

from asyncq import InvalidArguments, Queue, Rate, UsageError, current_job
from asyncq.values.limits import to_limit
from asyncq.values.token_bucket import Bucket, amount
from tests.support.handlers import about
from tests.support.waiting import reaches, result, state

tokens = Rate(100, burst=100, name="llm", cost="estimate")


@pytest.fixture
def ask(queue, box):
    start = box.now

    @queue.task(rate=tokens)
    async def ask(estimate: float, actual: float | None = None) -> None:
        ask.starts.append((estimate, (box.now - start).total_seconds()))
        if actual is not None:
            current_job().spent(tokens, actual)

    ask.starts = []
    return ask


def times(task):
    return [at for _, at in task.starts]


async def test_a_start_spends_its_cost(queue, box, ask):
    jobs = await queue.enqueue_many(map(ask, (60, 40, 50, 0, 25)))
    await box.run()
    assert "for its cost of 50" in (await jobs[2].info()).reason
    await box.advance(10)
    assert dict(ask.starts) == {60: 0, 40: 0, 0: 0, 50: about(0.5), 25: about(0.75)}


async def test_a_cost_above_the_burst_leaves_a_debt_that_is_repaid(queue, box, ask):
    await queue.chain(map(ask, (10, 1000, 10)))
    await box.advance(60)
    assert times(ask) == about([0, 0.1, 9.2])


@pytest.mark.parametrize("group", [None, "other"])
async def test_cheap_jobs_cannot_starve_a_dear_one(queue, box, ask, group):
    await queue.enqueue_many(ask(1) for _ in range(700))
    await box.advance(1)
    dear = await queue.enqueue(ask(500), group=group)
    await box.advance(1.1)
    assert await state(dear) == "succeeded"


@pytest.mark.parametrize(("actual", "second_start"), [(10, 0.1), (300, 3), (100, 1)])
async def test_the_true_cost_is_settled(queue, box, ask, actual, second_start):
    first = await queue.enqueue(ask(100, actual))
    await queue.enqueue(ask(100), after=None if actual < 100 else first)
    await box.advance(60)
    assert times(ask) == about([0, second_start])


async def test_acquire_takes_a_cost(queue, box):
    @queue.task
    async def manual() -> float:
        start = box.now
        for _ in range(3):
            await queue.acquire(tokens, cost=100)
        return (box.now - start).total_seconds()

    job = await queue.enqueue(manual())
    await box.advance(60)
    assert await job.result() == about(2)


@pytest.mark.parametrize("per_second", [90_000 / 60, 3_000_000, 70_000_000])
def test_a_rate_is_exact_at_any_speed(per_second):
    limit, bucket = to_limit(Rate(per_second, burst=10**9), "task"), Bucket()
    for _ in range(10_000):
        bucket = bucket.spend(limit, 10**15, amount(limit, 1))
    seconds = (bucket.opens_at(limit, 10**9) - 10**15) / 1e6
    assert seconds == pytest.approx(10_000 / per_second, rel=1e-3, abs=1e-6)


@pytest.mark.parametrize("cost", [-1, math.inf, math.nan, "7", None])
async def test_a_cost_must_be_a_finite_number(queue, cost):
    task = queue.task(rate=Rate(1, cost=lambda: cost), name="task")(lambda: None)
    with pytest.raises(InvalidArguments, match="finite number"):
        task()
    with pytest.raises(UsageError, match="finite number"):
        await queue.acquire(tokens, cost=cost)


async def test_costs_that_have_no_meaning_are_refused(queue, box):
    with pytest.raises(UsageError, match="key or a cost"):
        Queue(rate=tokens)
    with pytest.raises(UsageError, match="not among its arguments"):
        queue.task(rate=tokens)(asyncio.sleep)

    @queue.task(retries=0)
    async def stray() -> None:
        current_job().spent(tokens, 1)

    job = await queue.enqueue(stray())
    await box.run()
    assert "none of them" in (await job.info()).error


async def test_a_refund_reaches_a_job_that_waits_on_another_worker(queue):
    quota, may_settle = Rate(100, per=3600, burst=100, name="quota", cost="cost"), asyncio.Event()

    @queue.task(rate=quota)
    async def guess(cost: int) -> None:
        await may_settle.wait()
        current_job().spent(quota, 1)

    other = queue.task(name="other", rate=quota)(lambda cost: cost)
    async with queue.worker(tasks=guess):
        await reaches(await queue.enqueue(guess(100)), "running")
        job = await queue.enqueue(other(50))
        async with queue.worker(tasks=other):
            may_settle.set()
            assert await result(job) == 50
