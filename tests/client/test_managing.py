"""Listing, counting, cancelling, retrying, deleting and pausing."""

import pytest

from asyncq import JobFailed, JobNotFound, UsageError
from asyncq.lifecycle import commands
from asyncq.testing import sandbox
from tests.support.stores import sqlite_only, store_of
from tests.support.tasks import echo
from tests.support.waiting import drain, outcome, result, state, states


async def test_filters_select_and_combine(queue, box, runs):
    mail, export = runs.task("mail"), runs.task("export", as_user=True)
    done = await queue.enqueue(mail(), group="a")
    failed = await queue.enqueue(runs.broken()(), group="a")
    await box.run()
    later = await queue.enqueue(mail(), group="b", session="s", delay=60)
    waiting = await queue.enqueue(export(), session="s", after=later)
    ready = await queue.enqueue(mail())
    for filters, expected in [
        ({}, [ready, waiting, later, failed, done]),
        ({"task": "mail"}, [ready, later, done]),
        ({"task": export}, [waiting]),
        ({"task": "m%"}, []),
        ({"state": "waiting"}, [waiting]),
        ({"state": "scheduled"}, [later]),
        ({"state": "ready"}, [ready]),
        ({"state": "failed"}, [failed]),
        ({"group": "a"}, [failed, done]),
        ({"group": "' OR ''='"}, []),
        ({"session": "s"}, [waiting, later]),
        ({"session": "s", "as_user": True}, [waiting]),
        ({"session": "s", "as_user": False}, [later]),
        ({"unfinished": True}, [ready, waiting, later]),
        ({"unfinished": False}, [failed, done]),
        ({"task": "mail", "group": "a", "state": "succeeded"}, [done]),
    ]:
        listed = [info.id for info in await queue.jobs(**filters)]
        assert listed == [job.id for job in expected], filters
        assert await queue.count(**filters) == len(expected), filters


async def test_jobs_are_listed_in_pages_newest_first(queue):
    queue.include(echo)
    jobs = await queue.enqueue_many(echo(n) for n in range(130))
    first = await queue.jobs()
    second = await queue.jobs(before=first[-1].id, limit=20)
    assert (len(first), await queue.count()) == (100, 130)
    assert [info.id for info in first + second] == [job.id for job in jobs[:9:-1]]


@sqlite_only
@pytest.mark.parametrize("method", ["jobs", "count", "cancel", "retry", "delete"])
async def test_a_bad_filter_raises_instead_of_matching_everything(queue, method):
    for name, value in [("session", None), ("group", None), ("state", "done"), ("grop", "a")]:
        with pytest.raises(UsageError, match=name):
            await getattr(queue, method)(**{"task": "mail", name: value})


@sqlite_only
@pytest.mark.parametrize("method", ["cancel", "retry", "delete"])
async def test_a_bulk_change_needs_a_filter(queue, method):
    with pytest.raises(UsageError, match="filter"):
        await getattr(queue, method)()


async def test_cancel_ends_an_unstarted_job_and_retry_brings_it_back(queue, box, runs):
    job = await queue.enqueue(runs.task()(7))
    assert await job.retry() is False
    assert [await job.cancel(), await job.cancel()] == [True, False]
    await box.run()
    assert runs.labels == []
    with pytest.raises(JobFailed) as caught:
        await result(job)
    assert caught.value.info.state == "cancelled"
    assert await job.retry() is True
    await box.run()
    assert await job.cancel() is False
    assert await result(job) == 7


async def test_bulk_cancel_counts_the_unfinished_jobs_that_match(queue, box, runs):
    work = runs.task()
    done = await queue.enqueue(work(), group="a")
    await box.run()
    await queue.enqueue_many((work(n) for n in range(1200)), group="a")
    await queue.enqueue(work(), group="a", delay=60)
    other = await queue.enqueue(work(), group="b")
    assert [await queue.cancel(group="a"), await queue.cancel(group="a")] == [1201, 0]
    assert await states(done, other) == ["succeeded", "ready"]


async def test_bulk_retry_counts_the_jobs_that_match(queue, box, runs):
    broken = runs.broken()
    jobs = [await queue.enqueue(broken(), group=group) for group in "aab"]
    await box.run()
    assert await queue.retry(state="failed", group="a") == 2
    await box.run()
    assert await states(*jobs) == ["succeeded", "succeeded", "failed"]


async def test_delete_takes_only_finished_jobs_that_no_other_needs(queue, box, runs):
    work = runs.task()
    alone, parent = await queue.enqueue_many([work(), work()])
    child = await queue.enqueue(work(), after=parent, delay=60)
    await box.run()
    assert await queue.delete(task=work) == 1
    assert await states(parent, child) == ["succeeded", "scheduled"]
    with pytest.raises(JobNotFound):
        await alone.info()
    await box.advance(61)
    assert await queue.delete(task=work) == 2


async def test_a_paused_task_waits_and_says_why(queue, box, runs):
    work, other = runs.task(), runs.task("other")
    before = await queue.enqueue(work("before"))
    await queue.pause(work)
    await queue.pause(work)
    await queue.enqueue_many([work("after"), other("other")])
    await box.advance(60)
    assert runs.labels == ["other"]
    assert "pause" in (await before.info()).reason
    await queue.resume("work")
    await box.run()
    assert sorted(runs.labels) == ["after", "before", "other"]
    assert await outcome(before) == ("succeeded", 1)


async def test_a_pause_holds_for_all_workers_and_resume_wakes_them(queue, new_queue, gate):
    work, admin = gate.task(), new_queue()
    gate.open(0)
    await admin.pause("work")
    job = await queue.enqueue(work())
    await drain(queue)
    async with queue.worker():
        await gate.settle()
        assert await state(job) != "succeeded" and gate.started == []
        await admin.resume("work")
        assert await result(job) == 0


async def test_a_fast_drain_runs_no_job_that_was_cancelled_after_it_read_ahead(queue):
    ran = []

    @queue.task
    async def work(n: int) -> None:
        ran.append(n)
        if n == 500:  # blocking, so that the worker takes no step meanwhile
            ids = [job.id for job in jobs[600:700]]
            store_of(queue).write_from_thread(commands.cancel, ids, frozenset(["ready"])).result()

    jobs = await queue.enqueue_many(work(n) for n in range(1000))
    await drain(queue)
    assert ran == [*range(600), *range(700, 1000)]


async def test_infos_and_the_sandbox_refuse_the_wrong_kind_of_argument(queue):
    with pytest.raises(UsageError, match="iterable of job ids"):
        await queue.infos(7)
    with pytest.raises(UsageError, match="a Queue"):
        await sandbox("jobs.db").__aenter__()
