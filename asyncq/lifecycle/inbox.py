"""Enqueues that come by way of the caller's own transaction.

That transaction may stay open for long, so it must lock nothing that others need. It only adds a
row to the inbox, and asyncq admits that by the ordinary rules once it has been committed.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from asyncq.lifecycle.admission import Admission
from asyncq.lifecycle.inbox_format import unpack
from asyncq.lifecycle.transitions import end
from asyncq.tables import inbox
from asyncq.tables.inbox import InboxRow, Receipt
from asyncq.tables.job_row import JobRow
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.checks import storable
from asyncq.values.drafts import JobRef, Policy, Submission

UNKNOWN_TASK = "(unreadable)"
_PAGE = 500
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
    """Admit the inbox if a parent or an older twin could be in it."""
    for drafts, options in submissions:
        for draft in drafts:
            if draft.twin or draft.parents or options.after:
                return await admit_inbox(work)


async def admit_inbox(work: UnitOfWork) -> None:
    """It completes the unit of work, so call it before any row is loaded."""
    more = True
    while more and (rows := await inbox.read_oldest(work, _PAGE)):
        more = len(rows) == _PAGE  # or a trickle from other transactions could keep it going
        readable, unreadable = await _sort_out(work, rows)
        admission = Admission(work, may_refuse=False, newest=False)
        await admission.prepare([each.submission for each in readable])
        receipts = await _fail(work, unreadable)
        for token, ids, submission in readable:
            await admission.add(submission, ids)
            for job_id in ids:
                row = admission.parents[JobRef(job_id, token)] = admission.parents[JobRef(job_id)]
                receipts.append(Receipt(job_id, token, row.id))
        await admission.store()
        await work.complete()
        await inbox.replace(work, rows, receipts)


async def _sort_out(
    work: UnitOfWork, rows: list[InboxRow]
) -> tuple[list[_Readable], list[_Unreadable]]:
    readable, unreadable = [], []
    for row in rows:
        try:
            readable.append(_Readable(row.token, *unpack(row.text, row.id)))
        except ValueError as error:
            unreadable.append(_Unreadable(row.id, str(row.token), str(error)))
    claimed = [row.id for row in rows] + [job for each in readable for job in each.ids[1:]]
    taken = await inbox.find_taken_ids(work, claimed)
    taken.update(job for job, count in Counter(claimed).items() if count > 1)
    clashing = [each for each in readable if not taken.isdisjoint(each.ids)]
    unreadable += [_Unreadable(each.ids[0], each.token, "its ids are taken") for each in clashing]
    work.meta.last_job = max(work.meta.last_job, *(job for job in claimed if job < _HIGHEST_ID), 0)
    return (
        [each for each in readable if taken.isdisjoint(each.ids)],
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
