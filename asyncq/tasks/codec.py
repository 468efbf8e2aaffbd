"""Values as JSON, with the guarantee that they come back as they went in."""

import json
from base64 import b64decode, b64encode
from collections import deque
from collections.abc import Callable, Set
from contextlib import suppress
from functools import partial
from types import GenericAlias
from typing import Any, Protocol, TypeForm

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic_core import PydanticSerializationError, to_json

from asyncq.values.checks import MAX_DEPTH, MAX_PAYLOAD_BYTES

_CONFIG = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", ser_json_inf_nan="strings")
_TAG = "$asyncq.client.job"
_BYTES = "$asyncq.bytes"
_LONGEST_INTEGER = 4_000  # digits; the JSON parser refuses much longer ones


class Handle(Protocol):
    """A `Job`, seen from below."""

    @property
    def id(self) -> int: ...


class Refused(Exception):
    """A value does not fit. Callers turn this into an error that says where it came from."""


class Codec:
    """Values of one type, to JSON and back.

    Job handles use pydantic's context: they add themselves to a dict when they are written,
    and are read back from that dict, or by the `job` method of what the reader passes.
    """

    def __init__(self, annotation: TypeForm[Any], json_native: bool = False) -> None:
        self._json_native = json_native
        # pydantic takes `config=` only for a type that cannot have a config of its own.
        box: Any = GenericAlias(tuple, annotation)
        adapter: TypeAdapter[Any] = TypeAdapter(box, config=_CONFIG)
        self._from_python = adapter.validator.validate_python
        self._from_json = adapter.validator.validate_json
        self._to_json = adapter.serializer.to_json
        self._to_python = adapter.serializer.to_python

    def encode(self, given: Any, handles: dict[int, Any], own_levels: int = 0) -> tuple[Any, str]:
        try:
            boxed = self._from_python((given,))
        except ValidationError as error:
            raise Refused(_explain(error)) from None
        try:
            data = self._to_json(boxed) if self._json_native else self._write(boxed, handles)
        except (ValueError, RecursionError) as error:
            raise Refused(_explain_unstorable(error)) from None
        if len(data) > 2 * MAX_DEPTH:
            _check_size(data, own_levels + 1)
        if self._json_native and len(data) < _LONGEST_INTEGER:
            return boxed[0], data[1:-1].decode()
        try:
            copy = self._read(text := data.decode(), handles)
        except ValidationError as error:
            raise Refused(
                f"it would not come back from JSON ({_explain(error)}). Pass plainer data"
            ) from None
        if not self._json_native and _TAG in text:
            copy = (_untag(copy[0], handles.get),)
        if copy != boxed:
            raise Refused(_explain_change(boxed[0], copy[0]))
        return copy[0], text[1:-1]

    def _write(self, boxed: tuple[Any], handles: dict[int, Any]) -> bytes:
        how: Any = {"by_alias": False, "round_trip": True, "warnings": "error", "context": handles}
        tag = partial(_tag, handles)
        try:
            return self._to_json(boxed, **how, fallback=tag)
        except PydanticSerializationError as error:
            if "utf-8" not in str(error):
                raise
        # A model has its own config, which as a rule lets only text through as `bytes`.
        marked = _mark_bytes(self._to_python(boxed, **how))
        return to_json(marked, inf_nan_mode="strings", fallback=tag)

    def _read(self, text: str, context: Any) -> Any:
        try:
            return self._from_json(text, by_alias=False, by_name=True, context=context)
        except ValidationError:
            if _BYTES not in text:
                raise
        data = json.loads(text, object_hook=_unmark_bytes)
        return self._from_python(data, strict=False, by_alias=False, by_name=True, context=context)

    def decode(self, text: str, jobs: Any) -> Any:
        try:
            if self._json_native:
                return self._from_json(f"[{text}]")[0]
            value = self._read(f"[{text}]", jobs)[0]
        except ValidationError as error:
            raise Refused(_explain(error)) from None
        if _TAG in text and jobs:
            return _untag(value, jobs.get if isinstance(jobs, dict) else jobs.job)
        return value


def _tag(handles: dict[int, Any], unknown: Any) -> dict[str, int]:
    """Write a job handle that stands where no annotation says `Job`."""
    if not hasattr(unknown, "ref"):
        raise ValueError(f"JSON has no {type(unknown).__name__}")
    handles[unknown.id] = unknown
    return {_TAG: unknown.id}


def _untag(value: Any, find_job: Callable[[int], Any]) -> Any:
    if type(value) is dict:
        if len(value) == 1 and type(value.get(_TAG)) is int:
            return find_job(value[_TAG])
        return {key: _untag(item, find_job) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_untag(item, find_job) for item in value)
    return value


def _mark_bytes(value: Any) -> Any:
    if isinstance(value, bytes):
        return {_BYTES: b64encode(value).decode()}
    if isinstance(value, dict):
        return {key: _mark_bytes(item) for key, item in value.items()}
    if isinstance(value, list | tuple | Set | deque):
        return [_mark_bytes(item) for item in value]
    return value


def _unmark_bytes(members: dict[str, Any]) -> Any:
    with suppress(KeyError, ValueError, TypeError):
        return b64decode(members[_BYTES]) if len(members) == 1 else members
    return members


def _check_size(data: bytes, own_levels: int) -> None:
    if len(data) - 2 > MAX_PAYLOAD_BYTES:
        raise Refused(f"that is {len(data):,} bytes as JSON, and the limit is 16 MiB")
    if data.count(b"[") + data.count(b"{") <= MAX_DEPTH:
        return
    level = [json.loads(data)]
    for _ in range(MAX_DEPTH + own_levels):
        members = (box.values() if type(box) is dict else box for box in level)
        level = [item for items in members for item in items if type(item) in (dict, list)]
    if level:
        raise Refused(f"it is nested deeper than the limit of {MAX_DEPTH} levels")


def _explain(error: ValidationError) -> str:
    # pydantic's own message quotes the input, which may be secret or huge.
    problems = error.errors(include_input=False, include_url=False)[:5]
    places = (".".join(map(str, problem["loc"][1:]))[:200] for problem in problems)
    return "; ".join(
        f"{place}: {problem['msg']}" if place else problem["msg"]
        for place, problem in zip(places, problems, strict=True)
    )


def _explain_unstorable(error: Exception) -> str:
    if "depth exceeded" in str(error) or isinstance(error, RecursionError):
        return f"it contains itself, or is nested deeper than the limit of {MAX_DEPTH} levels"
    cause = str(error).split("input_value=")[0][:300]
    return f"it cannot be stored as JSON ({cause}). Annotate its type, or pass plain data"


def _explain_change(given: Any, copy: Any) -> str:
    what = "it"
    if isinstance(given, dict) and isinstance(copy, dict):
        what = next((repr(key)[:100] for key in given if given[key] != copy.get(key)), what)
    return (
        f"{what} would come back changed from JSON. Annotate its exact type, and avoid "
        "secrets, NaN, subclass instances and validators that alter a value each time. "
        "Give times in UTC: a local one is ambiguous in the hour that the clocks repeat"
    )
