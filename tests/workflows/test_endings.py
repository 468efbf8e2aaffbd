"""How workflows end, and what `retry()` does with them."""

import asyncio
import threading

import pytest

from asyncq import JobFailed, JobInfo, Signal, UsageError, current_job
from asyncq.worker.loop import WorkerLoop
from tests.support.waiting import reaches, result, state, until

number = Signal("number", int)


async def step_states(queue, job):
    return [info.state for info in reversed(await queue.jobs(workflow=job.id))]


async def test_a_failure_cancels_the_other_steps_and_a_retry_brings_all_back(queue, box, steps):
    steps.broken.add("b")
    endings = []

    @queue.task
    async def note(info: JobInfo) -> None:
        endings.append(info.state)

    @queue.workflow(on_finished=note)
    async def three() -> list[str]:
        await steps.do("a")
        return await asyncio.gather(steps.do("b"), steps.take_minutes("c", 1))

    job = await queue.enqueue(three())
    await box.run()
    assert "b is broken" in (await job.info()).error
    assert await step_states(queue, job) == ["succeeded", "failed", "cancelled"]
    with pytest.raises(UsageError, match="Retry the workflow"):
        await queue.job((await job.history())[1].job_id).retry()
    assert await queue.retry(task=steps.do) == 0
    steps.broken.clear()
    assert await job.retry()
    await box.advance(120)
    assert await result(job) == ["B", "C"]
    assert (steps.ran, endings) == (["a", "b", "b", "c"], ["failed", "succeeded"])


async def test_a_running_step_is_stopped_when_its_own_worker_fails_the_workflow(queue):
    started, stopped = asyncio.Event(), asyncio.Event()

    @queue.task
    async def endless() -> None:
        started.set()
        try:
            await asyncio.Event().wait()
        finally:
            stopped.set()

    @queue.task(retries=0)
    async def doomed() -> None:
        await started.wait()
        raise RuntimeError

    @queue.workflow
    async def both() -> None:
        await asyncio.gather(endless(), doomed())

    async with queue.worker():
        await reaches(await queue.enqueue(both()), "failed")
        await until(stopped.is_set)


@pytest.fixture
def saga(queue, steps):
    @queue.workflow
    async def book() -> str:
        await steps.do("charge")
        try:
            return await steps.take_minutes("ship", 1)
        except BaseException:
            await steps.take_minutes("refund", 1)
            raise

    return book


async def test_cancel_lets_the_cleanup_run(queue, box, steps, saga):
    job = await queue.enqueue(saga())
    await box.run()
    assert await job.cancel()
    await box.run()
    assert await queue.cancel(task=saga) == 0
    assert await state(job) == "waiting"
    await box.advance(60)
    assert (await state(job), steps.ran) == ("cancelled", ["charge", "refund"])


async def test_a_second_cancel_ends_it_at_once(queue, box, saga):
    job = await queue.enqueue(saga())
    await box.run()
    await job.cancel()
    await box.run()
    assert await job.cancel()
    assert await state(job) == "cancelled"
    assert await step_states(queue, job) == ["succeeded", "cancelled", "cancelled"]
    assert not await job.cancel()


async def test_cancelling_reaches_a_workflow_in_memory(queue, steps, saga):
    async with queue.worker():
        job = await queue.enqueue(saga())
        await until(lambda: queue.count(workflow=job, state="scheduled"))
        await job.cancel()
        await until(lambda: queue.count(workflow=job, state="cancelled"))
        await job.cancel()
        assert await state(job) == "cancelled"
        other = await queue.enqueue(steps.do("after"))
        await result(other)
    assert await queue.count(unfinished=True) == 0


async def test_a_parents_cancel_lets_its_child_clean_up(queue, box, steps, saga):
    @queue.workflow
    async def parent() -> None:
        await saga()

    job = await queue.enqueue(parent(), group="acme")
    await box.run()
    await queue.cancel(group="acme")
    await box.run()
    await job.cancel()
    await box.advance(60)
    assert steps.ran == ["charge", "refund"]
    assert await queue.count(unfinished=True) == 0


async def test_an_undo_cannot_overtake_the_steps_that_it_undoes(queue):
    happened, release = [], threading.Event()

    @queue.task
    def write() -> None:
        happened.append("began")
        release.wait(30)
        happened.append("wrote")

    @queue.task
    async def quick() -> None:
        await asyncio.Event().wait()

    @queue.task
    async def undo() -> None:
        happened.append("undone")

    @queue.workflow
    async def risky() -> None:
        try:
            await asyncio.gather(quick(), asyncio.sleep(600), write())
        finally:
            await undo()

    async with queue.worker():
        job = await queue.enqueue(risky())
        await until(lambda: happened)
        await job.cancel()
        await until(lambda: queue.count(task=quick, state="cancelled"))
        await reaches(job, "waiting")
        release.set()
        await reaches(job, "cancelled")
    assert happened == ["began", "wrote", "undone"]


