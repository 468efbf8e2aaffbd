"""How long each task's oldest due job has waited.

No index orders ready jobs by time, as every enqueue and claim would pay for it. Lanes are served
from the front, though, so a bounded look at the front of the oldest lanes finds that job.
"""

from asyncq.store.interface import Reader
from asyncq.tables import claim_log
from asyncq.tables.lanes import name_range
from asyncq.tables.settings import GROUP_IS_NOT_PAUSED
from asyncq.values.times import SECOND

_JOBS_IN_ALL = 4_000  # shared among the tasks, and then among each task's lanes
_LEAST_FOR_A_TASK = 50

_OLDEST_LANES = f"""
    SELECT id FROM asyncq_lanes WHERE name >= $2 AND name < $3 AND task = $1
    AND {GROUP_IS_NOT_PAUSED} ORDER BY head LIMIT $4
"""
# A retry goes back in front of jobs that have waited longer, so the first job alone won't do.
_EARLIEST = """
    SELECT min((
        SELECT min(run_at) FROM (
            SELECT run_at FROM asyncq_jobs j
            WHERE j.lane = v.id AND j.id + 0 >= v.head AND j.worker IS NULL
                AND NOT (j.id = ANY($3))
            ORDER BY j.id + 0 LIMIT $4
        ) front
    )) FROM unnest($1::bigint[], $2::bigint[]) AS v(id, head)
"""
# These would be ready, if any worker were running.
_OVERDUE = f"""
    SELECT task, min(run_at) FROM (
        SELECT task, run_at FROM asyncq_jobs WHERE state = 'scheduled' AND run_at <= $1
        ORDER BY run_at LIMIT {_JOBS_IN_ALL}
    ) due GROUP BY task
"""


async def oldest_waits(
    reader: Reader, with_ready_jobs: list[str], running: list[int], now: int
) -> dict[str, float]:
    """Seconds, for each task that has a due job."""
    since: dict[str, int] = dict(await reader.fetch(_OVERDUE, now))
    # In a fast drain, rows still look ready for a while after they were claimed. The log knows.
    claimed_to = await claim_log.read_heads(reader)
    for task in with_ready_jobs:
        share = max(_JOBS_IN_ALL // len(with_ready_jobs), _LEAST_FOR_A_TASK)
        lanes = await reader.column(_OLDEST_LANES, task, *name_range(task), share)
        heads, depth = [claimed_to.get(lane, 0) for lane in lanes], share // max(len(lanes), 1)
        earliest = await reader.value(_EARLIEST, lanes, heads, running, depth)
        if earliest is not None:
            since[task] = min(earliest, since.get(task, earliest))
    return {task: max(now - at, 0) / SECOND for task, at in since.items()}
