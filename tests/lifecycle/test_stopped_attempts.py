"""An attempt that was cancelled, timed out or superseded cannot enqueue."""

import asyncio
import threading

import pytest

from asyncq import AttemptStopped, current_job
from asyncq.lifecycle import crash_recovery
from tests.support.stores import driver_transaction, store_of
from tests.support.tasks import echo
from tests.support.waiting import DEADLINE, reaches, result, until


def refused(action):
    try:
        action()
    except AttemptStopped:
        return True
    return False


async def test_a_cancelled_thread_enqueues_nothing_after_the_cancel(queue, new_queue):
    queue.include(echo)

    @queue.task
    def flood() -> None:
        while True:
            queue.sync.enqueue(echo(), delay=3600)

    job = await queue.enqueue(flood())
    operator = new_queue()
    async with queue.worker():
        await until(lambda: operator.count(task="echo"))
        await operator.job(job.id).cancel()
        stored = await operator.count(task="echo")
        await reaches(job, "cancelled")
    assert await operator.count(task="echo") == stored


@pytest.mark.parametrize("how", ["cancel", "timeout"])
async def test_each_way_to_enqueue_raises_in_a_stopped_handler(queue, url, how):
    queue.include(echo)
    outcomes = []

    async def in_transaction():
        async with driver_transaction(url, True) as connection:
            await queue.enqueue(echo(), connection=connection)

    def in_thread():
        queue.sync.enqueue(echo())

    @queue.task
    async def helper() -> None:
        await queue.enqueue(echo())

    @queue.task(timeout=0.05 if how == "timeout" else None, retries=0)
    async def work() -> None:
        try:
            await asyncio.Event().wait()
        finally:
            outcomes.append(refused(lambda: current_job().then(echo())))
            tries = [queue.enqueue(echo()), queue.chain([echo()]), in_transaction(), helper()]
            tries.append(asyncio.get_running_loop().run_in_executor(None, in_thread))
            errors = await asyncio.gather(*tries, return_exceptions=True)
            outcomes.extend(isinstance(error, AttemptStopped) for error in errors)

    job = await queue.enqueue(work())
    async with queue.worker():
        if how == "cancel":
            await reaches(job, "running")
            await job.cancel()
        info = await reaches(job, "cancelled" if how == "cancel" else "failed")
    assert outcomes == [True] * 6
    assert how == "cancel" or "timed out" in info.error
    assert await queue.count(task=echo) == 0


async def test_a_superseded_attempt_is_refused_before_its_worker_knows(queue, new_queue):
    queue.include(echo)
    outcomes = []
    other = new_queue()

    async def take_for_dead(tx):
        await crash_recovery.leave(
            tx, await tx.value("SELECT token FROM asyncq_workers"), [], {}, "crashed"
        )

    @queue.task(rerun=False)
    async def work() -> None:  # it blocks the loop, so its worker hears nothing
        store_of(other).write_from_thread(take_for_dead).result()
        outcomes.append(refused(lambda: queue.sync.enqueue(echo())))

    await queue.enqueue(work())
    async with queue.worker():
        assert await until(lambda: outcomes) == [True]
    assert await queue.count(task=echo) == 0


async def test_a_thread_that_timed_out_cannot_enqueue(queue):
    queue.include(echo)

    @queue.task(timeout=0.05, retries=0)
    def work() -> None:
        while not refused(lambda: current_job().then(echo())):
            threading.Event().wait(0.01)
        queue.sync.enqueue(echo())

    async with queue.worker():
        await reaches(await queue.enqueue(work()), "failed")
    assert await queue.count(task=echo) == 0


async def test_a_hook_may_still_report_a_timeout(queue):
    queue.include(echo)

    @queue.around_job
    async def alert():
        try:
            yield
        except TimeoutError:
            await queue.enqueue(echo("timed out"))
            raise

    @queue.task(timeout=0.01, retries=0)
    async def work() -> None:
        await asyncio.Event().wait()

    async with queue.worker():
        await reaches(await queue.enqueue(work()), "failed")
    assert await queue.count(task=echo) == 1


async def test_a_task_that_outlives_a_successful_handler_may_enqueue(queue):
    queue.include(echo)
    later, go = [], asyncio.Event()

    async def enqueue_later():
        await go.wait()
        return await queue.enqueue(echo())

    @queue.task
    async def work() -> None:
        later.append(asyncio.create_task(enqueue_later()))

    async with queue.worker():
        await result(await queue.enqueue(work()))
    go.set()
    assert await (await asyncio.wait_for(later[0], DEADLINE)).info()