async def test_a_timeout_spans_the_waits_and_starts_again_on_retry(queue, box, steps):
    @queue.workflow(timeout=3600)
    async def bounded() -> int:
        await steps.do("a")
        return await current_job().wait(number)

    job = await queue.enqueue(bounded())
    await box.advance(3599)
    assert await state(job) == "waiting"
    await box.advance(86400)
    assert "timed out after 3600 s" in (await reaches(job, "failed")).error
    await job.retry()
    await box.advance(3599)
    await job.send(number, 1)
    await box.run()
    assert (await result(job), steps.ran) == (1, ["a"])


@pytest.mark.parametrize("how", ["wait", "timeout"])
async def test_a_retry_starts_again_the_wait_that_ran_out(queue, box, how):
    @queue.workflow
    async def waiter() -> int:
        if how == "wait":
            return await current_job().wait(number, timeout=60)
        async with asyncio.timeout(60):
            return await current_job().wait(number)

    job = await queue.enqueue(waiter())
    await box.advance(3600)
    assert await queue.retry(state="failed") == 1
    await box.advance(59)
    await job.send(number, 1)
    await box.run()
    assert await result(job) == 1


async def test_a_retry_after_an_undo_must_say_where_to_go_on(queue, box, steps, saga):
    steps.broken.add("ship")
    job = await queue.enqueue(saga())
    await box.advance(600)
    assert steps.ran == ["charge", "ship", "refund"]
    with pytest.raises(UsageError, match="from_step"):
        await job.retry()
    with pytest.raises(UsageError, match="only 3 entries"):
        await job.retry(from_step=4)
    assert await queue.retry(state="failed") == 0
    steps.broken.clear()
    assert await job.retry(from_step=0)
    await box.advance(600)
    assert (await result(job), steps.ran[3:]) == ("SHIP", ["charge", "ship"])
    assert await queue.count() == 3


async def test_from_step_delivers_the_forgotten_signals_again(queue, box, steps):
    steps.broken.add("2")

    @queue.workflow
    async def two() -> list[str]:
        return [await steps.do(str(await current_job().wait(number))) for _ in range(2)]

    job = await queue.enqueue(two())
    await job.send(number, 1)
    await job.send(number, 2)
    await box.run()
    steps.broken.clear()
    await job.retry(from_step=1)
    await box.run()
    assert (await result(job), steps.ran) == (["1", "2"], ["1", "2", "1", "2"])


async def test_a_retry_reaches_into_nested_workflows(queue, box, steps):
    steps.broken.add("b")

    @queue.workflow
    async def inner(name: str) -> str:
        await steps.do(f"before {name}")
        return await steps.take_minutes(name, 1 if name == "b" else 5)

    @queue.workflow
    async def outer() -> list[str]:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(inner(name)) for name in "bc"]
        return [task.result() for task in tasks]

    job = await queue.enqueue(outer())
    await box.advance(3600)
    assert await step_states(queue, job) == ["failed", "cancelled"]
    steps.broken.clear()
    await job.retry()
    await box.advance(3600)
    assert await result(job) == ["B", "C"]
    assert sorted(steps.ran) == ["b", "b", "before b", "before c", "c"]


async def test_a_retry_starts_again_the_fallback_and_not_what_it_stood_in_for(queue, box, steps):
    steps.broken.update(["first", "second"])

    @queue.workflow
    async def fallback() -> str:
        try:
            return await steps.do("first")
        except JobFailed:
            return await steps.do("second")

    job = await queue.enqueue(fallback())
    await box.run()
    steps.broken.clear()
    await job.retry()
    await box.run()
    assert (await result(job), steps.ran) == ("SECOND", ["first", "second", "second"])


async def test_a_step_whose_ending_is_still_unseen_can_be_retried(queue, box, steps):
    steps.broken.add("a")

    @queue.workflow
    async def one() -> str:
        return await steps.take_minutes("a", 1)

    job = await queue.enqueue(one())
    await box.run()
    await queue.pause(one)
    await box.advance(60)
    steps.broken.clear()
    assert await queue.retry(task=steps.take_minutes) == 1
    await queue.resume(one)
    await box.run()
    assert await result(job) == "A"


async def test_from_step_is_only_for_workflows(queue, steps):
    with pytest.raises(UsageError, match="no workflow"):
        await (await queue.enqueue(steps.do("a"))).retry(from_step=0)


