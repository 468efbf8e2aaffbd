"""Unique jobs and debouncing."""

import asyncio
from datetime import timedelta

import pytest

from asyncq import Snooze
from tests.support.handlers import about
from tests.support.tasks import unique_echo
from tests.support.waiting import results, states


async def test_twins_merge_however_they_are_spelt(queue, box):
    @queue.task(unique=True)
    async def index(page: int, deep: bool = False) -> int:
        return page

    calls = [index(1), index(page=1), index("1", False), index(deep=False, page=1)]
    assert len({(await queue.enqueue(call)).id for call in calls}) == 1
    await queue.enqueue_many([index(2), index(1, True)])
    assert await queue.count() == 3


async def test_twins_merge_within_a_batch_and_between_racing_callers(queue, new_queue):
    queues = [queue, new_queue()]
    for each in queues:
        each.include(unique_echo)
    batches = await asyncio.gather(
        *(q.enqueue_many(unique_echo({"n": n}, set()) for n in (1, 2, 1)) for q in queues * 5)
    )
    ((first, second, third),) = {tuple(job.id for job in batch) for batch in batches}
    assert first == third != second
    assert await queue.count() == 2


async def test_nested_order_makes_no_difference_between_processes(queue, processes):
    script = """
        value = {"a": 1, "b": {"x": [1, 2], "y": None}}
        if sys.argv[1] == "2":
            value = {"b": {"y": None, "x": [1, 2]}, "a": 1}
        print(queue.sync.enqueue(unique_echo(value, set("abcdefgh"))).id)
    """
    started = []
    for seed in "12":
        processes.environment["PYTHONHASHSEED"] = seed
        started.append(processes.script(script, seed))
    assert len({int(await process.succeeds()) for process in started}) == 1


async def test_any_real_difference_gives_another_job(queue):
    queue.include(unique_echo)
    values = [[1, 2], [2, 1], [[1], 2], "1", 1, True, None, "None", "", {}, [], "a", "A"]
    await queue.enqueue_many(unique_echo({"v": value}, set()) for value in values)
    assert await queue.count() == len(values)


async def test_tasks_do_not_share_twins_and_a_finished_twin_is_none(queue, box, runs):
    one, two = runs.task("one", unique=True), runs.task("two", unique=True)
    for _ in range(2):
        await queue.enqueue_many([one(), two()])
        await box.run()
    assert len(runs.starts) == 4


@pytest.mark.parametrize("key", ["key", lambda key: key.lower()], ids=["name", "function"])
async def test_with_a_key_the_twin_takes_the_newer_arguments(queue, box, runs, key):
    work = runs.task(unique=key)
    jobs = [await queue.enqueue(work(*args)) for args in [(1, "a"), (2, "a"), (3, "b")]]
    await box.run()
    assert await results(*jobs) == [2, 2, 3]
    assert sorted(runs.labels) == [2, 3]


async def test_a_twin_keeps_the_higher_priority_and_the_earlier_delay(queue, box, runs):
    work = runs.task(unique=True)
    for priority, delay in [(1, 60), (5, 20), (2, 90)]:
        job = await queue.enqueue(work(), priority=priority, delay=delay)
    assert (await job.info()).priority == 5
    await box.advance(100)
    assert runs.times() == about([20])


async def test_an_enqueue_without_delay_makes_a_delayed_twin_due(queue, box, runs):
    work = runs.task(unique=True)
    await queue.enqueue(work(), delay=60)
    await queue.enqueue(work())
    await box.advance(100)
    assert runs.times() == about([0])


async def test_cancelling_a_twin_cancels_it_for_all(queue, box, runs):
    work = runs.task(unique=True)
    mine, yours = await queue.enqueue(work()), await queue.enqueue(work())
    await mine.cancel()
    fresh = await queue.enqueue(work())
    assert await states(yours, fresh) == ["cancelled", "ready"]
    await mine.retry()
    await box.run()
    assert await results(mine, fresh) == [0, 0]


