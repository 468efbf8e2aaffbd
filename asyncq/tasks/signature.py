"""A task's parameters and result: checking them, storing them, and calling the function."""

import inspect
from collections.abc import Callable, Mapping
from functools import cached_property
from types import NoneType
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

from pydantic import PydanticUserError
from pydantic_core import from_json

from asyncq.tasks.codec import Codec, Refused
from asyncq.tasks.sizes import TINY, is_far_too_large
from asyncq.tasks.wrappers import SUPPLIED, innermost, signature_of, takes_names
from asyncq.values.errors import InvalidArguments, InvalidResult, describe
from asyncq.values.keys import canonical

_Kind = inspect.Parameter
_SCALARS = frozenset((int, str, bool, NoneType))
_SHORT = 10_000  # characters


class Handler(Protocol):
    """How an attempt's function is run."""

    def decode(self, text: str, jobs: object) -> dict[str, Any]: ...

    def apply(self, values: dict[str, Any]) -> Any: ...

    def encode_result(self, value: Any, store: str, /) -> Any: ...


class Signature:
    """Annotations are read at first use, to allow late names."""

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

    def decode(self, text: str, jobs: object) -> dict[str, Any]:
        try:
            values: dict[str, Any] = self._arguments.decode(text, jobs)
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

    def fingerprint_of(self, text: str, jobs: object) -> str:
        return self.fingerprint(self.decode(text, jobs), text)

    def encode_result(self, value: Any, store: str) -> str | None:
        if value is None:
            return None
        try:
            return encode_for_store(self._result, value, store, "Return")
        except Refused as refusal:
            raise InvalidResult(f"Bad result from {self._task}(): {refusal}.") from None

    def decode_result(self, text: str | None, jobs: object) -> Any:
        try:
            return None if text is None else self._result.decode(text, jobs)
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
        return self._read_hints()

    def _read_hints(self) -> dict[str, Any]:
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
        return codec_for(TypedDict("Arguments", fields, closed=True), native)  # type: ignore[operator]

    @cached_property
    def _result(self) -> Codec:
        hint = self._hints.get("return", Any)
        # A plain function that returns an awaitable yields what that awaitable does.
        if getattr(hint, "__name__", None) in ("Awaitable", "Coroutine", "Call"):
            hint = getattr(hint, "__args__", (Any,))[-1]
        return codec_for(hint, _is_json_native(hint))


def codec_for(annotation: TypeForm[Any], json_native: bool) -> Codec:
    try:
        return Codec(annotation, json_native)
    except PydanticUserError as error:
        cause = error.message.split(". ")[0]
        raise Refused(f"{cause}. Use JSON types, pydantic models or dataclasses") from None


def _is_json_native(hint: Any) -> bool:
    """Whether JSON has this very type, so that a round trip to check a value would be wasted."""
    origin, parts = get_origin(hint), get_args(hint)
    if origin is dict:
        return bool(parts) and parts[0] is str and _is_json_native(parts[1])
    if origin in (list, Union):
        return bool(parts) and all(map(_is_json_native, parts))
    return any(hint is scalar for scalar in _SCALARS)


def encode_for_store(codec: Codec, value: Any, store: str, verb: str) -> str:
    """A result or a signal's value. The jobs in it must be in that store."""
    handles: dict[int, Any] = {}
    if type(value) not in TINY:
        _check_size_roughly(value)
    text = codec.encode(value, handles)[1]
    for handle in handles.values():
        if handle.store_name != store:
            raise Refused(f"{handle} is in another store. {verb} its id")
    return text


def _check_size_roughly(value: Any) -> None:
    if is_far_too_large(value):
        raise Refused("that is over 32 MiB as JSON, and the limit is 16 MiB")
