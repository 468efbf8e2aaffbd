"""Firing schedules: one job for each tick, however many workers look."""

from collections.abc import Iterable, Mapping, Sequence
from heapq import heappop, heappush

from asyncq.lifecycle.admission import admit
from asyncq.lifecycle.transitions import place
from asyncq.tables import schedules
from asyncq.tables.schedules import ScheduleRow
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.checks import shorten
from asyncq.values.schedules import Schedule
from asyncq.values.times import NEVER


class Timetable:
    """One worker's schedules by their next ticks, so that a tick costs only what is due."""

    def __init__(self, known: Sequence[Schedule]) -> None:
        self.by_name = {shorten(schedule.name, 300): schedule for schedule in known}
        self._next_ticks = sorted((0, name) for name in self.by_name)  # a heap
        self._due: list[str] = []

    async def fire_due(self, work: UnitOfWork) -> int:
        """Tell when the next tick is."""
        ticks, due = self._next_ticks, {}
        while ticks and ticks[0][0] <= work.now:
            _, name = heappop(ticks)
            due[name] = self.by_name[name]
            self._due.append(name)
        for row in await _fire(work, due) if due else ():
            heappush(ticks, (row.next_at, row.name))
        return ticks[0][0] if ticks else NEVER

    def committed(self) -> None:
        self._due.clear()

    def take_back(self) -> None:
        """What it fired last was not committed."""
        if due := set(self._due):
            ticks = [tick for tick in self._next_ticks if tick[1] not in due]
            self._next_ticks, self._due = sorted(ticks + [(0, name) for name in due]), []


async def _fire(work: UnitOfWork, named: Mapping[str, Schedule]) -> Iterable[ScheduleRow]:
    """Enqueue for those schedules that the store too has as due.

    The store keeps the last tick, not the next. Each worker derives the next from its own code,
    so old and new workers agree on what has fired while a changed schedule rolls out.
    """
    now = work.now
    stored = await schedules.read(work, list(named))
    rows: dict[str, ScheduleRow] = {}
    due = []
    for name, schedule in named.items():
        last, job = (stored[name].last_at, stored[name].job) if name in stored else (now, None)
        if last > now and last > schedule.next_after(now):
            work.need_lock()  # or it may be only this transaction's time that is old
            last = now  # the clock was set back by more than a tick
        if schedule.next_after(last) <= now:
            last = schedule.latest(last, now)
            due.append(name)
        next_at = schedule.next_after(last)
        rows[name] = ScheduleRow(name, last, job, next_at, schedule.task, schedule.timing)
    last_jobs = await work.load(filter(None, (rows[name].job for name in due)))
    unfinished = {row.id for row in last_jobs if row.finished_at is None}
    retries = [r for r in set(last_jobs) if r.state == "scheduled" and r.wait_kind == "retry"]
    for row in retries:
        row.run_at = now  # or a mended cause would go unnoticed for up to an hour
    await place(work, retries)
    if due := [name for name in due if rows[name].job not in unfinished]:
        admitted = await admit(work, [named[name].submission for name in due], may_refuse=False)
        for name, ids in zip(due, admitted, strict=True):
            assert isinstance(ids, Sequence)
            rows[name] = rows[name]._replace(job=ids[0])
    await schedules.save(work, [row for name, row in rows.items() if row != stored.get(name)])
    return rows.values()
