"""Why an unfinished job is not running, in words."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from asyncq.info import QUEUED, JobInfo
from asyncq.limits import Limit
from asyncq.scheduling import rates, workers
from asyncq.scheduling.infos import read_infos, state_of
from asyncq.scheduling.limit_ids import stored_limits
from asyncq.store.interface import Reader
from asyncq.times import to_text

_DETAILS = """
    SELECT id, task, state, pending, twin, run_at, not_before, wait_kind, started_at,
        CASE WHEN refused_at IS NOT NULL THEN error END, keys
"""
_WAITS = {"retry": "waiting to retry", "snooze": "snoozed"}


async def explained_infos(
    reader: Reader, ids: list[int], local_limits: Mapping[str, Sequence[Limit]]
) -> list[JobInfo]:
    """Jobs with their reasons. `local_limits` stands in for tasks that no worker has described."""
    infos = await read_infos(reader, ids)
    queued = [info.id for info in infos if info.state in QUEUED]
    if not queued:
        return infos
    rows = await reader.fetch(f"{_DETAILS} FROM asyncq_jobs WHERE id = ANY($1)", queued)
    now = await reader.time()
    paused = await workers.paused_tasks(reader)
    known = await _tasks_of_live_workers(reader)
    closed = await _closed_gates(reader, rows, local_limits, now)
    reasons = {}
    for row in rows:
        job, task = row[:2]
        parts = [await _own_reason(reader, row, now)]
        parts.append(f"task {task!r} is paused" if task in paused else None)
        parts += closed.get(job, ())
        parts.append(None if task in known else f"no live worker knows task {task!r}")
        reasons[job] = "; ".join(filter(None, parts)) or "waiting for a free slot"
    return [info.model_copy(update={"reason": reasons.get(info.id)}) for info in infos]


async def _own_reason(reader: Reader, row: Sequence[Any], now: int) -> str | None:
    job, _, state, pending, twin, run_at, not_before, wait_kind, started_at, misfit, _ = row
    if pending:
        parents = await reader.column(
            "SELECT parent FROM asyncq_edges "
            f"WHERE child = $1 AND {state_of('parent')} <> 'succeeded' LIMIT 5",
            job,
        )
        rest = f" and {pending - len(parents):,} more" if pending > len(parents) else ""
        return f"waiting for job{'s' * (pending > 1)} {', '.join(map(str, parents))}{rest}"
    if state == "waiting":
        sql = (
            "SELECT id FROM asyncq_jobs WHERE twin = $1 AND finished_at IS NULL AND state = 'ready'"
        )
        return f"waiting for its twin, job {await reader.value(sql, twin)}"
    if run_at <= now:
        return misfit and f"waiting for a worker whose code it fits: {misfit}"
    if run_at == not_before:
        return f"scheduled for {to_text(run_at)}"
    what = "debounced" if started_at is None else _WAITS.get(wait_kind, "waiting to run again")
    return f"{what} until {to_text(run_at)}"


async def _tasks_of_live_workers(reader: Reader) -> set[str]:
    rows = await reader.fetch("SELECT token, tasks FROM asyncq_workers WHERE stopping = 0")
    present = await reader.find_present([token for token, _ in rows])
    return {task for token, tasks in rows if token in present for task in json.loads(tasks)}


async def _closed_gates(
    reader: Reader, rows: Sequence[Sequence[Any]], local: Mapping[str, Sequence[Limit]], now: int
) -> dict[int, list[str]]:
    limits = {**local, **await stored_limits(reader)}
    gates: list[tuple[int, Limit, str | None]] = []
    for job, task, state, *_, keys in rows:
        values = {None: None} | json.loads(keys or "{}")
        if state == "ready":
            gates += [
                (job, x, values[x.key_id]) for x in limits.get(task, ()) if x.key_id in values
            ]
    if not gates:
        return {}
    held, _ = await workers.read_others(reader, 0, ())
    wanted = {limit.gate(key): limit for _, limit, key in gates if limit.interval}
    buckets = await rates.read_buckets(reader, wanted, now)
    closed: dict[int, list[str]] = {}
    for job, limit, key in gates:
        name = limit.gate(key)
        text = f"waiting for {limit.label}" + ("" if key is None else f" for key {key!r}")
        if limit.interval and (opens_at := buckets[name].opens_at(limit)) > now:
            closed.setdefault(job, []).append(f"{text}, which opens at {to_text(opens_at)}")
        elif not limit.interval and held[name] >= limit.size:
            closed.setdefault(job, []).append(text)
    return closed
