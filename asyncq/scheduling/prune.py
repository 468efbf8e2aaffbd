"""Removing what is no longer kept, in steps that hold the write lock only briefly."""

from typing import NamedTuple

from pydantic_core import to_json

from asyncq.scheduling import control, journal, moves
from asyncq.store.interface import Reader, Transaction
from asyncq.store.store import Store
from asyncq.times import HOUR, MINUTE

PRUNED = frozenset(("succeeded", "cancelled"))
_AT_ONCE = 1_000


class Progress(NamedTuple):
    position: int  # in the journal
    removed: int
    more: bool = False


async def prune(store: Store, keep: int, position: int = 0) -> Progress:
    """Remove the jobs whose time is up, going through the journal from `position`.

    Jobs that must stay keep their entries, so a later pass from 0 comes back to them.
    """
    removed, more = 0, await store.read(_has_old_pages, keep, position)
    while more:
        position, count, more = await store.write(_prune_pages, keep, position)
        removed += count
    return Progress(position, removed)


async def _has_old_pages(reader: Reader, keep: int, position: int) -> bool:
    sql = "SELECT at FROM asyncq_journal WHERE id > $1 ORDER BY id LIMIT 1"
    oldest: int | None = await reader.value(sql, position)
    return oldest is not None and oldest <= await reader.time() - keep


async def _prune_pages(tx: Transaction, keep: int, position: int) -> Progress:
    cutoff = tx.now - keep
    await moves.fold(tx)
    pages, more = await _old_pages(tx, position, cutoff)
    ids = [job for page in pages for entry in page.entries for job in entry[1] if job]
    sql = "SELECT id, finished_at FROM asyncq_jobs WHERE id = ANY($1) AND finished_at <= $2"
    endings = dict(await tx.fetch_bulk(sql, ids, cutoff))
    removed = await control.delete(tx, list(endings), PRUNED)
    for job in removed:
        del endings[job]

    empty = []
    for page in pages:
        listed = [(state, jobs) for state, jobs, *_ in page.entries]
        left = [
            [job if state != "running" and endings.get(job) == page.at else None for job in jobs]
            for state, jobs in listed
        ]
        if not any(map(any, left)):
            empty.append(page.id)
        elif left != [jobs for _, jobs in listed]:
            entries = [(e[0], jobs, *e[2:]) for e, jobs in zip(page.entries, left, strict=True)]
            sql = "UPDATE asyncq_journal SET entries = $2 WHERE id = $1"
            await tx.write(sql, page.id, to_json(entries).decode())
    await tx.write("DELETE FROM asyncq_journal WHERE id = ANY($1)", empty)
    return Progress(pages[-1].id if pages else position, len(removed), more)


async def _old_pages(tx: Transaction, after: int, cutoff: int) -> tuple[list[journal.Page], bool]:
    """Pages with about `_AT_ONCE` jobs in all, and whether more may follow."""
    pages: list[journal.Page] = []
    size = 0
    # A page holds one job or a thousand, so read few at first.
    while read := await journal.read(tx, pages[-1].id if pages else after, len(pages) + 1):
        for page in read:
            if page.at > cutoff or size >= _AT_ONCE:
                return pages, page.at <= cutoff
            pages.append(page)
            size += sum(len(entry[1]) for entry in page.entries)
    return pages, False


async def sweep(store: Store, keep: int) -> None:
    """Remove idle keys' rates, sessions that ended long ago, and old activity."""
    no_jobs = "NOT EXISTS (SELECT 1 FROM asyncq_sessions s WHERE s.digest = t.digest)"
    for table, key, stale in (
        ("asyncq_rates", "gate", f"full_at < $1 - {MINUTE} AND held_until < $1"),
        ("asyncq_ended_sessions", "digest", f"at < $1 - {max(keep, 24 * HOUR)} AND {no_jobs}"),
        ("asyncq_activity", "at", f"at < $1 - {3 * HOUR}"),
    ):
        stale = stale.replace("$1", "CAST($1 AS BIGINT)")
        keys = await store.read(_find, f"SELECT DISTINCT {key} FROM {table} t WHERE {stale}")
        sql = f"DELETE FROM {table} AS t WHERE {stale} AND {key} = ANY($2)"
        for start in range(0, len(keys), _AT_ONCE):
            await store.write(_delete, sql, keys[start : start + _AT_ONCE])


async def _find(reader: Reader, sql: str) -> list[object]:
    return await reader.column(sql, await reader.time())


async def _delete(tx: Transaction, sql: str, keys: list[object]) -> None:
    await tx.write(sql, tx.now, keys)
