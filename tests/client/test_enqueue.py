"""Opening a store, enqueueing, and following one job."""

import asyncio
import gc
from datetime import datetime, timedelta, timezone

import pytest
from pydantic import BaseModel

from asyncq import AsyncqError, InvalidArguments, JobFailed, JobNotFound, Queue, UsageError
from tests.support.handlers import about
from tests.support.stores import sqlite_only
from tests.support.tasks import echo, nap
from tests.support.waiting import drain, outcome, result, results, state


@pytest.mark.parametrize(
    ("given", "variable", "file"),
    [
        (lambda folder: folder / "a.db", "other.db", "a.db"),
        (lambda folder: "a b?#%.db", None, "a b?#%.db"),
        (lambda folder: "sqlite:///a.db", None, "a.db"),
        (lambda folder: f"sqlite:///{folder}/a.db", None, "a.db"),
        (lambda folder: None, "other.db", "other.db"),
        (lambda folder: None, None, "asyncq.db"),
    ],
)
async def test_the_store_is_made_on_first_use(tmp_path, monkeypatch, given, variable, file):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ASYNCQ_URL", raising=False)
    if variable:
        monkeypatch.setenv("ASYNCQ_URL", variable)
    queue = Queue(given(tmp_path))
    assert list(tmp_path.iterdir()) == []
    async with queue:
        assert await queue.count() == 0
    assert [path.name for path in tmp_path.glob("*.db")] == [file]


async def test_a_closed_queue_opens_again(queue):
    queue.include(echo)
    async with queue:
        job = await queue.enqueue(echo(1))
    assert await state(job) == "ready"
    await queue.close()
    await queue.close()
    await drain(queue)
    assert await result(job) == 1


@pytest.mark.parametrize("durable", [True, False])
async def test_a_job_survives_a_crash_right_after_its_enqueue(queue, processes, durable):
    script = f"""
        queue = asyncq.Queue(durable={durable})
        queue.include(echo)
        print(queue.sync.enqueue(echo("kept")).id)
        os._exit(0)
    """
    job_id = int(await processes.script(script).succeeds())
    await drain(queue)
    assert await result(queue.job(job_id)) == "kept"


async def test_job_info_describes_the_job(queue, box, runs):
    job = await queue.enqueue(runs.task()(7, key="k"), group="acme", priority=3, delay=60)
    info = await job.info()
    assert isinstance(info, BaseModel) and isinstance(info.state, str)
    assert (info.id, info.task, info.args) == (job.id, "work", {"label": 7, "key": "k"})
    assert (info.state, info.attempts, info.group, info.priority) == ("scheduled", 0, "acme", 3)
    assert info.reason
    assert [info.error, info.result, info.started_at, info.finished_at] == [None] * 4
    await box.advance(100)
    info = await job.info()
    assert (info.state, info.attempts, info.result, info.reason) == ("succeeded", 1, 7, None)
    times = [info.created_at, info.run_at, info.started_at, info.finished_at]
    assert [(time - runs.began).total_seconds() for time in times] == about([0, 60, 60, 60])


async def test_delay_and_at_hold_a_job_until_its_time(queue, box, runs):
    work = runs.task()
    tokyo = timezone(timedelta(hours=9))
    await queue.enqueue(work("seconds"), delay=10.5)
    await queue.enqueue(work("timedelta"), delay=timedelta(minutes=1))
    await queue.enqueue(work("at"), at=(box.now + timedelta(hours=1)).astimezone(tokyo))
    await queue.enqueue(work("past"), at=box.now - timedelta(days=1))
    await box.advance(7200)
    assert runs.labels == ["past", "seconds", "timedelta", "at"]
    assert runs.times() == about([0, 10.5, 60, 3600])


@sqlite_only
@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("at", datetime(2030, 1, 1)),
        ("delay", "soon"),
        ("delay", float("nan")),
        ("delay", float("inf")),
        ("priority", "high"),
        ("priority", 2**70),
        ("group", ["a"]),
        ("after", "yesterday"),
        ("connection", object()),
    ],
)
async def test_a_bad_option_is_named_and_adds_nothing(queue, option, value):
    queue.include(echo)
    with pytest.raises(UsageError, match=option):
        await queue.enqueue(echo(), **{option: value})
    assert await queue.count() == 0


@sqlite_only
async def test_enqueueing_the_task_itself_shows_the_corrected_call(queue):
    queue.include(nap)
    with pytest.raises(UsageError, match=r"nap\("):
        await queue.enqueue(nap)


