"""Jobs whose stored arguments do not fit a worker's code, as during a rolling deploy.

The worker puts such a job back in a lane that names it, and takes nothing from that lane. Every
other worker, and every new one, still tries the job.
"""

import logging
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from asyncq.dispatch.lane import Gate, Lane
from asyncq.lifecycle.transitions import end
from asyncq.tables import lanes, rates, workers
from asyncq.tables.lanes import LaneRow
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.times import HOUR, MINUTE, NEVER, SECOND
from asyncq.values.token_bucket import amount

log = logging.getLogger("asyncq")

PATIENCE = HOUR
_AT_ONCE = 1_000


class _Refused(NamedTuple):
    lane: LaneRow
    by: list[int]  # workers


async def refund(work: UnitOfWork, refused: Iterable[Lane], claimed_at: int) -> None:
    """Give back the permits of claims that started nothing, unless others have spent since."""
    spent: Counter[Gate] = Counter()
    for lane in refused:
        rated = (gate for gate in lane.gates if gate.limit.interval and not lane.batch)
        spent.update({gate: amount(gate.limit, gate.cost_for(lane)) for gate in rated})
    buckets = await rates.read_buckets(work, {gate.name: gate.limit for gate in spent}, work.now)
    refunded = {}
    for gate, total in spent.items():
        if (bucket := buckets[gate.name]).written_at == claimed_at:
            refunded[gate.name] = bucket.refund(claimed_at, total)
    await rates.write_buckets(work, refunded)


class RefusedLanes:
    """The lanes of the jobs that one worker has refused."""

    def __init__(self) -> None:
        self._lanes: dict[int, _Refused] = {}
        self._look_at = 0

    @property
    def next_look(self) -> int:
        return self._look_at if self._lanes else NEVER

    def add(self, lane: LaneRow, refusers: list[int]) -> None:
        self._lanes[lane.id] = _Refused(lane, refusers)
        self._look_at = 0 if lane.resumed else self._look_at

    async def count_jobs(self, work: UnitOfWork) -> int:
        return await lanes.count_jobs(work, self._lanes) if self._lanes else 0

    async def fail_overdue(self, work: UnitOfWork) -> None:
        """Fail the jobs that fit no worker that is running, an hour after they first did not.

        A workflow that has begun does not wait for that hour.
        """
        work.need_lock()
        since, now = await lanes.first_refusals(work, self._lanes), work.now
        if empty := self._lanes.keys() - since.keys():
            await lanes.close(work, {lane: self._lanes.pop(lane).lane.name for lane in empty})
        serving = [worker for worker in await workers.read_all(work) if not worker.stopping]
        hopeless = [
            lane.id
            for lane, refusers in self._lanes.values()
            if all(worker.id in refusers or lane.task not in worker.tasks for worker in serving)
        ]
        pause = SECOND if any(lane.resumed for lane, _ in self._lanes.values()) else MINUTE
        self._look_at = min([now + pause, *(since[lane] + PATIENCE for lane in hopeless)])
        if self._look_at <= now:
            rows = await lanes.load_refused(work, hopeless, now - PATIENCE, _AT_ONCE)
            await end(work, rows, "failed")
            tasks = ", ".join(sorted({row.task for row in rows}))
            log.error("%d job(s) of %s failed, as they fit no worker's code.", len(rows), tasks)
