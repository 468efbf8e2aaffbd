"""Handlers that await another job's result.

Such a handler lends its slot, but only to *awaited* jobs: the one that it waits for, and those that
must end before that one can. They have lanes of their own. Lending the slot to any job would start
a whole backlog of handlers that then wait too.
"""

from collections.abc import Collection
from typing import NamedTuple

from asyncq.lifecycle import lanes
from asyncq.lifecycle.deadlocks import WaitGraph
from asyncq.tables import handles, result_waits
from asyncq.tables.result_waits import WaitRow
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.tables.workers import give_notice
from asyncq.values.drafts import AttemptRef, JobRef
from asyncq.values.errors import Deadlock


class Wait(NamedTuple):
    id: int
    waiter: AttemptRef
    job: int


async def begin(work: UnitOfWork, waits: list[Wait]) -> list[Deadlock | None]:
    """Record each wait, or refuse one that could never end. It may be done again at any time."""
    jobs = await handles.resolve(work, [JobRef(wait.job) for wait in waits])
    asked = [WaitRow(w.id, w.waiter.job, w.waiter.worker, jobs[JobRef(w.job)]) for w in waits]
    by_waiter: dict[int, list[int]] = {}
    for wait in asked:
        by_waiter.setdefault(wait.waiter, []).append(wait.job)
    graph = WaitGraph(work)
    needed = await graph.add(by_waiter)
    refused = graph.refuse_deadlocks(by_waiter)
    await result_waits.add(work, [wait for wait in asked if (wait.waiter, wait.job) not in refused])
    await mark_awaited(work, needed)
    give_notice(work)
    return [refused.get((wait.waiter, wait.job)) for wait in asked]


async def mark_awaited(work: UnitOfWork, jobs: Collection[int]) -> None:
    async for rows in work.pages(sorted(jobs)):
        for row in rows:
            row.awaited = row.linked = 1
        if ready := [row for row in rows if row.state == "ready" and row.worker is None]:
            await lanes.enter(work, ready, newest=False)


async def end(work: UnitOfWork, waits: list[Wait]) -> list[None]:
    await result_waits.remove(work, [wait.id for wait in waits])
    give_notice(work)
    return [None] * len(waits)


async def find_waiting(work: UnitOfWork, worker: int, running: Collection[int]) -> frozenset[int]:
    """Those of a worker's jobs that await results, none of which is there yet."""
    return frozenset(await result_waits.find_unanswered(work, worker)).intersection(running)
