"""What users do to schedules at run time: set, delete, pause and run them."""

from collections.abc import Collection, Sequence
from functools import partial

from asyncq.lifecycle.schedules import run, to_row
from asyncq.tables import schedules, workers
from asyncq.tables.schedules import ScheduleRow
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.tables.workers import give_notice
from asyncq.values.errors import UsageError
from asyncq.values.schedules import Schedule


async def set_all(work: UnitOfWork, given: list[Schedule]) -> list[UsageError | None]:
    rows = await schedules.read(work, {schedule.key for schedule in given})
    in_code = await _find_in_code(work, rows.values())
    for schedule in given:
        if (name := schedule.key) not in in_code:
            before = rows.get(name)
            is_same = before and before.definition == schedule.timing.definition
            last_at = before.last_at if before and is_same else work.now
            rows[name] = to_row(schedule, last_at, before, in_code=False)
    await schedules.save(work, [row for name, row in rows.items() if name not in in_code])
    give_notice(work)
    return [defined_in_code(each.name) if each.key in in_code else None for each in given]


async def delete(work: UnitOfWork, name: str) -> bool | UsageError:
    rows = await schedules.read(work, [name])
    if await _find_in_code(work, rows.values()):
        return defined_in_code(name)
    await schedules.delete(work, name)
    return bool(rows)


async def set_paused(work: UnitOfWork, name: str, own: Schedule | None, paused: bool) -> None:
    """Its ticks pass without a job."""
    row = await _find(work, name, own)
    if row.paused and row.next_at <= work.now:  # no worker was there to let that tick pass
        row = row._replace(last_at=work.now)
    await schedules.save(work, [row._replace(paused=int(paused))])


async def run_now(work: UnitOfWork, name: str, own: Schedule | None) -> Sequence[int]:
    """Give the job's id. The next tick stays as it is."""
    row = await _find(work, name, own)
    if row.submission is None:
        raise UsageError(f"Schedule {name!r} is from older code. Start a worker that has it.")
    [row] = await run(work, [row])
    await schedules.save(work, [row])
    return work.later(partial(work.final, [row.job or 0]))


def defined_in_code(name: str) -> UsageError:
    return UsageError(f"Schedule {name!r} is defined in code. Change it there, or pause it.")


async def _find(work: UnitOfWork, name: str, own: Schedule | None) -> ScheduleRow:
    """`own` is the schedule as the caller's code has it, if it does."""
    row = (await schedules.read(work, [name])).get(name)
    if own:
        return to_row(own, row.last_at if row else work.now, row, in_code=True)
    if row is None:
        raise UsageError(f"There is no schedule {name!r}. `asyncq schedules` lists them.")
    return row


async def _find_in_code(work: UnitOfWork, rows: Collection[ScheduleRow]) -> set[str]:
    """Not those that have since been taken out of the code."""
    if not (names := {row.name for row in rows if row.definition is None}):
        return names
    return names.intersection(n for each in await workers.read_all(work) for n in each.schedules)
