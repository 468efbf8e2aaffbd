"""The overview. It comes from counters and workers' rows, so stored jobs do not slow it."""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence

from asyncq.reports import history, schedule_list, setting_list
from asyncq.reports.limit_use import limit_uses
from asyncq.reports.meter import BUCKETS, PERIOD
from asyncq.store.interface import Reader
from asyncq.tables import counts, inbox, infos, permits, settings, task_settings, workers
from asyncq.tables.oldest_waits import oldest_waits
from asyncq.tables.workers import WorkerRow
from asyncq.values.info import FINISHED, UNFINISHED, JobState
from asyncq.values.limits import Limit
from asyncq.values.overview import (
    FlowShare,
    Histogram,
    Overview,
    TaskSummary,
    WorkerState,
    WorkerSummary,
)
from asyncq.values.settings import EVERYTHING, name_of
from asyncq.values.times import SECOND, to_datetime

# A worker with jobs reports every PERIOD. One that has missed two reports is not merely late.
SILENCE = 2 * PERIOD + 2 * SECOND


_MOST_LISTED = 100


class _Workers:
    """The workers' rows, added up."""

    def __init__(self, rows: list[WorkerRow], present: set[int], now: int) -> None:
        self.workers: list[WorkerSummary] = []
        self.running: list[int] = []
        self.held: Counter[str] = Counter()
        self.serving: Counter[str] = Counter()
        for row in rows:
            self.running += row.running
            self.held.update(row.holds)
            state = _state(
                row.token in present,
                len(row.running) > row.slotless,
                row.stopping,
                now - row.seen_at,
            )
            if state in ("idle", "busy"):
                self.serving.update(row.tasks)
            if row.running or state != "dead":
                summary = WorkerSummary(
                    id=row.id,
                    host=row.host,
                    pid=row.pid,
                    state=state,
                    slots=row.slots,
                    running=len(row.running) - row.slotless,
                    tasks=row.tasks,
                    started_at=to_datetime(row.started_at),
                    silent_for=max(now - row.seen_at, 0) / SECOND,
                )
                self.workers.append(summary)


async def overview(
    reader: Reader, store: str, local_limits: Mapping[str, Sequence[Limit]]
) -> Overview:
    """`local_limits` stands in for tasks that no worker has described."""
    now = await reader.time()
    rows = await workers.read_all(reader)
    totals = _Workers(rows, await reader.find_present([row.token for row in rows]), now)
    limits = {**local_limits, **await task_settings.read_limits(reader)}
    current = await settings.read_for_gates(
        reader, ((x, x.id) for xs in limits.values() for x in xs)
    )
    limits = {task: [current.resized(x, x.id) for x in its] for task, its in limits.items()}
    tasks = await _tasks(reader, totals, limits, now)
    in_force = {x.id: x for task in _limited(tasks, local_limits) for x in limits.get(task, ())}
    # Between workers, any limit may come back, and an operator must see how it is set.
    settable = in_force if totals.serving else {x.id for its in limits.values() for x in its}
    totals.held.update(await permits.count_fullest(reader))
    listed, more = await setting_list.newest(reader, settable, _MOST_LISTED)
    return Overview(
        store=store,
        at=to_datetime(now),
        tasks=tasks,
        workers=totals.workers,
        flows=await _flows(reader, totals.running),
        limits=await limit_uses(reader, list(in_force.values()), totals.held, now),
        schedules=await schedule_list.read(reader, (), _MOST_LISTED),
        settings=listed,
        more_settings=more,
        paused=bool(await settings.read(reader, [name_of("pause", EVERYTHING)])),
        incoming=await inbox.count(reader),
    )


def _limited(tasks: list[TaskSummary], local: Container[str]) -> list[str]:
    """The tasks whose limits hold. The store also has those of tasks that a deploy has removed."""
    return [task.name for task in tasks if task.workers] or [
        task.name
        for task in tasks
        if any(task.counts[JobState(state)] for state in UNFINISHED)
        or (task.in_use and task.name in local)
    ]


def _state(present: bool, has_jobs: bool, stopping: int, silence: int) -> WorkerState:
    if not present:
        return "dead"
    if has_jobs and silence > SILENCE:
        return "unresponsive"
    return "stopping" if stopping else "busy" if has_jobs else "idle"


async def _tasks(
    reader: Reader, totals: _Workers, limits: Mapping[str, Sequence[Limit]], now: int
) -> list[TaskSummary]:
    counters: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for task, name, n in await counts.read_all(reader):
        counters[task][name] = n
    paused = await task_settings.read_paused(reader)
    throughputs = await history.throughputs(reader, now)
    with_ready_jobs = [task for task, counted in counters.items() if counted["ready"]]
    waits = await oldest_waits(reader, with_ready_jobs, totals.running, now)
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
            workers=totals.serving[task],
            endings={JobState(end): counted[end] + counted[f"was {end}"] for end in FINISHED},
            waits=_histogram(counted, "wait"),
            runs=_histogram(counted, "run"),
        )
        summaries.append(summary)
    return summaries


def _histogram(counted: Counter[str], name: str) -> Histogram:
    buckets = [counted[f"{name} {n}"] for n in range(len(BUCKETS) + 1)]
    return Histogram(bounds=BUCKETS, counts=buckets, total=counted[f"{name} sum"] / SECOND)


async def _flows(reader: Reader, running: list[int]) -> list[FlowShare]:
    return [
        FlowShare(kind="group" if flow.is_group else "task", name=flow.name, running=flow.jobs)
        for flow in await infos.count_by_flow(reader, running)
    ]
