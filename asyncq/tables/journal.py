"""The record of endings and progress, in the order of their commits.

A row holds all that one transaction did, so a job that nobody listens to costs a few bytes.
`events()`, `result()` and pruning all read it.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from asyncq.store.interface import Reader, Transaction, only_row
from asyncq.tables.bulk import Writer

_JOBS_PER_ROW = 1_000


class Entry(NamedTuple):
    state: str
    jobs: list[Any]  # pruning leaves None in the place of an id, so that cursors stay valid
    progress: str | None = None
    message: str | None = None
    sessions: Sequence[str] = ()  # the digests of those that hear of it


class Page(NamedTuple):
    id: int
    at: int
    entries: list[Entry]


async def append(tx: Transaction, entries: list[Entry]) -> None:
    page: list[Entry] = []
    size = 0
    for entry in entries:
        for start in range(0, len(entry.jobs), _JOBS_PER_ROW):
            if size >= _JOBS_PER_ROW:
                await _write(tx, page)
                page, size = [], 0
            part = entry.jobs[start : start + _JOBS_PER_ROW]
            page.append(entry if len(part) == len(entry.jobs) else entry._replace(jobs=part))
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
    return [Page(n, at, [Entry(*entry) for entry in from_json(text)]) for n, at, text in rows]


async def position(reader: Reader) -> int:
    return int(only_row(await reader.fetch("SELECT last_event FROM asyncq_meta"))[0])


async def rewrite(work: Writer, page: Page) -> None:
    sql = "UPDATE asyncq_journal SET entries = $2 WHERE id = $1"
    await work.write(sql, page.id, to_json(page.entries).decode())


async def delete(work: Writer, pages: list[int]) -> None:
    await work.write("DELETE FROM asyncq_journal WHERE id = ANY($1)", pages)
