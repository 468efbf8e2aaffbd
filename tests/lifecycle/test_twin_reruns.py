"""Twins that fail, snooze or are retried: older arguments never run after newer ones."""

import asyncio

import pytest

from asyncq import Fail, Snooze, current_job
from tests.support.handlers import about
from tests.support.waiting import result, results, state, until


async def test_an_enqueue_merges_into_a_twin_that_waits_for_its_retry(queue, box, runs):
    save = runs.task(unique="key", failures=1, backoff=60)
    draft = await queue.enqueue(save("draft"))
    await box.run()
    final = await queue.enqueue(save("final"))
    await box.advance(200)
    assert runs.labels == ["draft", "final"] and runs.times() == about([0, 0])
    assert await results(draft, final) == ["final", "final"]


@pytest.mark.parametrize("trouble", [RuntimeError("down"), Snooze(3600)], ids=["retry", "snooze"])
async def test_a_rerun_merges_with_the_twin_that_waits(queue, gate, trouble):
    @queue.task(unique="key", backoff=3600)
    async def save(text: str, key: int = 0) -> str:
        await gate.wait(text)
        if text == "draft":
            raise trouble
        return text

    @queue.task
    async def publish() -> None: ...

    async with queue.worker():
        draft = await queue.enqueue(save("draft"))
        await gate.has_started(1)
        final = await queue.enqueue(save("final"), session="second-user")
        child = await queue.enqueue(publish(), after=final)
        waiting = asyncio.ensure_future(result(final))
        events = queue.events(session="second-user")
        await gate.settle()
        gate.open("draft", "final")
        assert [await waiting, *await results(draft, child)] == ["final", "final", None]
        assert (await anext(events)).state == "succeeded"
        await events.aclose()
    assert gate.started == ["draft", "final"]
    assert await queue.count(task=save) == 1


async def test_a_key_that_keeps_failing_has_one_job(queue, box, runs):
    save = runs.task(unique="key", failures=1_000, retries=3)
    for n in range(60):
        await queue.enqueue(save(n))
        await box.advance(1)
        assert await queue.count(unfinished=True) == 1
    await box.advance(3600)
    assert runs.labels == [*range(60), 59, 59, 59]  # each merge gave a fresh allowance
    assert await queue.count() == 1


async def test_a_twin_that_is_retried_by_hand_takes_the_newest_arguments(queue, box, runs):
    @queue.task(unique="key")
    async def save(text: str, key: int = 0) -> None:
        runs.note(text)
        if len(runs.labels) == 1:
            raise Fail("down")

    draft = await queue.enqueue(save("draft"))
    await box.run()
    final = await queue.enqueue(save("final"))
    await box.run()
    await final.delete()
    await box.advance(86400)
    await draft.retry()
    await box.run()
    assert runs.labels == ["draft", "final", "final"]


async def test_a_twin_that_waited_for_a_parent_takes_the_newest_arguments(queue, box, runs):
    save = runs.task("save", unique="key")
    parent = await queue.enqueue(runs.task("parent")("parent"), delay=10)
    await queue.enqueue(save("draft"), after=parent)
    await queue.enqueue(save("final"))
    await box.advance(20)
    assert runs.labels == ["final", "parent", "final"]


async def test_a_twin_that_a_shutdown_put_back_merges_too(queue, gate):
    save = gate.task(unique="key")
    async with queue.worker(grace=0):
        draft = await queue.enqueue(save("draft"))
        await gate.has_started(1)
        final = await queue.enqueue(save("final"))
    gate.open("final")
    async with queue.worker():
        assert await results(draft, final) == ["final", "final"]
    assert gate.started == ["draft", "final"]


async def test_cancelling_either_handle_cancels_the_one_job(queue, gate):
    @queue.task(unique="key", backoff=3600)
    async def save(text: str, key: int = 0) -> None:
        await gate.wait(current_job().attempt)
        raise RuntimeError("down")

    async with queue.worker():
        draft = await queue.enqueue(save("draft"))
        await gate.has_started(1)
        final = await queue.enqueue(save("final"), delay=3600)
        gate.open(1)
        await until(lambda: queue.count(state="scheduled", task=save))
        await until(lambda: _merged(final, draft))
        assert await final.cancel()
    assert await state(draft) == "cancelled"


async def _merged(job, into):
    return await job.resolve() == into.id
