"""What becomes of a job when one of its attempts is over."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from asyncq.drafts import Submission
from asyncq.limits import Limit
from asyncq.scheduling import failures, misfits, rates, result_waits, twins
from asyncq.scheduling.admit import admit
from asyncq.scheduling.books import Books
from asyncq.scheduling.failures import FailedAttempt
from asyncq.scheduling.inbox import admit_relatives
from asyncq.scheduling.lanes import MOST_CRASHES
from asyncq.scheduling.moves import SUCCEEDED
from asyncq.scheduling.rows import Row
from asyncq.scheduling.transitions import end, merge_twins, place, sessions_of
from asyncq.store import bulk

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
]


class Outcome(NamedTuple):
    job: int
    kind: Kind
    attempt: int | None = None  # None for whichever is running
    result: str | None = None
    follow_ups: Sequence[Submission] = ()
    error: str | None = None
    traceback: str = ""
    wait: int = 0
    hold: tuple[Limit, str] | None = None


async def finish_plain(books: Books, worker: int, results: Mapping[int, str | None]) -> list[int]:
    """Mark as succeeded those jobs that nothing is linked to, and give their ids.

    For such a job `end` would find nothing to settle, so there is no need to read it first.
    """
    ids = list(results)
    changes = {"id": ids, "result": list(results.values()), "finished_at": books.now, "error": None}
    still_plain = f"worker = {worker} AND linked = 0"
    if await bulk.update(books.tx, "asyncq_jobs", changes | SUCCEEDED, still_plain) == len(ids):
        return ids
    rows = await books.load(ids)
    return [row.id for row in rows if row.finished_at == books.now and not row.linked]


async def finish(books: Books, worker: int, outcomes: list[Outcome]) -> None:
    # A job that is no longer this worker's belongs to a later attempt, which alone may write.
    rows = {
        row.id: row for row in await books.load(o.job for o in outcomes) if row.worker == worker
    }
    fates: dict[str | None, list[Row]] = {}
    follow_ups: list[Submission] = []
    failed, refused, cut_short = [], [], []
    for outcome in outcomes:
        if (row := rows.get(outcome.job)) and outcome.attempt in (None, row.attempts):
            fate = _decide(row, outcome, books.now)
            fates.setdefault(fate, []).append(row)
            if outcome.kind != "succeeded":
                cut_short.append(row.id)
            if fate == "succeeded":
                follow_ups += outcome.follow_ups
            elif fate == "failed" or outcome.kind == "retry":
                error = outcome.error or row.error or ""
                failed.append(FailedAttempt(row.id, row.attempts, error, outcome.traceback))
            elif outcome.kind == "refused":
                refused.append(row)
            if outcome.hold:
                await rates.hold(books.tx, *outcome.hold, outcome.wait)
    await twins.note_runs(books, rows.values())
    if failed:
        await failures.record(books.tx, failed)
    if refused:
        await misfits.refuse(books, refused, worker)
    if cut_short:
        await result_waits.forget(books.tx, cut_short)
    again = fates.pop(None, [])
    for state, ended in fates.items():
        await end(books, ended, state or "")
    if again:
        await place(books, again)
        await merge_twins(books, again)
    if follow_ups:
        await admit(books, follow_ups, may_refuse=False)


async def prepare_follow_ups(books: Books, outcomes: list[Outcome]) -> None:
    await admit_relatives(books.tx, (each for outcome in outcomes for each in outcome.follow_ups))


def _decide(row: Row, outcome: Outcome, now: int) -> str | None:
    """Apply the outcome, and give the job's ending, or None if it is to run again."""
    kind = outcome.kind
    if row.merge_key:
        row.merge_key = 0  # its `at` has passed, and keeps it apart from its twins no longer
    if row.cancelling:
        return "cancelled"
    # Setting a text costs a write. A job that runs has no result, and an error only if it failed.
    had_error = row.attempts > 1 or row.refused_at is not None
    if outcome.error is not None or (kind == "succeeded" and had_error):
        row.error = outcome.error
    if kind not in ("refused", "unstarted"):
        row.refused_at = row.refused_by = None
    if outcome.result is not None:
        row.result = outcome.result
    if kind in ("succeeded", "failed", "expired"):
        return kind
    row.crashes += kind == "crashed"
    if kind in ("stopped", "crashed") and not row.rerun:
        cause = "a crash" if kind == "crashed" else "a shutdown"
        row.error = f"It was cut off by {cause} of its worker, and its task has rerun=False."
        return "failed"
    if row.crashes >= MOST_CRASHES:
        row.error = f"Its worker crashed {row.crashes} times while it was running."
        return "failed"
    row.failures += kind == "retry"
    row.attempts -= kind != "retry"
    row.snoozes += kind == "snoozed"
    if kind != "refused":
        row.run_at = now + outcome.wait
        row.wait_kind = "retry" if kind == "retry" else "snooze" if kind == "snoozed" else None
    return None


async def note_progress(
    books: Books, worker: int, reports: Mapping[int, tuple[float, str | None]]
) -> None:
    rows = [row for row in await books.load(reports) if row.worker == worker]
    sessions = await sessions_of(books, rows)
    for row in rows:
        fraction, row.message = reports[row.id]
        row.progress, row.linked = repr(fraction), 1
        heard_by = list(sessions.get(row.id, ()))
        books.entries.append(("running", [row.id], row.progress, row.message, heard_by))
    await books.flush()
