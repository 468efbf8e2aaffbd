"""asyncq.testing.sandbox, as an application's tests use it."""

from datetime import UTC, datetime, timedelta

from asyncq import Queue, Rate, current_job
from asyncq.testing import sandbox
from tests.support.handlers import about
from tests.support.tasks import echo
from tests.support.waiting import result, state


async def test_each_sandbox_is_empty_and_leaves_the_real_store_alone(queue):
    queue.include(echo)
    real = await queue.enqueue(echo("real"))
    for _ in range(2):
        async with sandbox(queue) as box:
            assert await queue.count() == 0
            job = await queue.enqueue(echo("test"))
            await box.run()
            assert await result(job) == "test"
    assert (await queue.count(), await state(real)) == (1, "ready")


async def test_only_run_and_advance_start_jobs_and_only_advance_moves_the_clock(tmp_path):
    queue, noon = Queue(tmp_path / "real.db"), datetime(2030, 1, 1, 12, tzinfo=UTC)
    queue.include(echo)
    async with sandbox(queue, now=noon) as box:
        due, later = await queue.enqueue(echo()), await queue.enqueue(echo(), delay=3600)
        assert await state(due) == "ready"
        await box.run()
        assert (box.now, await state(due), await state(later)) == (noon, "succeeded", "scheduled")
        await box.advance(3599)
        assert await state(later) == "scheduled"
        await box.advance(1)
        assert (box.now, await state(later)) == (noon + timedelta(hours=1), "succeeded")
    assert list(tmp_path.iterdir()) == []


async def test_the_worker_hook_wraps_the_jobs_of_a_sandbox():
    queue, closed = Queue(), []

    @queue.on_worker
    async def client():
        yield "a client"
        closed.append(True)

    @queue.task
    async def use() -> str:
        return current_job().resources

    async with sandbox(queue) as box:
        job = await queue.enqueue(use())
        await box.run()
        assert await result(job) == "a client"
    assert closed


async def test_jobs_wait_for_a_permit_in_virtual_time(queue, box, runs):
    rate = Rate.every(60, name="api")

    @queue.task
    async def call_api() -> None:
        await queue.acquire(rate)
        runs.note("call")

    await queue.enqueue_many(call_api() for _ in range(4))
    await box.advance(600)
    assert runs.times() == about([0, 60, 120, 180])


async def test_time_passes_for_a_handler_that_awaits_another_job(queue, box, runs):
    flaky = runs.task(failures=1, backoff=30)

    @queue.task
    async def parent() -> None:
        for label in ("first", "second"):
            await (await queue.enqueue(flaky(label))).result()
        runs.note("done")

    job = await queue.enqueue(parent())
    await box.advance(45)
    assert await state(job) == "running"
    await box.advance(45)
    assert runs.time_of("done") == 60
    assert await state(job) == "succeeded"
