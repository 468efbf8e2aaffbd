"""Figures for dashboards and metrics. A worker collects them in memory and stores them in bulk.

Each task has the counters `wait <n>` and `run <n>`, for how many attempts fell in bucket n of
BUCKETS (the last is for the rest), and `wait sum` and `run sum` in microseconds.
"""

from bisect import bisect_right
from collections import Counter, defaultdict

from asyncq.tables import activity, counts
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.times import SECOND

BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0, 300.0, 1800.0, 14400.0)  # seconds
PERIOD = 5 * SECOND


class Meter:
    def __init__(self) -> None:
        self.waits: defaultdict[str, list[float]] = defaultdict(list)  # microseconds
        self.runs: defaultdict[str, list[float]] = defaultdict(list)  # seconds
        self.errors: Counter[str] = Counter()

    def __bool__(self) -> bool:
        return bool(self.waits or self.runs)

    async def store(self, work: UnitOfWork) -> None:
        figures = {(task, "errors"): count for task, count in self.errors.items()}
        for name, samples, unit, event in (
            ("wait", self.waits, SECOND, "started"),
            ("run", self.runs, 1, "ended"),
        ):
            for task, values in samples.items():
                values.sort()
                edges = [0, *(bisect_right(values, edge * unit) for edge in BUCKETS), len(values)]
                for n in range(len(BUCKETS) + 1):
                    work.counts[task, f"{name} {n}"] = edges[n + 1] - edges[n]
                work.counts[task, f"{name} sum"] = int(sum(values) * SECOND / unit)
                figures[task, event] = len(values)
        for task in self.waits:
            figures[task, "wait sum"] = work.counts[task, "wait sum"]
            figures[task, "backlog"] = 0
        for task, _, ready in await counts.of_states(work, ["ready"]):
            figures[task, "backlog"] = ready
        await activity.add(work, work.now - work.now % PERIOD, figures)
