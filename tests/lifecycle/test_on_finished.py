"""The job that on_finished enqueues with every ending."""

import pytest

import asyncq
from asyncq import Concurrency, JobInfo, Queue, Rate, UsageError, current_job
from tests.support.waiting import drain, outcome


@pytest.fixture
def notices():
    return []


@pytest.fixture
def notify(queue, notices):
    @queue.task(max_waiting=1)
    async def notify(info: JobInfo) -> None:
        notices.append((info, current_job().session))

    return notify


async def test_every_ending_is_reported_once_beyond_max_waiting(queue, box, runs, notify, notices):
    work = runs.task(on_finished=notify)
    flaky = runs.task("flaky", failures=9, retries=1, backoff=0, on_finished=notify)
    export = runs.task("export", as_user=True, on_finished=notify)
    jobs = await queue.chain([work(7), flaky(), work()], group="acme")
    jobs += await queue.enqueue_many([work(), export()], group="acme", session="s")
    await jobs[3].cancel()
    await queue.end_session("s")
    await box.advance(1)
    infos = sorted((info for info, _ in notices), key=lambda info: info.id)
    assert [info.id for info in infos] == [job.id for job in jobs]
    endings = ["succeeded", "failed", "skipped", "cancelled", "expired"]
    assert [info.state for info in infos] == endings
    assert infos[0].result == 7 and "not yet" in infos[1].error
    assert await queue.count(task=notify, group="acme") == 5


async def test_each_session_of_a_merged_job_gets_its_own_notice(queue, box, runs, notify, notices):
    work = runs.task(unique=True, on_finished=notify)
    for session in ("ann", "bob", "ann"):
        await queue.enqueue(work(), session=session)
    await box.run()
    assert sorted(session for _, session in notices) == ["ann", "bob"]


async def test_a_retried_job_is_reported_again(queue, box, runs, notify, notices):
    job = await queue.enqueue(runs.broken(on_finished=notify)())
    await box.run()
    await job.retry()
    await box.run()
    assert [info.state for info, _ in notices] == ["failed", "succeeded"]


async def test_an_ending_from_a_process_without_the_code(queue, new_queue, gate, notify, notices):
    job = await queue.enqueue(gate.task(on_finished=notify)(), session="s")
    await new_queue().job(job.id).cancel()
    assert await queue.count(task=notify) == 1
    await drain(queue)
    assert [(info.state, session) for info, session in notices] == [("cancelled", "s")]


async def test_a_notice_is_exempt_from_size_limits(queue, box, notify, notices):
    @queue.task(on_finished=notify)
    async def large(text: str, nested: list) -> str:
        return text

    nested = []
    for _ in range(97):
        nested = [nested]
    job = await queue.enqueue(large("x" * 9 * 2**20, nested))
    await box.run()
    assert await outcome(job) == ("succeeded", 1)
    assert [len(info.result) for info, _ in notices] == [9 * 2**20]


@pytest.mark.parametrize(
    "options",
    [
        {"unique": "info"},
        {"rate": Rate(1, key="info")},
        {"concurrency": Concurrency(1, key="info")},
    ],
)
def test_the_other_task_may_use_no_key(options):
    @asyncq.task(**options)
    async def keyed(info: JobInfo) -> None: ...

    with pytest.raises(UsageError, match="key"):
        Queue().task(name="work", on_finished=keyed)(lambda: None)
