"""What users do to stored jobs: cancel, retry, reschedule, pause, and end a session."""

from collections import Counter

from asyncq.lifecycle import cascades, deduplication, rewinding, transitions
from asyncq.lifecycle.inbox import admit_inbox
from asyncq.lifecycle.transitions import end, expire, merge_twins, place
from asyncq.tables import dependencies, sessions, task_settings
from asyncq.tables.cascades import Cascade
from asyncq.tables.job_row import WHOLE_BATCH, JobRow
from asyncq.tables.sessions import Expiry
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.tables.workers import give_notice
from asyncq.values.errors import UsageError
from asyncq.values.info import RETRYABLE, UNFINISHED
from asyncq.values.workflows import NEW


async def cancel(work: UnitOfWork, ids: list[int], states: frozenset[str]) -> list[int]:
    """Cancel those jobs that are still in one of `states`, and give their ids."""
    rows = [
        row
        for row in await work.load(ids)
        if row.finished_at is None
        and not row.cancelling
        and (row.state if row.worker is None else "running") in states
    ]
    await transitions.cancel(work, rows)
    return [row.id for row in rows]


async def cancel_by_handle(work: UnitOfWork, job: int) -> list[int]:
    """A second time, this ends a workflow without waiting for its cleanup."""
    rows = [row for row in await work.load([job]) if row.finished_at is None]
    if insisted := [row for row in rows if row.cancelling and row.stage > NEW]:
        await end(work, insisted, "cancelled")
        give_notice(work)
        return [job]
    return await cancel(work, [job], frozenset(UNFINISHED))


async def retry(work: UnitOfWork, ids: list[int], states: frozenset[str]) -> list[int]:
    """Bring jobs back with their skipped descendants, and give the ids of all that came back."""
    rows = [row for row in await work.load(ids) if row.state in RETRYABLE and row.state in states]
    bound = await rewinding.find_bound_steps(work, rows)
    back: dict[int, JobRow] = {}
    for row in rows:
        if row.id in bound or row.id in back:
            continue
        if row.stage > NEW:
            if await rewinding.find_obstacle(work, row):
                continue
            back |= {step.id: step for step in await rewinding.rewind(work, row)}
        back[row.id] = row
    return await _bring_back(work, list(back.values()))


async def retry_by_handle(work: UnitOfWork, job: int, from_step: int | None) -> list[int]:
    """Where `retry` would leave the job out, this raises an error that says why."""
    for row in await work.load([job]):
        if from_step is not None and not row.stage:
            raise UsageError(f"Job {job} is no workflow, so it has no steps. Leave from_step out.")
        if row.state not in RETRYABLE:
            break
        if await rewinding.find_bound_steps(work, [row]):
            raise UsageError(
                f"Job {job} is a step of workflow {row.workflow}, which has gone past it. "
                "Retry the workflow instead."
            )
        if row.stage <= NEW:
            return await _bring_back(work, [row])
        if obstacle := await rewinding.find_obstacle(work, row, from_step):
            raise obstacle
        return await _bring_back(work, [*await rewinding.rewind(work, row, from_step), row])
    return []


async def _bring_back(work: UnitOfWork, rows: list[JobRow]) -> list[int]:
    back = await _revive(work, rows)
    cascade = Cascade("revive", [row.id for row in back if row.linked])
    return await revive_descendants(work, cascade, back)


async def revive_descendants(work: UnitOfWork, cascade: Cascade, back: list[JobRow]) -> list[int]:
    """`back` are jobs that have just come back. Give their ids, and those of the descendants."""

    async def revive(rows: list[JobRow]) -> list[JobRow]:
        bound = await rewinding.find_bound_steps(work, rows)
        return await _revive(work, [row for row in rows if row.id not in bound])

    if cascade.parents:
        back = back + await cascades.descend(work, cascade, "skipped", revive)
    await merge_twins(work, [row for row in back if row.twin])
    return [row.id for row in back]


async def _revive(work: UnitOfWork, rows: list[JobRow]) -> list[JobRow]:
    """Bring back those jobs whose lost parents all come back too."""
    lost_parents: Counter[int] = Counter()
    children_of: dict[int, list[int]] = {}
    if children := [row.id for row in rows if row.pending]:
        for parent, child in await dependencies.edges_from_lost_parents(work, children):
            lost_parents[child] += 1
            children_of.setdefault(parent, []).append(child)
    by_id = {row.id: row for row in rows}
    revived = [row for row in rows if not lost_parents[row.id]]
    for row in revived:
        for child in children_of.get(row.id, ()):
            lost_parents[child] -= 1
            revived += [] if lost_parents[child] else [by_id[child]]
        row.failures = row.crashes = 0
        row.finished_at = row.error = row.progress = row.message = None
        row.refused_at = row.refused_by = None
        row.batch = row.batch and WHOLE_BATCH
        if row.expires_at is not None and row.expires_at <= work.now:
            row.expires_at = None  # or it could never run
        row.run_at = max(work.now, row.not_before or 0)
        row.state = "waiting"
    await place(work, revived)
    return revived


async def reschedule(
    work: UnitOfWork, job: int, delay: int | None, at: int | None, priority: int | None
) -> list[int]:
    """A parked workflow keeps its own times."""
    is_timed = delay is not None or at is not None
    for row in await work.load([job]):
        if row.finished_at is not None or row.worker is not None or (is_timed and row.is_under_way):
            break
        if priority is not None:
            row.priority = priority
        if is_timed:
            if row.merge_key and row.wait_kind == "at" and row.started_at is None:
                row.merge_key ^= deduplication.mark_of_time(row.not_before or 0)
            row.run_at = row.not_before = max(
                work.now + (delay or 0) if at is None else at, work.now
            )
            row.wait_kind = "at" if at is not None and not row.twin else None
        await place(work, [row])
        return [job]
    return []


async def set_paused(work: UnitOfWork, task: str, paused: bool) -> None:
    await task_settings.set_paused(work, task, paused)
    give_notice(work)


async def end_session(work: UnitOfWork, expiry: Expiry) -> tuple[int, Expiry | None]:
    """Expire one piece of the session's queued `as_user` jobs. Give their number, and the rest.

    Children go first, so that they expire and are not skipped. `place` expires any that come later.
    """
    await admit_inbox(work)
    ids, before_job = await sessions.next_jobs(work, expiry, cascades.PIECE)
    await sessions.mark_ended(work, expiry.digest, before_job)
    await expire(work, queued := [row for row in await work.load(ids) if row.worker is None])
    return len(queued), expiry._replace(before_job=before_job) if before_job else None
