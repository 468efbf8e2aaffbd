"""What users do to stored jobs: cancel, retry, delete, pause, and end a session."""

from collections import Counter
from functools import partial

from asyncq.lifecycle import cascades
from asyncq.lifecycle.inbox import admit_inbox
from asyncq.lifecycle.transitions import end, expire, merge_twins, place
from asyncq.tables import dependencies, jobs, sessions, task_settings
from asyncq.tables.cascades import Cascade
from asyncq.tables.job_row import JobRow
from asyncq.tables.sessions import Expiry
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.tables.workers import give_notice
from asyncq.values.info import QUEUED, RETRYABLE


async def cancel(work: UnitOfWork, ids: list[int], states: frozenset[str]) -> list[int]:
    """Cancel those jobs that are still in one of `states`, and give their ids."""
    rows = [row for row in await work.load(ids) if not row.cancelling]
    running = [row for row in rows if row.worker is not None and "running" in states]
    queued = [r for r in rows if r.worker is None and r.state in QUEUED and r.state in states]
    # A running job ends once its worker has stopped it, and keeps its limits until then.
    for row in running:
        row.cancelling = row.linked = 1
    if running:
        give_notice(work)
    await end(work, queued, "cancelled")
    return [row.id for row in running + queued]


async def retry(work: UnitOfWork, ids: list[int], states: frozenset[str]) -> list[int]:
    """Bring jobs back with their skipped descendants, and give the ids of all that came back."""
    rows = [row for row in await work.load(ids) if row.state in RETRYABLE and row.state in states]
    back = await _revive(work, rows)
    cascade = Cascade("revive", [row.id for row in back if row.linked])
    return await revive_descendants(work, cascade, back)


async def revive_descendants(work: UnitOfWork, cascade: Cascade, back: list[JobRow]) -> list[int]:
    """`back` are jobs that have just come back. Give their ids, and those of the descendants."""
    if cascade.parents:
        back = back + await cascades.descend(work, cascade, "skipped", partial(_revive, work))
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
        row.run_at = max(work.now, row.not_before or 0)
        row.state = "waiting"
    await place(work, revived)
    return revived


async def delete(work: UnitOfWork, ids: list[int], states: frozenset[str]) -> list[int]:
    """Delete those finished jobs that no remaining job may still need, and give their ids."""
    finished = await jobs.read_finished(work, ids)
    return await delete_unneeded(work, [job for job in finished if job.state in states])


async def delete_unneeded(work: UnitOfWork, finished: list[jobs.FinishedJob]) -> list[int]:
    going = {job.id: job for job in finished}
    if linked := [job.id for job in finished if job.linked]:
        parents_of = await dependencies.group_needy_children(work, linked)
        staying = [child for child in parents_of if child not in going]
        while staying:
            for parent in parents_of.pop(staying.pop(), ()):
                if going.pop(parent, None):
                    staying.append(parent)
    if going:
        await jobs.delete(work, going.values())
    return list(going)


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
