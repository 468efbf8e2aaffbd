"""The filters that `jobs`, `count`, `cancel`, `retry` and `delete` share."""

from collections.abc import Iterable, Mapping, Set
from datetime import datetime
from typing import Any, TypedDict

from pydantic_core import from_json, to_json

from asyncq.tables.search import ALL_STATES, Selection
from asyncq.tasks.codec import Handle
from asyncq.tasks.drafting import stored_key
from asyncq.tasks.task import Task
from asyncq.values.checks import check_integer, check_name, storable
from asyncq.values.errors import UsageError, bad_option
from asyncq.values.info import FINISHED, UNFINISHED, JobState
from asyncq.values.times import instant

LEFT_OUT: Any = sentinel("LEFT_OUT")


_TIMES = ("created_after", "created_before")


class Filters(TypedDict, total=False):
    task: Task[Any, Any] | str | None
    state: str | Iterable[str] | None
    group: str
    session: str
    as_user: bool | None
    unfinished: bool | None
    workflow: int | Handle | None
    args: Mapping[str, Any] | None
    error: str | None
    idempotency_key: str
    created_after: datetime | None
    created_before: datetime | None


def to_selection(filters: Filters, tasks: Mapping[str, Task[Any, Any]]) -> Selection:
    if unknown := filters.keys() - Filters.__annotations__.keys():
        known = ", ".join(Filters.__annotations__)
        raise UsageError(f"There is no filter {unknown.pop()!r}. The filters are {known}.")
    task, state, unfinished = filters.get("task"), filters.get("state"), filters.get("unfinished")
    workflow = filters.get("workflow")
    states = ALL_STATES if state is None else _states(state)
    if unfinished is not None:
        states = states.intersection(UNFINISHED if unfinished else FINISHED)
    return Selection(
        () if task is None else _names(task, tasks),
        states,
        owner("group", filters.get("group", LEFT_OUT)),
        owner("session", filters.get("session", LEFT_OUT)),
        filters.get("as_user"),
        None if workflow is None else check_integer("workflow", getattr(workflow, "id", workflow)),
        _arguments(filters.get("args")),
        _text(filters.get("error")),
        (key := owner("idempotency_key", filters.get("idempotency_key", LEFT_OUT)))
        and stored_key(key),
        *(None if (at := filters.get(name)) is None else instant(name, at) for name in _TIMES),
    )


def to_change(verb: str, filters: Filters, tasks: Mapping[str, Task[Any, Any]]) -> Selection:
    chosen = to_selection(filters, tasks)
    if all(value is None or value == {} for value in filters.values()):
        raise UsageError(f"{verb}() needs a filter, such as task=, group= or state=.")
    return chosen


def owner(what: str, value: Any) -> str | None:
    """A group or session to filter by. None is refused: a missing cookie must not mean "all"."""
    if value is None:
        raise UsageError(
            f"{what}=None would match everyone's jobs. Pass the {what}, or leave the filter out."
        )
    return None if value is LEFT_OUT else check_name(what, value)


def task_name(task: Task[Any, Any] | str) -> str:
    return task.name if isinstance(task, Task) else check_name("task", task)


def _arguments(given: Any) -> dict[str, Any] | None:
    if given is None:
        return None
    if not (isinstance(given, Mapping) and all(isinstance(name, str) for name in given)):
        raise bad_option("args", 'arguments by name, such as {"order_id": 7}', given)
    return {name: _as_json(value) for name, value in given.items()} or None


def _as_json(value: Any) -> Any:
    if isinstance(value, Set):
        return {to_json(_as_json(item)) for item in value}
    try:
        return from_json(
            to_json(
                value,
                by_alias=False,
                bytes_mode="base64",
                inf_nan_mode="strings",
                fallback=lambda job: job.ref.id,
            )
        )
    except ValueError:
        raise bad_option("A value in args", "one that a job can have", value) from None


def _text(given: Any) -> str | None:
    if given is not None and not (isinstance(given, str) and given):
        raise bad_option("error", "some text that the error contains", given)
    return given and storable(given)


def _names(task: Task[Any, Any] | str, tasks: Mapping[str, Task[Any, Any]]) -> tuple[str, ...]:
    """A task's jobs include those that were stored under its aliases."""
    known = task if isinstance(task, Task) else tasks.get(task_name(task))
    return known.names if known else (task_name(task),)


def _states(given: Any) -> frozenset[str]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    try:
        return frozenset(JobState(state).value for state in (given if several else [given]))
    except ValueError:
        raise bad_option("state", f"one or more of {', '.join(JobState)}", given) from None
