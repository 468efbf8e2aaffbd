"""Tasks whose function takes many jobs at once."""

import asyncio

import pytest

import asyncq
from asyncq import Fail, InvalidResult, Rate, Snooze, UsageError, current_job
from tests.support import tasks
from tests.support.waiting import drain, outcome, reaches, result, results, states, until


@pytest.fixture
def define(queue):
    def define(**options):
        @queue.batch(**options)
        async def index(docs: list[int]) -> list[str | Exception]:
            define.batches.append(docs)
            if 13 in docs:
                raise RuntimeError("unlucky")
            return [Fail("negative") if doc < 0 else str(doc) for doc in docs]

        return index

    define.batches = []
    return define


async def test_a_batch_starts_when_it_is_full_or_its_oldest_has_waited(queue, box, define):
    index = define(size=3, wait=10)
    jobs = [await queue.enqueue(index(1))]
    await box.advance(5)
    assert "batch to fill" in (await jobs[0].info()).reason
    jobs += await queue.enqueue_many(map(index, (2, 3, 4)))
    await box.advance(9.9)
    assert define.batches == [[1, 2, 3]]
    await box.advance(0.1)
    assert (define.batches[1:], await results(*jobs)) == ([[4]], ["1", "2", "3", "4"])


async def test_a_batch_has_one_group_and_one_key(queue, box, define):
    index = define(key=lambda docs: docs % 2)
    await queue.enqueue_many(map(index, (1, 2, 3, 4)))
    await queue.enqueue(index(5), group="other")
    await box.advance(1)
    assert sorted(define.batches) == [[1, 3], [2, 4], [5]]


async def test_only_a_job_that_fails_alone_spends_an_attempt(queue, box, define):
    index = define(size=8, retries=0)
    jobs = await queue.enqueue_many(map(index, (1, 2, 13, 4, 5, -6, 7, 8)))
    await box.run()
    assert [await outcome(job) for job in jobs] == [
        ("failed" if n in (2, 5) else "succeeded", 1) for n in range(8)
    ]
    assert sorted(map(len, define.batches)) == [1, 1, 2, 2, 4, 4, 8]


async def test_a_list_of_the_wrong_length_is_halved_too(queue, box):
    @queue.batch(size=4)
    def short(items: list[int]) -> list[int]:
        return [item for item in items if item]

    jobs = await queue.enqueue_many(map(short, range(4)))
    await box.run()
    assert await results(*jobs[1:]) == [1, 2, 3]
    assert "returned 0 results for 1 items" in (await jobs[0].info()).error


@pytest.mark.parametrize(("cost", "by_then"), [(None, 3), ("docs", 1)])
async def test_a_batch_takes_one_permit_or_the_sum_of_its_costs(queue, box, define, cost, by_then):
    index = define(size=3, rate=Rate(1, cost=cost))
    await queue.enqueue_many(map(index, (1, 2, 3, 1, 1, 1, 2, 2, 2)))
    await box.advance(5.9)
    assert define.batches == [[1, 2, 3], [1, 1, 1], [2, 2, 2]][:by_then]
    await box.advance(0.1)
    assert len(define.batches) == max(by_then, 2)


async def test_a_batch_takes_one_slot_and_goes_on_if_one_job_is_cancelled(queue):
    started, release = [], asyncio.Event()

    @queue.batch(size=5, concurrency=2)
    async def hold(items: list[int]) -> None:
        started.append(items)
        await release.wait()

    jobs = await queue.enqueue_many(map(hold, range(15)))
    async with queue.worker(concurrency=3):
        await until(lambda: len(started) == 2)
        assert await result(await queue.enqueue(queue.task(name="lone")(lambda: 1)())) == 1
        assert (len(started), (await queue.overview()).workers[0].running) == (2, 2)
        for job in jobs[4:10]:
            await job.cancel()
        await until(lambda: len(started) == 3)
        release.set()
        await reaches(jobs[4], "cancelled")
        await results(*jobs[:4], *jobs[10:])


