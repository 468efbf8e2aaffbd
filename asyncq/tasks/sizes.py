"""Telling that a value is far too large, without the memory that writing it out would take."""

import dataclasses
from collections import deque
from collections.abc import Collection, Mapping, Set
from types import NoneType
from typing import Any

from pydantic import BaseModel

from asyncq.values.checks import MAX_DEPTH, MAX_PAYLOAD_BYTES

TINY = frozenset((int, float, bool, NoneType))
_TOO_LARGE = 2 * MAX_PAYLOAD_BYTES  # a validator may shrink a value, so the exact check is later


def is_far_too_large(value: Any) -> bool:
    return _least_size(value, 2 * MAX_DEPTH, {}) > _TOO_LARGE


def _least_size(value: Any, levels: int, known: dict[int, int]) -> int:
    """Bytes of JSON. A part counts as often as it occurs, but is measured once."""
    if isinstance(value, str | bytes | bytearray | range):
        return len(value)
    if (size := known.get(id(value))) is not None:
        return size
    size = known[id(value)] = 1  # stands if it contains itself, which pydantic reports
    for members in _members(value) if levels else ():
        size += 2 * len(members)
        if size <= _TOO_LARGE and not TINY.issuperset(map(type, members)):
            for member in members:
                if type(member) is str:
                    size += len(member)
                elif type(member) not in TINY:
                    size += _least_size(member, levels - 1, known) - 1
                    if size > _TOO_LARGE:
                        break
    known[id(value)] = size
    return size


def _members(value: Any) -> tuple[Collection[Any], ...]:
    if isinstance(value, dict | Mapping):
        return value.keys(), value.values()
    if isinstance(value, list | tuple | Set | deque):
        return (value,)
    if isinstance(value, BaseModel):
        return vars(value).values(), (value.__pydantic_extra__ or {}).values()
    if dataclasses.is_dataclass(value):
        return ([getattr(value, field.name, None) for field in dataclasses.fields(value)],)
    return ()
