"""The two transitions that every change of state comes down to: `place` and `end`."""

import json
from collections.abc import Collection

from asyncq.lifecycle import cascades, deduplication, lanes, ordering, workflow_news
from asyncq.tables import infos, journal, permits, sessions, twins, workflows
from asyncq.tables.cascades import Cascade
from asyncq.tables.job_row import JobRow
from asyncq.tables.lines import BEHIND
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.tables.workers import give_notice
from asyncq.values.drafts import Policy
from asyncq.values.times import to_text
from asyncq.values.workflows import BEGUN, NEW, PARKED


async def place(work: UnitOfWork, rows: list[JobRow], newest: bool = False) -> None:
    """Give each job the state that its parents, order, time, twin and session call for."""
    if expired := await _signed_out(work, rows):
        rows = [row for row in rows if row.id not in expired]
    vacated = deduplication.active_keys(rows)
    now = work.now
    ready = []
    taken = await deduplication.taken_keys(work, rows)
    if joining := [row for row in rows if row.line and not row.line_turn]:
        rows = list(dict.fromkeys(rows + await ordering.join(work, joining)))
    for row in rows:
        if row.stored:
            row.lane = row.worker = None
        if row.expires_at is not None:
            row.wake_at = row.expires_at
        if row.wake_at is not None:
            work.note_due(row.wake_at)
        if row.pending or row.line_turn == BEHIND:
            row.state = "waiting"
        elif row.run_at > now and row.stage != BEGUN:
            row.state = "scheduled"
            work.note_due(row.run_at)
        elif row.twin in taken and row.stage != BEGUN:
            row.state = "waiting"  # only one twin at a time is ready or running
        else:
            if row.state == "waiting":
                row.run_at = now
            row.state = "ready"
            ready.append(row)
            if row.twin:
                taken.add(row.twin)
    if ready:
        if taken:
            await deduplication.update_arguments(work, ready)
        await lanes.enter(work, ready, newest)
    if vacated:
        await _call_next_twins(work, vacated - taken)
    if expired:
        await expire(work, list(expired.values()))


async def expire(work: UnitOfWork, rows: list[JobRow]) -> None:
    for row in rows:
        row.error = "Its session has ended."
    await end(work, rows, "expired")


async def ring(work: UnitOfWork, rows: list[JobRow]) -> None:
    """For jobs whose `wake_at` has come: parked workflows, and jobs that expire."""
    late = [row for row in rows if row.pending != PARKED]
    await place(work, workflow_news.wake(rows))
    for row in late:
        row.wake_at = None  # one that runs gets it again if it is put back
    for row in (late := [row for row in late if row.worker is None]):
        row.error = f"It expired at {to_text(row.expires_at or 0)}, before it could start."
    await end(work, late, "expired")


async def merge_twins(work: UnitOfWork, rows: list[JobRow]) -> None:
    """Merge jobs that were placed to run again with the twins that wait beside them."""
    if heirs := await deduplication.merge_reruns(work, rows):
        await place(work, heirs)


async def end(work: UnitOfWork, rows: list[JobRow], state: str) -> None:
    """End jobs, in whichever way, and settle all that follows from it."""
    if not rows:
        return
    vacated = deduplication.active_keys(rows)
    await _close(work, rows, state)
    if parents := [row.id for row in rows if row.linked]:
        if state == "succeeded":
            await release_children(work, Cascade("release", parents))
        else:
            job = f"Job {parents[0]}" if len(parents) == 1 else "A job"
            cause = f"{job}, which it depends on, ended {state}."
            await skip_descendants(work, Cascade("skip", parents, cause=cause))
    await _call_next_twins(work, vacated)


async def cancel(work: UnitOfWork, rows: list[JobRow]) -> None:
    """A running job ends once its worker has stopped it, and a workflow once it has cleaned up.

    Until then, each keeps its limits.
    """
    rows = [row for row in rows if row.finished_at is None and not row.cancelling]
    stopping = [row for row in rows if row.worker is not None or row.stage > NEW]
    for row in stopping:
        row.cancelling = row.linked = 1
    if any(row.worker is not None for row in stopping):
        give_notice(work)
    await end(work, [row for row in rows if not row.cancelling], "cancelled")
    if woken := workflow_news.wake(stopping):
        await place(work, woken)


