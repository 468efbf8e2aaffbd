"""Producers that find themselves in a crowd, and so only append their jobs."""

import asyncio

import pytest

from asyncq import Queue
from asyncq.client import enqueueing
from asyncq.lifecycle import appending
from asyncq.store import crowding
from asyncq.store.postgres.expressions import LOCK_SPACE
from tests.support.fleet import Fleet
from tests.support.network import Proxy
from tests.support.stores import postgres_connection, postgres_only, query, store_of
from tests.support.tasks import echo
from tests.support.waiting import result, results, until

pytestmark = postgres_only

IN_INBOX = "SELECT id FROM asyncq_inbox ORDER BY id"


@pytest.fixture
def always_crowded(monkeypatch):
    monkeypatch.setattr(crowding.Crowding, "is_crowded", lambda *_: True)


@pytest.fixture
def nobody_admits(monkeypatch, always_crowded, queue):
    queue.include(echo)
    monkeypatch.setattr(enqueueing, "keep_admitting", lambda store: None)


@pytest.mark.parametrize(
    ("gap", "seconds", "crowded"),
    [(0, 0.001, False), (7, 0.001, False), (29, 0.01, True), (29, 0.5, False), (900, 0.01, False)],
)
def test_a_crowd_is_many_ids_of_others_in_a_short_time(url, gap, seconds, crowded):
    sense, now = crowding.Crowding(), 10**12
    sense.note([100], now)
    sense.note([101 + gap], now := now + int(seconds * 10**6))
    assert sense.is_crowded(now) == crowded
    assert not sense.is_crowded(now + 10**6)


async def test_an_append_does_not_wait_for_the_lock(queue, url, nobody_admits):
    await queue.count()
    async with postgres_connection(url) as holder:
        await holder.execute(f"SELECT pg_advisory_lock({LOCK_SPACE}, hashtext('public'))")
        job = await queue.enqueue(echo(1), group="g", session="s", priority=3)
    assert await query(url, IN_INBOX) == [job.id]
    [info] = await queue.jobs(session="s")
    assert (info.id, info.state, info.group, info.priority) == (job.id, "ready", "g", 3)


async def test_an_appended_job_is_one_like_any_other(queue, new_queue, nobody_admits):
    other = new_queue()
    parent, cancelled = [await queue.enqueue(echo(n)) for n in range(2)]
    child = await other.enqueue(echo(2), after=parent.id)
    delayed = await queue.enqueue(echo(3), delay=3600)
    assert await cancelled.cancel()
    last = await queue.enqueue(echo(4))
    async with queue.worker():
        assert await results(child, last) == [2, 4]
    assert (await delayed.info()).state == "scheduled"
    assert await queue.count(state="succeeded") == 3


async def test_a_later_job_does_not_overtake_an_appended_one(queue, url, nobody_admits):
    await queue.enqueue(echo(0))
    assert await query(url, IN_INBOX)
    await queue.enqueue(echo("too long to append" * 1000))
    assert not await query(url, IN_INBOX)


async def test_producers_admit_each_others_jobs_in_order(new_queue, url, always_crowded):
    async def produce(queue):
        return [(await queue.enqueue(echo(n))).id for n in range(60)]

    ids = await asyncio.gather(*(produce(new_queue()) for _ in range(5)))
    assert all(own == sorted(own) for own in ids)
    async with new_queue().worker():  # it knows no task, and admits only what they have left
        await until(lambda: query(url, "SELECT 1 WHERE NOT EXISTS (SELECT FROM asyncq_inbox)"))
    stored = await query(url, "SELECT id FROM asyncq_jobs WHERE state = 'ready' ORDER BY id")
    assert stored == sorted(job for own in ids for job in own)


async def test_a_lone_appended_job_is_admitted_by_its_producer(queue, url, always_crowded):
    await queue.enqueue(echo())
    await until(lambda: query(url, "SELECT id FROM asyncq_jobs"))


@pytest.mark.parametrize("fate", ["delivered", "lost", "late"])
async def test_an_append_in_doubt_is_stored_once(url, always_crowded, fate):
    async with Proxy(url) as proxy, Fleet() as fleet:
        queue = fleet.queue(proxy.url)
        await queue.enqueue_many([echo(0)])
        if fate == "late":
            deliver = proxy.hold_back_commit()
            job = await queue.enqueue(echo(1))
            await deliver()
        else:
            broken = proxy.break_at_commit(delivered=fate == "delivered")
            job = await queue.enqueue(echo(1))
            assert broken.done()
        await fleet.worker(url, "worker")
        assert await result(job) == 1
        assert await queue.count() == 2


async def test_a_producer_goes_on_admitting_if_a_reader_has_overtaken_it(
    queue, url, nobody_admits, monkeypatch
):
    await queue.enqueue(echo(0))
    loop, admit_page, overtook = asyncio.get_running_loop(), appending.admit_page, []

    async def overtake():
        async with Queue(url) as other:
            await other.count()
            overtook.append(await other.enqueue(echo(1)))

    async def admit_late(work, rows):
        if not overtook:
            await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(overtake(), loop))
        await admit_page(work, rows)

    monkeypatch.setattr(appending, "admit_page", admit_late)
    appending.keep_admitting(store_of(queue))
    await until(lambda: query(url, "SELECT id FROM asyncq_jobs OFFSET 1"))
