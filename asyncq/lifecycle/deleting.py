"""Deleting finished jobs. A workflow's steps, log and signals go with it, piece by piece."""

from asyncq.lifecycle import ordering, transitions
from asyncq.tables import cascades, dependencies, history, jobs, signals, workflows
from asyncq.tables.cascades import Cascade
from asyncq.tables.job_row import JobRow
from asyncq.tables.unit_of_work import UnitOfWork

PIECE = 1_000  # steps


async def delete(work: UnitOfWork, ids: list[int], states: frozenset[str]) -> list[int]:
    """Delete those finished jobs that no remaining job may still need, and give their ids."""
    finished = await jobs.read_finished(work, ids)
    return await delete_unneeded(work, [job for job in finished if job.state in states])


async def delete_unneeded(work: UnitOfWork, finished: list[jobs.FinishedJob]) -> list[int]:
    going = {job.id: job for job in finished if not job.is_step}
    if linked := [job.id for job in going.values() if job.linked]:
        parents_of = await dependencies.group_needy_children(work, linked)
        staying = [child for child in parents_of if child not in going]
        while staying:
            for parent in parents_of.pop(staying.pop(), ()):
                if going.pop(parent, None):
                    staying.append(parent)
    if going:
        await jobs.delete(work, going.values())
    if halted := [job.halted_line for job in going.values() if job.halted_line]:
        await transitions.place(work, await ordering.call_next(work, halted))
    if gone := [job.id for job in going.values() if job.stage]:
        await signals.erase(work, gone)
        await cascades.save(work, [Cascade("erase", gone)])
    return list(going)


async def erase_piece(work: UnitOfWork, cascade: Cascade) -> None:
    """For workflows that were deleted."""
    work.need_lock()
    gone = list(cascade.parents)
    steps = await work.load(await workflows.find_steps(work, gone, PIECE))
    await disown(work, steps)
    if not await history.erase_some(work, gone, 5 * PIECE) or len(steps) == PIECE:
        await cascades.save(work, [cascade])


async def disown(work: UnitOfWork, steps: list[JobRow]) -> None:
    """Delete steps. One that is still stopping, or that another job needs, stays as a mere job."""
    for row in steps:
        row.workflow = row.entry = None
    await transitions.cancel(work, steps)
    await work.flush()
    await delete_unneeded(work, await jobs.read_finished(work, [row.id for row in steps]))