async def test_twins_with_different_at_stay_apart(queue, box, runs):
    work = runs.task(unique=True)
    for seconds in (60, 30, 60):
        await queue.enqueue(work(), at=box.now + timedelta(seconds=seconds))
    await box.advance(100)
    assert runs.times() == about([30, 60])


async def test_a_merge_does_not_pull_a_job_ahead_of_its_at(queue, box, runs):
    work = runs.task(unique=True)
    await queue.enqueue(work(), at=box.now + timedelta(seconds=60))
    await queue.enqueue(work())
    await box.advance(100)
    assert runs.times() == about([0, 60])


async def test_twins_with_different_unfinished_parents_stay_apart(queue, box, runs):
    twin, work = runs.task("twin", unique=True), runs.task()
    early, late = [await queue.enqueue(work(), delay=delay) for delay in (10, 20)]
    for parent in (early, late, late):
        await queue.enqueue(twin(), after=parent)
    await box.advance(30)
    assert runs.times("twin") == about([10, 20])


async def test_a_twin_may_wait_for_its_own_twin(queue, box, runs):
    twin, work = runs.task("twin", unique=True), runs.task()
    await queue.chain([twin("twin"), work("between"), twin("twin")])
    await box.run()
    assert runs.labels == ["twin", "between", "twin"]


async def test_while_a_twin_runs_exactly_one_more_follows_it(queue, gate):
    work = gate.task(unique="key")
    async with queue.worker(grace=0):
        first = await queue.enqueue(work("first"))
        await gate.has_started(1)
        later = [await queue.enqueue(work(label)) for label in ("second", "third")]
        assert first.id != later[0].id == later[1].id
        await gate.settle()
        assert gate.started == ["first"]
        assert (await later[0].info()).reason
        gate.open("first", "third")
        assert await results(first, *later) == ["first", "third", "third"]
    assert (gate.started, gate.peak) == (["first", "third"], 1)


@pytest.mark.parametrize("error", [RuntimeError(), Snooze(0)], ids=["retry", "snooze"])
async def test_a_rerun_that_meets_a_waiting_twin_is_no_error(queue, gate, error):
    @queue.task(unique=True, backoff=0)
    async def work() -> str:
        await gate.wait("work")
        if len(gate.started) == 1:
            raise error
        return "done"

    async with queue.worker(grace=0):
        first = await queue.enqueue(work())
        await gate.has_started(1)
        second = await queue.enqueue(work())
        gate.open("work")
        assert await results(first, second) == ["done", "done"]


async def test_twins_that_stayed_apart_still_never_overlap(queue, gate):
    work = gate.task(unique="key")
    parents = await queue.enqueue_many(gate.task(f"parent{n}")("parent") for n in range(3))
    twins = [await queue.enqueue(work(n), after=parent) for n, parent in enumerate(parents)]
    gate.open("parent")
    async with queue.worker(grace=0):
        await results(*parents)
        await gate.settle()
        assert len(gate.running) == 1
        gate.open(0, 1, 2)
        assert await results(*twins) == [0, 1, 2]


@pytest.mark.parametrize(
    ("options", "enqueues", "starts"),
    [
        ({}, 1, [10]),
        ({}, 3, [22]),
        ({}, 19, [100, 118]),
        ({"debounce_max": timedelta(seconds=15)}, 4, [15, 28]),
    ],
)
async def test_debounce_waits_for_quiet_but_not_for_ever(
    queue, box, runs, options, enqueues, starts
):
    work = runs.task(debounce=10, **options)
    for _ in range(enqueues):
        await queue.enqueue(work())
        await box.advance(6)
    await box.advance(60)
    assert runs.times() == about(starts)


async def test_debounce_is_per_key_and_takes_the_latest_arguments(queue, box, runs):
    work = runs.task(debounce=10, unique="key")
    await queue.enqueue_many([work("old", "a"), work("other", "b")])
    await box.advance(5)
    await queue.enqueue(work("new", "a"))
    await box.advance(60)
    assert (runs.labels, runs.times()) == (["other", "new"], about([10, 15]))
