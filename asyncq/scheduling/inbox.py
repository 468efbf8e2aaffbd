"""Enqueues from callers: straight into the store, or by way of their own transaction.

A caller's transaction may stay open for long, so it must lock nothing that others need. It only
adds a row to the inbox, and asyncq admits that by the ordinary rules once it has been committed.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from pydantic_core import from_json, to_json

from asyncq.drafts import Options, Policy, Submission
from asyncq.errors import AsyncqError
from asyncq.scheduling import moves
from asyncq.scheduling.admit import Admission, admit
from asyncq.scheduling.books import Books
from asyncq.store import bulk
from asyncq.store.interface import Reader, Transaction

HAS_MAIL = "SELECT 1 FROM asyncq_inbox LIMIT 1"
_PAGE = 500


async def enqueue(
    tx: Transaction, submissions: list[Submission]
) -> list[Sequence[int] | AsyncqError]:
    await admit_relatives(tx, submissions)
    books = Books(tx)
    results = await admit(books, submissions, may_refuse=True)
    await books.close()
    return results


async def admit_relatives(tx: Transaction, submissions: Iterable[Submission]) -> None:
    """Admit the inbox if a parent or an older twin could be in it, before any row is loaded."""
    for drafts, options in submissions:
        for draft in drafts:
            if draft[3] or draft[4] or options.after:
                return await admit_inbox(tx)


def pack(submission: Submission, ids: Sequence[int]) -> str:
    return to_json([list(ids), *submission]).decode()


async def unsettled(reader: Reader) -> tuple[bool, bool]:
    """What the job rows lack: whether there are jobs in the inbox, and moves in the log."""
    [row] = await reader.fetch(f"SELECT ({HAS_MAIL}), last_move - folded FROM asyncq_meta")
    return bool(row[0]), bool(row[1])


async def settle(tx: Transaction) -> None:
    await moves.fold(tx)
    await admit_inbox(tx)


async def admit_inbox(tx: Transaction) -> None:
    sql = f"SELECT id, token, submission FROM asyncq_inbox ORDER BY id LIMIT {_PAGE}"
    more = True
    while more and (letters := await tx.fetch(sql)):
        more = len(letters) == _PAGE  # or a trickle from other transactions could keep it going
        unpacked = [(token, *_unpack(text)) for _, token, text in letters]
        books = Books(tx)
        admission = Admission(books, may_refuse=False, newest=False)
        await admission.prepare([submission for _, _, submission in unpacked])
        receipts = []
        for token, ids, submission in unpacked:
            await admission.add(submission, ids)
            for job_id in ids:
                row = admission.parents[job_id, token] = admission.parents[job_id, None]
                receipts.append((job_id, token, row.id))
        await admission.store()
        await books.close()
        await bulk.insert_rows(tx, "asyncq_receipts", "id token job", receipts)
        await tx.write("DELETE FROM asyncq_inbox WHERE id = ANY($1)", [row[0] for row in letters])


def _unpack(text: str) -> tuple[list[int], Submission]:
    ids, drafts, (after, *options) = from_json(text)
    return ids, Submission(
        [(Policy(*d[0]), d[1], d[2], d[3], _refs(d[4])) for d in drafts],
        Options(_refs(after), *options),
    )


def _refs(listed: list[Any]) -> tuple[Any, ...]:
    return tuple(map(tuple, listed))
