"""Filters miss no job while workers move jobs from state to state."""

import pytest

from asyncq import Snooze
from tests.support.stores import driver_transaction, postgres_only
from tests.support.waiting import states, until

JOBS = 150


@pytest.fixture
async def churning(queue, new_queue):
    """A queue whose jobs go round between ready, running and scheduled on another's worker."""
    busy, starts = new_queue(), []

    @busy.task
    async def churn() -> None:
        starts.append(1)
        raise Snooze(0.002)

    await busy.enqueue_many((churn() for _ in range(JOBS)), group="g")
    async with busy.worker(30):
        await until(lambda: len(starts) > JOBS)
        yield queue


@pytest.mark.parametrize("filters", [{"task": "churn"}, {"unfinished": True, "group": "g"}])
async def test_lists_counts_and_cancels_are_whole(churning, filters):
    for _ in range(10):
        assert len(await churning.jobs(limit=1_000, **filters)) == JOBS
        assert await churning.count(**filters) == JOBS
    assert await churning.cancel(**filters) == JOBS
    await until(lambda: _none_left(churning))


async def _none_left(queue):
    return await queue.count(state="cancelled") == JOBS


@postgres_only  # on SQLite, the open transaction would keep out the second enqueue
@pytest.mark.parametrize("page", [1, 1_000])
async def test_a_retry_revives_children_whose_ids_are_below_their_parents(
    queue, box, runs, url, page, monkeypatch
):
    monkeypatch.setattr("asyncq.client.bulk_changes._AT_ONCE", page)
    monkeypatch.setattr("asyncq.tables.unit_of_work.PAGE", page)
    root, twin, work = runs.broken(), runs.task("twin", unique=True), runs.task()
    first = await queue.enqueue(root())
    async with driver_transaction(url, True) as connection:
        early = await queue.enqueue(twin(), after=first, connection=connection)
        child = await queue.enqueue(work(), after=early, connection=connection)
        parent = await queue.enqueue(twin(), after=first)
    await box.run()
    assert await early.resolve() == parent.id > child.id
    assert await states(parent, child) == ["skipped", "skipped"]
    await first.retry()
    await box.run()
    assert await states(parent, child) == ["succeeded", "succeeded"]
