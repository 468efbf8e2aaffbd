"""Rates: tickers, token buckets, holds and permits spent outside a job."""

import asyncio
from datetime import timedelta
from itertools import combinations

import pytest

from asyncq import Rate, Snooze, UsageError
from asyncq.testing import sandbox
from tests.support.handlers import Runs, about
from tests.support.waiting import DEADLINE, outcome, results


@pytest.mark.parametrize(
    ("name", "value"), [("count", 0), ("count", float("nan")), ("per", 0), ("burst", 0)]
)
def test_a_senseless_rate_is_refused(name, value):
    with pytest.raises(UsageError, match=name):
        Rate(**{"count": 1, name: value})


@pytest.mark.parametrize(
    ("rate", "times"),
    [
        (Rate.every(2), [0, 2, 4, 6, 8]),
        (Rate(4), [0, 0.25, 0.5, 0.75, 1]),
        (Rate(6, per=timedelta(minutes=1)), [0, 10, 20, 30, 40]),
        (Rate.every(5, burst=3), [0, 0, 0, 5, 10]),
        ([Rate(1), Rate.every(10, burst=3)], [0, 1, 2, 10, 20]),
    ],
    ids=["every", "per second", "per minute", "bucket", "two rates"],
)
async def test_a_rate_spaces_starts_and_idle_time_only_refills_it(queue, box, runs, rate, times):
    work = runs.task(rate=rate)
    for _ in range(2):
        jobs = await queue.enqueue_many(work(n) for n in range(5))
        await box.advance(600)
    assert runs.times() == about(times + [600 + time for time in times])
    assert await outcome(jobs[-1]) == ("succeeded", 1)


async def test_an_idle_ticker_gives_no_burst(queue, box, runs):
    work = runs.task(rate=Rate(10))
    await queue.enqueue(work())
    await box.advance(60)
    jobs = await queue.enqueue_many(work(n) for n in range(100))
    await box.run()
    assert runs.labels == [0, 0]
    assert "rate" in (await jobs[-1].info()).reason.lower()


async def test_no_window_holds_more_starts_than_the_rate_allows(queue, box, runs):
    work = runs.task(rate=Rate(3, per=2, burst=4), failures=1, backoff=0)
    for size, pause in [(6, 0.3), (1, 11), (3, 0.1), (5, 30)]:
        await queue.enqueue_many(work() for _ in range(size))
        await box.advance(pause)
    assert len(runs.starts) == 30  # retries spend permits too
    for (first, begin), (last, end) in combinations(enumerate(runs.times()), 2):
        assert last - first + 1 <= 4 + 1.5 * (end - begin + 0.006)


async def test_a_fast_rate_is_reached_under_backlog(queue, box, runs):
    work = runs.task(rate=Rate(1000))
    await queue.enqueue_many(work() for _ in range(150))
    await box.advance(0.1)
    assert 95 <= len(runs.starts) <= 106


@pytest.mark.parametrize(("name", "times"), [("api", [0, 5]), (None, [0, 0])])
async def test_tasks_share_a_rate_by_its_name(queue, box, runs, name, times):
    await queue.enqueue_many(runs.task(task, rate=Rate.every(5, name=name))() for task in "ab")
    await box.advance(10)
    assert runs.times() == about(times)


@pytest.mark.parametrize("key", ["key", lambda key: key.lower()], ids=["name", "function"])
async def test_each_key_has_its_own_allowance(queue, box, runs, key):
    work = runs.task(rate=Rate.every(5, key=key))
    await queue.enqueue_many(work(label, label[0]) for label in ["a0", "a1", "a2", "b0", "b1"])
    await box.advance(20)
    assert [runs.time_of(label) for label in sorted(runs.labels)] == about([0, 5, 10, 0, 5])


async def test_a_start_spends_from_all_its_rates_or_from_none(queue, box, runs):
    bucket = Rate.every(1000, burst=3, name="bucket")
    both, one = runs.task("both", rate=[bucket, Rate.every(5000)]), runs.task("one", rate=bucket)
    await queue.enqueue_many(both() for _ in range(5))
    await box.advance(10)
    await queue.enqueue_many(one() for _ in range(5))
    await box.run()
    assert [start.task for start in runs.starts] == ["both", "one", "one"]


