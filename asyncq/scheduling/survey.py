"""The overview. It comes from counters and workers' rows, so stored jobs do not slow it."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from asyncq.info import FINISHED, JobState
from asyncq.limits import Limit
from asyncq.overview import (
    FlowShare,
    Histogram,
    Overview,
    ScheduleSummary,
    TaskSummary,
    WorkerState,
    WorkerSummary,
)
from asyncq.scheduling import activity
from asyncq.scheduling.fullness import limit_uses
from asyncq.scheduling.limit_ids import stored_limits
from asyncq.scheduling.meter import BUCKETS, PERIOD
from asyncq.scheduling.waits import oldest_waits
from asyncq.scheduling.workers import paused_tasks
from asyncq.store.interface import Reader
from asyncq.times import NEVER, SECOND, to_datetime

# A worker with jobs reports every PERIOD. One that has missed two reports is not merely late.
SILENCE = 2 * PERIOD + 2 * SECOND


class _Staff:
    """The workers' rows, added up."""

    def __init__(self, rows: Sequence[Sequence[Any]], present: set[int], now: int) -> None:
        self.workers: list[WorkerSummary] = []
        self.running: list[int] = []
        self.held: Counter[str] = Counter()
        self.serving: Counter[str] = Counter()
        self.schedules: set[str] = set()
        for token, worker, host, pid, slots, started_at, seen_at, stopping, *lists in rows:
            tasks, schedules, running, holds = map(json.loads, lists)
            self.running += running
            self.held.update(holds)
            state = _state(token in present, bool(running), stopping, now - seen_at)
            if state in ("idle", "busy"):
                self.serving.update(tasks)
                self.schedules.update(schedules)
            if running or state != "dead":
                summary = WorkerSummary(
                    id=worker,
                    host=host,
                    pid=pid,
                    state=state,
                    slots=slots,
                    running=len(running),
                    tasks=tasks,
                    started_at=to_datetime(started_at),
                    silent_for=max(now - seen_at, 0) / SECOND,
                )
                self.workers.append(summary)


async def overview(
    reader: Reader, store: str, local_limits: Mapping[str, Sequence[Limit]]
) -> Overview:
    """`local_limits` stands in for tasks that no worker has described."""
    now = await reader.time()
    rows = await reader.fetch(
        "SELECT token, id, host, pid, slots, started_at, seen_at, stopping, "
        "tasks, schedules, running, holds FROM asyncq_workers ORDER BY id"
    )
    staff = _Staff(rows, await reader.find_present([row[0] for row in rows]), now)
    limits = {**local_limits, **await stored_limits(reader)}
    tasks = await _tasks(reader, staff, limits, now)
    in_force = {x.id: x for task in tasks if task.in_use for x in limits.get(task.name, ())}
    return Overview(
        store=store,
        at=to_datetime(now),
        tasks=tasks,
        workers=staff.workers,
        flows=await _flows(reader, staff.running),
        limits=await limit_uses(reader, list(in_force.values()), staff.held, now),
        schedules=await _schedules(reader, staff.schedules),
        incoming=await reader.value("SELECT count(*) FROM asyncq_inbox"),
    )


def _state(present: bool, has_jobs: bool, stopping: bool, silence: int) -> WorkerState:
    if not present:
        return "dead"
    if has_jobs and silence > SILENCE:
        return "unresponsive"
    return "stopping" if stopping else "busy" if has_jobs else "idle"


async def _tasks(
    reader: Reader, staff: _Staff, limits: Mapping[str, Sequence[Limit]], now: int
) -> list[TaskSummary]:
    counters: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for task, name, n in await reader.fetch("SELECT task, name, n FROM asyncq_counts"):
        counters[task][name] = n
    paused = await paused_tasks(reader)
    throughputs = await activity.throughputs(reader, now)
    with_ready_jobs = [task for task, counted in counters.items() if counted["ready"]]
    waits = await oldest_waits(reader, with_ready_jobs, staff.running, now)
    summaries = []
    for task in sorted({*counters, *limits, *paused}):
        counted = counters[task]
        summary = TaskSummary(
            name=task,
            counts={state: counted[state] for state in JobState},
            oldest_wait=waits.get(task),
            throughput=throughputs.get(task, 0),
            paused=task in paused,
            limits=[limit.label for limit in limits.get(task, ())],
            workers=staff.serving[task],
            endings={JobState(end): counted[end] + counted[f"was {end}"] for end in FINISHED},
            waits=_histogram(counted, "wait"),
            runs=_histogram(counted, "run"),
        )
        summaries.append(summary)
    return summaries


def _histogram(counted: Counter[str], name: str) -> Histogram:
    counts = [counted[f"{name} {n}"] for n in range(len(BUCKETS) + 1)]
    return Histogram(bounds=BUCKETS, counts=counts, total=counted[f"{name} sum"] / SECOND)


async def _flows(reader: Reader, running: list[int]) -> list[FlowShare]:
    rows = await reader.fetch(
        "SELECT grp IS NULL, coalesce(grp, task), count(*) FROM asyncq_jobs WHERE id = ANY($1) "
        "GROUP BY 1, 2 ORDER BY 3 DESC, 2",
        running,
    )
    return [
        FlowShare(kind="task" if ungrouped else "group", name=name, running=count)
        for ungrouped, name, count in rows
    ]


async def _schedules(reader: Reader, attended: set[str]) -> list[ScheduleSummary]:
    sql = "SELECT name, task, timing, next_at, job FROM asyncq_schedules ORDER BY task, name"
    return [
        ScheduleSummary(
            name=name,
            task=task,
            timing=timing,
            next_at=to_datetime(next_at) if name in attended and next_at < NEVER else None,
            last_job=job,
        )
        for name, task, timing, next_at, job in await reader.fetch(sql)
    ]
