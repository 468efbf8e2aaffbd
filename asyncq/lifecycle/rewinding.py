"""Retrying a workflow: cutting its log back to before what ended it, or to a chosen position."""

from typing import NamedTuple

from asyncq.lifecycle import deleting, transitions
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
    await history.restart_timers(work, workflow.id, plan.timers)
    await signals.mark_unseen(work, workflow.id, plan.cut)
    await deleting.disown(work, plan.forgotten)
    workflow.stage = RETRIED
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
    log = (await history.read(work, [workflow.id]))[workflow.id]
    entries = [record for record in log if record.kind in ENTRY_KINDS]
    cause = min(filter(None, map(_cause_in, log)), default=NEVER)
    if from_step is None:
        cut = cause
        if later := next((r for r in entries if r.kind == "step" and r.seq > cut), None):
            return UsageError(
                f"Workflow {workflow.id} asked for more steps after what ended it, from "
                f"{later.name} at position {later.entry} on. They may have undone earlier ones. "
                "Say where it is to go on, with retry(from_step=n); 0 starts afresh."
            )
    elif from_step > len(entries):
        return UsageError(
            f"from_step is {from_step}, but the history of workflow {workflow.id} has only "
            f"{len(entries):,} entries, counted from 0."
        )
    elif from_step < len(entries):
        cut = entries[from_step].seq if from_step else 0
    else:
        cut = cause if entries and cause > entries[-1].seq else NEVER if entries else 0
    kept = [record for record in log if record.seq < cut]
    settled = {record.entry for record in kept if record.kind in ("seen", "dropped")}
    blamed = next((record.entry for record in log if record.seq == cause), None)
    timers = [
        record.seq
        for record in kept
        if record.due is not None
        and record.entry not in settled
        and (record.kind in ("start", "timeout") or record.entry == blamed)
    ]
    count = sum(record.seq < cut for record in entries)
    steps = await workflows.load_steps_to_rewind(work, workflow.id, count)
    forgotten = [row for row in steps if (row.entry or 0) >= count]
    restarted = [
        row
        for row in steps
        if (row.entry or 0) < count
        and row.entry not in settled
        and (row.cancelling or row.finished_at is not None)
    ]
    return _Plan(cut, timers, restarted, forgotten)


def _cause_in(record: Record) -> int | None:
    if record.kind == "blame":
        return record.ref
    return record.seq if record.kind in ("cancel", "overtime") else None
