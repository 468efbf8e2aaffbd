"""Which tasks a worker runs, and what its dispatcher needs to know of them."""

import functools
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from typing import Any

from asyncq.dispatch.lane import KnownTask
from asyncq.tasks.registry import Registry
from asyncq.tasks.task import Task
from asyncq.values.errors import UsageError, bad_option
from asyncq.values.limits import COST
from asyncq.worker.host import Host


def chooser(wanted: Any) -> Callable[[Registry], list[Task[Any, Any]]]:
    """From a worker's `tasks`: tasks, names or glob patterns, one or several."""
    if wanted is None:
        return lambda registry: list(registry.tasks.values())
    several = isinstance(wanted, Iterable) and not isinstance(wanted, str)
    patterns = [t.name if isinstance(t, Task) else t for t in (wanted if several else [wanted])]
    if not all(isinstance(pattern, str) for pattern in patterns):
        raise bad_option("A worker's tasks", "tasks, names or glob patterns", wanted)

    def choose(registry: Registry) -> list[Task[Any, Any]]:
        chosen: dict[str, Task[Any, Any]] = {}
        for pattern in patterns:
            names = [n for n in registry.tasks if n == pattern or fnmatchcase(n, pattern)]
            if not names:
                known = ", ".join(registry.tasks) or "none"
                raise UsageError(f"No task matches {pattern!r}; the queue has: {known}.")
            chosen |= {name: registry.tasks[name] for name in names}
        return list(chosen.values())

    return choose


def for_dispatcher(host: Host, tasks: list[Task[Any, Any]]) -> dict[str, KnownTask]:
    """By each name that their jobs may have."""
    found: dict[str, KnownTask] = {}
    for task in tasks:
        keys = functools.partial(_keys, host, task)
        limits, batch_key = (
            host.registry.all_limits(task),
            task.batch_key.id if task.batch_key else None,
        )
        known = KnownTask(
            task.names, limits, keys, task.is_workflow, task.batch, task.keep, batch_key
        )
        found |= dict.fromkeys(task.names, known)
    return found


def _keys(host: Host, task: Task[Any, Any], args: str) -> dict[str, str]:
    try:
        return task.limit_keys(task.signature.decode(args, host))
    except Exception:
        # Such jobs share one allowance, and still run.
        return {key.id: "" for key in task.keys} | {COST + cost.id: "1" for cost in task.costs}
