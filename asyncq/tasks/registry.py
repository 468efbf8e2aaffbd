"""All that an application has told a queue about its code."""

import inspect
from collections.abc import Callable, Iterable
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    asynccontextmanager,
    contextmanager,
)
from typing import Any, NamedTuple

from asyncq.tasks.importing import Address, address_of
from asyncq.tasks.task import Task
from asyncq.tasks.wrappers import innermost
from asyncq.values.errors import UsageError
from asyncq.values.limits import Concurrency, Limit, Rate, check_agreement, to_limit
from asyncq.values.schedules import Schedule
from asyncq.values.signatures import plain_signature

type Hook = Callable[..., AbstractAsyncContextManager[Any]]


class PlainHook(NamedTuple):
    """An `around_job` hook that runs where the handler does."""

    enter: Callable[[], AbstractContextManager[Any]]
    name: str
    address: Address | None


class Registry:
    def __init__(self, rates: tuple[Rate, ...]) -> None:
        if any(rate.key is not None or rate.cost is not None for rate in rates):
            raise UsageError(
                "A queue's rate cannot have a key or a cost, because tasks have different "
                "arguments. Give the rate a name, and put it on the tasks."
            )
        self.tasks: dict[str, Task[Any, Any]] = {}
        self.by_any_name: dict[str, Task[Any, Any]] = {}  # aliases too
        self.schedules: dict[str, Schedule] = {}
        self.on_worker: list[Hook] = []
        self.around_job: list[Hook | PlainHook] = []
        self.restore_session: Hook | None = None
        self._rates: dict[Rate | Concurrency, Limit] = {rate: to_limit(rate) for rate in rates}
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
        for name in self.by_any_name.keys() & task.names:
            raise UsageError(
                f"Tasks {self.by_any_name[name].name!r} and {task.name!r} would both take the "
                f"jobs named {name!r}. Remove that name from aliases=."
            )
        _check_hooks_reach([task], self.around_job)
        check_agreement(self._named, task.limits.values())
        if task.on_finished:
            self.add(task.on_finished)
        self.by_any_name |= dict.fromkeys(task.names, task)
        self.tasks[task.name] = task

    def add_around_job(self, generator: Any) -> None:
        hook: Hook | PlainHook
        if inspect.isgeneratorfunction(generator) and _accepts(generator):
            name = innermost(generator).__name__
            address = address_of(generator, f"the hook {name}()")
            hook = PlainHook(contextmanager(generator), name, address)
        else:
            hook = as_hook("around_job", generator)
        _check_hooks_reach(self.tasks.values(), [hook])
        self.around_job.append(hook)

    def add_schedule(self, schedule: Schedule) -> None:
        if self.schedules.setdefault(schedule.key, schedule) is not schedule:
            raise UsageError(
                f"The schedule {schedule.name!r} is defined twice. Remove one, or give it a name=."
            )

    def limits_of(self, task: Task[Any, Any]) -> dict[Rate | Concurrency, Limit]:
        """A task's own limits and the queue's. Equal unnamed rates on both bind as one does."""
        return self._rates | task.limits

    def all_limits(self, task: Task[Any, Any]) -> tuple[Limit, ...]:
        limits = (*task.limits.values(), *self._rates.values())
        return tuple({limit.gate(limit.key_id): limit for limit in limits}.values())

    @property
    def named_limits(self) -> list[Limit]:
        return [limit for limit in self._named.values() if limit.named]

    @property
    def keeps(self) -> dict[str, int | None]:
        return {name: task.keep for name, task in self.by_any_name.items()}

    def named_limit(self, rate: Rate, needed_by: str) -> Limit:
        if not isinstance(rate, Rate) or rate.name is None:
            raise UsageError(f'{needed_by} needs a named rate, such as Rate(10, name="github").')
        limit = to_limit(rate)
        check_agreement(self._named, [limit])
        return limit


def as_hook(what: str, generator: Any, *parameters: str) -> Hook:
    if not (inspect.isasyncgenfunction(generator) and _accepts(generator, *parameters)):
        kind = "a generator, async or plain" if what == "around_job" else "an async generator"
        raise UsageError(
            f"@queue.{what} decorates {kind}: write "
            f"`async def hook({', '.join(parameters)}):` with one `yield` in it."
        )
    return asynccontextmanager(generator)


def _accepts(generator: Any, *arguments: str) -> bool:
    try:
        plain_signature(generator).bind(*arguments)
    except TypeError:
        return False
    return True


def _check_hooks_reach(tasks: Iterable[Task[Any, Any]], hooks: list[Hook | PlainHook]) -> None:
    for hook in hooks:
        if isinstance(hook, PlainHook) and hook.address is None:
            for task in tasks:
                if task.executor == "process":
                    raise UsageError(
                        f"The hook {hook.name}() runs in the process of task {task.name!r}, so it "
                        "must be importable. Define it at the top of a module."
                    )
