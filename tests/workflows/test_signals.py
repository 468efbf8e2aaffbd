"""Signals, sleeps and timeouts."""

import asyncio
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
from pydantic import BaseModel

from asyncq import InvalidArguments, JobNotFound, Signal, UsageError, current_job
from asyncq.store.sqlite.side_files import SideFolder
from tests.support.stores import driver_transaction, sqlite_only
from tests.support.waiting import drain, reaches, result, state, until

number = Signal("number", int)
DAY = 86400


class Decision(BaseModel):
    approved: bool


@pytest.fixture
def collector(queue):
    @queue.workflow
    async def collect(count: int, patience: float | None = None) -> list[int | None]:
        found = []
        for _ in range(count):
            try:
                found.append(await current_job().wait(number, timeout=patience))
            except TimeoutError:
                found.append(None)
        return found

    return collect


async def test_signals_are_kept_and_go_to_one_wait_each_in_order(queue, box, collector):
    job = await queue.enqueue(collector(3))
    assert [await job.send(number, 1), await job.send(number, 2)] == [True, True]
    await box.advance(DAY)
    assert (await job.info()).reason == "waiting for signal 'number'"
    await queue.job(job.id).send(number, 3)
    await box.run()
    assert await result(job) == [1, 2, 3]
    assert await job.send(number, 4) is False


async def test_a_signal_reaches_a_workflow_in_a_workers_memory(queue, new_queue, collector):
    async with queue.worker():
        job = await queue.enqueue(collector(20))
        for n in range(20):
            await new_queue().job(job.id).send(number, n)
        assert await result(job) == list(range(20))


@pytest.mark.parametrize(("sent_after", "expected"), [(59, [7, None]), (61, [None, 7])])
@pytest.mark.parametrize("in_transaction", [False, True])
async def test_a_signal_beats_a_timeout_if_it_was_sent_in_time(
    queue, box, url, collector, sent_after, expected, in_transaction
):
    job = await queue.enqueue(collector(2, patience=60))
    await box.run()
    await queue.pause(collector)
    await box.advance(sent_after)
    if in_transaction:
        async with driver_transaction(url, commit=True) as connection:
            await job.send(number, 7, connection=connection)
    else:
        await job.send(number, 7)
    await box.advance(DAY)
    await queue.resume(collector)
    await box.advance(DAY)
    assert await result(job) == expected


async def test_a_wait_that_was_cancelled_takes_no_signal(queue, box):
    @queue.workflow
    async def impatient() -> int:
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(current_job().wait(number), 5)
        return await current_job().wait(number)

    job = await queue.enqueue(impatient())
    await box.advance(10)
    await job.send(number, 1)
    await box.run()
    assert await result(job) == 1
    assert [(e.kind, e.state) for e in await job.history()] == [
        ("timeout", "expired"), ("signal", "cancelled"), ("signal", "succeeded"),
    ]  # fmt: skip


async def test_an_idempotency_key_sends_once(queue, box, collector):
    job = await queue.enqueue(collector(2, patience=60))
    sends = (job.send(number, 1, idempotency_key="a") for _ in range(5))
    assert await asyncio.gather(*sends) == [True] * 5
    await box.run()
    await job.send(number, 1, idempotency_key="a")
    await box.advance(DAY)
    assert await result(job) == [1, None]


@pytest.mark.parametrize(("commit", "expected"), [(True, 1), (False, None)])
async def test_a_signal_is_part_of_the_callers_transaction(
    queue, box, url, collector, commit, expected
):
    job = await queue.enqueue(collector(1, patience=60))
    async with driver_transaction(url, commit) as connection:
        assert await job.send(number, 1, connection=connection)
    await box.advance(DAY)
    assert await result(job) == [expected]
    async with driver_transaction(url, commit) as connection:
        assert not await job.send(number, 1, connection=connection)


async def test_one_transaction_can_start_a_workflow_and_signal_it(queue, box, url, collector):
    await queue.count()
    async with driver_transaction(url, commit=True) as connection:
        with pytest.raises(JobNotFound):
            await queue.job(999).send(number, 1, connection=connection)
        job = await queue.enqueue(collector(2), connection=connection)
        await job.send(number, 1, connection=connection)
    await job.send(number, 2)
    await box.run()
    assert await result(job) == [1, 2]


