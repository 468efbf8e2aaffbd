"""What the store knows of each task: whether it is paused, and its limits."""

import json
from collections.abc import Mapping, Sequence

from asyncq.store.interface import Reader
from asyncq.store.schema import TASK_KEY
from asyncq.tables import bulk
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.limits import Limit


async def set_paused(work: UnitOfWork, task: str, paused: bool) -> None:
    row = {"task": task, "paused": int(paused)}
    await bulk.insert(work, "asyncq_tasks", row, bulk.replacing(TASK_KEY, "paused"))


async def read_paused(reader: Reader) -> frozenset[str]:
    return frozenset(await reader.column("SELECT task FROM asyncq_tasks WHERE paused = 1"))


async def set_limits(work: UnitOfWork, limits: Mapping[str, Sequence[Limit]]) -> None:
    """So that a process without the code can say which limit holds a job back."""
    rows = [(task, json.dumps(its_limits)) for task, its_limits in limits.items()]
    replace = bulk.replacing(TASK_KEY, "limits")
    await bulk.insert_rows(work, "asyncq_tasks", "task limits", rows, replace)


async def read_limits(reader: Reader) -> dict[str, Sequence[Limit]]:
    """Each task's, as the worker that joined last has them."""
    rows = await reader.peek("SELECT task, limits FROM asyncq_tasks WHERE limits IS NOT NULL")
    return {task: [Limit(*limit) for limit in json.loads(limits)] for task, limits in rows}
