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
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.tables.workers import give_notice
from asyncq.values.drafts import AttemptRef, JobRef
from asyncq.values.errors import Deadlock
from asyncq.values.info import QUEUED


class Wait(NamedTuple):
    id: int
    waiter: AttemptRef
    job: int


async def begin(work: UnitOfWork, waits: list[Wait]) -> list[Deadlock | None]:
    """Record each wait, or refuse one that could never end. It may be done again at any time."""
    graph = WaitGraph(work)
    jobs = await handles.resolve(work, [JobRef(wait.job) for wait in waits])
    verdicts: list[Deadlock | None] = []
    needed: set[int] = set()
    for wait_id, waiter, asked in waits:
        job = jobs[JobRef(asked)]
        needed.update(await graph.add(waiter.job, job))
        verdicts.append(deadlock := graph.find_deadlock(waiter.job, job))
        if deadlock:
            graph.remove(waiter.job, job)
            await result_waits.remove(work, [wait_id])
        else:
            await result_waits.add(work, wait_id, waiter.job, waiter.worker, job)
    async for rows in work.pages(sorted(needed)):
        for row in rows:
            row.awaited = row.linked = 1
        if ready := [row for row in rows if row.state == "ready" and row.worker is None]:
            await lanes.enter(work, ready, newest=False)
    give_notice(work)
    return verdicts


async def end(work: UnitOfWork, waits: list[Wait]) -> list[None]:
    await result_waits.remove(work, [wait.id for wait in waits])
    give_notice(work)
    return [None] * len(waits)


async def find_waiting(work: UnitOfWork, worker: int, running: Collection[int]) -> frozenset[int]:
    """Those of a worker's jobs that await results, none of which is there yet."""
    states = await result_waits.read_awaited_states(work, worker)
    answered = {job for job, state in states if state not in QUEUED}
    return frozenset(job for job, _ in states if job in running and job not in answered)
