"""Enqueues and signals that come by way of the caller's own transaction.

That transaction may stay open for long, so it must lock nothing that others need. It only adds a
row to the inbox, and asyncq admits that by the ordinary rules once it has been committed.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from asyncq.lifecycle import signalling
from asyncq.lifecycle.admission import Admission
from asyncq.lifecycle.inbox_format import SIGNAL_TOKEN, unpack, unpack_signal
from asyncq.lifecycle.transitions import end
from asyncq.tables import inbox
from asyncq.tables.inbox import InboxRow, Receipt
from asyncq.tables.job_row import JobRow
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.checks import storable
from asyncq.values.drafts import JobRef, Options, Policy, Sending, Submission, Target

UNKNOWN_TASK = "(unreadable)"
_HIGHEST_ID = 2**62


class _Readable(NamedTuple):
    token: str
    ids: list[int]
    submission: Submission


class _Unreadable(NamedTuple):
    id: int
    token: str
    fault: str


async def admit_relatives(work: UnitOfWork, submissions: Iterable[Submission]) -> None:
    """Admit the inbox if it could hold a job that these must follow, or this process's last job."""
    ids: set[int] = set()
    has_twins = False
    for drafts, options in submissions:
        ids.update([ref.id for ref in options.after])
        has_twins |= bool(options.idempotency)
        for draft in drafts:
            if draft.twin or draft.parents or draft.line:
                ids.update([ref.id for ref in draft.parents])
                has_twins |= bool(draft.twin or draft.line)
    if (tx := work.optimistic) and tx.crowding.last_appended:
        if await inbox.has_row(work, tx.crowding.last_appended):
            return await admit_inbox(work)
        tx.crowding.last_appended = 0
    known = [job for job in ids if 0 < job < _HIGHEST_ID]
    if (ids or has_twins) and await inbox.has_relatives(work, known):
        await admit_inbox(work)


async def admit_targets(work: UnitOfWork, targets: Iterable[Target]) -> None:
    """Admit the inbox if one of these jobs, or an earlier signal, could be in it."""
    await admit_relatives(work, [Submission((), Options(tuple(each.ref for each in targets)))])


async def admit_inbox(work: UnitOfWork) -> None:
    """It completes the unit of work, so call it before any row is loaded."""
    if tx := work.optimistic:  # it would not see that it has removed them already
        if tx.has_admitted_inbox or not await inbox.has_rows(work):
            return
        tx.has_admitted_inbox = True
    rows = await inbox.read_oldest(work)
    while rows:
        await admit_page(work, rows)
        # A short page is the last, or a trickle from other transactions could keep it going.
        more = len(rows) == inbox.PAGE and rows[-1].id < _HIGHEST_ID
        rows = await inbox.read_oldest(work, rows[-1].id + 1) if more else []


async def admit_page(work: UnitOfWork, rows: list[InboxRow]) -> None:
    await inbox.remove(work, rows)
    readable, sendings, unreadable = await _sort_out(work, rows)
    if appended := [each for each in readable if not each.token]:
        await _admit_appended(work, appended)
        readable = [each for each in readable if each.token]
    admission = Admission(work, may_refuse=False, newest=False, links_all=True)
    await admission.prepare([each.submission for each in readable])
    receipts = await _fail(work, unreadable)
    for token, ids, submission in readable:
        await admission.add(submission, ids)
        for job_id in ids:
            row = admission.parents[JobRef(job_id, token)] = admission.parents[JobRef(job_id)]
            receipts.append(Receipt(job_id, token, row.id))
    await admission.store()
    await work.complete()
    await inbox.add_receipts(work, receipts)
    if sendings:
        await signalling.send(work, sendings)
        await work.complete()


async def _admit_appended(work: UnitOfWork, appended: list[_Readable]) -> None:
    """These cannot merge, and were never rolled back, so they need no receipts."""
    admission = Admission(work, may_refuse=False, newest=False)
    await admission.prepare([each.submission for each in appended])
    for _, ids, submission in appended:
        await admission.add(submission, ids)
    await admission.store()
    await work.turn_page()


async def _sort_out(
    work: UnitOfWork, rows: list[InboxRow]
) -> tuple[list[_Readable], list[Sending], list[_Unreadable]]:
    readable, sendings, unreadable = [], [], []
    for row in rows:
        try:
            if row.token == SIGNAL_TOKEN:
                sendings.append(unpack_signal(row.text))
            else:
                readable.append(_Readable(row.token, *unpack(row.text, row.id)))
        except ValueError as error:
            unreadable.append(_Unreadable(row.id, str(row.token), str(error)))
    claimed = [row.id for row in rows] + [job for each in readable for job in each.ids[1:]]
    taken = await inbox.find_taken_ids(work, claimed)
    if taken and work.optimistic:  # most likely, another has just admitted these very rows
        await work.optimistic.check_so_far()
    taken.update(job for job, count in Counter(claimed).items() if count > 1)
    clashing = [each for each in readable if not taken.isdisjoint(each.ids)]
    unreadable += [_Unreadable(each.ids[0], each.token, "its ids are taken") for each in clashing]
    work.meta.last_job = max(work.meta.last_job, *(job for job in claimed if job < _HIGHEST_ID), 0)
    return (
        [each for each in readable if taken.isdisjoint(each.ids)],
        sendings,
        [each._replace(id=0) if each.id in taken else each for each in unreadable],
    )


async def _fail(work: UnitOfWork, unreadable: list[_Unreadable]) -> list[Receipt]:
    """Leave a failed job for each, under its own id if that is usable."""
    rows, receipts = [], []
    for job_id, token, fault in unreadable:
        if not 0 < job_id < _HIGHEST_ID:
            [job_id] = await work.reserve_ids(1)
        rows.append(row := JobRow.new(job_id, Policy(UNKNOWN_TASK), "{}", work.now))
        row.error = storable(f"Its row in the inbox cannot be read ({fault}). Enqueue it anew.")
        work.add(row)
        receipts.append(Receipt(job_id, storable(token), job_id))
    await end(work, rows, "failed")
    return receipts
