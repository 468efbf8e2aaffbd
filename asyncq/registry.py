"""All that an application has told a queue about its code."""

import inspect
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

from asyncq.errors import UsageError
from asyncq.limits import Concurrency, Limit, Rate, check_agreement, to_limit
from asyncq.schedules import Schedule
from asyncq.tasks import Task

type Hook = Callable[..., AbstractAsyncContextManager[Any]]


class Registry:
    def __init__(self, rates: tuple[Rate, ...]) -> None:
        if any(rate.key is not None for rate in rates):
            raise UsageError(
                "A queue's rate cannot have a key, because tasks have different arguments. "
                "Give the rate a name, and put it on the tasks."
            )
        self.tasks: dict[str, Task[Any, Any]] = {}
        self.schedules: dict[str, Schedule] = {}
        self.on_worker: list[Hook] = []
        self.around_job: list[Hook] = []
        self.restore_session: Hook | None = None
        self._rates: dict[Rate | Concurrency, Limit] = {
            rate: to_limit(rate, None, position) for position, rate in enumerate(rates)
        }
        self._named: dict[str, Limit] = {}
        check_agreement(self._named, self._rates.values())

    @property
    def size(self) -> int:
        """It only grows, so a worker can tell by this that there is something new."""
        return len(self.tasks) + len(self.schedules)

    def add(self, task: Task[Any, Any]) -> None:
        other = self.tasks.get(task.name)
        if other is task:
            return
        if other is not None:
            raise UsageError(
                f"Two tasks are named {task.name!r}: one in {other.fn.__module__} and one in "
                f"{task.fn.__module__}. Give one of them another, with @task(name=...)."
            )
        check_agreement(self._named, task.limits.values())
        if task.on_finished:
            self.add(task.on_finished)
        self.tasks[task.name] = task

    def add_schedule(self, schedule: Schedule) -> None:
        if self.schedules.setdefault(schedule.name, schedule) is not schedule:
            raise UsageError(
                f"The schedule {schedule.name!r} is defined twice. Remove one, or give it a name=."
            )

    def limits_of(self, task: Task[Any, Any]) -> dict[Rate | Concurrency, Limit]:
        """A task's own limits and the queue's. Equal unnamed rates on both bind as one does."""
        return self._rates | task.limits

    def all_limits(self, task: Task[Any, Any]) -> tuple[Limit, ...]:
        limits = (*task.limits.values(), *self._rates.values())
        return tuple({limit.gate(limit.key_id): limit for limit in limits}.values())

    def named_limit(self, rate: Rate, needed_by: str) -> Limit:
        if not isinstance(rate, Rate) or rate.name is None:
            raise UsageError(f'{needed_by} needs a named rate, such as Rate(10, name="github").')
        limit = to_limit(rate)
        check_agreement(self._named, [limit])
        return limit


def as_hook(what: str, generator: Any, *parameters: str) -> Hook:
    try:
        inspect.signature(generator).bind(*parameters)
        usable = inspect.isasyncgenfunction(generator)
    except TypeError:
        usable = False
    if not usable:
        raise UsageError(
            f"@queue.{what} decorates an async generator: write "
            f"`async def hook({', '.join(parameters)}):` with one `yield` in it."
        )
    return asynccontextmanager(generator)
