"""Why an unfinished job is not running, in words."""

import json
from collections.abc import Mapping, Sequence

from asyncq.tables import (
    dependencies,
    infos,
    lines,
    permits,
    rates,
    settings,
    task_settings,
    twins,
    workers,
    workflows,
)
from asyncq.tables.infos import QueuedJob
from asyncq.tables.unit_of_work import JobReader
from asyncq.values.info import QUEUED, JobInfo
from asyncq.values.limits import Limit
from asyncq.values.settings import EVERYTHING, Settings, names_for
from asyncq.values.times import LATEST, to_text
from asyncq.values.workflows import BEGUN, PARKED

type _Limits = Mapping[str, Sequence[Limit]]

_WAITS = {"retry": "waiting to retry", "snooze": "snoozed"}


async def explained_infos(
    reader: JobReader, ids: list[int], local_limits: Mapping[str, Sequence[Limit]]
) -> list[JobInfo]:
    """Jobs with their reasons. `local_limits` stands in for tasks that no worker has described."""
    found = await infos.read(reader, ids)
    if not (queued := [info.id for info in found if info.state in QUEUED]):
        return found
    jobs = await infos.read_queued(reader, queued)
    now = await reader.time()
    paused = await task_settings.read_paused(reader)
    known = await _tasks_of_live_workers(reader)
    limits = {**local_limits, **await task_settings.read_limits(reader)}
    names = {
        name
        for job in jobs
        for name in names_for(
            job.task, job.group, limits.get(job.task, ()), json.loads(job.keys or "{}")
        )
    }
    current = await settings.read(reader, names)
    closed = await _closed_gates(reader, jobs, limits, current, now)
    reasons = {}
    for job in jobs:
        parts = [await _own_reason(reader, job, now)]
        parts.append(f"task {job.task!r} is paused" if job.task in paused else None)
        parts.append(f"group {job.group!r} is paused" if current.is_paused(job.group) else None)
        parts.append("the queue is paused" if current.get("pause", EVERYTHING) else None)
        parts += closed.get(job.id, ())
        parts.append(None if job.task in known else f"no live worker knows task {job.task!r}")
        reasons[job.id] = "; ".join(filter(None, parts)) or _waiting_for_a_slot(job, current)
    return [info.model_copy(update={"reason": reasons.get(info.id)}) for info in found]


async def _own_reason(reader: JobReader, job: QueuedJob, now: int) -> str | None:
    if job.pending == PARKED:
        return await _awaited_by_workflow(reader, job)
    if pending := job.pending:
        parents = await dependencies.unmet_parents(reader, job.id, limit=5)
        if not parents:
            return "waiting its turn among its parent's many children"
        rest = f" and {pending - len(parents):,} more" if pending > len(parents) else ""
        return f"waiting for job{'s' * (pending > 1)} {', '.join(map(str, parents))}{rest}"
    if job.line_behind and (first := await lines.read_first(reader, job.line_behind)):
        if first.state == "failed":
            return f"its order is halted by job {first.id}, which failed; retry or delete that"
        return f"waiting its turn in its order, behind job {first.id}"
    if job.state == "waiting" and job.twin:
        active = await twins.find_active(reader, [job.twin])
        return f"waiting for its twin, job {active.get(job.twin)}"
    if job.run_at <= now:
        return job.misfit and f"waiting for a worker whose code it fits: {job.misfit}"
    if job.run_at == job.not_before:
        return f"scheduled for {to_text(job.run_at)}"
    what = _WAITS.get(job.wait_kind or "", "waiting to run again")
    return f"{'debounced' if job.started_at is None else what} until {to_text(job.run_at)}"


async def _awaited_by_workflow(reader: JobReader, workflow: QueuedJob) -> str:
    steps = await workflows.name_unfinished_steps(reader, workflow.id, limit=6)
    names = [f"job {job} ({task})" for job, task in reversed(steps[:5])]
    listed = ", ".join(names) + (" and more" if len(steps) > 5 else "")
    parts = [listed and f"waiting for its step{'s' * (len(steps) > 1)}, {listed}", workflow.awaits]
    return "; ".join(filter(None, parts)) or "waiting for nothing that can come; cancel it"


async def _tasks_of_live_workers(reader: JobReader) -> set[str]:
    serving = [worker for worker in await workers.read_all(reader) if not worker.stopping]
    present = await reader.find_present([worker.token for worker in serving])
    return {task for worker in serving if worker.token in present for task in worker.tasks}


async def _closed_gates(
    reader: JobReader, jobs: list[QueuedJob], limits: _Limits, current: Settings, now: int
) -> dict[int, list[str]]:
    bound = [
        (job.id, binding)
        for job in jobs
        if job.state == "ready" and job.stage != BEGUN
        for binding in (
            *current.bind(limits.get(job.task, ()), json.loads(job.keys or "{}")),
            *current.throttles(job.task, job.group, bool(job.stage)),
        )
    ]
    if not bound:
        return {}
    held, _ = await workers.read_others(reader, worker=0)
    held.update(await permits.count(reader, {binding.gate for _, binding in bound}))
    wanted = {gate: limit for _, (limit, gate, _) in bound if limit.interval}
    buckets = await rates.read_buckets(reader, wanted, now)
    closed: dict[int, list[str]] = {}
    for job, (limit, gate, cost) in bound:
        key = gate.removeprefix(limit.gate(""))
        text = f"waiting for {limit.label}" + (f" for key {key!r}" if limit.key_id else "")
        if limit.interval and (opens_at := buckets[gate].opens_at(limit, cost)) > now:
            for_cost = "" if cost == 1 else f" for its cost of {cost:.10g}"
            closed.setdefault(job, []).append(
                f"{text}, which opens{for_cost} at {to_text(min(opens_at, LATEST))}"
            )
        elif not limit.interval and held[gate] >= limit.size:
            closed.setdefault(job, []).append(text)
    return closed


def _waiting_for_a_slot(job: QueuedJob, current: Settings) -> str:
    text = (
        "waiting for its batch to fill, or for a free slot"
        if job.batch < 0
        else "waiting for a free slot"
    )
    weight = current.weight(job.task, job.group)
    return text if weight == 1 else f"{text}, with weight {weight:g}"
