"""The stream of progress and endings."""

import asyncio
from contextlib import aclosing

import pytest

from asyncq import UsageError, current_job
from tests.support.stores import sqlite_only
from tests.support.tasks import echo, gated
from tests.support.waiting import DEADLINE, drain, until


async def read(queue, last, **filters):
    """The events up to the first for which `last` is true."""
    heard = []
    async with asyncio.timeout(DEADLINE), aclosing(queue.events(**filters)) as events:
        async for event in events:
            heard.append(event)
            if last(event):
                return heard


def ending_of(job):
    return lambda event: event.job_id == job.id and event.state != "running"


async def cancelled_job(queue, **options):
    job = await queue.enqueue(echo(), delay=3600, **options)
    await job.cancel()
    return job


async def first_live_event(queue):
    """Nothing tells when a listener is attached, so end jobs until it hears one."""
    listening = asyncio.create_task(read(queue, lambda event: True))

    async def heard():
        await cancelled_job(queue)
        return listening.done()

    await until(heard)
    return listening.result()[0]


@pytest.fixture
async def since(queue, processes):
    """A cursor that lies behind all events so far."""
    first = await first_live_event(queue)
    return (await read(queue, ending_of(await cancelled_job(queue)), since=first.id))[-1].id


async def test_without_a_cursor_events_start_now(queue):
    queue.include(echo)
    past = await cancelled_job(queue)
    assert (await first_live_event(queue)).job_id > past.id


async def test_every_kind_of_ending_is_an_event(queue, since):
    fail = queue.task(name="fail", retries=1, backoff=0)(lambda: 1 / 0)
    export = queue.task(name="export", as_user=True)(lambda: None)
    jobs = await queue.chain([echo(), fail(), echo()])
    jobs += [await queue.enqueue(export(), session="secret-cookie")]
    await queue.end_session("secret-cookie")
    await drain(queue)
    jobs += [await cancelled_job(queue)]
    events = await read(queue, ending_of(jobs[-1]), since=since)
    endings = ["succeeded", "failed", "skipped", "expired", "cancelled"]
    heard = sorted((event.job_id, event.state) for event in events)
    assert heard == [(job.id, ending) for job, ending in zip(jobs, endings, strict=True)]
    assert "secret-cookie" not in repr(events)


async def test_a_cursor_resumes_anywhere_in_a_large_batch(queue, new_queue, since):
    jobs = await queue.enqueue_many(echo(n) for n in range(1200))
    await queue.cancel(unfinished=True)
    last = await cancelled_job(queue)
    events = await read(queue, ending_of(last), since=since)
    assert sorted(event.job_id for event in events) == [job.id for job in [*jobs, last]]
    resumed = await read(new_queue(), ending_of(last), since=events[699].id)
    assert [event.id for event in resumed] == [event.id for event in events[700:]]


async def test_a_reconnecting_listener_misses_no_ending_of_racing_workers(queue, processes, since):
    jobs = await queue.enqueue_many(echo(n) for n in range(40))
    processes.worker("--processes", "2", "--concurrency", "1")
    heard = []
    for _ in jobs:
        (event,) = await read(queue, lambda event: True, since=since)
        heard.append(event.job_id)
        since = event.id
    assert sorted(heard) == [job.id for job in jobs]


async def test_progress_and_the_ending_come_from_another_process(queue, processes, journal, since):
    job = await queue.enqueue(gated(journal, "a"))
    await cancelled_job(queue)
    processes.worker()
    (progress,) = await read(queue, lambda event: True, job=job, since=since)
    assert (progress.job_id, progress.state, progress.progress) == (job.id, "running", 0.5)
    journal.open("a")
    (ending,) = await read(queue, ending_of(job), job=job.id, since=progress.id)
    assert ending.state == "succeeded"


async def test_a_session_hears_of_its_own_jobs_merged_or_inherited(queue, since):
    @queue.task(unique=True)
    async def shared() -> None: ...

    @queue.task
    async def parent() -> None:
        current_job().then(echo("follow-up"))

    await cancelled_job(queue)
    twin, _ = [await queue.enqueue(shared(), session=session) for session in ("ann", "bob")]
    anns = await queue.enqueue(parent(), session="ann")
    await drain(queue)
    (follow_up,) = await queue.jobs(task=echo, state="succeeded")
    for session, jobs in [("ann", [twin, anns, follow_up]), ("bob", [twin]), ("eve", [])]:
        last = await cancelled_job(queue, session=session)
        events = await read(queue, ending_of(last), session=session, since=since)
        assert sorted(event.job_id for event in events) == [job.id for job in [*jobs, last]]


@sqlite_only
@pytest.mark.parametrize(("name", "value"), [("session", None), ("since", "not a cursor")])
async def test_a_bad_filter_raises(queue, name, value):
    with pytest.raises(UsageError, match=name):
        await read(queue, lambda event: True, **{name: value})
