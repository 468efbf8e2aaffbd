"""A worker beside more lanes than it keeps in memory."""

import asyncio
import random

import pytest

from asyncq import Concurrency, Rate, current_job
from asyncq.dispatch import lane_cache, lane_feed
from asyncq.tables import claims
from tests.support.stores import query
from tests.support.tasks import echo


@pytest.fixture(autouse=True)
def in_memory(monkeypatch):
    """Makes the limits small, and notes how many lanes a worker has after each that it adds."""
    monkeypatch.setattr(lane_cache, "WINDOW", 16)
    monkeypatch.setattr(lane_feed, "WINDOW", 16)
    monkeypatch.setattr(lane_feed, "AT_ONCE", 40)
    sizes, add = [0], lane_cache.LaneCache.add

    def measured(cache, row):
        sizes.append(len(cache.by_id) + 1)
        return add(cache, row)

    monkeypatch.setattr(lane_cache.LaneCache, "add", measured)
    return sizes


async def test_closed_keys_leave_memory_and_still_start_on_time(queue, box, in_memory):
    starts = []

    @queue.task(rate=Rate.every(60, key="key"))
    async def paced(key: int):
        starts.append((key, (current_job().now - began).total_seconds()))

    began = box.now
    await queue.enqueue_many(paced(key) for _ in range(3) for key in range(200))
    await box.advance(600)
    assert sorted(starts) == [(key, at) for key in range(200) for at in (0, 60, 120)]
    assert max(in_memory) < 100


async def test_a_lone_job_is_not_kept_behind_an_import_of_its_own_task(queue, box, in_memory):
    order = []

    @queue.task(rate=[Rate(1), Rate.every(60, key="key")])
    async def paced(key: int):
        order.append(key)

    await queue.enqueue_many(map(paced, range(300)))
    await box.advance(10)
    await queue.enqueue(paced(-1))
    await box.advance(300)
    assert order.index(-1) <= 13
    assert [key for key in order if key >= 0] == list(range(300))
    assert max(in_memory) < 60


async def test_a_new_worker_starts_before_it_has_read_the_lanes_that_are_held(queue, in_memory):
    known = []

    @queue.task(concurrency=Concurrency(1, key="key"))
    async def held(key: int): ...

    @queue.task
    async def plain():
        known.append(len(in_memory))

    await queue.enqueue(plain())
    await queue.enqueue_many(map(held, range(500)))
    await queue.pause(held)
    await queue.worker().run(until_empty=True)
    assert known == [2]


@pytest.mark.parametrize("seed", range(3))
async def test_workers_that_share_many_small_lanes_run_each_job_once(new_queue, monkeypatch, seed):
    monkeypatch.setattr(claims, "STREAK", 3)
    dice, runs, queues = random.Random(seed), [], [new_queue() for _ in range(4)]

    async def note(key: int):
        runs.append(current_job().id)

    for queue in queues:
        keyed = queue.task(name="keyed", concurrency=Concurrency(1, key="key"))(note)
        plain = queue.task(name="plain")(note)
    jobs = await queue.enqueue_many(keyed(dice.randrange(200)) for _ in range(400))
    jobs += await asyncio.gather(
        *(queue.enqueue(plain(0), group=str(dice.randrange(100))) for _ in range(400))
    )
    await asyncio.gather(*(each.worker(concurrency=5).run(until_empty=True) for each in queues))
    assert sorted(runs) == sorted(job.id for job in jobs)


async def test_lanes_of_a_task_that_no_worker_knows_are_swept_once_empty(queue, url):
    queue.include(echo)
    await asyncio.gather(*(queue.enqueue(echo(), group=str(n)) for n in range(20)))
    kept = await queue.enqueue(echo(), group="kept")
    for n in range(20):
        await queue.cancel(group=str(n))
    await queue.prune()
    assert await query(url, "SELECT grp FROM asyncq_lanes") == ["kept"]
    await queue.worker().run(until_empty=True)
    assert (await kept.info()).state == "succeeded"


async def test_a_lone_job_waits_for_no_long_round_of_groups_nor_starves_it(queue):
    order = []

    @queue.task
    async def crowd(n: int):
        order.append("crowd")
        if len(order) == 20:
            await queue.enqueue(lone(10), group="lone")

    @queue.task
    async def lone(more: int):
        order.append("lone")
        if more:
            await queue.enqueue(lone(more - 1))

    await asyncio.gather(*(queue.enqueue(crowd(n), group=str(n)) for n in range(200)))
    await queue.worker(concurrency=1).run(until_empty=True)
    assert order.index("lone") == 20
    assert "crowd" in order[20:23]


async def test_flows_take_turns_at_a_closed_key_however_many_others_there_are(queue, box):
    order = []

    @queue.task(rate=Rate.every(60, key="key"))
    async def paced(key: int, group: str = ""):
        order.append(group)

    await queue.enqueue_many(paced(key) for _ in range(9) for key in range(1, 40))
    for group in "abc":
        await queue.enqueue_many((paced(0, group) for _ in range(9)), group=group)
    await box.advance(5 * 60)
    assert "".join(order) == "abcabc"


async def test_a_new_worker_keeps_priority_and_order_among_lanes_that_it_has_not_read(queue):
    order = []

    @queue.task(concurrency=Concurrency(1, key="key"))
    async def keyed(key: int, n: int):
        order.append(n)

    await queue.enqueue_many(keyed(n, n) for n in range(400))
    await queue.enqueue_many((keyed(n, -1) for n in range(4)), priority=9)
    await queue.worker(concurrency=1).run(until_empty=True)
    assert order == [-1] * 4 + list(range(400))


async def test_half_drained_lanes_keep_their_order_after_a_restart(queue):
    order = []

    @queue.task(concurrency=Concurrency(1, key="key"))
    async def keyed(key: int, n: int):
        order.append(n)
        if n == 60:
            first.loop.stop(grace=5)

    await queue.enqueue_many(keyed(n % 100, n) for n in range(200))
    await (first := queue.worker(concurrency=1)).run()
    await queue.worker(concurrency=1).run(until_empty=True)
    assert order == list(range(200))
