"""A job's parents and children."""

import pytest

from asyncq import JobNotFound, UsageError


def ids(jobs):
    return [job.id for job in jobs]


async def test_parents_and_children_come_oldest_first_and_outlast_the_run(queue, runs, box):
    work = runs.task()
    parents = await queue.enqueue_many(work(n) for n in range(3))
    job = await queue.enqueue(work(), after=parents[::-1])
    children = await queue.enqueue_many((work(n) for n in range(3)), after=job)
    assert (await job.children())[0].reason.startswith(f"waiting for job {job.id};")
    await box.run()
    assert ids(await job.parents()) == ids(parents)
    assert ids(await job.children(limit=2)) == ids(children[:2])
    assert await parents[0].parents() == await children[0].children() == []


async def test_a_sessions_handle_shows_only_that_sessions_relatives(queue, runs):
    work = runs.task()
    job = await queue.enqueue(work(), session="ann")
    own = await queue.enqueue(work(), after=job, session="ann")
    await queue.enqueue(work(), after=job, session="bob")
    assert ids(await queue.job(job.id, session="ann").children()) == [own.id]


async def test_an_unknown_job_or_a_bad_limit_is_an_error(queue):
    with pytest.raises(JobNotFound):
        await queue.job(7).parents()
    with pytest.raises(UsageError, match="limit"):
        await queue.job(7).children(limit=-1)
