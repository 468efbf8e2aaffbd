"""Handlers that await another job's result.

Such a handler lends its slot, but only to *awaited* jobs: the one that it waits for, and those that
must end before that one can. They have lanes of their own. Lending the slot to any job would start
a whole backlog of handlers that then wait too.
"""

from collections.abc import Collection
from typing import NamedTuple

from asyncq.drafts import AttemptRef
from asyncq.errors import Deadlock
from asyncq.scheduling import lanes, lookup
from asyncq.scheduling.books import Books
from asyncq.scheduling.infos import state_of
from asyncq.scheduling.notices import give_notice
from asyncq.scheduling.wait_graph import IS_LIVE, WaitGraph
from asyncq.store import bulk
from asyncq.store.interface import Transaction

_OF_WORKER = f"SELECT waiter, {state_of('w.job')} FROM asyncq_waits w WHERE worker = $1"
STALE = f"NOT {IS_LIVE.format('t')}"


class Wait(NamedTuple):
    id: int
    waiter: AttemptRef
    job: int


async def begin(tx: Transaction, waits: list[Wait]) -> list[Deadlock | None]:
    """Record each wait, or refuse one that could never end. It may be done again at any time."""
    books, graph = Books(tx), WaitGraph(tx)
    await books.fold()
    jobs = await lookup.resolve(tx, [(wait.job, None) for wait in waits])
    verdicts: list[Deadlock | None] = []
    needed: set[int] = set()
    for wait_id, waiter, asked in waits:
        job = jobs[asked, None]
        needed.update(await graph.add(waiter.job, job))
        verdicts.append(deadlock := graph.find_deadlock(waiter.job, job))
        if deadlock:
            graph.remove(waiter.job, job)
            await tx.write("DELETE FROM asyncq_waits WHERE id = $1", wait_id)
        else:
            wait = {"id": wait_id, "waiter": waiter.job, "worker": waiter.worker, "job": job}
            await bulk.insert(tx, "asyncq_waits", wait, "DO NOTHING")
    async for rows in books.pages(sorted(needed)):
        for row in rows:
            row.awaited = row.linked = 1  # a linked job stays out of the log of moves
        if ready := [row for row in rows if row.state == "ready" and row.worker is None]:
            await lanes.enter(books, ready, newest=False)
    await books.close()
    give_notice(tx)
    return verdicts


async def end(tx: Transaction, waits: list[Wait]) -> list[None]:
    await tx.write("DELETE FROM asyncq_waits WHERE id = ANY($1)", [wait.id for wait in waits])
    give_notice(tx)
    return [None] * len(waits)


async def forget(tx: Transaction, waiters: list[int]) -> None:
    """For attempts that may have been killed in mid-wait."""
    await tx.write("DELETE FROM asyncq_waits WHERE waiter = ANY($1)", waiters)


async def find_waiting(books: Books, worker: int, running: Collection[int]) -> frozenset[int]:
    """Those of a worker's jobs that await results, none of which is there yet."""
    await books.flush()
    rows = await books.tx.fetch_bulk(_OF_WORKER, worker)
    answered = {job for job, state in rows if state not in ("waiting", "scheduled", "ready")}
    return frozenset(job for job, _ in rows if job in running and job not in answered)
