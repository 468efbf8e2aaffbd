"""Signals: named, typed messages to a running workflow."""

from functools import cached_property
from types import NoneType
from typing import Any, TypeForm, overload
from weakref import WeakValueDictionary

from asyncq.tasks.codec import Codec, Refused
from asyncq.tasks.signature import codec_for, encode_for_store
from asyncq.values.checks import check_name
from asyncq.values.errors import InvalidArguments, UsageError, bad_option

_defined: WeakValueDictionary[str, Signal[Any]] = WeakValueDictionary()


class Signal[T]:
    """What `job.send` sends and `current_job().wait` waits for: a name, and its value's type."""

    @overload
    def __init__(self: Signal[None], name: str, /) -> None: ...
    @overload
    def __init__(self, name: str, type: TypeForm[T]) -> None: ...
    def __init__(self, name: str, type: Any = None) -> None:
        self.name = check_name("A signal's name", name)
        self.type = NoneType if type is None else type
        if type is not Any:
            _defined[self.name] = self

    def __repr__(self) -> str:
        return f"Signal({self.name!r})"

    def encode(self, value: T, store: str) -> str:
        try:
            return encode_for_store(self._codec, value, store, "Send")
        except Refused as refusal:
            raise InvalidArguments(f"Bad value for signal {self.name!r}: {refusal}.") from None

    def decode(self, text: str, jobs: object) -> T:
        try:
            value: T = self._codec.decode(text, jobs)
        except Refused as refusal:
            raise InvalidArguments(f"Bad value for signal {self.name!r}: {refusal}.") from None
        return value

    @cached_property
    def _codec(self) -> Codec:
        return codec_for(self.type, json_native=False)


def check_signal[T](signal: Signal[T]) -> Signal[T]:
    if not isinstance(signal, Signal):
        raise bad_option("The signal", 'a Signal, such as Signal("approval", bool)', signal)
    return signal


def find(name: str) -> Signal[Any]:
    """The signal of that name that the imported code has defined."""
    if signal := _defined.get(name):
        return signal
    raise UsageError(
        f"The code defines no signal {name!r}; it has: {', '.join(_defined) or 'none'}."
    )
