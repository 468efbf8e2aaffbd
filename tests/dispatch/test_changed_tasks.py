"""Jobs that one version of a task stored, and that workers with another version meet."""

import asyncio

import pytest

from asyncq import Queue, Rate, UsageError
from asyncq.testing import sandbox
from tests.support.handlers import Runs
from tests.support.waiting import drain, outcome, result, results, state


def old_version(queue):
    @queue.task(name="add")
    async def add(a: int) -> str:
        await asyncio.sleep(0)
        return "old"

    return add


def new_version(queue):
    @queue.task(name="add")
    async def add(a: int, unit: str) -> str:
        await asyncio.sleep(0)
        return "new"

    return add


async def test_in_a_rolling_deploy_each_job_finds_a_worker_that_it_fits(new_queue, caplog):
    old, new = new_queue(), new_queue()
    add_old, add_new = old_version(old), new_version(new)
    async with old.worker(), new.worker():
        jobs = await old.enqueue_many(add_new(n, "m") if n % 2 else add_old(n) for n in range(200))
        await asyncio.gather(*(job.result(timeout=45) for job in jobs))
    infos = await old.jobs(limit=200)
    assert [info.result for info in infos] == ["new", "old"] * 100
    assert {(info.attempts, info.error) for info in infos} == {(1, None)}
    assert len(caplog.records) <= 2  # each worker says it once


async def test_a_job_that_fits_no_worker_says_why_and_waits_for_one(new_queue):
    old, new = new_queue(), new_queue()
    job = await old.enqueue(old_version(old)(1))
    new_version(new)
    await drain(new)
    info = await job.info()
    assert (info.state, info.attempts, info.started_at) == ("ready", 0, None)
    assert "unit" in info.reason
    await drain(old)
    assert await result(job) == "old"


async def test_it_fails_after_fitting_none_for_an_hour(queue, box, new_queue):
    new_version(queue)
    job = await queue.enqueue(old_version(new_queue())(1))
    await box.advance(3599)
    assert await state(job) == "ready"
    await box.advance(2)
    assert await outcome(job) == ("failed", 0) and "unit" in (await job.info()).error


async def test_no_hook_sees_a_job_that_does_not_fit(queue, box, new_queue):
    new_version(queue)
    seen = []

    @queue.around_job
    async def watch():
        seen.append("entered")
        yield

    await queue.enqueue(old_version(new_queue())(1))
    await box.run()
    assert seen == []


async def test_an_alias_takes_the_jobs_of_an_earlier_name(queue, box, runs, new_queue):
    before = Runs(new_queue(), box).task("resize", unique="key")
    first, second = await queue.enqueue_many([before("a", "one"), before("b", "two")])
    after = runs.task("scale", aliases=["resize"], unique="key", concurrency=1)
    assert (await queue.enqueue(after("c", "two"))).id == second.id
    assert await queue.count(task=after) == 2
    await queue.pause(after)
    await box.run()
    assert runs.labels == []
    await queue.resume(after)
    await box.run()
    assert await results(first, second) == ["a", "c"]


async def test_a_rate_is_not_refilled_by_a_renaming(new_queue, url):
    before, after = new_queue(), new_queue()
    async with sandbox(before, url=url) as box:
        await before.enqueue_many(map(Runs(before, box).task("old", rate=Rate.every(60)), [1, 2]))
        await box.run()
    async with sandbox(after, now=box.now, url=url) as box:
        runs = Runs(after, box)
        runs.task("new", aliases=["old"], rate=Rate.every(60))
        await box.advance(100)
    assert runs.times() == pytest.approx([60], abs=0.01)


def test_one_name_belongs_to_one_task(tmp_path):
    queue = Queue(tmp_path / "jobs.db")
    old_version(queue)
    with pytest.raises(UsageError, match="both take the jobs named 'add'"):
        queue.task(name="sum", aliases=["add"])(lambda: None)
    with pytest.raises(UsageError, match="aliases must be a list"):
        queue.task(name="sum", aliases="plus")(lambda: None)


async def test_a_job_that_does_not_fit_spends_no_permit(new_queue, url):
    old, new, rate = new_queue(), new_queue(), Rate(3, per=3600, burst=3)
    old.task(name="add", rate=rate)(lambda a: a)
    add = new.task(name="add", rate=rate)(lambda a, unit: a)
    jobs = await new.enqueue_many(add(n, "m") for n in range(3))
    await drain(old)
    await drain(new)
    assert await results(*jobs) == [0, 1, 2]
