"""Which tasks a worker runs, and what the scheduler needs to know of them."""

import functools
import logging
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from typing import Any

from asyncq.context import running_job
from asyncq.errors import UsageError, bad_option
from asyncq.registry import Registry
from asyncq.scheduling.board import Ability
from asyncq.tasks import Task
from asyncq.worker.crew import Host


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


def abilities(queue: Host, tasks: list[Task[Any, Any]]) -> dict[str, Ability]:
    """By each name that their jobs may have."""
    found: dict[str, Ability] = {}
    for task in tasks:
        keys = functools.partial(_keys, queue, task)
        found |= dict.fromkeys(
            task.names, Ability(task.names, queue.registry.all_limits(task), keys)
        )
    return found


def _keys(queue: Host, task: Task[Any, Any], args: str) -> dict[str, str]:
    try:
        return task.limit_keys(task.signature.decode(args, queue))
    except Exception:
        return {key.id: "" for key in task.keys}  # such jobs share one allowance, and still run


@functools.cache
def label_log_records() -> None:
    """Give every log record `asyncq_job_id` and `asyncq_task`, which are None outside a job."""
    make = logging.getLogRecordFactory()

    def make_labelled(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record, job = make(*args, **kwargs), running_job.get()
        record.asyncq_job_id = job and job.id
        record.asyncq_task = job and job.task
        return record

    logging.setLogRecordFactory(make_labelled)
