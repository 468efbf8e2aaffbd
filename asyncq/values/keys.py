"""Keys: what tells one job's twin, or allowance, from another's."""

import dataclasses
import functools
import inspect
import json
from collections import deque
from collections.abc import Callable, Mapping, Set
from itertools import repeat
from types import CodeType
from typing import Any

from pydantic import BaseModel, RootModel
from pydantic_core import to_jsonable_python

from asyncq.values.checks import MAX_NAME, digest, shorten, storable
from asyncq.values.errors import InvalidArguments, UsageError, bad_option, describe
from asyncq.values.signatures import plain_signature

type KeyLike = str | Callable[..., Any]

_dump = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode


class Key:
    """An argument's name, or a function of some of a task's arguments."""

    def __init__(self, source: KeyLike) -> None:
        self._function = None
        self._optional: set[str] = set()
        if isinstance(source, str):
            self.names = [source]
            self.id = source
        elif callable(source):
            self._function = source
            parameters = plain_signature(source).parameters.values()
            self.names = [p.name for p in parameters if p.kind is not p.VAR_KEYWORD]
            self._optional = {p.name for p in parameters if p.default is not p.empty}
            # Stored key values are labelled with this, so that a worker can tell
            # those that were computed by an earlier version of the function.
            self.id = "=" + digest(_fingerprint((source, *self.names)))[:8]
        else:
            raise bad_option("A key", "an argument's name or a function", source)

    def check_against(self, task: str, arguments: list[str]) -> None:
        for name in self.names:
            if name not in arguments and name not in self._optional:
                raise UsageError(
                    f"A key of task {task!r} uses {name!r}, which is not among its arguments "
                    f"({', '.join(arguments) or 'it has none'})."
                )

    def value(self, arguments: Mapping[str, Any]) -> Any:
        if self._function is None:
            return arguments[self.id]
        try:
            return self._function(**{n: arguments[n] for n in self.names if n in arguments})
        except Exception as error:
            raise InvalidArguments(f"The key function raised {describe(error)}") from error


def exact_key(value: Any) -> str:
    """A key as text, in which 7 and "7" differ."""
    if type(value) is int or (type(value) is float and value.is_integer()):
        text, size = str(int(value)), 0
    elif type(value) is str:
        text, size = '"' + value, len(value)
    else:
        data = to_jsonable_python(value, by_alias=False, bytes_mode="base64", fallback=repr)
        text = canonical(data, value)
        size = len(text)
    if size > MAX_NAME:
        raise InvalidArguments(f"A key has {size:,} characters; the limit is {MAX_NAME:,}.")
    return text


def limit_key(value: Any) -> str:
    """A key as short, readable text, in which 7 and "7" name the same allowance."""
    return shorten(storable(exact_key(value).strip('"')), 100)


def canonical(data: Any, value: Any) -> str:
    """`data`, the JSON form of `value`, as text that ignores the order of dicts and sets."""
    return _dump(_sort_sets(data, value))


def _sort_sets(data: Any, value: Any) -> Any:
    # JSON has lost which lists were sets, so walk the original beside it.
    if isinstance(value, RootModel):
        value = value.root
    if isinstance(data, dict):
        if isinstance(value, BaseModel) or dataclasses.is_dataclass(value):
            return {key: _sort_sets(item, getattr(value, key, None)) for key, item in data.items()}
        originals = value.values() if isinstance(value, Mapping) else ()
        if len(originals) != len(data):
            return data
        return dict(zip(data, map(_sort_sets, data.values(), originals, strict=False), strict=True))
    if isinstance(data, list):
        aligned = isinstance(value, Set | list | tuple | deque) and len(value) == len(data)
        items = map(_sort_sets, data, value if aligned else repeat(None), strict=False)
        return sorted(items, key=_dump) if isinstance(value, Set) else list(items)
    return data


def _fingerprint(thing: Any) -> str:
    """What a function does, as text that is the same in every process."""
    if isinstance(thing, CodeType):
        return _fingerprint((thing.co_code, thing.co_names, thing.co_varnames, thing.co_consts))
    if isinstance(thing, tuple):
        return ",".join(map(_fingerprint, thing))
    if isinstance(thing, frozenset):
        return ",".join(sorted(map(_fingerprint, thing)))
    if isinstance(thing, str | bytes | int | float):
        return repr(thing)
    if isinstance(thing, functools.partial):
        return _fingerprint((thing.func, thing.args, *thing.keywords.items()))
    if inner := getattr(thing, "__func__", None) or getattr(thing, "__wrapped__", None):
        return _fingerprint(inner)
    if inspect.isfunction(thing):
        captured = inspect.getclosurevars(thing).nonlocals.values()
        codes = (getattr(value, "__code__", value) for value in captured)
        return _fingerprint((thing.__code__, thing.__defaults__, *codes))
    return type(thing).__qualname__
