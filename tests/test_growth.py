"""The work in one transaction grows no faster than its input. These count, and time nothing."""

import asyncio
from collections import Counter
from datetime import timedelta

import pytest

from asyncq.scheduling import books
from asyncq.scheduling.board import Board
from asyncq.scheduling.rows import Row
from tests.support.stores import sqlite_only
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

    watch(Board, "_read_ahead")
    watch(Row, "loaded")
    watch(books, "_has_changed")
    return counts


async def test_lanes_that_others_have_drained_are_cleared_in_few_reads(queue, gate, calls):
    slow = await queue.enqueue(gate.task()())

    @queue.task
    async def quick() -> None: ...

    async with queue.worker(concurrency=1) as busy:
        await gate.has_started(1)
        await asyncio.gather(*(queue.enqueue(quick(), group=str(n)) for n in range(500)))
        await until(lambda: len(busy.shift._seat.board._lanes) == 500)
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


async def test_retry_does_not_walk_a_chain_that_stays_lost(queue, box, runs, calls, monkeypatch):
    monkeypatch.setattr("asyncq.queue._CHANGES_AT_ONCE", 10)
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
        tx._run.__self__.set_progress_handler(lambda: steps.update([size]), 100)

    for size in (100, 400):
        for n in range(size):
            await queue.enqueue(twin(), at=box.now - timedelta(seconds=n))
        await queue.store.write(count_steps, size)
        await box.run()
        await queue.store.write(count_steps, 0)
    assert len(runs.starts) == 500
    assert steps[400] / 400 < 1.2 * steps[100] / 100
