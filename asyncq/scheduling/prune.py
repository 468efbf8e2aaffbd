"""Removing what is no longer kept, in steps that hold the write lock only briefly."""

from collections.abc import Awaitable, Callable, Container
from typing import NamedTuple

from pydantic_core import to_json

from asyncq.errors import StoreFull
from asyncq.info import FINISHED
from asyncq.scheduling import control, journal, moves, result_waits, twins
from asyncq.store.interface import Reader, Transaction
from asyncq.store.store import Store
from asyncq.times import HOUR, MINUTE

PRUNED = frozenset(("succeeded", "cancelled"))
_AT_ONCE = 1_000
_SORTED_AT_ONCE = 100_000
_ENDINGS = "SELECT id, finished_at FROM asyncq_jobs WHERE id = ANY($1) AND finished_at IS NOT NULL"


class Progress(NamedTuple):
    position: int  # in the journal
    removed: int


async def prune(store: Store, keep: int, position: int = 0) -> Progress:
    """Remove the jobs whose time is up, going through the journal from `position`.

    Jobs that must stay keep their entries, so a later pass from 0 comes back to them.
    """
    now, removed = await store.time(), 0
    # A page from the future, left by a clock that was set back, must not hold up all after it.
    recent = range(now - keep + 1, now + HOUR)
    while True:
        ids: list[int] = []
        end = position
        while len(ids) < _SORTED_AT_ONCE and (pages := await store.read(_old_pages, end, recent)):
            ids += _jobs_of(pages, PRUNED)
            end = pages[-1].id
        if end == position:
            if removed:
                await store.compact()
            return Progress(position, removed)
        # Taking turns ends jobs all over the table. By id, each step writes only a few pages,
        # and children go before the parents that they need.
        ids.sort(reverse=True)
        for start in range(0, len(ids), _AT_ONCE):
            removed += len(await remove(store, _remove, ids[start : start + _AT_ONCE], now - keep))
        while position < end:
            position = await store.write_to_free(_strike_out, position, end, recent)


async def remove(
    store: Store, rule: Callable[..., Awaitable[list[int]]], ids: list[int], condition: object
) -> list[int]:
    """Apply a rule that deletes jobs. On a full disk, take only as many at once as fit."""
    try:
        return await store.write_to_free(rule, ids, condition)
    except StoreFull:
        if not (half := len(ids) // 2):
            raise
    removed = await remove(store, rule, ids[:half], condition)
    await store.compact()
    return removed + await remove(store, rule, ids[half:], condition)


def _jobs_of(pages: list[journal.Page], states: Container[str]) -> list[int]:
    entries = (entry for page in pages for entry in page.entries)
    return [job for state, jobs, *_ in entries if state in states for job in jobs if job]


async def _remove(tx: Transaction, ids: list[int], cutoff: int) -> list[int]:
    await moves.fold(tx)
    old = [job for job, ended_at in await tx.fetch_bulk(_ENDINGS, ids) if ended_at <= cutoff]
    return await control.delete(tx, old, PRUNED)


async def _strike_out(tx: Transaction, after: int, end: int, recent: range) -> int:
    """Take the jobs that are gone out of some more pages, and tell how far that got."""
    await moves.fold(tx)
    pages = [page for page in await _old_pages(tx, after, recent) if page.id <= end]
    endings = dict(await tx.fetch_bulk(_ENDINGS, _jobs_of(pages, FINISHED)))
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
    return pages[-1].id if pages else end


async def _old_pages(reader: Reader, after: int, recent: range) -> list[journal.Page]:
    """The next pages, with about `_AT_ONCE` jobs in all."""
    pages: list[journal.Page] = []
    size = 0
    # A page holds one job or a thousand, so read few at first.
    while read := await journal.read(reader, pages[-1].id if pages else after, len(pages) + 1):
        for page in read:
            if page.at in recent or size >= _AT_ONCE:
                return pages
            pages.append(page)
            size += sum(len(entry[1]) for entry in page.entries)
    return pages


async def sweep(store: Store, keep: int) -> None:
    """Remove idle keys' rates, sessions that ended long ago, and other leftovers."""
    no_jobs = "NOT EXISTS (SELECT 1 FROM asyncq_sessions s WHERE s.digest = t.digest)"
    for table, key, stale in (
        ("asyncq_rates", "gate", f"full_at < $1 - {MINUTE} AND held_until < $1"),
        ("asyncq_ended_sessions", "digest", f"at < $1 - {max(keep, 24 * HOUR)} AND {no_jobs}"),
        ("asyncq_activity", "at", f"at < $1 - {3 * HOUR}"),
        ("asyncq_latest_args", "twin", f"$1 > 0 AND {twins.NO_LONGER_NEEDED}"),
        ("asyncq_waits", "id", f"$1 > 0 AND {result_waits.STALE}"),
    ):
        stale = stale.replace("$1", "CAST($1 AS BIGINT)")
        keys = await store.read(_find, f"SELECT DISTINCT {key} FROM {table} t WHERE {stale}")
        sql = f"DELETE FROM {table} AS t WHERE {stale} AND {key} = ANY($2)"
        for start in range(0, len(keys), _AT_ONCE):
            await store.write_to_free(_delete, sql, keys[start : start + _AT_ONCE])


async def _find(reader: Reader, sql: str) -> list[object]:
    return await reader.column(sql, await reader.time())


async def _delete(tx: Transaction, sql: str, keys: list[object]) -> None:
    await tx.write(sql, tx.now, keys)