@pytest.mark.parametrize("change", ["cancel", "pause"])
async def test_no_step_starts_after_a_cancel_or_a_pause(queue, steps, monkeypatch, change):
    started, release = asyncio.Event(), asyncio.Event()

    @queue.task
    async def gate() -> None:
        started.set()
        await release.wait()

    @queue.workflow
    async def two() -> None:
        await gate()
        await steps.do("next")

    # The worker hears of the change only with the poll that brings the first step's success.
    monkeypatch.setattr(WorkerLoop, "_on_news", lambda self: None)
    job = await queue.enqueue(two())
    async with queue.worker():
        await started.wait()
        await (job.cancel() if change == "cancel" else queue.pause(two))
        release.set()
        await reaches(job, "cancelled" if change == "cancel" else "ready")
    assert (steps.ran, (await step_states(queue, job))[0]) == ([], "succeeded")


@pytest.mark.parametrize("cancel_at", [10, 40])
async def test_a_cancel_and_the_timeout_do_not_abort_each_others_cleanup(
    queue, box, steps, cancel_at
):
    @queue.workflow(timeout=30)
    async def bounded() -> None:
        try:
            await asyncio.sleep(500)
        finally:
            await steps.take_minutes("undo", 1)

    job = await queue.enqueue(bounded())
    await box.advance(cancel_at)
    await job.cancel()
    await box.advance(1000)
    assert (await state(job), steps.ran) == ("cancelled", ["undo"])


async def test_cancelling_a_gather_lets_each_branch_clean_up(queue, box, steps):
    async def branch(undos):
        try:
            await asyncio.sleep(600)
        finally:
            for n in range(undos):
                await steps.do(f"undo {undos}.{n}")

    @queue.workflow
    async def branches() -> None:
        await asyncio.gather(branch(0), asyncio.gather(branch(1), branch(2)))

    job = await queue.enqueue(branches())
    await box.run()
    await job.cancel()
    await box.run()
    assert (await state(job), len(steps.ran)) == ("cancelled", 3)


@pytest.mark.parametrize("goes_on", [False, True])
async def test_a_cancel_after_a_success_that_was_not_yet_seen_is_cleaned_up(
    queue, box, steps, goes_on
):
    @queue.workflow
    async def pay() -> None:
        if goes_on:
            await steps.take_minutes("charge", 1)
        try:
            await (steps.do("ship") if goes_on else steps.take_minutes("charge", 1))
        except asyncio.CancelledError:
            await steps.do("refund")
            raise

    job = await queue.enqueue(pay())
    await box.run()
    await queue.pause(pay)
    await box.advance(60)
    await job.cancel()
    await queue.resume(pay)
    await box.run()
    assert (await state(job), steps.ran) == ("cancelled", ["charge", "refund"])


async def test_a_cancel_just_after_a_retry_is_cleaned_up(queue, box, steps):
    steps.broken.add("a")

    @queue.workflow
    async def pay() -> None:
        try:
            await steps.do("a")
        except asyncio.CancelledError:
            await steps.do("refund")
            raise

    job = await queue.enqueue(pay())
    await box.run()
    await job.retry()
    await job.cancel()
    await box.run()
    assert (await state(job), steps.ran[-1]) == ("cancelled", "refund")


async def test_a_retry_goes_on_after_later_steps_that_never_started(queue, box, steps):
    steps.broken.add("1")

    @queue.workflow
    async def bounded() -> list[str]:
        seat = asyncio.Semaphore(1)

        async def one(name):
            async with seat:
                return await steps.do(name)

        return await asyncio.gather(*map(one, "012"))

    job = await queue.enqueue(bounded())
    await box.run()
    steps.broken.clear()
    await job.retry()
    await box.run()
    assert (await result(job), steps.ran) == (["0", "1", "2"], ["0", "1", "1", "2"])


async def test_a_retry_waits_again_for_the_job_that_failed(queue, box, steps):
    steps.broken.add("other")
    other = await queue.enqueue(steps.do("other"), delay=60)

    @queue.workflow
    async def watcher() -> list[str]:
        return await asyncio.gather(queue.job(other.id).result(), steps.do("own"))

    job = await queue.enqueue(watcher())
    await box.advance(60)
    steps.broken.clear()
    await other.retry()
    await job.retry()
    await box.run()
    assert await result(job) == ["OTHER", "OWN"]


async def test_a_failure_that_was_gone_past_is_not_blamed_again(queue, box, steps):
    steps.broken.update("ac")
    mended = []

    @queue.workflow
    async def flow() -> str:
        try:
            await steps.do("a")
        finally:
            await steps.do("b")
            if mended:
                await steps.do("c")
        return ""

    job = await queue.enqueue(flow())
    await box.run()
    mended.append(True)
    await job.retry(from_step=2)
    await box.run()
    assert await job.retry()
    await box.run()
    assert steps.ran == ["a", "b", "c", "c"]
