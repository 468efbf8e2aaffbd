"""Features that meet, in cases that the reference model has found."""

import pytest

from asyncq import Rate
from tests.support.waiting import states


@pytest.fixture
def plain(queue):
    return queue.task(name="plain")(lambda: None)


async def test_a_retry_by_filter_reaches_an_expired_job_below_a_skipped_one(queue, box, plain):
    first = await queue.enqueue(plain(), delay=60, group="a")
    between = await queue.enqueue(plain(), after=first)
    last = await queue.enqueue(plain(), after=between, expires=1, group="a")
    await box.advance(1)
    await first.cancel()
    assert await states(first, between, last) == ["cancelled", "skipped", "expired"]
    assert await queue.retry(group="a") == 2
    await box.advance(60)
    assert await states(first, between, last) == ["succeeded"] * 3


@pytest.fixture
def call(queue):
    @queue.task(rate=Rate(1, burst=2, name="api", key="tenant"))
    async def call(tenant: str) -> None:
        pass

    return call


@pytest.mark.parametrize("keys", [(None, None), ("a", "a"), (None, "a")])
async def test_raising_a_burst_twice_refills_no_bucket(queue, box, call, keys):
    for key in keys:
        await queue.set_limit("api", Rate(1, burst=10), key=key)
    await queue.enqueue_many(call("a") for _ in range(10))
    await box.run()
    assert await queue.count(state="succeeded") == 2


@pytest.mark.parametrize("key", [None, "a"])
async def test_a_bucket_fills_at_each_rate_for_as_long_as_that_held(queue, box, call, key):
    await queue.enqueue_many([call("a"), call("a")])
    await box.advance(0.5)
    await queue.set_limit("api", Rate.every(100, burst=2), key=key)
    await box.advance(50)
    await queue.set_limit("api", None, key=key)
    await queue.enqueue_many([call("a"), call("a")])
    await box.run()
    assert await queue.count(state="succeeded") == 3


async def test_ordered_jobs_that_come_back_with_their_parent_keep_their_order(queue, box, plain):
    ran = []

    @queue.task(ordered=True)
    async def hook(n: int) -> None:
        ran.append(n)

    root = await queue.enqueue(plain())
    between = await queue.enqueue(plain(), after=root)
    await queue.enqueue(plain(), after=between)  # a first child would come back with its parent
    await queue.enqueue(hook(1), after=between)
    await queue.enqueue(hook(2), after=root)
    await root.cancel()
    await root.retry()
    await box.run()
    assert ran == [1, 2]


async def test_a_retry_by_filter_keeps_the_order_of_a_job_outside_the_filter(queue, box, plain):
    ran = []

    @queue.task(ordered=True)
    async def hook(n: int) -> None:
        ran.append(n)

    parent = await queue.enqueue(plain(), group="a")
    await queue.enqueue(hook(1), after=parent)
    await queue.enqueue(hook(2), group="a")
    await queue.cancel(group="a")
    await queue.retry(group="a")
    await box.run()
    assert ran == [1, 2]
