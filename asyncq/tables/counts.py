"""Counters for each task, which spare `count`, `max_waiting` and the dashboard any scan.

Each state has one. `again` counts the queued jobs that have run before, and `was <state>` the
endings that were since removed or retried. `reports/meter.py` adds its histograms.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from asyncq.store.interface import Reader, Transaction
from asyncq.store.optimistic import OptimisticTransaction
from asyncq.store.schema import TASK_KEY
from asyncq.tables import bulk
from asyncq.values.info import FINISHED, QUEUED

ADD_UP = f"({TASK_KEY}, name) DO UPDATE SET n = asyncq_counts.n + excluded.n"
_SELECT = "SELECT task, name, n FROM asyncq_counts"
_UNSTARTED = f"""
    SELECT task, sum(CASE name WHEN 'again' THEN -n ELSE n END) AS jobs FROM asyncq_counts
    WHERE task = ANY($1) AND name IN {("again", *QUEUED)} GROUP BY task
"""
_TOO_MANY = (
    f"SELECT FROM ({_UNSTARTED}) c WHERE jobs > ($2::bigint[])[array_position($1::text[], task)]"
)

type Changes = defaultdict[tuple[str, str], int]  # by task and counter


class Count(NamedTuple):
    task: str
    name: str
    n: int


def put_in(
    changes: Changes, n: int, task: str, state: str, worker: int | None, started_at: int | None
) -> None:
    changes[task, state if worker is None else "running"] += n
    if worker is None and started_at is not None and state in QUEUED:
        changes[task, "again"] += n


def take_out(
    changes: Changes, task: str, state: str, worker: int | None, started_at: int | None
) -> None:
    put_in(changes, -1, task, state, worker, started_at)
    if state in FINISHED:
        changes[task, f"was {state}"] += 1  # so that totals outlive the jobs


async def add(tx: bulk.Writer, changes: Changes) -> None:
    if rows := [(*key, n) for key, n in changes.items() if n]:
        await bulk.insert_rows(tx, "asyncq_counts", "task name n", rows, ADD_UP)


async def read_all(reader: Reader) -> list[Count]:
    return [Count(*row) for row in await reader.fetch(_SELECT)]


async def of_tasks(reader: Reader, tasks: Collection[str]) -> list[Count]:
    sql = f"{_SELECT} WHERE task = ANY($1) AND n > 0"
    return [Count(*row) for row in await reader.fetch(sql, list(tasks))]


async def count_unstarted(tx: Transaction, tasks: Collection[str]) -> Counter[str]:
    """An optimistic transaction must follow this with `require_unstarted`."""
    return Counter({task: int(n) for task, n in await tx.peek(_UNSTARTED, list(tasks))})


def require_unstarted(tx: Transaction, most: Mapping[str, int]) -> None:
    """The counts change all the time, so require only that they are no higher than that."""
    if most and isinstance(tx, OptimisticTransaction):
        tx.require_none(_TOO_MANY, list(most), list(most.values()))


async def of_states(reader: Reader, states: Collection[str]) -> list[Count]:
    sql = f"{_SELECT} WHERE name = ANY($1) AND n > 0"
    return [Count(*row) for row in await reader.peek(sql, list(states))]
