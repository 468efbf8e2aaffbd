"""Every way of finding jobs by filter gives the same answer as testing each job."""

import itertools

import pytest

from asyncq import JobState
from asyncq.tables import search
from tests.support.waiting import results


@pytest.mark.parametrize(
    ("short_walk", "rare"),
    [(1000, 1000), (0, 1000), (0, 3)],
    ids=["small groups", "large groups", "common states"],
)
async def test_filters_agree_with_the_jobs(queue, gate, monkeypatch, short_walk, rare):
    monkeypatch.setattr(search, "_SHORT_WALK", short_walk)
    monkeypatch.setattr(search, "_RARE", rare)
    tasks, groups = [gate.task("a"), gate.task("b")], ["g", "h", None]
    gate.open("quick")

    async def enqueue(label, **options):
        pairs = itertools.product(tasks, groups)
        return [await queue.enqueue(task(label), group=group, **options) for task, group in pairs]

    async with queue.worker(concurrency=6, grace=0):
        await results(*await enqueue("quick"))
        await enqueue("slow")
        await gate.has_started(12)
        await enqueue("ready")
        await enqueue("ready", priority=1)
        await (await enqueue("later", delay=3600))[0].cancel()
        everything = await queue.jobs()
        assert len({job.state for job in everything}) == 5

        for task, group, state in itertools.product(["b", None], ["g", None], [*JobState, None]):
            filters = {"task": task, "state": state} | ({"group": group} if group else {})
            wanted = [
                job.id
                for job in everything
                if all(value in (None, getattr(job, name)) for name, value in filters.items())
            ]
            assert await queue.count(**filters) == len(wanted), filters
            first = await queue.jobs(limit=2, **filters)
            rest = await queue.jobs(before=first[-1], **filters) if first else []
            assert [job.id for job in first + rest] == wanted, filters
