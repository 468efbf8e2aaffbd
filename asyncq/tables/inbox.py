"""The rows that callers' own transactions leave, and the receipts for what became of them."""

from typing import NamedTuple

from asyncq.store.interface import Reader
from asyncq.tables import bulk
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.checks import MAX_INTEGER

PAGE = 500
HAS_ROWS = "SELECT 1 FROM asyncq_inbox LIMIT 1"
_TAKEN = """
    SELECT id FROM asyncq_jobs WHERE id = ANY($1)
    UNION SELECT id FROM asyncq_receipts WHERE id = ANY($1)
"""


class InboxRow(NamedTuple):
    id: int  # that of its first job
    token: str  # empty if asyncq has appended the row itself
    text: str | bytes


class Receipt(NamedTuple):
    id: int  # that the caller was given
    token: str
    job: int  # another, if it merged into a twin


async def has_rows(reader: Reader) -> bool:
    return bool(await reader.value(HAS_ROWS))


async def count(reader: Reader) -> int:
    return int(await reader.value("SELECT count(*) FROM asyncq_inbox"))


async def has_row(reader: Reader, job: int) -> bool:
    return bool(await reader.peek("SELECT 1 FROM asyncq_inbox WHERE id = $1", job))


async def has_relatives(reader: Reader, ids: list[int]) -> bool:
    """Whether it has any of those jobs, or any from a caller's transaction."""
    sql = "SELECT 1 FROM asyncq_inbox WHERE token <> '' OR id = ANY($1) LIMIT 1"
    return bool(await reader.value(sql, ids))


async def read_oldest(work: UnitOfWork, start: int = -MAX_INTEGER - 1) -> list[InboxRow]:
    """A page of rows. More may come at any time, so only `remove` checks them."""
    # As bytes where it can be, because sqlite3 refuses to read text that is not UTF-8.
    text = "CAST(submission AS BLOB)" if work.dialect == "sqlite" else "submission"
    sql = f"SELECT id, token, {text} FROM asyncq_inbox WHERE id >= $1 ORDER BY id LIMIT {PAGE}"
    read = work.raw.peek if work.optimistic else work.raw.fetch
    return [InboxRow(*row) for row in await read(sql, start)]


async def find_taken_ids(work: UnitOfWork, ids: list[int]) -> set[int]:
    return set(await work.raw.column(_TAKEN, ids))  # the claim log adds and removes no job


async def remove(work: UnitOfWork, rows: list[InboxRow]) -> None:
    ids = [row.id for row in rows]
    await work.raw.execute("DELETE FROM asyncq_inbox WHERE id = ANY($1)", ids, expect=len(ids))


async def add_receipts(work: UnitOfWork, receipts: list[Receipt]) -> None:
    await bulk.insert_rows(work, "asyncq_receipts", "id token job", receipts)
