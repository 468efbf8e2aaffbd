"""Batch tasks, whose function takes a list of items while each call and each job has one."""

import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import cached_property
from types import NoneType
from typing import Any, NamedTuple, Union, get_args, get_origin

from pydantic_core import from_json

from asyncq.tasks.signature import Signature
from asyncq.values.checks import check_integer
from asyncq.values.errors import InvalidResult, UsageError, bad_option
from asyncq.values.keys import KeyLike
from asyncq.values.limits import BatchSize
from asyncq.values.times import Duration, duration

MAX_BATCH = 10_000

type Results = list[str | BaseException | None] | None  # None if all have succeeded without one


class Batching(NamedTuple):
    size: BatchSize
    key: KeyLike | None


def to_batching(size: int, wait: Duration, key: KeyLike | None) -> Batching:
    if callable(size):
        raise UsageError("Write @batch() or @batch(size=100), with parentheses.")
    if check_integer("A batch's size", size, 1) > MAX_BATCH:
        raise bad_option("A batch's size", f"at most {MAX_BATCH:,}", size)
    return Batching(BatchSize(int(size), duration("A batch's wait", wait)), key)


class ItemSignature(Signature):
    """That of a call: one item, and one result."""

    def __init__(self, task: str, fn: Callable[..., Any], local_names: Mapping[str, Any]) -> None:
        super().__init__(task, fn, local_names)
        kinds = [parameter.kind for parameter in self._signature.parameters.values()]
        if len(kinds) != 1 or kinds[0] > inspect.Parameter.POSITIONAL_OR_KEYWORD or self.defaults:
            raise UsageError(
                f"Batch task {task!r} must take one list, as in `def {task}(docs: list[Doc])`."
            )

    def apply(self, values: dict[str, Any]) -> Any:
        """A batch of one, for a call that runs in place."""
        if inspect.isawaitable(returned := self._fn([*values.values()])):
            return self._await_only(returned)
        return self._only(returned)

    def apply_all(self, items: list[Any]) -> Any:
        return self._fn(items)

    def check_results(self, returned: Any, count: int) -> None:
        if returned is not None and not (
            isinstance(returned, list | tuple) and len(returned) == count
        ):
            found = (
                f"{len(returned):,} results"
                if isinstance(returned, list | tuple)
                else f"a {type(returned).__name__}"
            )
            raise InvalidResult(
                f"{self._task}() returned {found} for {count:,} items. "
                "Return None, or a list with each item's result or exception."
            )

    async def _await_only(self, returned: Awaitable[Any]) -> Any:
        return self._only(await returned)

    def _only(self, returned: Any) -> Any:
        self.check_results(returned, 1)
        if returned and isinstance(returned[0], BaseException):
            raise returned[0]
        return returned[0] if returned else None

    @cached_property
    def _hints(self) -> dict[str, Any]:
        hints = self._read_hints()
        [name], returned = self.names, hints.get("return", Any)
        lists = [each for each in _members(returned) if each is not NoneType]
        results = [m for each in lists for m in _members(_item_of(each)) if not _is_exception(m)]
        return {name: _item_of(hints.get(name, Any)), "return": Union[*results or [NoneType]]}


class BatchHandler:
    """It stands in for a `Signature` while a whole batch runs."""

    def __init__(self, items: ItemSignature) -> None:
        self._items = items

    def decode(self, text: str, jobs: object) -> dict[str, Any]:
        """From a JSON list of each job's arguments, as text."""
        return self.gather([self._items.decode(each, jobs) for each in from_json(text)])

    def gather(self, arguments: Sequence[dict[str, Any]]) -> dict[str, Any]:
        [name] = self._items.names
        return {name: [each[name] for each in arguments]}

    def apply(self, values: dict[str, Any]) -> Any:
        [items] = values.values()
        count = len(items)  # the function may change the list
        if inspect.isawaitable(returned := self._items.apply_all(items)):
            return self._await_checked(returned, count)
        self._items.check_results(returned, count)
        return returned

    def encode_result(self, returned: Any, store: str) -> Results:
        return None if returned is None else [self._encode(each, store) for each in returned]

    async def _await_checked(self, awaitable: Awaitable[Any], count: int) -> Any:
        self._items.check_results(returned := await awaitable, count)
        return returned

    def _encode(self, value: Any, store: str) -> str | BaseException | None:
        try:
            return (
                value
                if isinstance(value, BaseException)
                else self._items.encode_result(value, store)
            )
        except InvalidResult as error:
            return error


def _item_of(hint: Any) -> Any:
    return (*get_args(hint), Any)[0]


def _members(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) is Union else (hint,)


def _is_exception(hint: Any) -> bool:
    return isinstance(hint, type) and issubclass(hint, BaseException)
