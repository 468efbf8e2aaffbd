"""What becomes of a job when one of its attempts is over."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from asyncq.lifecycle import deduplication
from asyncq.lifecycle.admission import admit
from asyncq.lifecycle.inbox import admit_relatives
from asyncq.lifecycle.lanes import MOST_CRASHES
from asyncq.lifecycle.transitions import end, listeners, merge_twins, place
from asyncq.tables import (
    failures,
    journal,
    mail,
    permits,
    rates,
    result_waits,
    sessions,
    settings,
    signals,
    workers,
)
from asyncq.tables.failures import FailedAttempt
from asyncq.tables.job_row import WHOLE_BATCH, JobRow
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.checks import digest
from asyncq.values.drafts import Submission
from asyncq.values.info import FINISHED
from asyncq.values.limits import Limit
from asyncq.values.token_bucket import amount
from asyncq.values.workflows import BEGUN, NEW, PARKED

_LONG_AGO = 1

type Kind = Literal[
    "succeeded",
    "failed",  # for good
    "retry",
    "snoozed",
    "expired",
    "refused",  # its arguments do not fit this worker's code
    "unstarted",  # stopped before its handler began
    "stopped",  # by a shutdown or a cancel
    "crashed",
    "split",  # its batch has failed as a whole
    # These are for workflows.
    "parked",
    "cancelled",
    "diverged",  # its log does not fit this worker's code
]


class Hold(NamedTuple):
    """One gate of a rate, such as a `Snooze` closes."""

    limit: Limit
    gate: str


class Settlement(NamedTuple):
    rate: Hold
    extra: float  # permits that an attempt has used beyond its cost, or below 0, short of it


class Progress(NamedTuple):
    fraction: float
    message: str | None


class Parking(NamedTuple):
    """What a workflow waits for when it is put aside, and how much of its news it has had."""

    wake_at: int | None
    reason: str
    mail_cursor: int
    was_cancelled: bool


class Outcome(NamedTuple):
    job: int
    kind: Kind
    attempt: int | None = None  # None for whichever is running
    result: str | None = None
    follow_ups: Sequence[Submission] = ()
    error: str | None = None
    traceback: str = ""
    wait: int = 0
    hold: Hold | None = None
    batch: int = 0  # after a split, the most jobs that it may run with
    settlements: Sequence[Settlement] = ()
    parking: Parking | None = None
    may_have_steps: bool = True  # unfinished ones
    successor: int | None = None  # which of a workflow's follow-ups takes over its signals


def announce_plain_successes(
    work: UnitOfWork, jobs: list[int], tasks: Counter[str], sessions_of: Mapping[int, str]
) -> None:
    """All that `end` would do for jobs to which nothing is linked, without their rows."""
    by_session: dict[str | None, list[int]] = {} if sessions_of else {None: jobs}
    for job in jobs if sessions_of else ():
        by_session.setdefault(sessions_of.get(job), []).append(job)
    for session, its_jobs in by_session.items():
        heard_by = [digest(session)] if session else []
        work.events.append(journal.Entry("succeeded", its_jobs, sessions=heard_by))
    for task, count in tasks.items():
        work.counts[task, "running"] -= count
        work.counts[task, "succeeded"] += count


async def record_outcomes(work: UnitOfWork, worker: int, outcomes: list[Outcome]) -> None:
    # A job that is no longer this worker's belongs to a later attempt, which alone may write.
    rows = {row.id: row for row in await work.load(o.job for o in outcomes) if row.worker == worker}
    fates: dict[str | None, list[JobRow]] = {}
    follow_ups: list[Submission] = []
    taken: set[int] = set()
    failed, refused, cut_short = [], [], []
    parkings: dict[int, Parking] = {}
    successions: dict[int, int] = {}  # each workflow's successor, by its place in `follow_ups`
    for outcome in outcomes:
        if (row := rows.get(outcome.job)) and outcome.attempt in (None, row.attempts):
            fate = _decide(row, outcome, work.now)
            fates.setdefault(fate, []).append(row)
            if outcome.kind != "succeeded" and not row.stage:
                cut_short.append(row.id)
            if fate == "succeeded":
                if outcome.successor is not None:
                    successions[row.id] = len(follow_ups) + outcome.successor
                if id(outcome.follow_ups) not in taken:  # a batch's jobs share theirs
                    taken.add(id(outcome.follow_ups))
                    follow_ups += outcome.follow_ups
            elif fate == "failed" or outcome.kind == "retry":
                error = outcome.error or row.error or ""
                failed.append(FailedAttempt(row.id, row.attempts, error, outcome.traceback))
            elif outcome.kind in ("refused", "diverged") and not fate:
                refused.append(row)
            elif outcome.parking and not fate:
                parkings[row.id] = outcome.parking
            if outcome.hold:
                await _hold(work, outcome.hold, outcome.wait)
    if settlements := [each for o in outcomes if o.job in rows for each in o.settlements]:
        await _settle(work, settlements)
    await deduplication.note_runs(work, rows.values())
    if failed:
        await failures.record(work, failed)
    if refused:
        await _refuse(work, refused, worker)
    if cut_short:  # they may have been killed in mid-wait
        await result_waits.remove_by_waiter(work, cut_short)
    again = fates.pop(None, [])
    for state, ended in fates.items():
        await end(work, ended, state or "")
    if again:
        await _put_back(work, worker, again, parkings)
    if follow_ups:
        ids: list[Any] = await admit(work, follow_ups, may_refuse=False)
        if successions:
            await signals.pass_on(work, {job: ids[n][0] for job, n in successions.items()})


async def _put_back(
    work: UnitOfWork, worker: int, rows: list[JobRow], parkings: dict[int, Parking]
) -> None:
    """It comes after the endings beside these, which may have cancelled them or brought news."""
    await end(work, [row for row in rows if row.cancelling and row.stage != BEGUN], "cancelled")
    rows = [row for row in rows if row.finished_at is None]
    if parkings:
        cursors = {job: parking.mail_cursor for job, parking in parkings.items()}
        has_news = await mail.find_unread(work, worker, cursors)
        for row in rows:
            parking = parkings.get(row.id)
            if parking and row.id not in has_news and row.cancelling <= parking.was_cancelled:
                row.pending, row.wake_at, row.awaits = PARKED, parking.wake_at, parking.reason
                row.attempts += 1  # it is still in the same one
    await place(work, rows)
    await merge_twins(work, rows)


async def prepare_follow_ups(work: UnitOfWork, outcomes: list[Outcome]) -> None:
    distinct = {id(outcome.follow_ups): outcome.follow_ups for outcome in outcomes}
    await admit_relatives(work, (each for follow_ups in distinct.values() for each in follow_ups))


async def _hold(work: UnitOfWork, hold: Hold, duration: int) -> None:
    limit = await settings.resize(work, *hold)
    bucket = await rates.read_bucket(work, hold.gate, limit, work.now)
    await rates.write_buckets(work, {hold.gate: bucket.hold(limit, work.now, work.now + duration)})


async def _settle(work: UnitOfWork, settlements: list[Settlement]) -> None:
    extras: dict[Hold, float] = {}
    for rate, extra in settlements:
        extras[rate] = extras.get(rate, 0) + extra
    current = await settings.read_for_gates(work, extras)
    limits = {gate: current.resized(limit, gate) for limit, gate in extras}
    buckets = await rates.read_buckets(work, limits, work.now)
    for (_, gate), extra in extras.items():
        difference = amount(limits[gate], abs(extra))
        if extra > 0:
            buckets[gate] = buckets[gate].spend(limits[gate], work.now, difference)
        else:
            refunded = buckets[gate].refund(work.now, difference)
            buckets[gate] = refunded.hold(limits[gate], work.now, 0)
            work.refunded_gates.add(gate)
    await rates.write_buckets(work, buckets)


async def _refuse(work: UnitOfWork, rows: list[JobRow], worker: int) -> None:
    """Mark jobs whose arguments do not fit the worker's code. See `dispatch/misfits.py`."""
    alive = set(await workers.read_tokens(work))
    for row in rows:
        refusers = alive.intersection(json.loads(row.refused_by or "[]")) | {worker}
        row.refused_by, row.refused_at = json.dumps(sorted(refusers)), row.refused_at or work.now
        row.linked = 1  # so that its success clears all this
        if row.stage == BEGUN:
            row.refused_at = _LONG_AGO  # it fails as soon as no live worker is left to try it
        elif not (row.attempts or row.snoozes or row.crashes):
            row.started_at = None
    if unbegun := [row.id for row in rows if row.stage == NEW]:
        await permits.release(work, unbegun)


