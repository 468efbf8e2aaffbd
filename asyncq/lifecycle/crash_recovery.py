"""What becomes of a worker's jobs when it dies, or leaves."""

from collections.abc import Collection, Mapping

from asyncq.lifecycle import endings
from asyncq.lifecycle.endings import Kind, Outcome, Progress
from asyncq.tables import mail, workers
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.checks import MAX_INTEGER


async def recover(work: UnitOfWork, token: int) -> int:
    """Put back the jobs of a dead worker, and tell how many there were."""
    if await work.find_present([token]):
        return 0  # it came back while this waited for the write lock
    worker = await workers.find(work, token)
    return await leave(work, token, [], {}, "stopped" if worker and worker.stopping else "crashed")


async def leave(
    work: UnitOfWork,
    token: int,
    outcomes: list[Outcome],
    progress: Mapping[int, Progress],
    the_rest: Kind,
    going: Collection[int] = (),
) -> int:
    """Remove a worker. Its jobs meet their `outcomes`, or if they have none, `the_rest`.

    If some are still `going`, it stays on for just those.
    """
    if (worker := await workers.find(work, token)) is None:
        return 0
    await endings.prepare_follow_ups(work, outcomes)
    await endings.record_progress(work, worker.id, progress)
    await endings.record_outcomes(work, worker.id, outcomes)
    running = [job for job in worker.running if job not in going]
    await endings.record_outcomes(work, worker.id, [Outcome(job, the_rest) for job in running])
    if going:
        await workers.keep_only_for(work, worker.id, going)
    else:
        await workers.remove(work, worker.id)
        await mail.discard(work, worker.id, MAX_INTEGER)
    workers.give_notice(work)
    return len(running)
