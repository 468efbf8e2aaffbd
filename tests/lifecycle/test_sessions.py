"""Jobs that are tied to a user's session."""

import contextvars
import logging

import pytest

from asyncq import AsyncqError, JobFailed, JobNotFound, SessionExpired, UsageError, current_job
from tests.support.tasks import echo
from tests.support.waiting import outcome, reaches, result, results, state, states

user = contextvars.ContextVar("user", default=None)
SECRET = "cookie-0f3a9c1d"


async def test_a_session_block_ties_the_jobs_inside_it(queue):
    queue.include(echo)
    with queue.session("ann"):
        await queue.enqueue_many([echo(), echo()])
        await queue.enqueue(echo(), session="bob")
    await queue.enqueue(echo())
    assert [await queue.count(session=session) for session in ("ann", "bob")] == [2, 1]


@pytest.mark.parametrize("in_thread", [False, True])
async def test_restore_session_wraps_each_as_user_job_and_no_other(queue, box, in_thread):
    cleaned = []

    @queue.restore_session
    async def sign_in(session_id):
        token = user.set(session_id.title())
        try:
            yield
        finally:
            user.reset(token)
            cleaned.append(session_id)

    async def on_loop():
        return user.get()

    who = (lambda: user.get()) if in_thread else on_loop
    calls = [queue.task(name=str(flag), as_user=flag)(who)() for flag in (True, False)]
    jobs = await queue.enqueue_many(calls, session="ann")
    await box.run()
    assert await results(*jobs) == ["Ann", None]
    assert cleaned == ["ann"]


@pytest.mark.parametrize(("error", "ending"), [(SessionExpired, "expired"), (OSError, "failed")])
async def test_a_job_whose_session_cannot_be_restored_does_not_run(queue, box, runs, error, ending):
    @queue.restore_session
    async def sign_in(session_id):
        raise error
        yield

    job = await queue.enqueue(runs.task(as_user=True, retries=1, backoff=1)(), session="s")
    await box.advance(10)
    assert (await state(job), runs.starts) == (ending, [])
    with pytest.raises(JobFailed):
        await result(job)


async def test_an_as_user_job_needs_a_session(queue, runs):
    with pytest.raises(AsyncqError, match="session"):
        await queue.enqueue(runs.task(as_user=True)())
    assert await queue.count() == 0


async def test_as_user_twins_merge_only_within_a_session(queue, runs):
    work = runs.task(as_user=True, unique=True)
    ann, again, bob = [await queue.enqueue(work(), session=s) for s in ("ann", "ann", "bob")]
    assert ann.id == again.id != bob.id


async def test_end_session_expires_its_as_user_jobs_and_no_others(queue, box, runs):
    export, mail = runs.task("export", as_user=True), runs.task("mail")
    flaky = runs.task("flaky", as_user=True, failures=1, backoff=5)
    retrying = await queue.enqueue(flaky("first try"), session="ann")
    await box.run()
    spared = [
        await queue.enqueue(mail("mail"), session="ann"),
        await queue.enqueue(export("bob"), session="bob"),
    ]
    with queue.session("ann"):
        doomed = [await queue.enqueue(export(), **o) for o in ({}, {"delay": 5}, {"after": spared})]
    assert len(await queue.jobs(session="ann", as_user=True, unfinished=True)) == 4
    await queue.end_session("ann")
    await box.advance(10)
    await doomed[0].retry()
    await box.run()
    assert await states(retrying, *doomed, *spared) == ["expired"] * 4 + ["succeeded"] * 2
    assert sorted(runs.labels) == ["bob", "first try", "mail"]


@pytest.mark.parametrize("way", ["follow-up", "retry"])
async def test_a_job_running_at_logout_starts_nothing_more_as_the_user(queue, gate, way):
    follow_up = gate.task(as_user=True)

    @queue.task(as_user=True, backoff=0)
    async def export() -> None:
        current_job().then(follow_up("follow-up"))
        await gate.wait("export")
        if way == "retry":
            raise RuntimeError

    async with queue.worker(grace=0):
        job = await queue.enqueue(export(), session="s")
        await gate.has_started(1)
        await queue.end_session("s")
        gate.open("export")
        if way == "follow-up":
            await result(job)
            job = queue.job((await queue.jobs(task=follow_up))[0].id)
        await reaches(job, "expired")
    assert gate.started == ["export"]


async def test_a_handle_with_a_session_reaches_only_its_own_jobs(queue, box, runs):
    work = runs.task(unique=True)
    job, nobodys = await queue.enqueue(work(1), session="ann"), await queue.enqueue(work(2))
    await queue.enqueue(work(1), session="bob")
    for stranger in (queue.job(job.id, session="eve"), queue.job(nobodys.id, session="ann")):
        for action in (stranger.info, stranger.cancel, stranger.retry, stranger.result):
            with pytest.raises(JobNotFound):
                await action()
    with pytest.raises(UsageError, match="session"):
        await queue.job(job.id, session=None).info()
    await box.run()
    assert await results(*(queue.job(job.id, session=s) for s in ("ann", "bob"))) == [1, 1]
    assert await outcome(nobodys) == ("succeeded", 1)


@pytest.mark.parametrize("error", [SessionExpired, KeyError])
async def test_a_session_id_shows_nowhere(queue, box, runs, caplog, capfd, error):
    caplog.set_level(logging.DEBUG, logger="asyncq")
    shown = []

    @queue.restore_session
    async def sign_in(session_id):
        shown.append(repr(current_job()))
        raise error(session_id)  # as a failed look-up in a dict does
        yield

    job = await queue.enqueue(runs.task(as_user=True, unique=True, retries=0)(), session=SECRET)
    shown += [repr(job), repr(queue.job(job.id, session=SECRET)), repr(await job.info())]
    await box.run()
    for action in (
        job.result,
        queue.job(404, session=SECRET).info,
        lambda: queue.jobs(session=SECRET * 100),
        lambda: queue.jobs(session=SECRET.encode()),
    ):
        with pytest.raises(AsyncqError) as caught:
            await action()
        shown.append(str(caught.value))
    shown += [(await job.info()).model_dump_json(), caplog.text, *capfd.readouterr()]
    assert [text for text in shown if SECRET in text] == []
