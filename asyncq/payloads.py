"""Arguments and results as JSON, with the guarantee that they come back as they went in."""

import inspect
import json
from base64 import b64decode, b64encode
from collections import deque
from collections.abc import Callable, Mapping, Set
from contextlib import suppress
from functools import cached_property, partial
from types import GenericAlias, NoneType
from typing import (
    Any,
    NotRequired,
    Protocol,
    TypedDict,
    TypeForm,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import PydanticSerializationError, from_json, to_json

from asyncq.checks import MAX_DEPTH, MAX_PAYLOAD_BYTES
from asyncq.errors import InvalidArguments, InvalidResult, describe
from asyncq.keys import canonical
from asyncq.sizes import TINY, is_far_too_large
from asyncq.wrappers import SUPPLIED, innermost, signature_of, takes_names

_CONFIG = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", ser_json_inf_nan="strings")
_Kind = inspect.Parameter
_TAG = "$asyncq.job"
_BYTES = "$asyncq.bytes"
_SCALARS = frozenset((int, str, bool, NoneType))
_SHORT = 10_000  # characters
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
    and are read back from that dict, or from the queue that the reader passes.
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

    def decode(self, text: str, queue: Any) -> Any:
        try:
            if self._json_native:
                return self._from_json(f"[{text}]")[0]
            value = self._read(f"[{text}]", queue)[0]
        except ValidationError as error:
            raise Refused(_explain(error)) from None
        if _TAG in text and queue:
            return _untag(value, queue.get if isinstance(queue, dict) else queue.job)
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


def _is_json_native(hint: Any) -> bool:
    """Whether JSON has this very type, so that a round trip to check a value would be wasted."""
    origin, parts = get_origin(hint), get_args(hint)
    if origin is dict:
        return bool(parts) and parts[0] is str and _is_json_native(parts[1])
    if origin in (list, Union):
        return bool(parts) and all(map(_is_json_native, parts))
    return any(hint is scalar for scalar in _SCALARS)


def _check_size_roughly(value: Any) -> None:
    if is_far_too_large(value):
        raise Refused("that is over 32 MiB as JSON, and the limit is 16 MiB")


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


class Signature:
    """A task's parameters and result. Annotations are read at first use, to allow late names."""

    def __init__(self, task: str, fn: Callable[..., Any], local_names: Mapping[str, Any]) -> None:
        self._task = task
        self._fn = fn
        self._local_names = local_names
        self._signature = signature_of(fn)
        parameters = self._signature.parameters.values()
        self.names = [p.name for p in parameters]
        self.defaults = {p.name: p.default for p in parameters if p.default is not p.empty}
        self._positional = [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
        named = all(p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY) for p in parameters)
        self._by_name = named and takes_names(fn, self.names)

    def encode(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], handles: dict[int, Any]
    ) -> tuple[dict[str, Any], str]:
        given = dict(zip(self._positional, args), **kwargs) if args else kwargs  # noqa: B905
        try:
            # Signature.bind is slow, so it is left for unusual signatures and for mistakes.
            if not self._by_name or len(given) != len(args) + len(kwargs):
                given = self._bind(args, kwargs)
            for value in given.values():
                if type(value) not in TINY and (type(value) is not str or len(value) > _SHORT):
                    _check_size_roughly(given)
                    break
            return self._arguments.encode(given, handles, 1)
        except Refused as refusal:
            raise InvalidArguments(f"Bad arguments for {self._task}(): {refusal}.") from None

    def decode(self, text: str, queue: object) -> dict[str, Any]:
        try:
            values: dict[str, Any] = self._arguments.decode(text, queue)
        except Refused as refusal:
            raise InvalidArguments(
                f"The stored arguments do not fit {self._task}() as it is now: {refusal}. "
                "Run a worker whose task accepts them."
            ) from None
        return values

    def apply(self, values: dict[str, Any]) -> Any:
        if self._by_name:
            return self._fn(**values)
        bound = self._signature.bind_partial()
        bound.arguments.update(values)
        bound.apply_defaults()
        bound.arguments = {k: v for k, v in bound.arguments.items() if v is not SUPPLIED}
        return self._fn(*bound.args, **bound.kwargs)

    def with_defaults(self, values: dict[str, Any]) -> dict[str, Any]:
        if len(values) == len(self.names):
            return values
        return dict.fromkeys(self.names, ()) | self.defaults | values

    def fingerprint(self, values: dict[str, Any], text: str) -> str:
        """The same for all spellings of the same arguments."""
        values = values.copy()
        for name, default in self.defaults.items():
            value = values.get(name, _Kind.empty)
            if value == default and isinstance(value, bool) == isinstance(default, bool):
                del values[name]
        if _SCALARS.issuperset(map(type, values.values())):
            return repr(sorted(values.items()))
        data = from_json(text)
        return canonical({name: data[name] for name in values}, values)

    def encode_result(self, value: Any, store: str) -> str | None:
        if value is None:
            return None
        handles: dict[int, Any] = {}
        try:
            if type(value) not in TINY:
                _check_size_roughly(value)
            text = self._result.encode(value, handles)[1]
            for handle in handles.values():
                if handle.store_name != store:
                    raise Refused(f"{handle} is in another store. Return its id")
            return text
        except Refused as refusal:
            raise InvalidResult(f"Bad result from {self._task}(): {refusal}.") from None

    def decode_result(self, text: str | None, queue: object) -> Any:
        try:
            return None if text is None else self._result.decode(text, queue)
        except Refused as refusal:
            raise InvalidResult(
                f"The stored result does not fit {self._task}() as it is now: {refusal}."
            ) from None

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        try:
            return self._signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise Refused(str(error)) from None

    @cached_property
    def _hints(self) -> dict[str, Any]:
        try:
            fn, names = innermost(self._fn), dict(self._local_names)
            return get_type_hints(fn, localns=names, include_extras=True)
        except (NameError, TypeError) as error:
            raise Refused(
                f"its annotations cannot be read ({describe(error)}). Import their types at "
                "run time, not only under TYPE_CHECKING"
            ) from None

    @cached_property
    def _arguments(self) -> Codec:
        fields = {}
        for name, parameter in self._signature.parameters.items():
            hint: Any = self._hints.get(name, Any)
            if parameter.kind is _Kind.VAR_POSITIONAL:
                hint = NotRequired[tuple[hint, ...]]
            elif parameter.kind is _Kind.VAR_KEYWORD:
                hint = NotRequired[dict[str, hint]]
            elif name in self.defaults:
                hint = NotRequired[hint]
            fields[name] = hint
        native = all(_is_json_native(self._hints.get(name)) for name in self.names)
        return _codec(TypedDict("Arguments", fields, closed=True), native)  # type: ignore[operator]

    @cached_property
    def _result(self) -> Codec:
        hint = self._hints.get("return", Any)
        # A plain function that returns an awaitable yields what that awaitable does.
        if getattr(hint, "__name__", None) in ("Awaitable", "Coroutine", "Call"):
            hint = getattr(hint, "__args__", (Any,))[-1]
        return _codec(hint, _is_json_native(hint))


def _codec(annotation: TypeForm[Any], json_native: bool) -> Codec:
    try:
        return Codec(annotation, json_native)
    except PydanticUserError as error:
        cause = error.message.split(". ")[0]
        raise Refused(f"{cause}. Use JSON types, pydantic models or dataclasses") from None
