"""Noticing, at the start of a transaction, that the store has gone back in time.

A standby that takes over, or a restored backup, lacks the last commits. Their job ids and event
cursors are still in callers' hands, so the store skips past any that can have been given out. It
also begins a new *epoch*, at which workers and listeners check what they believe.
"""

from typing import NamedTuple

from asyncq.store.interface import META_COLUMNS, Meta, Reader, Transaction, Watermark, only_row

_MARGIN = 100_000


class Glimpse(NamedTuple):
    meta: Meta
    in_doubt: bool  # the next transaction will begin a new epoch


async def look(reader: Reader, watermark: Watermark) -> Glimpse:
    seen = watermark.read()  # first, or a commit in between would look like a loss
    sql = f"SELECT {META_COLUMNS}, {reader.origin_sql} FROM asyncq_meta"
    *values, origin = only_row(await reader.fetch(sql))
    meta = Meta(*values)
    watermark.raise_to(meta)
    return Glimpse(meta, meta.origin not in (None, origin) or _is_behind(meta, seen))


async def check(tx: Transaction, watermark: Watermark) -> None:
    meta, seen = tx.meta, watermark.read()
    if _is_behind(meta, seen):
        await begin_epoch(tx, most_lost(meta.clock, tx.now), seen)
    elif meta.origin != tx.origin and meta.origin is not None:
        # A restart loses nothing, but a cold copy of the server's files looks just like one.
        lost = _MARGIN if tx.was_only_restarted() else most_lost(meta.clock, tx.now)
        await begin_epoch(tx, lost, seen)
    meta.origin = tx.origin


def holds(meta: Meta, origin: str, watermark: Watermark) -> bool:
    """Whether `check` would find nothing to do."""
    return meta.origin == origin and not _is_behind(meta, watermark.read())


def most_lost(last_change: int, now: int) -> int:
    """More ids than a store can have given out since then, at one each microsecond."""
    return _MARGIN + (max(now - last_change, 0) if last_change else 0)


async def begin_epoch(tx: Transaction, lost: int, seen: tuple[int, int] = (0, 0)) -> None:
    meta = tx.meta
    await tx.skip_ids(lost, seen[0])
    meta.last_event = max(meta.last_event, seen[1]) + lost
    meta.notices += lost  # workers' ids come from it
    meta.epoch = meta.notices  # not the next number, which a lost epoch may have had
    tx.announce("work")
    tx.announce("events")


def _is_behind(meta: Meta, seen: tuple[int, int]) -> bool:
    return meta.last_job < seen[0] or meta.last_event < seen[1]
