"""Retrying a workflow: cutting its log back to before what ended it, or to a chosen position."""

from typing import NamedTuple

from asyncq.lifecycle import deleting, transitions, workflow_news
from asyncq.lifecycle.result_waits import mark_awaited
from asyncq.lifecycle.signalling import has_diverged
from asyncq.tables import history, signals, workflows
from asyncq.tables.history import Place
from asyncq.tables.job_row import JobRow
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.tables.workers import give_notice
from asyncq.values.errors import UsageError
from asyncq.values.times import NEVER
from asyncq.values.workflows import ENTRY_KINDS, NEW, RETRIED, Record


class _Plan(NamedTuple):
    cut: int  # the first record to forget
    timers: list[int]  # the records of those that start again
    restarted: list[JobRow]
    forgotten: list[JobRow]
    watch: Record | None  # the wait for a job's result that starts again


async def find_obstacle(
    work: UnitOfWork, workflow: JobRow, from_step: int | None = None
) -> UsageError | None:
    """Why the workflow, or one among the steps that it would start again, cannot be retried."""
    plan = await _plan(work, workflow, from_step)
    if isinstance(plan, UsageError):
        return plan
    for step in plan.restarted:
        if step.stage > NEW and (obstacle := await find_obstacle(work, step)):
            return UsageError(
                f"Workflow {workflow.id} cannot go on, because of its step at position "
                f"{step.entry}. Run that afresh with from_step={step.entry}. The cause: {obstacle}"
            )
    return None


async def rewind(work: UnitOfWork, workflow: JobRow, from_step: int | None = None) -> list[JobRow]:
    """Give the steps that must come back with it. It must have no obstacle."""
    if workflow.finished_at is None:  # its parent's ending has cancelled it
        await transitions.end(work, [workflow], "cancelled")
        give_notice(work)
    plan = await _plan(work, workflow, from_step)
    assert isinstance(plan, _Plan)
    await history.forget_from(work, Place(workflow.id, plan.cut))
    if from_step and plan.cut:
        await history.append(work, [(workflow.id, [Record(plan.cut, "rewound", work.now)])])
    if plan.watch and plan.watch.ref:
        await _watch_again(work, Place(workflow.id, plan.watch.seq), plan.watch.ref)
    await history.restart_timers(work, workflow.id, plan.timers)
    await signals.mark_unseen(work, workflow.id, plan.cut)
    await deleting.disown(work, plan.forgotten)
    workflow.stage = RETRIED
    if from_step is not None:
        workflow.cancelling = 0
    back = []
    for step in plan.restarted:
        if step.stage > NEW:
            back += await rewind(work, step)
        if step.finished_at is None:
            step.cancelling = 0  # if its worker has stopped it already, it is put back
        else:
            back.append(step)
    return back


async def find_bound_steps(work: UnitOfWork, rows: list[JobRow]) -> set[int]:
    """The steps among these that only a retry of their workflow can bring back."""
    if not (steps := [row for row in rows if row.workflow]):
        return set()
    owners = list({row.workflow or 0 for row in steps})
    standings = await workflows.read_standings(work, owners)
    going_on = {each.id for each in standings if each.finished_at is None or has_diverged(each)}
    settled = await history.find_settled_entries(work, list(going_on)) if going_on else set()
    return {r.id for r in steps if r.workflow not in going_on or (r.workflow, r.entry) in settled}


async def _plan(work: UnitOfWork, workflow: JobRow, from_step: int | None) -> _Plan | UsageError:
    work.need_lock()
    if from_step is None and workflow.has_diverged and workflow.finished_at is not None:
        return _Plan(NEVER, [], [], [], None)  # it goes on as if it had only been parked
    log = (await history.read(work, [workflow.id]))[workflow.id]
    entries = [record for record in log if record.kind in ENTRY_KINDS]
    cause = min(filter(None, map(_cause_in, log)), default=NEVER)
    if from_step is None:
        cut = cause
    elif from_step > len(entries):
        return UsageError(
            f"from_step is {from_step}, but the history of workflow {workflow.id} has only "
            f"{len(entries):,} entries, counted from 0."
        )
    elif from_step < len(entries):
        cut = entries[from_step].seq if from_step else 0
    elif entries:
        cut = cause if cause > entries[-1].seq else log[-1].seq + (log[-1].kind != "blame")
    else:
        cut = 0
    count = sum(record.seq < cut for record in entries)
    steps = await workflows.load_steps_to_rewind(work, workflow.id, count)
    forgotten = [row for row in steps if (row.entry or 0) >= count]
    # One that never started has undone nothing.
    if from_step is None and (ran := [row for row in forgotten if row.started_at is not None]):
        first = min(ran, key=lambda row: row.entry or 0)
        return UsageError(
            f"Workflow {workflow.id} asked for more steps after what ended it, from {first.task} "
            f"at position {first.entry} on. They may have undone earlier ones. Say where it is to "
            "go on, with retry(from_step=n); 0 starts afresh."
        )
    kept = [record for record in log if record.seq < cut]
    settled = {record.entry for record in kept if record.kind in ("seen", "dropped")}
    blamed = next((record.entry for record in log if record.seq == cause), None)
    unsettled = [record for record in kept if record.entry not in settled]
    timers = [
        record.seq
        for record in unsettled
        if record.due is not None
        and (record.kind in ("start", "timeout") or record.entry == blamed)
    ]
    restarted = [
        row
        for row in steps
        if (row.entry or 0) < count
        and row.entry not in settled
        and (row.cancelling or row.finished_at is not None)
    ]
    watch = next((r for r in unsettled if r.entry == blamed and r.kind == "result"), None)
    return _Plan(cut, timers, restarted, forgotten, watch)


async def _watch_again(work: UnitOfWork, place: Place, job_id: int) -> None:
    """The job whose failure ended the workflow may have been retried since."""
    for job in await work.load([job_id]):
        await history.watch(work, place, job.id)
        if job.finished_at is None:
            await mark_awaited(work, [job.id])
        else:
            await workflow_news.answer_watches(work, [(job.id, place)])


def _cause_in(record: Record) -> int | None:
    if record.kind == "blame":
        return record.ref
    return record.seq if record.kind in ("cancel", "overtime") else None
