"""How long finished jobs are kept."""

from contextlib import aclosing
from datetime import timedelta

import pytest

from asyncq import Job, JobNotFound, Queue
from asyncq.testing import sandbox
from tests.support.tasks import echo
from tests.support.waiting import result, states

HOUR = 3600
KEEP = 2 * HOUR


@pytest.fixture
def queue(new_queue):
    return new_queue(keep=KEEP)


async def test_only_succeeded_and_cancelled_jobs_are_pruned(queue, box, runs):
    work = runs.task()
    succeeded, cancelled = await queue.enqueue_many([work(), work()])
    failed, skipped = await queue.chain([runs.broken()(), work()])
    expired = await queue.enqueue(runs.task("export", as_user=True)(), session="s")
    await cancelled.cancel()
    await queue.end_session("s")
    await box.advance(KEEP - 1)
    assert await queue.count() == 5
    await box.advance(HOUR + 1)
    assert await queue.count() == 3
    assert await states(failed, skipped, expired) == ["failed", "skipped", "expired"]
    with pytest.raises(JobNotFound):
        await succeeded.info()


async def test_the_default_is_seven_days():
    queue = Queue()
    queue.include(echo)
    async with sandbox(queue) as box:
        await queue.enqueue(echo())
        await box.advance(timedelta(days=7, seconds=-1))
        assert await queue.count() == 1
        await box.advance(HOUR + 1)
        assert await queue.count() == 0


async def test_keep_counts_from_the_ending_and_covers_a_backlog(queue, box, runs):
    work = runs.task()
    await queue.enqueue_many((work() for _ in range(2500)), delay=10 * HOUR)
    await box.advance(2 * KEEP)
    await queue.cancel(task=work)
    await box.advance(KEEP - 1)
    assert await queue.count() == 2500
    await box.advance(HOUR + 1)
    assert await queue.count() == 0


@pytest.mark.parametrize("child_is", ["scheduled", "failed"])
async def test_a_parent_stays_while_a_child_may_need_its_result(queue, box, runs, child_is):
    mended = child_is == "scheduled"

    @queue.task(retries=0)
    async def use(parent: Job[int]) -> int:
        assert mended
        return await parent.result()

    parent = await queue.enqueue(runs.task()(7))
    child = await queue.enqueue(use(parent), delay=3 * KEEP + 1 if mended else 0)
    await box.advance(3 * KEEP)
    assert await states(parent, child) == ["succeeded", child_is]
    mended = True
    await child.retry()
    await box.advance(2)
    assert await result(child) == 7
    await box.advance(KEEP + HOUR)
    assert await queue.count() == 0


async def test_a_cancelled_parent_stays_while_it_can_bring_its_children_back(queue, box, runs):
    work = runs.task()
    parent, child = await queue.chain([work(), work()])
    await parent.cancel()
    await box.advance(3 * KEEP)
    await parent.retry()
    await box.run()
    assert await states(parent, child) == ["succeeded"] * 2


async def test_jobs_that_ended_out_of_order_go_in_several_rounds(queue, box, runs, monkeypatch):
    monkeypatch.setattr("asyncq.lifecycle.pruning._AT_ONCE", 4)
    monkeypatch.setattr("asyncq.lifecycle.pruning._SORTED_AT_ONCE", 15)
    work, start = runs.task(), await queue.cursor()
    for _ in range(6):
        await queue.chain(work() for _ in range(10))
    failed = await queue.enqueue(runs.broken()())
    await box.run()
    assert await queue.prune(keep=0) == 60
    assert [info.id for info in await queue.jobs()] == [failed.id]

    last = await queue.enqueue(work())
    await box.run()
    async with aclosing(queue.events(since=start)) as events:
        assert [(await anext(events)).job_id for _ in range(2)] == [failed.id, last.id]


async def test_an_ending_dated_in_the_future_holds_up_no_other(queue, box, runs):
    work, year = runs.task(), 365 * 24 * HOUR
    box._clock.now += year * 10**6
    early = await queue.enqueue(work())
    await box.run()
    box._clock.now -= year * 10**6
    await queue.enqueue_many([work(), work()])
    await box.advance(KEEP + HOUR)
    assert [info.id for info in await queue.jobs()] == [early.id]
    await box.advance(year)
    assert await queue.count() == 0
