"""Idempotency keys, expiry, a task's own `keep`, `reschedule`, and finding jobs."""

import asyncio
from datetime import timedelta
from uuid import UUID

import pytest

from asyncq import Fail, Rate, UsageError, current_job
from tests.support.stores import driver_transaction, query
from tests.support.waiting import result, state, states

DAY = 86400


@pytest.fixture
def order(queue):
    @queue.task
    async def order(n: int, tags: set[str] = frozenset(), user: UUID | None = None) -> int:
        if n < 0:
            raise Fail(f"no such thing as {n}%")
        return n

    return order


async def test_an_idempotency_key_gives_the_same_job_while_that_is_kept(queue, box, order):
    first = await queue.enqueue(order(1, {"a", "b"}), idempotency_key="k")
    await box.run()
    assert await queue.enqueue(order(tags={"b", "a"}, n=1), idempotency_key="k") == first
    assert queue.sync.enqueue(order(1, {"a", "b"}), idempotency_key="k") == first
    with pytest.raises(UsageError, match="other arguments"):
        await queue.enqueue(order(2), idempotency_key="k")
    other_task = queue.task(name="other")(lambda: None)
    other = await queue.enqueue(other_task(), idempotency_key="k")
    assert [info.id for info in await queue.jobs(idempotency_key="k")] == [other.id, first.id]
    await first.delete()
    assert await queue.enqueue(order(2), idempotency_key="k") != first


async def test_racing_calls_with_one_key_add_one_batch(new_queue, queue, order):
    queues = [new_queue() for _ in range(4)]
    calls = (each.chain(map(order, range(3)), idempotency_key="k") for each in queues * 3)
    batches = await asyncio.gather(*calls)
    assert len({tuple(job.id for job in jobs) for jobs in batches}) == 1
    assert await queue.count() == 3


async def test_in_the_callers_transaction_a_key_is_settled_after_the_commit(queue, box, url, order):
    first = await queue.enqueue(order(1), idempotency_key="k")
    async with driver_transaction(url, commit=True) as connection:
        again, clash, new, new_again = [
            await queue.enqueue(order(n), idempotency_key=key, connection=connection)
            for n, key in ((1, "k"), (2, "k"), (3, "j"), (3, "j"))
        ]
    await box.run()
    assert (await again.resolve(), await new_again.resolve()) == (first.id, new.id)
    assert "other arguments" in (await clash.info()).error
    assert await queue.count() == 3


async def test_keys_go_with_their_jobs(queue, box, url, order):
    await queue.enqueue_many(map(order, range(3)), idempotency_key="k")
    await box.advance(8 * DAY)
    await queue.prune()
    assert await query(url, "SELECT count(*) FROM asyncq_requests") == [0]


async def test_a_job_expires_on_time_whatever_holds_it(queue, box, order):
    @queue.task(rate=Rate.every(3600), expires=60, backoff=600)
    async def slow() -> None:
        raise RuntimeError

    retrying, held = await queue.enqueue_many([slow(), slow()])
    longer = await queue.enqueue(slow(), expires=timedelta(days=1))
    delayed = await queue.enqueue(order(1), delay=600, expires=box.now + timedelta(seconds=60))
    child = await queue.enqueue(order(2), after=delayed)
    in_time = await queue.enqueue(order(3), expires=1)
    await box.advance(59)
    assert await queue.count(state="expired") == 0
    await box.advance(1)
    assert await states(retrying, held, delayed, child, longer, in_time) == [
        *("expired", "expired", "expired", "skipped", "ready", "succeeded")
    ]
    await delayed.retry()
    await box.advance(600)
    assert await result(child) == 2


async def test_a_running_job_outlives_its_expiry_and_a_twin_keeps_the_later(queue, box):
    rate = Rate.every(100, name="wait")

    @queue.task(unique=True)
    async def patient() -> None:
        await queue.acquire(rate)
        await queue.acquire(rate)

    job = await queue.enqueue(patient(), delay=50, expires=10)
    await queue.enqueue(patient(), delay=50, expires=60)
    await box.advance(200)
    assert await state(job) == "succeeded"


async def test_a_tasks_keep_overrides_the_queues(queue, box, order):
    brief = queue.task(name="brief", keep=60)(lambda: None)
    lasting = queue.task(name="lasting", keep=30 * DAY)(lambda: None)
    await queue.enqueue_many([brief(), lasting(), order(1)])
    for days, left in ((0.01, ["order", "lasting"]), (8, ["lasting"]), (23, [])):
        await box.advance(days * DAY)
        assert [info.task for info in await queue.jobs()] == left


async def test_reschedule_moves_a_job_that_waits(queue, box):
    ran = []

    @queue.task(backoff=3600)
    async def work(name: str) -> None:
        ran.append(name)
        if name == "flaky" and current_job().attempt == 1:
            raise RuntimeError

    flaky = await queue.enqueue(work("flaky"))
    await box.run()
    later, urgent = await queue.enqueue_many([work("later"), work("urgent")])
    assert await later.reschedule(at=box.now + timedelta(seconds=60))
    assert await flaky.reschedule(delay=0)
    assert await urgent.reschedule(priority=5)
    await box.advance(59)
    assert ran == ["flaky", "urgent", "flaky"]
    await box.advance(1)
    assert (ran[-1], await later.reschedule(delay=0)) == ("later", False)
    with pytest.raises(UsageError, match="takes delay= or at="):
        await later.reschedule()


async def test_jobs_are_found_by_arguments_error_and_time(queue, box, order):
    user = UUID(int=7)
    one, ten = await queue.enqueue_many([order(1, {"x", "y"}), order(10, {"z" * 5000}, user)])
    await box.advance(10)
    middle = box.now
    await box.advance(10)
    bad = await queue.enqueue(order(-1))
    await box.run()

    async def found(**filters):
        ids = [info.id for info in await queue.jobs(**filters)]
        assert await queue.count(**filters) == len(ids)
        return ids

    assert await found(args={"n": 1}) == await found(args={"tags": {"y", "x"}}) == [one.id]
    assert await found(args={"n": 10.0, "user": user}, task=order) == [ten.id]
    assert await found(args={"n": True}) == await found(args={"m": 1}) == []
    assert await found(error="as -1%") == await found(created_after=middle) == [bad.id]
    assert await found(error="%_") == []
    assert await found(created_before=middle) == [ten.id, one.id]
    assert await queue.delete(args={"n": -1}) == 1
    with pytest.raises(UsageError, match="needs a filter"):
        await queue.delete(args={})


async def test_no_job_starts_from_a_flood_that_has_expired(queue, box, order, monkeypatch):
    monkeypatch.setattr("asyncq.dispatch.dispatcher._DUE_AT_ONCE", 1)

    @queue.workflow
    async def flow() -> None: ...

    past = box.now - timedelta(seconds=1)
    await queue.enqueue_many([call for n in range(30) for call in (order(n), flow())], expires=past)
    await box.run()
    assert await queue.count(state="expired") == 60
