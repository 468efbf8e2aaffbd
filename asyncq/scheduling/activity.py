"""Reading back what the workers' meters have recorded."""

from asyncq.overview import Sample
from asyncq.scheduling.meter import PERIOD
from asyncq.store.interface import Reader
from asyncq.times import HOUR, MINUTE, SECOND, to_datetime

KEPT = 3 * HOUR

_OF_TASK = "task = coalesce($2, task)"
_SUMS = ", ".join(
    f"CAST(coalesce(sum(n) FILTER (WHERE name = '{name}' AND {_OF_TASK}), 0) AS BIGINT)"
    for name in ("ended", "errors", "started", "wait sum", "backlog")
)


async def throughputs(reader: Reader, now: int) -> dict[str, float]:
    sql = "SELECT task, sum(n) FROM asyncq_activity WHERE at > $1 AND name = 'ended' GROUP BY task"
    return {task: int(n) * SECOND / MINUTE for task, n in await reader.fetch(sql, now - MINUTE)}


async def history(reader: Reader, span: int, task: str | None) -> list[Sample]:
    """A sample for each period of the span, up to the last one that is over."""
    end = await reader.time() // PERIOD * PERIOD
    periods = range(end - min(span, KEPT) // PERIOD * PERIOD, end, PERIOD)
    sql = f"SELECT at, {_SUMS} FROM asyncq_activity WHERE at >= $1 GROUP BY at"
    recorded = {at: sums for at, *sums in await reader.fetch(sql, periods.start, task)}
    samples, backlog = [], None
    for at in periods:
        # Workers record nothing while no job starts or ends.
        ended, errors, started, waited, backlog = recorded.get(at, (0, 0, 0, 0, backlog))
        sample = Sample(
            at=to_datetime(at),
            throughput=ended * SECOND / PERIOD,
            errors=errors * SECOND / PERIOD,
            wait=waited / started / SECOND if started else None,
            backlog=backlog,
        )
        samples.append(sample)
    return samples
