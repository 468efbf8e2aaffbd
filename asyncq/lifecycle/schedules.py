"""Firing schedules: one job for each tick, however many workers look."""

from collections.abc import Iterable, Mapping, Sequence
from heapq import heappop, heappush

from asyncq.lifecycle import inbox_format
from asyncq.lifecycle.admission import admit
from asyncq.lifecycle.transitions import place
from asyncq.tables import schedules
from asyncq.tables.schedules import ScheduleRow
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.schedules import Schedule, Timing
from asyncq.values.times import NEVER

_AT_ONCE = 300


class Timetable:
    """One worker's view of the next ticks, so that a tick costs only what is due."""

    def __init__(self, in_code: Sequence[Schedule]) -> None:
        self.by_name = {schedule.key: schedule for schedule in in_code}
        self._next_ticks = sorted((0, name) for name in self.by_name)  # a heap
        self._due: list[str] = []
        self._next_stored = self._committed_next_stored = 0

    async def fire_due(self, work: UnitOfWork) -> int:
        """Tell when the next tick is."""
        ticks, due = self._next_ticks, {}
        while ticks and ticks[0][0] <= work.now:
            _, name = heappop(ticks)
            due[name] = self.by_name[name]
            self._due.append(name)
        if due:
            stored = await schedules.read(work, due)
            for row in await _fire(work, due, stored, in_code=True):
                heappush(ticks, (row.next_at, row.name))
        if self._next_stored <= work.now:
            self._next_stored = await schedules.find_next_tick(work)
        if self._next_stored <= work.now:
            stored = {
                row.name: row for row in await schedules.read_stored(work, work.now, _AT_ONCE)
            }
            await _fire(work, {name: from_row(row) for name, row in stored.items()}, stored)
        return min(ticks[0][0] if ticks else NEVER, self._next_stored)

    def look_again(self) -> None:
        """A stored schedule may have been set."""
        self._next_stored = 0

    def committed(self) -> None:
        self._due.clear()
        self._committed_next_stored = self._next_stored

    def take_back(self) -> None:
        """What it fired last was not committed."""
        self._next_stored = self._committed_next_stored
        if due := set(self._due):
            ticks = [tick for tick in self._next_ticks if tick[1] not in due]
            self._next_ticks, self._due = sorted(ticks + [(0, name) for name in due]), []


def from_row(row: ScheduleRow) -> Schedule:
    submission = inbox_format.unpack_page(row.submission or "")
    return Schedule(row.name, submission, Timing.defined_by(row.definition or ""))


def to_row(
    schedule: Schedule, last_at: int, before: ScheduleRow | None, in_code: bool
) -> ScheduleRow:
    timing = schedule.timing
    return ScheduleRow(
        *(schedule.key, last_at, before.job if before else None, timing.next_after(last_at)),
        *(schedule.task, timing.text, inbox_format.pack_page(schedule.submission)),
        *(None if in_code else timing.definition, before.paused if before else 0),
    )


async def run(work: UnitOfWork, rows: list[ScheduleRow]) -> list[ScheduleRow]:
    """Enqueue for each, unless its last job is unfinished. Give the rows with their jobs."""
    last_jobs = await work.load(filter(None, (row.job for row in rows)))
    unfinished = {job.id for job in last_jobs if job.finished_at is None}
    retries = [
        job for job in set(last_jobs) if job.state == "scheduled" and job.wait_kind == "retry"
    ]
    for job in retries:
        job.run_at = work.now  # or a mended cause would go unnoticed for up to an hour
    await place(work, retries)
    ran = [row for row in rows if row.job in unfinished]
    if due := [row for row in rows if row.job not in unfinished]:
        submissions = [inbox_format.unpack_page(row.submission or "") for row in due]
        for row, ids in zip(due, await admit(work, submissions, may_refuse=False), strict=True):
            assert isinstance(ids, Sequence)
            ran.append(row._replace(job=ids[0]))
    return ran


async def _fire(
    work: UnitOfWork,
    named: Mapping[str, Schedule],
    stored: Mapping[str, ScheduleRow],
    in_code: bool = False,
) -> Iterable[ScheduleRow]:
    """Enqueue for those schedules that the store too has as due.

    It goes by the last tick, not the next. Each worker derives the next from its own code, so old
    and new workers agree on what has fired while a changed schedule rolls out.
    """
    now = work.now
    rows: dict[str, ScheduleRow] = {}
    due = []
    for name, schedule in named.items():
        timing, before = schedule.timing, stored.get(name)
        last = before.last_at if before else now
        if last > now and last > timing.next_after(now):
            work.need_lock()  # or it may be only this transaction's time that is old
            last = now  # the clock was set back by more than a tick
        if is_due := timing.next_after(last) <= now:
            last = timing.latest(last, now)
        rows[name] = to_row(schedule, last, before, in_code)
        if is_due and not rows[name].paused:
            due.append(rows[name])
    rows |= {row.name: row for row in await run(work, due)}
    await schedules.save(work, [row for name, row in rows.items() if row != stored.get(name)])
    return rows.values()
