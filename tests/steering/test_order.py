"""Jobs of one key that run one at a time, in order."""

import asyncio
import random

import pytest

from asyncq import Deadlock, Fail, Ordered, Signal, UsageError, current_job
from tests.support.stores import driver_transaction
from tests.support.waiting import drain, result, results, state


@pytest.fixture
def define(queue):
    def define(name="hook", **options):
        @queue.task(name=name, backoff=10, **options)
        async def hook(account: str, n: int, failures: int = 0) -> None:
            if (account, n) in define.broken:
                raise Fail("broken")
            if current_job().attempt <= failures:
                raise RuntimeError
            define.ran.append(f"{account}{n}")

        return hook

    define.ran, define.broken = [], set()
    return define


async def test_order_holds_through_retries_delays_and_priorities(queue, box, define):
    hook = define(ordered="account")
    first = await queue.enqueue(hook("a", 1, failures=2))
    second = await queue.enqueue(hook("a", 2), delay=100)
    await queue.enqueue(hook("a", 3), priority=9)
    await queue.enqueue(hook("b", 1))
    await box.run()
    assert (await second.info()).reason == f"waiting its turn in its order, behind job {first.id}"
    await box.advance(200)
    assert define.ran == ["b1", "a1", "a2", "a3"]


@pytest.mark.parametrize("mend", ["retry", "delete"])
async def test_a_failure_halts_its_key(queue, define, mend):
    hook = define(ordered="account")
    define.broken.add(("a", 1))
    failed, halted, _ = await queue.enqueue_many([hook("a", 1), hook("a", 2), hook("b", 1)])
    await drain(queue)
    await queue.enqueue(hook("a", 3))
    assert f"halted by job {failed.id}" in (await halted.info()).reason
    define.broken.clear()
    assert await getattr(failed, mend)()
    await drain(queue)
    assert define.ran == ["b1", *["a1"] * (mend == "retry"), "a2", "a3"]


async def test_other_endings_halt_nothing_and_tasks_can_share_an_order(queue, box, define):
    one = define("one", ordered=Ordered("account", name="hooks", halt=False))
    two = define("two", ordered=Ordered("account", name="hooks"))
    define.broken.add(("a", 1))
    failed = await queue.enqueue(one("a", 1))
    cancelled = await queue.enqueue(two("a", 2), delay=5)
    await queue.enqueue(two("a", 3), after=cancelled)
    await queue.enqueue(two("a", 4), expires=1)
    await queue.enqueue(two("a", 5, failures=1))
    await queue.enqueue(one("a", 6))
    await box.advance(2)
    await cancelled.cancel()
    define.broken.clear()
    await failed.retry()
    await box.advance(60)
    assert define.ran == ["a1", "a5", "a6"]


async def test_the_order_is_that_in_which_the_store_took_them(queue, url, define):
    hook = define(ordered=True)
    await queue.enqueue(hook("a", 1))
    async with driver_transaction(url, commit=True) as connection:
        await queue.enqueue(hook("b", 2), connection=connection)
    await queue.enqueue(hook("c", 3))
    await drain(queue)
    assert define.ran == ["a1", "b2", "c3"]


async def test_racing_workers_keep_each_keys_order(queue):
    events = {key: [] for key in range(8)}

    @queue.task(ordered="key", backoff=0)
    async def work(key: int, n: int) -> None:
        events[key].append(n)
        await asyncio.sleep(0)
        events[key].append(n)
        if current_job().attempt == 1 and n % 5 == 0:
            raise RuntimeError

    keys = random.Random(1).choices(range(8), k=200)
    async with queue.worker(), queue.worker(), queue.worker():
        await results(*[await queue.enqueue(work(key, n)) for n, key in enumerate(keys)])
    assert all(seen == sorted(seen) for seen in events.values())


async def test_an_order_spans_a_workflows_waits(queue, box):
    go = Signal("go")

    @queue.workflow(ordered=True)
    async def flow() -> None:
        await current_job().wait(go)

    first, second = await queue.enqueue_many([flow(), flow()])
    await second.send(go)
    await box.advance(60)
    assert await second.history() == []
    await first.send(go)
    await box.run()
    assert await state(second) == "succeeded"


async def test_waiting_for_a_later_job_of_ones_own_order_raises(queue, box):
    @queue.task(ordered=True)
    async def impatient(depth: int) -> None:
        if depth:
            with pytest.raises(Deadlock):
                await (await queue.enqueue(impatient(0))).result()

    job = await queue.enqueue(impatient(1))
    await box.run()
    await result(job)


@pytest.mark.parametrize("options", [{"unique": True}, {"debounce": 1}])
async def test_order_cannot_be_combined_with_merging_or_batches(queue, define, options):
    with pytest.raises(UsageError, match="cannot combine ordered"):
        define(ordered=True, **options)
    with pytest.raises(UsageError, match="cannot combine ordered"):
        queue.batch(ordered=True)(lambda items: None)
