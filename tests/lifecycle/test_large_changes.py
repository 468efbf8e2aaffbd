"""Cascades and enqueues that take many transactions, and whoever began them dying midway."""

import asyncio
from datetime import timedelta

import pytest

from asyncq import JobNotFound, QueueFull
from asyncq.client import bulk_changes
from asyncq.lifecycle import cascades, commands, resuming, staging
from asyncq.tables.search import ALL_STATES
from asyncq.tables.sessions import Expiry
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.checks import digest
from asyncq.values.times import SECOND
from tests.support.stores import query, store_of
from tests.support.tasks import echo
from tests.support.waiting import results


class Crash(BaseException):
    pass


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch, queue):
    queue.include(echo)
    monkeypatch.setattr(cascades, "PIECE", 5)
    monkeypatch.setattr(staging, "PAGE", 25)
    monkeypatch.setattr(resuming, "ABANDONED_AFTER", 0)


@pytest.fixture
def largest(monkeypatch):
    """The most jobs that any one rule has had in hand."""
    sizes, turn_page = [0], UnitOfWork.turn_page

    def measured(work):
        sizes[0] = max(sizes[0], len(work.held_rows()))
        return turn_page(work)

    monkeypatch.setattr(UnitOfWork, "turn_page", measured)
    return sizes


async def family(queue, shape):
    root = await queue.enqueue(echo(-1))
    if shape == "chain":
        return root, await queue.chain(map(echo, range(120)), after=root)
    children = await queue.enqueue_many(
        map(echo, range(120 if shape == "wide" else 12)), after=root
    )
    for child in children[:] if shape == "tree" else ():
        children += await queue.enqueue_many(map(echo, range(9)), after=child)
    return root, children


def die_after_pages(queue, monkeypatch, pages):
    """The caller of a large enqueue gets no further than that."""
    store = store_of(queue)
    write, allowed = store.write_batched, iter(range(pages))

    def write_or_die(rule, item, patient=False):
        if rule is staging._admit_own and next(allowed, None) is None:
            raise Crash
        return write(rule, item, patient)

    monkeypatch.setattr(store, "write_batched", write_or_die)


@pytest.mark.parametrize("shape", ["wide", "chain", "tree"])
async def test_descendants_are_skipped_revived_and_released_in_pieces(queue, box, shape, largest):
    root, _ = await family(queue, shape)
    assert await root.cancel()
    assert await queue.count(state="skipped") == 120
    assert await root.retry()
    assert await queue.count(state="waiting") == 120
    await box.run()
    assert await queue.count(state="succeeded") == 121
    assert largest[0] <= 40


@pytest.mark.parametrize("shape", ["wide", "chain", "tree"])
async def test_a_worker_finishes_a_skip_that_was_left_midway(queue, shape):
    root, descendants = await family(queue, shape)
    await store_of(queue).write(commands.cancel, [root.id], ALL_STATES)
    assert 0 < await queue.count(state="skipped") < 120
    await queue.worker().run(until_empty=True)
    assert await queue.count(state="skipped") == 120
    assert f"Job {root.id}, " in (await descendants[-1].info()).error


@pytest.mark.parametrize("shape", ["wide", "chain", "tree"])
async def test_a_retry_may_overtake_a_skip_and_a_success_that_retry(queue, shape):
    root, _ = await family(queue, shape)
    store = store_of(queue)
    await store.write(commands.cancel, [root.id], ALL_STATES)
    for _ in range(3):
        await store.write(resuming.advance_cascade)
    await store.write(commands.retry, [root.id], ALL_STATES)
    await queue.worker().run(until_empty=True)
    assert await queue.count(state="succeeded") == 121


async def test_a_retry_by_filter_counts_the_jobs_that_its_cascade_revives(queue, monkeypatch):
    monkeypatch.setattr(bulk_changes, "_AT_ONCE", 7)
    root, _ = await family(queue, "tree")
    await root.cancel()
    assert await queue.retry(task=echo) == 121


async def test_a_child_that_joins_during_a_release_still_waits_for_its_other_parent(queue):
    root, children = await family(queue, "wide")
    other = await queue.enqueue(echo(), delay=3600)

    async def succeed(work):
        await commands.end(work, await work.load([root.id]), "succeeded")

    await store_of(queue).write(succeed)
    assert "its turn" in (await children[-1].info()).reason
    late = await queue.enqueue(echo(), after=[root, other])
    await queue.worker().run(until_empty=True)
    assert await queue.count(state="succeeded") == 121
    assert (await late.info()).reason.startswith(f"waiting for job {other.id};")


async def test_a_large_enqueue_keeps_its_order_and_its_merges(queue, box, runs):
    twin = runs.task("twin", unique=True)
    jobs = await queue.enqueue_many(twin(n % 7) for n in range(30))
    assert [job.id for job in jobs] == [job.id for job in (jobs[:7] * 5)[:30]]
    blocking = await asyncio.to_thread(queue.sync.chain, list(map(echo, range(30))))
    assert await queue.count() == 37
    await box.run()
    assert await results(*blocking) == list(range(30))