async def test_enqueue_many_takes_any_iterable_and_keeps_its_order(queue, box, runs):
    work = runs.task()
    assert await queue.enqueue_many([]) == await queue.chain([]) == []
    jobs = await queue.enqueue_many((work(n) for n in range(30)), group="acme", delay=5)
    ids = [job.id for job in jobs]
    assert ids == sorted(set(ids))
    assert await queue.count(group="acme", state="scheduled") == 30
    await box.advance(6)
    assert await results(*jobs) == list(range(30))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # the calls before the bad one are dropped
@pytest.mark.parametrize("method", ["enqueue_many", "chain"])
async def test_a_batch_is_all_or_none(queue, method):
    queue.include(nap)
    with pytest.raises(InvalidArguments):
        await getattr(queue, method)(nap(seconds) for seconds in [*range(2000), "bad"])
    gc.collect()
    assert await queue.count() == 0


async def test_one_bad_call_does_not_fail_the_enqueues_beside_it(queue):
    queue.include(echo)
    options = [{}, {"after": 10**9}, {}, {"group": "\ud800"}, {}, {"group": "a\x00"}, {}] * 5
    outcomes = await asyncio.gather(
        *(queue.enqueue(echo(), **option) for option in options), return_exceptions=True
    )
    for option, got in zip(options, outcomes, strict=True):
        if "after" in option:
            assert isinstance(got, JobNotFound)
        elif isinstance(got, Exception):
            assert option and isinstance(got, AsyncqError)
    assert await queue.count() == sum(not isinstance(got, Exception) for got in outcomes)


async def test_a_cancelled_enqueue_does_not_harm_the_others(queue):
    queue.include(echo)
    enqueues = [asyncio.ensure_future(queue.enqueue(echo(n))) for n in range(20)]
    await asyncio.sleep(0)
    for enqueue in enqueues[::2]:
        enqueue.cancel()
    await asyncio.wait(enqueues)
    await drain(queue)
    assert await results(*(e.result() for e in enqueues[1::2])) == list(range(1, 20, 2))


async def test_an_id_is_never_reused(queue):
    queue.include(echo)
    first = await queue.enqueue(echo())
    await first.cancel()
    assert await queue.delete(state="cancelled") == 1
    await queue.close()
    assert (await queue.enqueue(echo())).id > first.id


async def test_an_unknown_id_is_not_found(queue):
    with pytest.raises(JobNotFound, match="404"):
        await queue.job(404).info()
    with pytest.raises(JobNotFound):
        await result(queue.job(404))
    with pytest.raises(AsyncqError):
        await queue.job(2**70).info()


async def test_a_timeout_on_result_leaves_the_job_alone(queue):
    queue.include(echo)
    job = await queue.enqueue(echo(1))
    with pytest.raises(TimeoutError):
        await job.result(timeout=timedelta(milliseconds=20))
    assert await outcome(job) == ("ready", 0)
    await drain(queue)
    assert await result(job) == 1


async def test_all_who_wait_for_a_result_get_it_from_another_process(queue, processes):
    job = await queue.enqueue(echo("far"))
    waiting = asyncio.gather(*(result(queue.job(job.id)) for _ in range(20)))
    processes.worker()
    assert await waiting == ["far"] * 20


async def test_result_raises_with_the_info_of_a_failed_job(queue, box, runs):
    job = await queue.enqueue(runs.broken()())
    await box.run()
    with pytest.raises(JobFailed, match="broken for now") as caught:
        await result(job)
    assert caught.value.info == await job.info()


async def test_a_plain_task_enqueues_through_sync(queue):
    queue.include(echo)

    @queue.task(retries=0)
    def spawn() -> list[int]:
        jobs = [queue.sync.enqueue(echo(1)), *queue.sync.enqueue_many([echo(2), echo(3)])]
        return [job.id for job in jobs + queue.sync.chain([echo(4), echo(5)])]

    job = await queue.enqueue(spawn())
    await drain(queue)
    assert await results(*map(queue.job, await result(job))) == [1, 2, 3, 4, 5]


async def test_the_loop_runs_while_a_long_generator_builds_its_calls(queue):
    turned = asyncio.Event()
    asyncio.get_running_loop().call_soon(turned.set)
    jobs = await queue.enqueue_many(echo(turned.is_set()) for _ in range(4000))
    assert [(await job.info()).args["value"] for job in (jobs[0], jobs[-1])] == [False, True]
    assert await queue.count() == 4000