async def test_a_stopped_batch_is_put_back_whole(queue):
    started = asyncio.Event()

    @queue.batch(size=3)
    async def endless(items: list[int]) -> None:
        started.set()
        await asyncio.Event().wait()

    jobs = await queue.enqueue_many(map(endless, range(3)))
    async with queue.worker(grace=0):
        await started.wait()
    assert [await outcome(job) for job in jobs] == [("ready", 0)] * 3


async def test_a_snooze_puts_back_the_whole_batch(queue, box):
    sizes = []

    @queue.batch(size=4)
    async def polite(items: list[int]) -> None:
        sizes.append(len(items))
        if not current_job().snoozes:
            raise Snooze(60)

    await queue.enqueue_many(map(polite, range(4)))
    await box.advance(60)
    assert sizes == [4, 4]


async def test_the_steps_of_workflows_are_batched(queue, box, define):
    index = define(size=4)

    @queue.workflow
    async def flow(n: int) -> list[str]:
        return await asyncio.gather(index(n), index(n + 1))

    jobs = await queue.enqueue_many([flow(0), flow(2)])
    await box.run()
    assert (await results(*jobs), define.batches) == ([["0", "1"], ["2", "3"]], [[0, 1, 2, 3]])


async def test_a_large_drain_runs_each_job_once(queue, define):
    index = define(size=7, wait=0)
    await queue.enqueue_many(map(index, range(100, 3100)))
    await asyncio.gather(drain(queue), drain(queue))
    assert sorted(doc for docs in define.batches for doc in docs) == list(range(100, 3100))
    assert await queue.count(state="succeeded") == 3000


async def test_a_batch_runs_in_a_process(queue):
    queue.include(tasks.halve_all)
    jobs = await queue.enqueue_many(map(tasks.halve_all, (2, 3, 4)))
    await drain(queue)
    assert await states(*jobs) == ["succeeded", "failed", "succeeded"]
    assert (await result(jobs[2]), (await jobs[1].info()).error) == (2, "Fail: 3 is odd")


async def test_a_call_runs_in_place_as_a_batch_of_one(define):
    index = define()
    assert await index(1) == "1"
    with pytest.raises(Fail):
        await index(-1)
    with pytest.raises(InvalidResult):
        await asyncq.batch(name="empty")(lambda items: [])(1)


def test_a_batch_that_has_no_meaning_is_refused():
    for define, words in (
        (lambda: asyncq.batch(as_user=True)(lambda items: None), "cannot be as_user"),
        (lambda: asyncq.batch()(lambda a, b: None), "must take one list"),
        (lambda: asyncq.batch(size=0), "1 or more"),
        (lambda: asyncq.batch(lambda items: None), "with parentheses"),
    ):
        with pytest.raises(UsageError, match=words):
            define()


async def test_follow_ups_outlast_the_cancel_of_a_batchs_first_job(queue):
    queue.include(tasks.echo)

    @queue.batch(size=3)
    async def spawn(items: list[int]) -> None:
        current_job().then(tasks.echo(items))
        await jobs[0].cancel()

    jobs = await queue.enqueue_many(map(spawn, range(3)))
    await drain(queue)
    assert await states(*jobs) == ["cancelled", "succeeded", "succeeded"]
    assert await queue.count(task=tasks.echo) == 1


async def test_jobs_that_failed_alone_are_retried_together(queue, box):
    sizes = []

    @queue.batch(size=4, backoff=60)
    async def flaky(items: list[int]) -> None:
        sizes.append(len(items))
        if current_job().attempt == 1:
            raise ConnectionError

    await queue.enqueue_many(map(flaky, range(4)))
    await box.advance(60)
    assert sizes == [4, 2, 2, 1, 1, 1, 1, 4]


async def test_waiting_jobs_follow_a_deploys_new_key_and_cost(queue, new_queue):
    old, batches = new_queue().batch(name="index")(lambda items: None), []
    await queue.enqueue_many(map(old, range(6)))
    rate = Rate.every(3600, burst=4, cost=lambda items: 1)
    queue.batch(name="index", wait=0, key=lambda items: items % 2, rate=rate)(
        lambda items: batches.append(items)
    )
    async with queue.worker():
        await until(lambda: queue.count(state="succeeded"))
        assert await queue.count(state="ready") == 3
    assert batches == [[0, 2, 4]]