async def test_a_large_enqueue_is_refused_whole(queue, url, runs):
    bounded = runs.task("bounded", max_waiting=59)
    with pytest.raises(QueueFull):
        await queue.enqueue_many(map(bounded, range(60)))
    with pytest.raises(JobNotFound):
        await queue.enqueue_many(map(echo, range(60)), after=12345)
    assert await queue.count() == 0
    await queue.enqueue_many(map(bounded, range(59)))
    assert await query(url, "SELECT id FROM asyncq_batch_pages") == []


@pytest.mark.parametrize("pages", [0, 2])
async def test_a_published_chain_outlives_its_caller(new_queue, queue, monkeypatch, pages):
    parent = await queue.enqueue(echo("parent"))
    await queue.worker().run(until_empty=True)
    die_after_pages(queue, monkeypatch, pages)
    with pytest.raises(Crash):
        await queue.chain(map(echo, range(30)), after=parent)
    assert await queue.count(unfinished=True) == 30
    assert not await parent.delete()
    await queue.worker().run(until_empty=True)
    infos = sorted(await queue.jobs(state="succeeded"), key=lambda info: info.started_at)
    assert [info.args["value"] for info in infos] == ["parent", *range(30)]
    assert await queue.count() == 31
    assert await queue.delete(task=echo) == 31


async def test_a_cancel_by_filter_reaches_jobs_that_are_only_staged(queue, monkeypatch):
    die_after_pages(queue, monkeypatch, 1)
    with pytest.raises(Crash):
        await queue.enqueue_many(map(echo, range(60)))
    assert await queue.cancel(task=echo) == 60


async def test_a_slow_caller_gets_the_handles_of_pages_that_another_admitted(queue, monkeypatch):
    store = store_of(queue)
    write = store.write_batched

    async def write_late(*args, **options):
        await resuming.finish_batches(store)
        return await write(*args, **options)

    with monkeypatch.context() as patch:
        patch.setattr(store, "write_batched", write_late)
        jobs = await queue.enqueue_many(map(echo, range(60)))
    assert [(await job.info()).args["value"] for job in jobs] == list(range(60))
    assert await queue.count() == 60


async def test_pages_that_were_never_published_are_swept_away(queue, box, url, monkeypatch):
    async def nothing(*args): ...

    async def refuse(*args):
        return ConnectionError()

    parent = await queue.enqueue(echo())
    await box.run()
    monkeypatch.setattr(staging, "_publish", refuse)
    monkeypatch.setattr(staging, "_withdraw", nothing)
    with pytest.raises(ConnectionError):
        await queue.enqueue_many(map(echo, range(60)), after=parent)
    assert await queue.count() == 1
    assert await query(url, "SELECT id FROM asyncq_batch_pages")
    await box.advance(timedelta(days=2))
    assert await query(url, "SELECT id FROM asyncq_batch_pages") == []
    assert await parent.delete()


@pytest.mark.parametrize("newer_runs_first", [False, True])
async def test_an_abandoned_batch_does_not_undo_newer_arguments(
    queue, monkeypatch, newer_runs_first
):
    saved = {}

    @queue.task(unique="page")
    async def save(page: int, text: str):
        saved[page] = text

    with monkeypatch.context() as patch, pytest.raises(Crash):
        die_after_pages(queue, patch, 1)
        await queue.enqueue_many(save(page, "old") for page in range(10))
    newer = await queue.enqueue(save(9, "new"))
    if newer_runs_first:
        with monkeypatch.context() as patch:
            patch.setattr(resuming, "ABANDONED_AFTER", 10**12)
            async with queue.worker():
                await results(newer)
    await queue.worker().run(until_empty=True)
    assert saved == dict.fromkeys(range(9), "old") | {9: "new"}


async def test_the_sandbox_finishes_a_batch_and_counts_its_delay_from_the_call(
    queue, box, monkeypatch
):
    die_after_pages(queue, monkeypatch, 1)
    with pytest.raises(Crash):
        await queue.enqueue_many(map(echo, range(60)), delay=10)
    await box._clock.move_to(box._clock.now + 10 * SECOND)
    await box.run()
    assert await queue.count(state="succeeded") == 60


async def test_a_list_of_jobs_has_those_of_an_abandoned_batch(queue, monkeypatch):
    die_after_pages(queue, monkeypatch, 1)
    with pytest.raises(Crash):
        await queue.enqueue_many(map(echo, range(60)), group="import")
    assert len(await queue.jobs(group="import")) == 60


async def test_a_worker_finishes_a_logout_that_was_left_midway(queue):
    @queue.task(as_user=True)
    async def export(n: int): ...

    await queue.enqueue_many(map(export, range(20)), session="s", delay=3600)
    count, rest = await store_of(queue).write(commands.end_session, Expiry(digest("s"), 2**62))
    assert count == 5 and rest
    await queue.worker().run(until_empty=True)
    assert await queue.count(state="expired") == 20