async def test_the_rate_of_the_queue_gates_every_start(new_queue, url):
    queue = new_queue(rate=Rate(1))
    async with sandbox(queue, url=url) as box:
        runs = Runs(queue, box)
        free, slow = runs.task("free"), runs.task("slow", rate=Rate.every(10))
        await queue.enqueue_many([free(), free(), slow(), slow()])
        await box.advance(30)
    first, second = runs.times("slow")
    assert runs.times()[:3] == about([0, 1, 2]) and second - first == about(10)


async def test_a_snooze_can_hold_the_rate_for_its_key(queue, box, runs):
    per_host = Rate(1, key="host")

    @queue.task(rate=per_host)
    async def fetch(host: str, page: int) -> None:
        runs.note(page, task=host)
        if runs.times(host) == [0] and host == "busy":
            raise Snooze(60, hold=per_host)

    jobs = await queue.enqueue_many(fetch(host, n) for host in ("busy", "calm") for n in range(3))
    await box.advance(100)
    assert runs.times("busy") == about([0, 60, 61, 62])
    assert runs.times("calm") == about([0, 1, 2])
    assert await outcome(jobs[0]) == ("succeeded", 1)


async def test_acquire_spends_from_the_same_rate_as_jobs(queue, box, runs):
    api = Rate.every(30, name="api", key="key")
    work = runs.task(rate=api)
    await queue.acquire(api, key="a")
    await queue.enqueue_many([work("a", "a"), work("b", "b")])
    await box.advance(60)
    assert [runs.time_of("a"), runs.time_of("b")] == about([30, 0])


async def test_a_cancelled_acquire_spends_nothing(queue, box, runs):
    api = Rate.every(30, name="api")
    await queue.acquire(api)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(queue.acquire(api), 0.2)
    await queue.enqueue(runs.task(rate=api)())
    await box.advance(100)
    assert runs.times() == about([30])


async def test_acquire_waits_for_its_permit_across_queues(queue, new_queue):
    api, clock = Rate(20, name="api"), asyncio.get_running_loop().time
    began = clock()
    async with asyncio.timeout(DEADLINE):
        await asyncio.gather(*(each.acquire(api) for each in [queue, new_queue()] * 4))
    assert clock() - began >= 7 / 20 - 0.01


async def test_acquire_needs_a_named_rate(queue):
    with pytest.raises(UsageError, match="name"):
        await queue.acquire(Rate(1))


async def test_a_rate_holds_across_workers(queue, new_queue):
    other = new_queue()
    for each in (other, queue):
        tick = each.task(name="tick", rate=Rate(20))(lambda: None)
    jobs = await queue.enqueue_many(tick() for _ in range(10))
    async with queue.worker(), other.worker():
        await results(*jobs)
    starts = sorted(info.started_at for info in await queue.jobs())
    for (first, begin), (last, end) in combinations(enumerate(starts), 2):
        assert (end - begin).total_seconds() >= (last - first) / 20 - 0.006


@pytest.mark.parametrize("step", [86400, -86400], ids=["forward", "back"])
async def test_a_clock_step_brings_no_burst_and_no_stall(queue, url, step):
    async with sandbox(queue, url=url) as box:
        runs = Runs(queue, box)
        work = runs.task(rate=Rate.every(10))
        await queue.enqueue_many(work() for _ in range(20))
        await box.advance(15)
        stepped = box.now + timedelta(seconds=step)
    async with sandbox(queue, now=stepped, url=url) as runs.box:
        await runs.box.advance(35)
    assert 2 + 3 <= len(runs.starts) <= 2 + 4


async def test_methods_can_be_keys(queue, box, runs):
    class Keys:
        def label(self, label):
            return label

        def key(self, key):
            return key

    work = runs.task(rate=[Rate.every(10, key=Keys().key), Rate.every(1, key=Keys().label)])
    await queue.enqueue_many(work(n, key="same") for n in range(3))
    await box.advance(30)
    assert runs.times() == about([0, 10, 20])
