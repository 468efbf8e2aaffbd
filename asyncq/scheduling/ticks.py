"""Firing schedules: one job for each tick, however many workers look."""

from collections.abc import Sequence

from asyncq.checks import shorten
from asyncq.schedules import Schedule
from asyncq.scheduling.admit import admit
from asyncq.scheduling.books import Books
from asyncq.store import bulk
from asyncq.times import NEVER

_COLUMNS = "name last_at job next_at task timing"
_REPLACE = "(name) DO UPDATE SET " + ", ".join(f"{c} = excluded.{c}" for c in _COLUMNS.split()[1:])


def stored_name(schedule: Schedule) -> str:
    return shorten(schedule.name, 300)


async def fire(books: Books, schedules: Sequence[Schedule]) -> int:
    """Enqueue what is due, and tell when the next tick is.

    The store keeps the last tick, not the next. Each worker derives the next from its own code,
    so old and new workers agree on what has fired while a changed schedule rolls out.
    """
    now, soonest = books.now, NEVER
    named = {stored_name(schedule): schedule for schedule in schedules}
    sql = "SELECT name, last_at, job, next_at FROM asyncq_schedules WHERE name = ANY($1)"
    stored = {name: tuple(rest) for name, *rest in await books.tx.fetch(sql, list(named))}
    changed = []
    for name, schedule in named.items():
        last, job, _ = stored.get(name, (now, None, 0))
        if last > now and last > schedule.next_after(now):
            last = now  # the clock was set back by more than a tick
        if schedule.next_after(last) <= now:
            last = schedule.latest(last, now)
            if not any(row.finished_at is None for row in await books.load([job] if job else [])):
                [ids] = await admit(books, [schedule.submission], may_refuse=False)
                assert isinstance(ids, Sequence)
                job = ids[0]
                await books.flush()
        next_at = schedule.next_after(last)
        soonest = min(soonest, next_at)
        if (last, job, next_at) != stored.get(name):
            changed.append((name, last, job, next_at, schedule.task, schedule.timing))
    await bulk.insert_rows(books.tx, "asyncq_schedules", _COLUMNS, changed, _REPLACE)
    return soonest
