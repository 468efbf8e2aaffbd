"""Jobs whose stored arguments do not fit a worker's code, as during a rolling deploy.

The worker puts such a job back in a lane that names it, and takes nothing from that lane. Every
other worker, and every new one, still tries the job.
"""

import json
import logging
from collections.abc import Mapping

from asyncq.scheduling import lanes
from asyncq.scheduling.books import Books
from asyncq.scheduling.rota import Lane
from asyncq.scheduling.rows import Row
from asyncq.scheduling.transitions import end
from asyncq.store.interface import Reader
from asyncq.times import HOUR, MINUTE

log = logging.getLogger("asyncq")

PATIENCE = HOUR
_AT_ONCE = 1_000
_IN_LANES = "FROM asyncq_jobs WHERE lane = ANY($1) AND worker IS NULL"


class RefusedLanes:
    """The lanes of jobs that one worker has refused, each with all the workers that have."""

    def __init__(self) -> None:
        self.lanes: dict[int, tuple[Lane, list[int]]] = {}
        self.look_at = 0

    async def count_jobs(self, reader: Reader) -> int:
        sql = f"SELECT count(*) {_IN_LANES}"
        return int(await reader.value(sql, list(self.lanes))) if self.lanes else 0

    async def fail_overdue(self, books: Books) -> None:
        """Fail the jobs that fit no worker that is running, an hour after they first did not."""
        tx, now = books.tx, books.now
        await books.flush()
        sql = f"SELECT lane, min(refused_at) {_IN_LANES} GROUP BY lane"
        since: Mapping[int, int] = dict(await tx.fetch(sql, list(self.lanes)))
        if empty := self.lanes.keys() - since.keys():
            await lanes.close(books, {lane: self.lanes.pop(lane)[0].name for lane in empty})
        workers = await tx.fetch("SELECT id, tasks FROM asyncq_workers WHERE stopping = 0")
        knowing = [(worker, json.loads(tasks)) for worker, tasks in workers]
        hopeless = [
            lane.id
            for lane, refusers in self.lanes.values()
            if all(worker in refusers or lane.task not in tasks for worker, tasks in knowing)
        ]
        self.look_at = min([now + MINUTE, *(since[lane] + PATIENCE for lane in hopeless)])
        if self.look_at <= now:
            overdue = f"lane = ANY($1) AND worker IS NULL AND refused_at <= $2 LIMIT {_AT_ONCE}"
            rows = await books.select(overdue, hopeless, now - PATIENCE)
            await end(books, rows, "failed")
            tasks = ", ".join(sorted({row.task for row in rows}))
            log.error("%d job(s) of %s fitted no worker for an hour, and failed.", len(rows), tasks)


async def refuse(books: Books, rows: list[Row], worker: int) -> None:
    alive = set(await books.tx.column("SELECT id FROM asyncq_workers"))
    for row in rows:
        refusers = alive.intersection(json.loads(row.refused_by or "[]")) | {worker}
        row.refused_by, row.refused_at = json.dumps(sorted(refusers)), row.refused_at or books.now
        row.linked = 1  # so that its success clears all this
        if not (row.attempts or row.snoozes or row.crashes):
            row.started_at = None
