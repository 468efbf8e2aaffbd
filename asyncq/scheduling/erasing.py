"""Removing every trace of jobs from the tables."""

from asyncq.scheduling import failures
from asyncq.store.interface import Transaction

_BELONGINGS = (
    *(("jobs", "id"), ("payloads", "id"), ("sessions", "job"), ("receipts", "job")),
    *(("edges", "child"), ("edges", "parent")),
)


async def erase(tx: Transaction, ids: list[int]) -> None:
    await failures.delete(tx, ids)
    for table, column in _BELONGINGS:
        await tx.write(f"DELETE FROM asyncq_{table} WHERE {column} = ANY($1)", ids)
