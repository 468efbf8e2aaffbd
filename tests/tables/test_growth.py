"""Large transactions: their work and memory grow no faster than they must, and they finish."""

import asyncio
import time
from collections import Counter
from datetime import timedelta

import pytest

from asyncq.dispatch.claiming import Claimer
from asyncq.lifecycle import cascades
from asyncq.store.postgres import database
from asyncq.tables import unit_of_work
from asyncq.tables.job_row import JobRow
from asyncq.values.schedules import Timing
from tests.support.stores import postgres_only, sqlite_only, store_of
from tests.support.waiting import result, until


@pytest.fixture
def calls(monkeypatch):
    counts = Counter()

    def watch(owner, name):
        original = getattr(owner, name)

        def counted(*args):
            counts[name] += 1
            return original(*args)

        monkeypatch.setattr(owner, name, counted)

    watch(Claimer, "_read_ahead")
    watch(JobRow, "loaded")
    watch(Timing, "next_after")
    watch(unit_of_work, "_has_changed")
    return counts


async def test_lanes_that_others_have_drained_are_cleared_in_few_reads(queue, gate, calls):
    slow = await queue.enqueue(gate.task()())

    @queue.task
    async def quick() -> None: ...

    async with queue.worker(concurrency=1) as busy:
        await gate.has_started(1)
        await asyncio.gather(*(queue.enqueue(quick(), group=str(n)) for n in range(500)))
        await until(lambda: len(busy.loop._dispatcher.claimer._cache.by_id) == 500)
        await queue.worker(concurrency=100, tasks=quick).run(until_empty=True)
        calls.clear()
        gate.open(0)
        await result(slow)
    assert 0 < calls["_read_ahead"] < 15


async def test_schedules_that_share_a_tick_fire_together(queue, box, runs, calls):
    work = runs.task()
    for n in range(100):
        queue.schedule(work(n), every=60)
    await box.advance(120)
    assert len(runs.starts) == 200
    assert calls["_has_changed"] < 1000


async def test_a_tick_costs_nothing_for_the_schedules_that_are_not_due(queue, box, runs, calls):
    work = runs.task()
    queue.schedule(work("often"), every=1)
    for n in range(200):
        queue.schedule(work(n), cron="0 0 29 2 *")
    await box.run()
    calls.clear()
    await box.advance(10)
    assert runs.labels == ["often"] * 10
    assert calls["next_after"] < 50


async def test_retry_does_not_walk_a_chain_that_stays_lost(queue, box, runs, calls, monkeypatch):
    monkeypatch.setattr("asyncq.client.bulk_changes._AT_ONCE", 10)
    work = runs.task()
    await queue.chain([runs.broken()(), *(work() for _ in range(200))])
    await box.run()
    calls.clear()
    assert await queue.retry(state="skipped") == 0
    assert calls["loaded"] == 200


@sqlite_only
async def test_twins_that_stay_apart_cost_the_same_however_many_wait(queue, box, runs):
    twin, steps = runs.task(unique=True), Counter()

    async def count_steps(tx, size):
        tx.raw._run.__self__.set_progress_handler(lambda: steps.update([size]), 100)

    for size in (100, 400):
        for n in range(size):
            await queue.enqueue(twin(), at=box.now - timedelta(seconds=n))
        await store_of(queue).write(count_steps, size)
        await box.run()
        await store_of(queue).write(count_steps, 0)
    assert len(runs.starts) == 500
    assert steps[400] / 400 < 1.2 * steps[100] / 100


async def test_a_large_family_is_never_in_memory_at_once(queue, box, runs, monkeypatch):
    monkeypatch.setattr(unit_of_work, "PAGE", 10)
    monkeypatch.setattr(cascades, "PIECE", 5)
    held, load = [], unit_of_work.UnitOfWork.load

    async def watched_load(self, ids):
        rows = await load(self, ids)
        held.append(len(self._rows))
        return rows

    monkeypatch.setattr(unit_of_work.UnitOfWork, "load", watched_load)
    work, export = runs.task(), runs.task("export", as_user=True)
    root = await queue.enqueue(runs.broken()())
    children = await queue.enqueue_many((work(n) for n in range(100)), after=root)
    last = await queue.enqueue(work("last"), after=children)
    await box.run()
    assert await queue.count(state="skipped") == 101
    await root.retry()
    await box.run()
    assert await result(last) == "last"
    await queue.chain((export() for _ in range(100)), session="s")
    await queue.end_session("s")
    assert await queue.count(state="expired") == 100
    assert max(held) < 30


@postgres_only
async def test_a_transaction_that_is_cut_off_for_its_length_gets_longer(queue, monkeypatch):
    monkeypatch.setattr(database, "_MOST_IDLE", 0.1)
    monkeypatch.setitem(database._LOCKING, "idle_in_transaction_session_timeout", "100ms")
    allowed = []

    async def think_long(tx):
        allowed.append(await tx.value("SHOW idle_in_transaction_session_timeout"))
        time.sleep(0.2)
        await tx.value("SELECT 1")

    await store_of(queue).write(think_long)
    assert allowed[0] == "100ms" != allowed[-1]
