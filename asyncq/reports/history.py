"""Reading back what the workers' meters have recorded."""

from asyncq.reports.meter import PERIOD
from asyncq.store.interface import Reader
from asyncq.tables import activity
from asyncq.values.overview import Sample
from asyncq.values.times import MINUTE, SECOND, to_datetime


async def throughputs(reader: Reader, now: int) -> dict[str, float]:
    endings = await activity.count_endings(reader, after=now - MINUTE)
    return {task: count * SECOND / MINUTE for task, count in endings.items()}


async def samples(reader: Reader, span: int, task: str | None) -> list[Sample]:
    """One for each period of the span, up to the last one that is over."""
    end = await reader.time() // PERIOD * PERIOD
    starts = range(end - min(span, activity.KEPT) // PERIOD * PERIOD, end, PERIOD)
    recorded = await activity.read_periods(reader, starts.start, task)
    found, period = [], activity.Period()
    for at in starts:
        # Workers record nothing while no job starts or ends.
        period = recorded.get(at) or activity.Period(backlog=period.backlog)
        sample = Sample(
            at=to_datetime(at),
            throughput=period.ended * SECOND / PERIOD,
            errors=period.errors * SECOND / PERIOD,
            wait=period.waited / period.started / SECOND if period.started else None,
            backlog=period.backlog,
        )
        found.append(sample)
    return found
