"""Enqueues from callers: straight into the store, or by way of their own transaction.

A caller's transaction may stay open for long, so it must lock nothing that others need. It only
adds a row to the inbox, and asyncq admits that by the ordinary rules once it has been committed.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from asyncq.checks import storable
from asyncq.drafts import AttemptRef, Policy, Submission
from asyncq.errors import AsyncqError, AttemptStopped
from asyncq.scheduling import moves
from asyncq.scheduling.admit import Admission, admit
from asyncq.scheduling.books import Books
from asyncq.scheduling.notices import find_stopped
from asyncq.scheduling.packing import unpack
from asyncq.scheduling.rows import Row
from asyncq.scheduling.transitions import end
from asyncq.store import bulk
from asyncq.store.interface import Reader, Rows, Transaction, only_row

HAS_MAIL = "SELECT 1 FROM asyncq_inbox LIMIT 1"
UNKNOWN_TASK = "(unreadable)"
_PAGE = 500
_HIGHEST_ID = 2**62
_TAKEN = """
    SELECT id FROM asyncq_jobs WHERE id = ANY($1)
    UNION SELECT id FROM asyncq_receipts WHERE id = ANY($1)
"""

type _Letter = tuple[str, list[int], Submission]  # with its token and its jobs' ids


async def enqueue(
    tx: Transaction, submissions: list[Submission]
) -> list[Sequence[int] | AsyncqError]:
    await admit_relatives(tx, submissions)
    books = Books(tx)
    results = await admit(books, submissions, may_refuse=True)
    await books.close()
    return results


async def enqueue_for_attempts(
    tx: Transaction, requests: list[tuple[AttemptRef, Submission]]
) -> list[Sequence[int] | AsyncqError]:
    """As `enqueue`, for handlers. One that was stopped is refused, whether it knows yet or not."""
    doubtful = [attempt for attempt, _ in requests if attempt.notices != tx.meta.notices]
    stopped = await find_stopped(tx, doubtful) if doubtful else ()
    allowed = [submission for attempt, submission in requests if attempt not in stopped]
    results = iter(await enqueue(tx, allowed) if allowed else ())
    return [AttemptStopped(each.job) if each in stopped else next(results) for each, _ in requests]


async def admit_relatives(tx: Transaction, submissions: Iterable[Submission]) -> None:
    """Admit the inbox if a parent or an older twin could be in it, before any row is loaded."""
    for drafts, options in submissions:
        for draft in drafts:
            if draft[3] or draft[4] or options.after:
                return await admit_inbox(tx)


async def unsettled(reader: Reader) -> tuple[bool, bool]:
    """What the job rows lack: whether there are jobs in the inbox, and moves in the log."""
    row = only_row(await reader.fetch(f"SELECT ({HAS_MAIL}), last_move - folded FROM asyncq_meta"))
    return bool(row[0]), bool(row[1])


async def settle(tx: Transaction) -> None:
    await moves.fold(tx)
    await admit_inbox(tx)


async def admit_inbox(tx: Transaction) -> None:
    # As bytes where it can be, because sqlite3 refuses to read text that is not UTF-8.
    text = "CAST(submission AS BLOB)" if tx.dialect == "sqlite" else "submission"
    sql = f"SELECT id, token, {text} FROM asyncq_inbox ORDER BY id LIMIT {_PAGE}"
    more = True
    while more and (letters := await tx.fetch(sql)):
        more = len(letters) == _PAGE  # or a trickle from other transactions could keep it going
        books = Books(tx)
        unpacked, unreadable = await _open(tx, letters)
        admission = Admission(books, may_refuse=False, newest=False)
        await admission.prepare([submission for _, _, submission in unpacked])
        receipts = await _fail(books, unreadable)
        for token, ids, submission in unpacked:
            await admission.add(submission, ids)
            for job_id in ids:
                row = admission.parents[job_id, token] = admission.parents[job_id, None]
                receipts.append((job_id, token, row.id))
        await admission.store()
        await books.close()
        await bulk.insert_rows(tx, "asyncq_receipts", "id token job", receipts)
        await tx.write("DELETE FROM asyncq_inbox WHERE id = ANY($1)", [row[0] for row in letters])


async def _open(tx: Transaction, letters: Rows) -> tuple[list[_Letter], list[tuple[int, str, str]]]:
    """The rows that can be admitted, and the id, token and fault of each of the others."""
    unpacked: list[_Letter] = []
    unreadable = []
    for first_id, token, text in letters:
        try:
            unpacked.append((token, *unpack(text, first_id)))
        except ValueError as error:
            unreadable.append((first_id, str(token), str(error)))
    claimed = [row[0] for row in letters] + [job for _, ids, _ in unpacked for job in ids[1:]]
    taken = set(await tx.column(_TAKEN, claimed))
    taken.update(job for job, count in Counter(claimed).items() if count > 1)
    clashing = [letter for letter in unpacked if not taken.isdisjoint(letter[1])]
    unreadable += [(ids[0], token, "its ids are taken") for token, ids, _ in clashing]
    tx.meta.last_job = max(tx.meta.last_job, *(job for job in claimed if job < _HIGHEST_ID), 0)
    unreadable = [(0 if job in taken else job, token, fault) for job, token, fault in unreadable]
    return [letter for letter in unpacked if taken.isdisjoint(letter[1])], unreadable


async def _fail(books: Books, unreadable: list[tuple[int, str, str]]) -> list[tuple[int, str, int]]:
    """Leave a failed job for each, under its own id if that is usable. Give their receipts."""
    rows = []
    for job_id, _, fault in unreadable:
        if not 0 < job_id < _HIGHEST_ID:
            [job_id] = await books.tx.reserve_ids(1)
        rows.append(row := Row.new(job_id, Policy(UNKNOWN_TASK), "{}", books.now))
        row.error = storable(f"Its row in asyncq_inbox cannot be read ({fault}). Enqueue it anew.")
        books.add(row)
    await end(books, rows, "failed")
    return [
        (row.id, storable(token), row.id)
        for row, (_, token, _) in zip(rows, unreadable, strict=True)
    ]
