"""The record of endings and progress, in the order of their commits.

A row holds all that one transaction did, so a job that nobody listens to costs a few bytes.
`events()`, `result()` and pruning all read it.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from asyncq.store.interface import Reader, Transaction, only_row

_JOBS_PER_ROW = 1_000

# A state, the jobs that reached it, their progress and message, and their sessions' digests.
# Pruning leaves None in the place of a job, so that cursors stay valid.
type Entry = tuple[str, list[Any], str | None, str | None, Sequence[str]]


class Page(NamedTuple):
    id: int
    at: int
    entries: list[Entry]


async def append(tx: Transaction, entries: list[Entry]) -> None:
    page: list[Entry] = []
    size = 0
    for state, ids, progress, message, sessions in entries:
        for start in range(0, len(ids), _JOBS_PER_ROW):
            if size >= _JOBS_PER_ROW:
                await _write(tx, page)
                page, size = [], 0
            part = ids[start : start + _JOBS_PER_ROW]
            page.append((state, part, progress, message, sessions))
            size += len(part)
    await _write(tx, page)
    tx.announce("events")


async def _write(tx: Transaction, page: list[Entry]) -> None:
    tx.meta.last_event += 1
    sql = "INSERT INTO asyncq_journal VALUES ($1, $2, $3)"
    await tx.write(sql, tx.meta.last_event, tx.now, to_json(page).decode())


async def read(reader: Reader, after: int, limit: int) -> list[Page]:
    sql = "SELECT id, at, entries FROM asyncq_journal WHERE id > $1 ORDER BY id LIMIT $2"
    rows = await reader.fetch(sql, after, limit)
    return [Page(page_id, at, from_json(entries)) for page_id, at, entries in rows]


async def position(reader: Reader) -> int:
    return int(only_row(await reader.fetch("SELECT last_event FROM asyncq_meta"))[0])