async def cancel_steps(work: UnitOfWork, workflow_ids: list[int]) -> None:
    await work.flush()
    steps = await workflows.find_unfinished_steps(work, workflow_ids)
    await cancel(work, await work.load(step for _, step in steps))


async def _wind_up(work: UnitOfWork, rows: list[JobRow]) -> None:
    """For workflows that have ended. One that fitted no worker's code is left ready to go on."""
    for row in rows:
        if row.pending == PARKED:
            row.pending = 0
        if row.state != "failed":
            row.refused_at = row.refused_by = None
    await permits.release(work, [row.id for row in rows])
    if given_up := [row.id for row in rows if row.refused_at is None and row.may_have_steps]:
        await cancel_steps(work, given_up)


async def _close(work: UnitOfWork, rows: list[JobRow], state: str) -> None:
    for row in rows:
        row.state = state
        row.finished_at = work.now
        row.lane = row.worker = row.wake_at = None
        if not (state == "failed" and row.has_diverged):  # that one cleans up after its retry
            row.cancelling = 0
    sessions_of = await sessions.of_jobs(work, rows)
    merged = await deduplication.merged_ids(work, rows)
    quiet = []
    for row in rows:
        if row.id in sessions_of or row.progress or row.id in merged:
            ids, heard_by = [row.id, *merged.get(row.id, ())], listeners(row, sessions_of)
            work.events.append(journal.Entry(state, ids, row.progress, row.message, heard_by))
        else:
            quiet.append(row.id)
    if quiet:
        work.events.append(journal.Entry(state, quiet))
    if reporting := [row for row in rows if row.on_finished]:
        await _enqueue_on_finished(work, reporting, sessions_of)
    if in_line := [row for row in rows if row.line_turn]:
        await place(work, await ordering.leave(work, in_line))
    if begun := [row for row in rows if row.stage > NEW]:
        await _wind_up(work, begun)
    if woken := await workflow_news.tell_of_endings(work, rows):
        await place(work, woken)


def listeners(row: JobRow, sessions_of: dict[int, dict[str, str]]) -> list[str]:
    """The digests of the sessions that hear of a job. They hear of a workflow, not its steps."""
    return [] if row.workflow else list(sessions_of.get(row.id, ()))


async def _enqueue_on_finished(
    work: UnitOfWork, rows: list[JobRow], sessions_of: dict[int, dict[str, str]]
) -> None:
    await work.flush()
    by_id = {info.id: info for info in await infos.read(work, [row.id for row in rows])}
    wanted = [(row, s) for row in rows for s in sessions_of.get(row.id, {"": ""}).values()]
    notices = []
    for job_id, (row, session) in zip(await work.reserve_ids(len(wanted)), wanted, strict=True):
        parameter, policy = json.loads(row.on_finished or "")
        args = f"{{{json.dumps(parameter)}:{by_id[row.id].model_dump_json()}}}"
        notice = JobRow.new(job_id, Policy(*policy), args, work.now)
        notice.grp, notice.trace = row.grp, row.trace
        if session:
            sessions.join(work, notice, session)
        work.add(notice)
        notices.append(notice)
    await place(work, notices)


async def release_children(work: UnitOfWork, cascade: Cascade) -> None:
    parents_of = await cascades.next_children(work, cascade)
    children = await work.load(sorted(parents_of))
    for row in children:
        for parent in parents_of[row.id]:
            row.pending -= 1
            if row.merge_key is not None:
                row.merge_key ^= deduplication.mark_of(parent)
    if free := [row for row in children if not row.pending and row.state == "waiting"]:
        await place(work, free)


async def skip_descendants(work: UnitOfWork, cascade: Cascade) -> None:
    async def skip(rows: list[JobRow]) -> list[JobRow]:
        for row in rows:
            row.error = cascade.cause
        await _close(work, rows, "skipped")
        return rows

    await cascades.descend(work, cascade, "waiting", skip)


async def _signed_out(work: UnitOfWork, rows: list[JobRow]) -> dict[int, JobRow]:
    if not (as_user := [row for row in rows if row.as_user]):
        return {}
    ended = await sessions.find_ended(work, {row.session for row in as_user if row.session})
    return {row.id: row for row in as_user if not row.session or row.session in ended}


async def _call_next_twins(work: UnitOfWork, keys: Collection[str]) -> None:
    if keys and (rows := await twins.load_next(work, keys)):
        await place(work, rows)
