"""Limits on how many jobs run, and how many wait."""

import asyncio

import pytest

from asyncq import Concurrency, QueueFull, Snooze
from tests.support.tasks import exclusive
from tests.support.waiting import outcome, results, state


@pytest.mark.parametrize("limit", [2, Concurrency(2)], ids=["number", "Concurrency"])
async def test_no_more_run_than_the_limit(queue, gate, limit):
    work = gate.task(concurrency=limit)
    jobs = await queue.enqueue_many(work(n) for n in range(5))
    async with queue.worker(concurrency=3, grace=0):
        await gate.settle()  # the waiting jobs have left it the third slot
        assert sorted(gate.running) == [0, 1]
        assert await outcome(jobs[2]) == ("ready", 0)
        assert "concurrency" in (await jobs[2].info()).reason.lower()
        gate.open(*range(5))
        await results(*jobs)
    assert gate.peak == 2


@pytest.mark.parametrize("key", ["key", lambda key: key.lower()], ids=["name", "function"])
async def test_tasks_share_a_named_limit_key_by_key(queue, gate, key):
    one, two = (gate.task(t, concurrency=Concurrency(1, key=key, name="account")) for t in "12")
    await queue.enqueue_many(task(key, key) for task in (one, two) for key in "aab")
    async with queue.worker(grace=0):
        await gate.settle()
        assert sorted(gate.started) == ["a", "b"]


@pytest.mark.parametrize("ending", ["raise", "snooze", "timeout", "cancel"])
async def test_every_way_to_end_an_attempt_frees_the_limit(queue, gate, ending):
    limit = Concurrency(1, name="one")

    @queue.task(concurrency=limit, backoff=3600, timeout=0.05 if ending == "timeout" else None)
    async def holder() -> None:
        await gate.wait("holder")
        raise Snooze(3600) if ending == "snooze" else RuntimeError

    work = gate.task(concurrency=limit)
    async with queue.worker(grace=0):
        first = await queue.enqueue(holder())
        await gate.has_started(1)
        await queue.enqueue(work("next"))
        if ending == "cancel":
            await first.cancel()
        elif ending != "timeout":
            gate.open("holder")
        await gate.has_started(2)
    assert (gate.started, gate.peak) == (["holder", "next"], 1)


async def test_eight_workers_never_run_two_at_once(queue, processes, journal):
    processes.worker("--processes", "8")
    await journal.has("up", count=8)
    await results(*await asyncio.gather(*(queue.enqueue(exclusive(journal)) for _ in range(40))))
    assert journal.events("exclusive") == ["start", "end"] * 40


async def test_max_waiting_refuses_more_until_there_is_room(queue, box, runs):
    work = runs.task(max_waiting=2)
    delayed = await queue.enqueue(work(), delay=60)
    with pytest.raises(QueueFull, match="work"):
        await queue.enqueue_many([work(), work()])
    assert await queue.count() == 1
    await queue.enqueue(work())
    with pytest.raises(QueueFull):
        await queue.enqueue(work())
    await box.run()
    await delayed.cancel()
    await queue.enqueue_many([work(), work()])
    assert await queue.count(unfinished=True) == 2


async def test_max_waiting_holds_between_racing_callers(queue, new_queue):
    queues = [queue, new_queue()]
    calls = [(each, each.task(name="work", max_waiting=5)(lambda: None)) for each in queues]
    enqueues = (each.enqueue(work()) for each, work in calls * 10)
    outcomes = await asyncio.gather(*enqueues, return_exceptions=True)
    assert sum(isinstance(got, QueueFull) for got in outcomes) == 15
    assert await queue.count() == 5


async def test_max_waiting_counts_neither_merges_nor_jobs_that_have_started(queue, box, runs):
    work = runs.task(max_waiting=1, unique=True, failures=1, backoff=60)
    first, merged = await queue.enqueue(work(1)), await queue.enqueue(work(1))
    assert first.id == merged.id
    await box.run()
    assert [await state(first), await state(await queue.enqueue(work(2)))] == ["scheduled", "ready"]
