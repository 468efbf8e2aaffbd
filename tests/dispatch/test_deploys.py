"""Jobs enqueued by one version of the code run under the limits of the next."""

from datetime import UTC, datetime

import pytest

from asyncq import Concurrency, Rate
from asyncq.testing import sandbox
from tests.support.handlers import Gate, Runs, about

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("old", "new", "times"),
    [
        (None, Rate.every(10), [0, 10, 20, 30]),
        (Rate.every(10), None, [0, 0, 0, 0]),
        (Rate.every(10), Rate.every(2), [0, 2, 4, 6]),
        (Rate.every(10), Rate.every(10, key="key"), [0, 0, 10, 10]),
        (Rate.every(10, key="key"), Rate.every(10), [0, 10, 20, 30]),
        (Rate.every(10, key="label"), Rate.every(10, key="key"), [0, 0, 10, 10]),
        (Rate.every(10, key=lambda key: 0), Rate.every(10, key=lambda key: key), [0, 0, 10, 10]),
    ],
    ids=["added", "removed", "faster", "key added", "key removed", "other key", "other function"],
)
async def test_waiting_jobs_follow_the_new_rate(new_queue, url, old, new, times):
    before, after = new_queue(), new_queue()
    async with sandbox(before, now=NOON, url=url) as box:
        work = Runs(before, box).task(rate=old)
        await before.enqueue_many(work(n, key) for n, key in enumerate("aabb"))
    async with sandbox(after, now=NOON, url=url) as box:
        runs = Runs(after, box)
        runs.task(rate=new)
        await box.advance(60)
    assert runs.times() == about(times)


@pytest.mark.parametrize(
    ("new", "earliest", "latest"),
    [(Rate.every(3600), 3600, 3600), (Rate.every(10), 0, 10)],
    ids=["same", "faster"],
)
async def test_a_spent_permit_outlasts_a_restart_but_not_its_rate(
    new_queue, url, new, earliest, latest
):
    for rate, seconds in [(Rate.every(3600), 0), (new, 4000)]:
        queue = new_queue()
        async with sandbox(queue, now=NOON, url=url) as box:
            runs = Runs(queue, box)
            await queue.enqueue(runs.task(rate=rate)("only"))
            await box.run()
            await box.advance(seconds)
    assert earliest - 0.01 <= runs.time_of("only") <= latest + 0.01


@pytest.mark.parametrize(
    ("old", "new", "running"),
    [(None, 1, 1), (1, None, 4), (1, 3, 3), (1, Concurrency(1, key="key"), 2)],
    ids=["added", "removed", "raised", "key added"],
)
async def test_waiting_jobs_follow_the_new_concurrency(queue, gate, new_queue, old, new, running):
    before = new_queue()
    work = Gate(before).task(concurrency=old)
    await before.enqueue_many(work(n, key) for n, key in enumerate("aabb"))
    gate.task(concurrency=new)
    async with queue.worker(grace=0):
        await gate.has_started(running)
        await gate.settle()
        assert len(gate.running) == running


async def test_a_new_key_that_raises_on_an_old_job_stops_no_other(queue, box, runs, new_queue, url):
    before = new_queue()
    async with sandbox(before, now=box.now, url=url) as old_box:
        work = Runs(before, old_box).task()
        misfit, _ = await before.enqueue_many([work("misfit", "no domain"), work("fit", "a@b")])
    runs.task(rate=Rate(1, key=lambda key: key.split("@")[1]))
    await box.advance(10)
    assert "fit" in runs.labels
    assert (await queue.job(misfit.id).info()).state in ("failed", "succeeded")


HOURLY, BURSTS = Rate(1, per=3600, burst=2), Rate(100, burst=100)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ([HOURLY], [BURSTS, HOURLY]),
        ([BURSTS, HOURLY], [HOURLY]),
        ([BURSTS, HOURLY], [HOURLY, BURSTS]),
    ],
    ids=["added", "removed", "reordered"],
)
@pytest.mark.parametrize("owner", ["task", "queue"])
async def test_a_change_to_the_list_of_rates_refills_none(new_queue, url, old, new, owner):
    starts = []
    for rates in (old, new):
        queue = new_queue(rate=rates if owner == "queue" else None)
        async with sandbox(queue, now=NOON, url=url) as box:
            runs = Runs(queue, box)
            work = runs.task(rate=rates if owner == "task" else None)
            await queue.enqueue_many(work() for _ in range(5))
            await box.run()
            starts.append(len(runs.starts))
    assert starts == [2, 0]