def _decide(row: JobRow, outcome: Outcome, now: int) -> str | None:
    """Apply the outcome, and give the job's ending, or None if it is to run again."""
    kind = outcome.kind
    if row.merge_key:
        row.merge_key = 0  # its `at` has passed, and keeps it apart from its twins no longer
    if not outcome.may_have_steps:
        row.may_have_steps = False
    if kind == "refused" and row.stage:  # it has not begun after all
        row.stage, row.merge_key = NEW, 0 if row.twin and not row.workflow else None
    if row.cancelling and (row.stage != BEGUN or kind in FINISHED):
        return "cancelled"
    # Setting a text costs a write. A job that runs has no result, and an error only if it failed.
    had_error = row.attempts > 1 or row.refused_at is not None
    if outcome.error is not None or (kind in ("succeeded", "parked") and had_error):
        row.error = outcome.error
    if kind not in ("refused", "diverged", "unstarted"):
        row.refused_at = row.refused_by = None
    if outcome.result is not None:
        row.result = outcome.result
    if kind in FINISHED:
        return kind
    row.crashes = 0 if kind == "parked" else row.crashes + (kind == "crashed")
    if kind in ("stopped", "crashed") and not row.rerun:
        cause = "a crash" if kind == "crashed" else "a shutdown"
        row.error = f"It was cut off by {cause} of its worker, and its task has rerun=False."
        return "failed"
    if row.crashes >= MOST_CRASHES:
        row.error = f"Its worker crashed {row.crashes} times while it was running."
        return "failed"
    if row.batch or outcome.batch:
        row.batch = WHOLE_BATCH if kind == "retry" else outcome.batch or row.batch
    row.failures += kind == "retry"
    row.attempts -= kind != "retry"
    row.snoozes += kind == "snoozed"
    if kind != "refused":
        row.run_at = now + outcome.wait
        row.wait_kind = "retry" if kind == "retry" else "snooze" if kind == "snoozed" else None
    return None


async def record_progress(work: UnitOfWork, worker: int, reports: Mapping[int, Progress]) -> None:
    rows = [row for row in await work.load(reports) if row.worker == worker]
    sessions_of = await sessions.of_jobs(work, rows)
    for row in rows:
        fraction, row.message = reports[row.id]
        row.progress, row.linked = repr(fraction), 1
        heard_by = listeners(row, sessions_of)
        work.events.append(journal.Entry("running", [row.id], row.progress, row.message, heard_by))
    await work.flush()
