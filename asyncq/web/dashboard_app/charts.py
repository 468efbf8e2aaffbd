"""The overview's charts, as SVG paths in a box of 100 by 100."""

import math
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

from asyncq import JobState
from asyncq.overview import Sample, TaskSummary
from asyncq.values.figures import amount, span

type Values = Sequence[float | None]

_HOVER_COLUMNS = 60
_ROUND_DURATIONS = (2, 4, 10, 20, 40, 60, 120, 240, 600, 1200, 2400, 3600, 14400, 43200, 86400)


class Chart(NamedTuple):
    name: str
    title: str
    headline: str
    caption: str
    scale: tuple[str, str]  # at the top and in the middle
    line: str
    area: str
    errors: str
    readings: list[str]  # one for each column that the pointer can rest on


def charts(samples: list[Sample], tasks: list[TaskSummary]) -> list[Chart]:
    times = [sample.at for sample in samples]
    ready = sum(task.counts[JobState.READY] for task in tasks)
    waits = [task.oldest_wait for task in tasks if task.oldest_wait is not None]
    rate = amount(sum(task.throughput for task in tasks))
    oldest = span(max(waits, default=0))
    return [
        _chart(
            ("throughput", "Throughput", rate, "attempts a second, over the last minute"),
            times,
            [sample.throughput for sample in samples],
            errors=[sample.errors for sample in samples],
        ),
        _chart(
            ("backlog", "Backlog", f"{ready:,}", "jobs are ready to start"),
            times,
            [*(sample.backlog for sample in samples[:-1]), ready],
        ),
        _chart(
            ("wait", "Waiting time", oldest, "oldest now; mean below"),
            times,
            [sample.wait for sample in samples],
            write=span,
        ),
    ]


def _chart(
    words: tuple[str, str, str, str],
    times: list[datetime],
    values: Values,
    errors: Values = (),
    write: Callable[[float], str] = amount,
) -> Chart:
    peak = max(filter(None, values), default=1)
    durations = _ROUND_DURATIONS if write is span and peak > 1 else ()
    top = next((bound for bound in durations if bound >= peak), _round_up(peak))
    line, area = _paths(values, top)
    readings = []
    width = max(len(values) // _HOVER_COLUMNS, 1)
    for start in range(0, len(values), width):
        known = [value for value in values[start : start + width] if value is not None]
        reading = f"up to {write(max(known))}" if known else "nothing recorded"
        readings.append(f"{times[start]:%H:%M:%S} UTC: {reading}")
    failing = _paths(errors, top)[0] if any(errors) else ""
    return Chart(*words, (write(top), write(top / 2)), line, area, failing, readings)


def _round_up(value: float) -> float:
    """To a number whose half is round too."""
    unit = 10.0 ** math.floor(math.log10(value))
    return next((step * unit for step in (1, 2, 3, 4, 6, 8) if step * unit >= value), 10 * unit)


def _paths(values: Values, top: float) -> tuple[str, str]:
    """A line through the values, broken where there is none, and the area below it."""
    runs: list[list[tuple[float, float]]] = [[]]
    for n, value in enumerate(values):
        if value is None:
            runs.append([])
        else:
            runs[-1].append((100 * n / (len(values) - 1), 100 - 100 * value / top))
    line = area = ""
    for run in filter(None, runs):
        points = " ".join(f"{x:.2f},{y:.1f}" for x, y in run)
        line += f"M{points}h0"  # a lone point shows as a dot
        area += f"M{run[0][0]:.2f},100 {points}V100Z"
    return line, area
