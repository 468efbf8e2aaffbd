"""What a handler has around it: its job's facts, plain hooks, and in a process, a lasting loop."""

import asyncio
import os
import threading
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction

import pytest

from asyncq import Queue, Rate, Snooze, UsageError, current_job
from asyncq.testing import sandbox
from tests.support.executors import everywhere, task_in
from tests.support.stores import store_of
from tests.support.tasks import echo
from tests.support.waiting import drain, result, results

local = threading.local()


def snooze_twice(case: str):
    job = current_job()
    if job.snoozes < 2:
        raise Snooze(60)
    return [job.snoozes, job.attempt, job.created_at.isoformat(), job.now.isoformat()]


@everywhere
async def test_a_job_knows_its_snoozes_and_the_stores_time(queue, box, where):
    began = box.now
    job = await queue.enqueue(task_in(queue, where, snooze_twice)(""), delay=30)
    await box.advance(200)
    times = [began.isoformat(), (began + timedelta(seconds=150)).isoformat()]
    assert await result(job) == [2, 1, *times]


async def test_outside_the_sandbox_now_is_the_real_time(queue):
    @queue.task
    async def times() -> list[datetime]:
        return [current_job().created_at, current_job().now]

    before = datetime.now(UTC)
    job = await queue.enqueue(times())
    await drain(queue)
    for created_at, now in (await result(job), await times()):
        assert before <= created_at <= now <= datetime.now(UTC)


class Float32:
    """As NumPy's, which is no `float`."""

    def __float__(self):
        return 0.25


@pytest.mark.parametrize("fraction", [Float32(), Decimal("0.25"), Fraction(1, 4)])
async def test_progress_takes_any_real_number(queue, box, fraction):
    @queue.task
    async def work() -> None:
        current_job().progress(fraction)

    job = await queue.enqueue(work())
    await box.run()
    assert (await job.info()).progress == 0.25


def place():
    return [os.getpid(), threading.get_ident()]


def plain_hook():
    local.place = place()
    try:
        yield
    except KeyError as error:
        raise ValueError(f"seen in place: {local.place == place()}") from error


def check_hook(case: str):
    if case == "raise":
        raise KeyError
    return local.place == place()


@everywhere
async def test_a_plain_hook_runs_where_the_handler_does(queue, where):
    queue.around_job(plain_hook)
    work = task_in(queue, where, check_hook)
    good, bad = await queue.enqueue_many([work(""), work("raise")])
    await drain(queue, concurrency=1)
    assert await result(good) is True
    assert (await bad.info()).error == "ValueError: seen in place: True"


async def test_a_plain_hook_spans_the_awaitable_that_a_def_returns(queue):
    async def later(case):
        await asyncio.sleep(3600 if case == "hang" else 0)
        raise KeyError

    queue.around_job(plain_hook)
    work = queue.task(lambda case: later(case), name="work", retries=0, timeout=0.2)
    raises, hangs = await queue.enqueue_many([work(""), work("hang")])
    await drain(queue)
    assert (await raises.info()).error == "ValueError: seen in place: True"
    assert "timed out" in (await hangs.info()).error


def test_a_hook_that_no_process_can_import_is_refused(tmp_path):
    def nested():
        yield

    queue = Queue(tmp_path / "jobs.db")
    queue.around_job(nested)
    with pytest.raises(UsageError, match=r"nested\(\) runs in the process"):
        task_in(queue, "process", check_hook)


client = asyncio.Event()


async def use_client(case: str):
    """Like a connection pool, an event binds itself to the first loop that waits for it."""
    client.clear()
    asyncio.get_running_loop().call_soon(client.set)
    await client.wait()
    return os.getpid()


async def test_a_child_keeps_its_loop(queue):
    jobs = await queue.enqueue_many(map(task_in(queue, "process", use_client), "ab"))
    await drain(queue, concurrency=1)
    first, second = await results(*jobs)
    assert first == second


app = Queue("real.db")  # relative, so a child in another folder would make a file of it there
app.include(echo)


@app.task(executor="process")
async def enqueue_from_process() -> str:
    for _ in range(2):
        await app.acquire(Rate.every(60, name="slow"))
    return await (await app.enqueue(echo(current_job().now.isoformat()), delay=60)).result()


async def test_the_sandbox_holds_for_a_process_task(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with sandbox(app, now=datetime(2030, 1, 1, tzinfo=UTC), url=url) as box:
        job = await app.enqueue(enqueue_from_process())
        await box.advance(119)
        assert (await job.info()).state == "running"
        await box.advance(1)
        assert (await job.info()).result == "2030-01-01T00:01:00+00:00"
    assert not os.path.exists("real.db") and not os.path.exists(store_of(app).name)


async def test_nothing_of_a_sandbox_reaches_the_queues_own_store(url, tmp_path):
    async with Queue(tmp_path / "real.db") as queue:
        async with sandbox(queue, url=url):
            tested = await queue.enqueue(echo("test"))
        real = await queue.enqueue(echo("real"))
        assert tested.id == real.id and tested != real
        with pytest.raises(LookupError):
            await tested.cancel()
        assert [info.args for info in await queue.jobs(unfinished=True)] == [{"value": "real"}]
