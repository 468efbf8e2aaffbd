"""Figures for dashboards and metrics. A worker collects them in memory and stores them in bulk.

In `asyncq_counts`, for each task: its jobs by state; `was <state>` for endings that were since
removed or retried; `wait <n>` and `run <n>`, how many attempts fell in bucket n of BUCKETS (the
last is for the rest); and `wait sum` and `run sum` in microseconds.

In `asyncq_activity`, for each task and PERIOD: `started`, `ended`, `errors` (failed attempts),
`wait sum`, and `backlog`, the number of ready jobs.
"""

from bisect import bisect_right
from collections import Counter, defaultdict

from asyncq.scheduling.books import Books
from asyncq.store import bulk
from asyncq.store.interface import Transaction
from asyncq.store.schema import TASK_KEY
from asyncq.times import SECOND

BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0, 300.0, 1800.0, 14400.0)  # seconds
PERIOD = 5 * SECOND

_ADD_OR_REPLACE = f"""(at, {TASK_KEY}, name) DO UPDATE
    SET n = excluded.n + CASE WHEN excluded.name = 'backlog' THEN 0 ELSE asyncq_activity.n END"""


class Meter:
    def __init__(self) -> None:
        self.waits: defaultdict[str, list[float]] = defaultdict(list)  # microseconds
        self.runs: defaultdict[str, list[float]] = defaultdict(list)  # seconds
        self.errors: Counter[str] = Counter()

    def __bool__(self) -> bool:
        return bool(self.waits or self.runs)

    async def store(self, tx: Transaction) -> None:
        books = Books(tx)
        activity = {(task, "errors"): count for task, count in self.errors.items()}
        for name, samples, unit, event in (
            ("wait", self.waits, SECOND, "started"),
            ("run", self.runs, 1, "ended"),
        ):
            for task, values in samples.items():
                values.sort()
                edges = [0, *(bisect_right(values, edge * unit) for edge in BUCKETS), len(values)]
                for n in range(len(BUCKETS) + 1):
                    books.counts[task, f"{name} {n}"] = edges[n + 1] - edges[n]
                books.counts[task, f"{name} sum"] = int(sum(values) * SECOND / unit)
                activity[task, event] = len(values)
        for task in self.waits:
            activity[task, "wait sum"] = books.counts[task, "wait sum"]
        for task, count in await tx.fetch("SELECT task, n FROM asyncq_counts WHERE name = 'ready'"):
            if count or task in self.waits:
                activity[task, "backlog"] = count
        rows = [(tx.now - tx.now % PERIOD, *key, n) for key, n in activity.items()]
        await bulk.insert_rows(tx, "asyncq_activity", "at task name n", rows, _ADD_OR_REPLACE)
        await books.close()
