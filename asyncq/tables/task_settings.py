"""What the store knows of each task: whether it is paused, its limits, and its `keep`."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from asyncq.store.interface import Reader
from asyncq.store.schema import TASK_KEY
from asyncq.tables import bulk
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.limits import FINE, Limit


async def set_paused(work: UnitOfWork, task: str, paused: bool) -> None:
    row = {"task": task, "paused": int(paused)}
    await bulk.insert(work, "asyncq_tasks", row, bulk.replacing(TASK_KEY, "paused"))


async def read_paused(reader: Reader) -> frozenset[str]:
    return frozenset(await reader.column("SELECT task FROM asyncq_tasks WHERE paused = 1"))


async def describe(
    work: UnitOfWork, tasks: Mapping[str, tuple[Sequence[Limit], int | None]]
) -> None:
    """Each task's limits and `keep`, for processes without its code."""
    rows = [(task, json.dumps(limits), keep) for task, (limits, keep) in tasks.items()]
    replace = bulk.replacing(TASK_KEY, "limits keep")
    await bulk.insert_rows(work, "asyncq_tasks", "task limits keep", rows, replace)


async def read_keeps(reader: Reader) -> dict[str, int]:
    return dict(await reader.fetch("SELECT task, keep FROM asyncq_tasks WHERE keep IS NOT NULL"))


async def read_limits(reader: Reader) -> dict[str, Sequence[Limit]]:
    """Each task's, as the worker that joined last has them."""
    rows = await reader.peek("SELECT task, limits FROM asyncq_tasks WHERE limits IS NOT NULL")
    return {task: list(map(_limit, json.loads(limits))) for task, limits in rows}


def _limit(fields: Sequence[Any]) -> Limit:
    limit = Limit(*fields)
    return limit._replace(
        step=limit.step or limit.interval * FINE, changes=()
    )  # format 1 has no step
