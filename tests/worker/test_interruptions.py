"""Timeouts, and cancelling a job that runs."""

import asyncio
import contextlib
import threading
import time
from datetime import timedelta

import pytest

from asyncq import StoreError, current_job
from asyncq.lifecycle import commands
from tests.support.stores import store_of
from tests.support.tasks import echo, gated
from tests.support.waiting import DEADLINE, drain, outcome, reaches, result, state, until


async def test_a_timeout_cancels_the_attempt_and_counts_as_a_failure(queue, gate):
    work = gate.task(timeout=timedelta(milliseconds=50), retries=1, backoff=0)
    job = await queue.enqueue(work())
    await drain(queue)
    assert await outcome(job) == ("failed", 2)
    assert "time" in (await job.info()).error.lower()
    assert (gate.started, gate.running) == ([0, 0], [])


@pytest.mark.parametrize(("cause", "ending"), [("timeout", "failed"), ("cancel", "cancelled")])
async def test_a_job_stays_running_until_its_handler_has_unwound(queue, gate, cause, ending):
    queue.include(echo)

    @queue.task(timeout=0.05 if cause == "timeout" else None, retries=0)
    async def careful() -> None:
        current_job().then(echo())
        try:
            await gate.wait("work")
        finally:
            await gate.wait("clean up")

    async with queue.worker(grace=0):
        job = await queue.enqueue(careful())
        await gate.has_started(1)
        if cause == "cancel":
            assert await job.cancel() is True
        await gate.has_started(2)
        await gate.settle()
        assert (await state(job), gate.running) == ("running", ["clean up"])
        gate.open("clean up")
        await reaches(job, ending)
    assert await queue.count(task=echo) == 0


async def test_a_cancelled_job_that_raises_something_else_is_not_retried(queue, gate):
    @queue.task(backoff=0)
    async def clumsy() -> None:
        with contextlib.suppress(asyncio.CancelledError):
            await gate.wait(0)
        raise RuntimeError

    async with queue.worker(grace=0):
        job = await queue.enqueue(clumsy())
        await gate.has_started(1)
        assert await queue.cancel(task=clumsy) == 1
        await reaches(job, "cancelled")
    assert gate.started == [0]


async def test_cancel_reaches_a_job_in_another_process(queue, processes, journal):
    job = await queue.enqueue(gated(journal, "a"))
    processes.worker()
    await journal.has("start")
    await job.cancel()
    await reaches(job, "cancelled")
    assert journal.events("a") == ["start", "end"]
    journal.open("a")
    await job.retry()
    await reaches(job, "succeeded")


@pytest.mark.parametrize("cause", ["timeout", "cancel"])
@pytest.mark.parametrize("held", ["slot", "limit", "twin"])
async def test_a_thread_keeps_what_it_holds_until_it_returns(queue, cause, held):
    started, release = [], threading.Event()
    options = {"slot": {}, "limit": {"concurrency": 1}, "twin": {"unique": True}}[held]

    @queue.task(timeout=0.05 if cause == "timeout" else None, retries=0, **options)
    def stubborn() -> None:
        started.append(current_job().id)
        release.wait(DEADLINE)

    async with queue.worker(concurrency=1 if held == "slot" else 5):
        try:
            first = await queue.enqueue(stubborn())
            await until(lambda: started)
            second = await queue.enqueue(stubborn())
            if cause == "cancel":
                await first.cancel()
            await asyncio.sleep(0.3)  # time for a wrong start; nothing signals its absence
            assert started == [first.id]
        finally:
            release.set()
        await reaches(first, "failed" if cause == "timeout" else "cancelled")
        await until(lambda: started == [first.id, second.id])


async def test_giving_up_on_a_result_does_not_cancel_the_job(queue, gate):
    job = await queue.enqueue(gate.task()(7))
    async with queue.worker(grace=0):
        waiter = asyncio.create_task(job.result())
        await gate.has_started(1)
        waiter.cancel()
        await gate.settle()
        gate.open(7)
        assert await result(job) == 7


async def test_a_timeout_in_the_thread_stops_the_awaitable_that_it_returns(queue):
    @queue.task(timeout=0.05, retries=0)
    def two_parts():
        time.sleep(0.2)
        return asyncio.Event().wait()

    job = await queue.enqueue(two_parts())
    await drain(queue)
    assert "timed out" in (await job.info()).error


class Falsy(Exception):
    def __len__(self):
        return 0


@pytest.mark.parametrize("error", [Falsy, GeneratorExit])
async def test_odd_exceptions_fail_the_job(queue, box, error):
    def in_thread() -> None:
        raise error

    async def on_loop() -> None:
        raise error

    jobs = await queue.enqueue_many(queue.task(fn, retries=0)() for fn in (in_thread, on_loop))
    await box.run()
    assert [await state(job) for job in jobs] == ["failed", "failed"]


async def test_a_thread_that_ends_while_its_worker_tries_to_leave_is_heard(queue, monkeypatch):
    started, release = threading.Event(), threading.Event()

    @queue.task(unique=True, rerun=False)
    def charge() -> int:
        started.set()
        release.wait(DEADLINE)
        return 7

    async def fail_once(*_):
        monkeypatch.undo()
        release.set()
        await until(lambda: worker.loop.slots.request.outcomes)
        raise StoreError("The disk is full.")

    monkeypatch.setattr("asyncq.lifecycle.crash_recovery.leave", fail_once)
    job = await queue.enqueue(charge())
    async with queue.worker(grace=0) as worker:
        await until(started.is_set)
    assert await result(job) == 7


async def test_an_attempt_that_fails_as_it_is_cancelled_keeps_its_error(queue, box):
    @queue.task
    async def doomed() -> None:
        running = frozenset(["running"])
        store_of(queue).write_from_thread(commands.cancel, [current_job().id], running).result()
        raise ValueError("boom")

    job = await queue.enqueue(doomed())
    await box.run()
    assert await state(job) == "cancelled"
    assert [failure.error for failure in await job.failures()] == ["ValueError: boom"]
