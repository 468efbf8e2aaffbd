"""Lanes whose jobs start together: a batch takes one slot, and passes each gate once."""

import json

from asyncq.dispatch.lane import KnownTask, Lane
from asyncq.tables import claims
from asyncq.tables.lanes import LaneRow
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.limits import BatchSize
from asyncq.values.settings import Binding


def prepare(lane: Lane, row: LaneRow, batch: BatchSize, gates: list[Binding]) -> None:
    lane.cost_ids = {gate: limit.cost_id for limit, gate, _ in gates if limit.cost_id}
    if row.suspect or row.batch > 0:  # it has waited for its batch once
        batch = BatchSize(1 if row.suspect else min(row.batch, batch.size), 0)
    lane.batch = batch
    followers = lane.followers = Lane(row)
    followers.flow = followers.stream = ""
    followers.suspect = 0


def due_at(lane: Lane) -> int:
    """When the jobs that were read from the lane's head may start."""
    assert lane.batch
    if len(lane.jobs) >= lane.batch.size:
        return 0
    return min(job.run_at for job in lane.jobs) + lane.batch.wait


async def add_up_costs(work: UnitOfWork, lane: Lane, task: KnownTask) -> None:
    """Make the lane's costs those of its next batch."""
    assert lane.batch
    work.need_lock()  # or the commit might take other jobs than these
    ids, needed = [job.id for job in lane.jobs[-lane.batch.size :]], set(lane.cost_ids.values())
    stored = {job: json.loads(text or "{}") for job, text in await claims.read_keys(work, ids)}
    if of_older_code := [job for job, keys in stored.items() if not needed <= keys.keys()]:
        for job, args in await claims.read_arguments(work, of_older_code):
            stored[job] = task.compute_keys(args)
    keys = stored.values()
    lane.costs = {
        gate: sum(float(each[cost_id]) for each in keys) for gate, cost_id in lane.cost_ids.items()
    }
