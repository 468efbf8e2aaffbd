"""The schedules, as users see them."""

from collections.abc import Container, Iterable

from pydantic_core import from_json

from asyncq.lifecycle import inbox_format
from asyncq.lifecycle.schedules import to_row
from asyncq.store.interface import Reader
from asyncq.tables import schedules, workers
from asyncq.tables.schedules import ScheduleRow
from asyncq.values.overview import ScheduleSummary
from asyncq.values.schedules import Schedule
from asyncq.values.times import LATEST, NEVER, to_datetime


async def read(reader: Reader, own: Iterable[Schedule], limit: int) -> list[ScheduleSummary]:
    """Those in code, and then the stored ones by their next tick. `own` are this process's."""
    serving = [worker for worker in await workers.read_all(reader) if not worker.stopping]
    present = await reader.find_present([worker.token for worker in serving])
    attended = {name for worker in serving if worker.token in present for name in worker.schedules}
    rows = {row.name: row for row in await schedules.read_in_code(reader)}
    rows |= {each.key: to_row(each, 0, None, in_code=True) for each in own if each.key not in rows}
    rows |= {row.name: row for row in await schedules.read_stored(reader, NEVER, limit)}
    return [_summary(row, attended) for row in rows.values()]


def _summary(row: ScheduleRow, attended: Container[str]) -> ScheduleSummary:
    submission = inbox_format.unpack_page(row.submission) if row.submission else None
    will_fire = (
        (row.definition or row.name in attended) and row.next_at <= LATEST and not row.paused
    )
    return ScheduleSummary(
        name=row.name,
        task=row.task,
        args=from_json(submission.drafts[0].args) if submission else {},
        group=submission.options.group if submission else None,
        timing=row.timing,
        stored=row.definition is not None,
        paused=bool(row.paused),
        next_at=to_datetime(row.next_at) if will_fire else None,
        last_job=row.job,
    )