async def test_a_send_that_cannot_work_says_why(queue, steps, collector):
    job, plain = await queue.enqueue(collector(1), session="s"), await queue.enqueue(steps.do("a"))
    with pytest.raises(InvalidArguments, match=r"signal 'approval'.*approved"):
        await job.send(Signal("approval", Decision), {"approved": "perhaps"})
    with pytest.raises(UsageError, match="must be a Signal"):
        await job.send("number", 1)
    with pytest.raises(UsageError, match="no workflow"):
        await plain.send(number, 1)
    for stranger in (queue.job(999), queue.job(job.id, session="other")):
        with pytest.raises(JobNotFound):
            await stranger.send(number, 1)


async def test_a_signal_that_does_not_fit_the_wait_is_passed_over(queue, box, collector):
    job = await queue.enqueue(collector(1))
    await job.send(Signal("number", str), "seven")
    await box.run()
    assert "passed over" in (await job.info()).reason
    await job.send(number, 7)
    await box.run()
    assert await result(job) == [7]


async def test_signals_pass_to_a_successor(queue, box):
    got = []

    @queue.task
    async def note(n: int) -> None:
        got.append(n)

    @queue.workflow(unique=True)
    async def for_ever() -> None:
        await note(await current_job().wait(number))
        current_job().then(for_ever())

    first = await queue.enqueue(for_ever())
    for n in range(3):
        await first.send(number, n, idempotency_key=str(n))
    await box.run()
    await first.send(number, 2, idempotency_key="2")
    await box.advance(30 * DAY)  # the first is pruned
    assert await first.send(number, 3)
    await box.run()
    assert got == [0, 1, 2, 3]


async def test_a_workflow_sends_once(queue, box, collector):
    receiver = await queue.enqueue(collector(2, patience=DAY))

    @queue.workflow
    async def sender() -> bool:
        was_sent = await queue.job(receiver.id).send(number, 5)
        await asyncio.sleep(1)
        return was_sent

    job = await queue.enqueue(sender())
    await box.advance(2 * DAY)
    assert (await result(job), await result(receiver)) == (True, [5, None])


async def test_sleeps_follow_the_clock_and_now_repeats(queue, box):
    seen = set()

    @queue.workflow
    async def sleeper() -> list[float]:
        job = current_job()
        start = job.now
        seen.add((start, job.random.random(), job.uuid()))
        times = []
        for sleep in (
            lambda: job.sleep(timedelta(days=7)),
            lambda: asyncio.sleep(60),
            lambda: job.sleep(until=start + timedelta(days=8)),
            lambda: job.sleep(until=start),
        ):
            await sleep()
            times.append((job.now - start).total_seconds())
        return times

    job = await queue.enqueue(sleeper())
    await box.advance(DAY)
    assert (await job.info()).reason.startswith("sleeping until 20")
    await box.advance(30 * DAY - 29 * DAY + 7 * DAY)
    assert await result(job) == [7 * DAY, 7 * DAY + 60, 8 * DAY, 8 * DAY]
    assert len(seen) == 1


async def test_the_sandbox_replays_only_the_first_hundred_waits(queue, box, steps):
    starts = []

    @queue.workflow
    async def ticker() -> None:
        starts.append(1)
        for _ in range(70):
            await asyncio.sleep(3600)
            await steps.do("a")

    job = await queue.enqueue(ticker())
    await box.advance(69.5 * 3600)
    assert (await state(job), len(starts)) == ("waiting", 101)
    await box.advance(3600)
    assert (await state(job), len(steps.ran)) == ("succeeded", 70)


async def test_until_empty_does_not_wait_for_a_sleep_but_a_worker_wakes_it(queue):
    @queue.workflow
    async def nap(seconds: float) -> None:
        await asyncio.sleep(seconds)

    long, short = await queue.enqueue_many([nap(DAY), nap(0.05)])
    await drain(queue)
    assert await state(long) == "waiting"
    async with queue.worker():
        await reaches(short, "succeeded")


@sqlite_only  # NOTIFY is delivered only after the commit
async def test_the_wake_up_for_a_signal_comes_when_the_signal_can_be_read(
    queue, url, collector, monkeypatch
):
    stored_at_wake_up = []

    def note(self, news):
        with closing(sqlite3.connect(url)) as connection:
            stored_at_wake_up.extend(connection.execute("SELECT count(*) FROM asyncq_signals"))

    monkeypatch.setattr("asyncq.worker.workflows.residents._LINGER", 3600 * 10**6)
    async with queue.worker():
        job = await queue.enqueue(collector(1))
        await until(job.history)
        monkeypatch.setattr(SideFolder, "ring", note)
        await job.send(number, 1)
    assert stored_at_wake_up[0] == (1,)
