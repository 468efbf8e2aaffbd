"""What becomes of a job whose handler raises."""

import asyncio
from datetime import timedelta
from itertools import pairwise

import pytest

from asyncq import Fail, Snooze, current_job
from tests.support.handlers import about
from tests.support.waiting import outcome, reaches, result


async def test_by_default_ten_retries_back_off_up_to_an_hour(queue, box, runs):
    job = await queue.enqueue(runs.task(failures=99)())
    await box.advance(timedelta(hours=8))
    assert await outcome(job) == ("failed", 11)
    gaps = [later - earlier for earlier, later in pairwise(runs.times())]
    for gap, nominal in zip(gaps, [2, 8, 32, 128, 512, 2048, *[3600] * 4], strict=True):
        assert nominal / 2 <= gap <= min(nominal * 1.5, 3600.01)


async def test_the_default_backoff_has_jitter(queue, box, runs):
    work = runs.task(failures=1)
    await queue.enqueue_many(work(n) for n in range(10))
    await box.run()
    assert len({info.run_at for info in await queue.jobs(state="scheduled")}) > 1


@pytest.mark.parametrize(
    ("backoff", "times"),
    [
        (5, [0, 5, 10]),
        (timedelta(minutes=1), [0, 60, 120]),
        (lambda attempt: timedelta(seconds=10 * attempt), [0, 10, 30]),
    ],
    ids=["seconds", "timedelta", "function"],
)
async def test_backoff_spaces_the_attempts(queue, box, runs, backoff, times):
    job = await queue.enqueue(runs.task(failures=2, retries=2, backoff=backoff)())
    await box.run()
    info = await job.info()
    assert info.state == "scheduled" and "not yet" in info.error
    await box.advance(600)
    assert runs.times() == about(times)
    assert await outcome(job) == ("succeeded", 3)


async def test_a_backoff_function_that_raises_strands_no_job(queue, box, runs):
    job = await queue.enqueue(runs.task(failures=9, retries=1, backoff=lambda attempt: 1 / 0)())
    await box.advance(3600)
    assert (await job.info()).state == "failed"


async def test_fail_ends_a_job_without_retries(queue, box):
    @queue.task
    async def hopeless() -> None:
        raise Fail("no such user")

    job = await queue.enqueue(hopeless())
    await box.advance(60)
    assert await outcome(job) == ("failed", 1)
    assert "no such user" in (await job.info()).error


async def test_snooze_costs_no_attempt(queue, box, runs):
    @queue.task(retries=0)
    async def poll() -> None:
        runs.note(current_job().attempt)
        if len(runs.starts) < 3:
            raise Snooze(timedelta(seconds=30))

    job = await queue.enqueue(poll())
    await box.run()
    assert await outcome(job) == ("scheduled", 0)
    await box.advance(100)
    assert (runs.labels, runs.times()) == ([1, 1, 1], about([0, 30, 60]))
    assert await outcome(job) == ("succeeded", 1)


class Unprintable(Exception):
    def __str__(self):
        raise RuntimeError("no text")


@pytest.mark.parametrize(
    ("error", "text"),
    [
        (lambda: ValueError("before \x00 after"), "after"),
        (lambda: ValueError("before \ud800 after"), "after"),
        (lambda: Fail("before \x00\ud800 after"), "after"),
        (Unprintable, "Unprintable"),
        (lambda: ExceptionGroup("many", [KeyError("inner")]), "inner"),
    ],
    ids=["NUL", "surrogate", "Fail", "unprintable", "group"],
)
async def test_any_error_is_stored_as_readable_text(queue, box, runs, error, text):
    @queue.task(retries=0)
    async def bad() -> None:
        raise error()

    job, neighbour = await queue.enqueue_many([bad(), runs.task()()])
    await box.run()
    info = await job.info()
    assert info.state == "failed" and text in info.error
    assert text in info.model_dump_json()
    assert await outcome(neighbour) == ("succeeded", 1)


@pytest.mark.parametrize("error", [TimeoutError, asyncio.CancelledError, SystemExit, StopIteration])
async def test_special_exceptions_are_ordinary_failures(queue, gate, error):
    @queue.task(retries=1, backoff=0)
    async def on_loop() -> None:
        raise error

    @queue.task(retries=1, backoff=0)
    def in_thread() -> None:
        raise error

    async with queue.worker():
        for job in await queue.enqueue_many([on_loop(), in_thread()]):
            info = await reaches(job, "failed")
            assert info.attempts == 2 and error.__name__ in info.error
        await gate.settle()


async def test_a_job_retried_by_hand_has_its_retries_again(queue, box):
    failures = iter(range(3))

    @queue.task(retries=1, backoff=1)
    async def flaky() -> str:
        if next(failures, None) is not None:
            raise RuntimeError
        return "at last"

    job = await queue.enqueue(flaky())
    await box.advance(10)
    assert await outcome(job) == ("failed", 2)
    await job.retry()
    await box.advance(10)
    assert (await job.info()).state == "succeeded"
    assert await result(job) == "at last"


async def test_the_log_spells_out_control_codes_in_an_error(queue, box, caplog):
    @queue.task(retries=0)
    async def shout(text: str) -> None:
        raise ValueError(text)

    await queue.enqueue(shout("\x1b[2Jgone"))
    await box.run()
    assert "ValueError: \\x1b[2Jgone" in caplog.text
