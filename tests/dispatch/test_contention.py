"""Tasks that compete for several limits, with jobs that take virtual time."""

from collections import Counter

import pytest

from asyncq import Concurrency, Rate, current_job
from asyncq.testing import sandbox
from tests.support.stores import sqlite_only

pytestmark = sqlite_only  # turns are taken in the worker's memory, alike on both stores

A, B, SLOW = Rate(1, name="a"), Rate(1, name="b"), Rate.every(2, name="slow")
C, D, E = (Concurrency(1, name=name) for name in "cde")


async def starts_in_a_minute(queue, slots, tasks):
    """`tasks` gives each one's limits, and how long its jobs take."""
    starts = Counter()

    def define(name, limits, seconds):
        nap = Rate.every(seconds, name=f"nap {name}", key="job")

        async def work() -> None:
            starts[name] += 1
            for _ in range(2):  # the second permit comes one interval after the first
                await queue.acquire(nap, current_job().id)

        rates = [limit for limit in limits if isinstance(limit, Rate)]
        others = [limit for limit in limits if limit not in rates]
        return queue.task(work, name=name, rate=rates, concurrency=others)

    async with sandbox(queue, concurrency=slots) as box:
        for n, (limits, seconds) in enumerate(tasks):
            task = define(str(n), limits, seconds)
            await queue.enqueue_many(task() for _ in range(200))
            await box.advance(0.37)
        await box.advance(60)
    return [starts[str(n)] for n in range(len(tasks))]


@pytest.mark.parametrize(
    ("slots", "tasks"),
    [
        (10, [([C], 2.3), ([A], 0.3), ([B], 0.3), ([A, C, B], 0.3)]),
        (10, [([C], 2.3), ([D], 0.7), ([E], 1.1), ([C, D, E], 0.3)]),
        (10, [([C], 2.3), ([D], 0.7), ([C, D], 0.3), ([D, C], 0.7)]),
        (1, [([A], 0.7), ([SLOW], 1.3), ([A, SLOW], 0.3)]),
        (2, [([], 2.3), ([], 0.3), ([SLOW], 0.7), ([SLOW], 1.1), ([SLOW], 0.3)]),
    ],
    ids=["three limits", "three seats", "crossed seats", "one slot", "scarce slots"],
)
async def test_no_task_starves(queue, slots, tasks):
    assert min(await starts_in_a_minute(queue, slots, tasks)) >= 5


async def test_a_lone_job_goes_ahead_of_a_batch_with_many_keys(queue, box, runs):
    mail = runs.task(rate=[Rate(1), Rate.every(30, key="key")])
    await queue.enqueue_many(mail(n, key=str(n % 20)) for n in range(400))
    for n in range(6):
        await box.advance(17.3)
        before = len(runs.starts)
        await queue.enqueue(mail(f"reset {n}", key=f"other {n}"))
        await box.advance(2)
        assert f"reset {n}" in runs.labels[before : before + 2]


async def test_priority_holds_when_a_flood_falls_due_at_once(queue, box, runs):
    work = runs.task()
    await queue.enqueue_many((work(n) for n in range(2500)), delay=5)
    await queue.enqueue(work("urgent"), delay=5, priority=9)
    await box.advance(5)
    assert runs.labels[0] == "urgent"
