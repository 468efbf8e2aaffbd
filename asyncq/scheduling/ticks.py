"""Firing schedules: one job for each tick, however many workers look."""

from collections.abc import Sequence
from typing import Any

from asyncq.checks import shorten
from asyncq.schedules import Schedule
from asyncq.scheduling.admit import admit
from asyncq.scheduling.books import Books
from asyncq.scheduling.transitions import place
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
    now = books.now
    named = {stored_name(schedule): schedule for schedule in schedules}
    sql = "SELECT name, last_at, job, next_at FROM asyncq_schedules WHERE name = ANY($1)"
    stored = {name: tuple(rest) for name, *rest in await books.tx.fetch(sql, list(named))}
    states: dict[str, list[Any]] = {}  # the last tick, its job, and the next tick
    due = []
    for name, schedule in named.items():
        last, job, _ = stored.get(name, (now, None, 0))
        if last > now and last > schedule.next_after(now):
            last = now  # the clock was set back by more than a tick
        if schedule.next_after(last) <= now:
            last = schedule.latest(last, now)
            due.append(name)
        states[name] = [last, job, schedule.next_after(last)]
    last_jobs = await books.load(filter(None, (states[name][1] for name in due)))
    unfinished = {row.id for row in last_jobs if row.finished_at is None}
    retries = [r for r in set(last_jobs) if r.state == "scheduled" and r.wait_kind == "retry"]
    for row in retries:
        row.run_at = now  # or a mended cause would go unnoticed for up to an hour
    await place(books, retries)
    if due := [name for name in due if states[name][1] not in unfinished]:
        admitted = await admit(books, [named[name].submission for name in due], may_refuse=False)
        for name, ids in zip(due, admitted, strict=True):
            assert isinstance(ids, Sequence)
            states[name][1] = ids[0]
    changed = [
        (name, *state, named[name].task, named[name].timing)
        for name, state in states.items()
        if tuple(state) != stored.get(name)
    ]
    await bulk.insert_rows(books.tx, "asyncq_schedules", _COLUMNS, changed, _REPLACE)
    return min((next_at for *_, next_at in states.values()), default=NEVER)
