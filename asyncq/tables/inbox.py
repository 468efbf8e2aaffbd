"""The rows that callers' own transactions leave, and the receipts for what became of them."""

from typing import NamedTuple

from asyncq.store.interface import Reader
from asyncq.tables import bulk
from asyncq.tables.unit_of_work import UnitOfWork

HAS_ROWS = "SELECT 1 FROM asyncq_inbox LIMIT 1"
_TAKEN = """
    SELECT id FROM asyncq_jobs WHERE id = ANY($1)
    UNION SELECT id FROM asyncq_receipts WHERE id = ANY($1)
"""


class InboxRow(NamedTuple):
    id: int  # that of its first job
    token: str
    text: str | bytes


class Receipt(NamedTuple):
    id: int  # that the caller was given
    token: str
    job: int  # another, if it merged into a twin


async def has_rows(reader: Reader) -> bool:
    return bool(await reader.value(HAS_ROWS))


async def count(reader: Reader) -> int:
    return int(await reader.value("SELECT count(*) FROM asyncq_inbox"))


async def read_oldest(work: UnitOfWork, limit: int) -> list[InboxRow]:
    # As bytes where it can be, because sqlite3 refuses to read text that is not UTF-8.
    text = "CAST(submission AS BLOB)" if work.dialect == "sqlite" else "submission"
    sql = f"SELECT id, token, {text} FROM asyncq_inbox ORDER BY id LIMIT {limit}"
    return [InboxRow(*row) for row in await work.raw.fetch(sql)]


async def find_taken_ids(work: UnitOfWork, ids: list[int]) -> set[int]:
    return set(await work.raw.column(_TAKEN, ids))  # the claim log adds and removes no job


async def replace(work: UnitOfWork, rows: list[InboxRow], receipts: list[Receipt]) -> None:
    await bulk.insert_rows(work, "asyncq_receipts", "id token job", receipts)
    await work.write("DELETE FROM asyncq_inbox WHERE id = ANY($1)", [row.id for row in rows])
