"""Handlers that await another job's result."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

import asyncq
from asyncq import Concurrency, Deadlock, Job, JobFailed, current_job
from asyncq.lifecycle.deadlocks import WaitGraph
from tests.support.waiting import result, results, until


@asyncq.task
async def double(n: int) -> int:
    return 2 * n


@asyncq.task(executor="process")
async def await_in_process(url: str, n: int) -> int:
    async with asyncq.Queue(url) as queue:
        return await (await queue.enqueue(double(n))).result()


@pytest.mark.parametrize("slots", [1, 10])
async def test_parents_that_fill_the_slots_all_succeed(queue, slots):
    queue.include(double)
    running = peak = 0

    @queue.task
    async def parent(n: int) -> int:
        nonlocal running, peak
        peak = max(peak, running := running + 1)
        value = await (await queue.enqueue(double(n))).result()
        running -= 1
        return value

    jobs = await queue.enqueue_many(parent(n) for n in range(30))
    async with queue.worker(slots):
        assert await results(*jobs) == [2 * n for n in range(30)]
    assert peak <= slots  # a lent slot goes to no further parent


async def test_a_thread_and_a_process_lend_their_slots_too(queue, url):
    queue.include(double, await_in_process)

    @queue.task
    def in_thread() -> int:
        return asyncio.run(queue.sync.enqueue(double(1)).result())

    jobs = await queue.enqueue_many([in_thread(), await_in_process(url, 2)])
    async with queue.worker(1):
        assert await results(*jobs) == [2, 4]


async def test_waits_may_nest_and_fan_out(queue):
    @queue.task
    async def fibonacci(n: int) -> int:
        if n < 2:
            return n
        jobs = await queue.enqueue_many([fibonacci(n - 1), fibonacci(n - 2)])
        return sum(await asyncio.gather(*(job.result() for job in jobs)))

    async with queue.worker(1):
        assert await result(await queue.enqueue(fibonacci(6))) == 8


async def test_the_slot_goes_to_what_the_awaited_job_needs(queue):
    queue.include(double)

    @queue.task
    async def parent() -> int:
        return await (await queue.chain([double(1), double(2), double(3)]))[-1].result()

    async with queue.worker(1):
        assert await result(await queue.enqueue(parent())) == 6


async def test_a_backlog_does_not_start_in_a_lent_slot(queue, gate):
    other = gate.task()

    @queue.task(priority=1)
    async def parent() -> None:
        await (await queue.enqueue(other("child"))).result()

    await queue.enqueue_many(other(n) for n in range(5))
    job = await queue.enqueue(parent())
    async with queue.worker(1, grace=0):
        await gate.has_started(1)
        assert gate.started == ["child"]
        gate.open("child")
        await result(job)
        await gate.has_started(2)
    assert gate.peak == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"concurrency": 1}, "1 at once"),
        ({"concurrency": Concurrency(1, key="key", name="seat")}, "seat"),
        ({"unique": "key"}, "cannot end before"),
    ],
)
async def test_a_wait_for_what_the_waiter_holds_raises(queue, options, cause):
    @queue.task(retries=0, **options)
    async def work(depth: int, key: int = 0) -> None:
        if depth:
            await (await queue.enqueue(work(0))).result()

    async with queue.worker():
        with pytest.raises(JobFailed, match=f"Deadlock: This wait can never end.*{cause}"):
            await result(await queue.enqueue(work(1)))


async def test_a_wait_for_oneself_or_a_descendant_raises(queue):
    queue.include(double)

    @queue.task
    async def work() -> None:
        own = queue.job(current_job().id)
        for job in (own, await queue.enqueue(double(1), after=own)):
            with pytest.raises(Deadlock):
                await job.result()

    async with queue.worker():
        await result(await queue.enqueue(work()))


async def test_of_two_jobs_that_await_each_other_one_hears_of_it(queue):
    jobs: list[Job[str]] = []

    @queue.task
    async def work(other: int) -> str:
        try:
            await jobs[other].result()
        except Deadlock:
            return "deadlock"
        return "waited"

    jobs += await queue.enqueue_many([work(1), work(0)])
    async with queue.worker():
        assert sorted(await results(*jobs)) == ["deadlock", "waited"]


async def test_a_limit_that_another_job_will_free_is_no_deadlock(queue, gate):
    @queue.task(concurrency=2, retries=0)
    async def work(role: str) -> None:
        if role == "parent":
            await (await queue.enqueue(work("child"))).result()
        elif role == "other":
            await gate.wait(role)

    _, parent = await queue.enqueue_many([work("other"), work("parent")])
    async with queue.worker():
        await until(lambda: queue.count(state="ready"))
        await gate.settle()
        gate.open("other")
        await result(parent)


async def test_the_sandbox_lends_slots_as_a_worker_does(queue, box):
    queue.include(double)

    @queue.task
    async def parent(n: int) -> int:
        return await (await queue.enqueue(double(n), delay=60)).result()

    jobs = await queue.enqueue_many(parent(n) for n in range(10))
    await box.advance(60)
    assert [(await job.info()).result for job in jobs] == [2 * n for n in range(10)]


async def test_awaiting_a_whole_chain_reads_it_a_few_times(queue, monkeypatch):
    queue.include(double)
    looks, requirements = [], WaitGraph._requirements
    monkeypatch.setattr("asyncq.client.slot_lending._FIRST_PAUSE", 3600)
    monkeypatch.setattr(WaitGraph, "_requirements", lambda *a: looks.append(1) or requirements(*a))

    @queue.task
    async def parent() -> int:
        jobs = await queue.chain(map(double, range(200)))
        return sum(await asyncio.gather(*(job.result() for job in jobs)))

    async with queue.worker(1):
        assert await result(await queue.enqueue(parent())) == 200 * 199
    assert len(looks) < 10 * 200


async def test_a_thread_pool_of_the_handlers_lends_its_slot(queue):
    queue.include(double)

    @queue.task
    def parent() -> int:
        with ThreadPoolExecutor() as pool:
            return pool.submit(lambda: asyncio.run(queue.sync.enqueue(double(4)).result())).result()

    async with queue.worker(1):
        assert await result(await queue.enqueue(parent())) == 8
