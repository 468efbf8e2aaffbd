"""Carrying an exception from a child process to the worker.

Pickle calls the class with `args`, which garbles or breaks any that has an `__init__` of its own.
"""

import dataclasses
import pickle
from contextlib import suppress
from typing import Any, NamedTuple

from asyncq.values.errors import describe
from asyncq.values.limits import Rate, Snooze
from asyncq.worker.tracebacks import format_error


class ChildError(Exception):
    """Shows where in a child process an exception was raised."""


class Portable(NamedTuple):
    description: str
    trace: str
    forms: list[bytes]  # pickles, each of which may give the exception back
    classes: list[bytes]  # its class and that one's bases, as far as they can be pickled


def pack(error: BaseException) -> Portable:
    trace = format_error(error)
    if isinstance(error, Snooze):
        error = Snooze(error.duration, error.hold and without_keys(error.hold))
    forms = _pickled(error, _WithoutInit(error))
    return Portable(describe(error), trace, forms, _pickled(*type(error).__mro__[:-1]))


def without_keys(rate: Rate) -> Rate:
    """A key may be a lambda, and the worker has its own."""
    return dataclasses.replace(rate, key=None, cost=None)


def unpack(portable: Portable) -> BaseException:
    error = _rebuild(portable)
    # Not by assignment, which a frozen class refuses.
    object.__setattr__(error, "__cause__", ChildError(f"In the task's process:\n{portable.trace}"))
    return error


def _rebuild(portable: Portable) -> BaseException:
    for form in portable.forms:
        with suppress(Exception):
            error: BaseException = pickle.loads(form)
            if describe(error) == portable.description:
                return error
    name, _, text = portable.description.partition(": ")
    for pickled in portable.classes:
        with suppress(Exception):
            alike = type(name, (pickle.loads(pickled),), {"__str__": lambda _: text})
            return _restore(alike, (text,), {})
    return ChildError(portable.description)


class _WithoutInit:
    def __init__(self, error: BaseException) -> None:
        self._error = error

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (type(self._error), self._error.args, vars(self._error))


def _restore(kind: Any, args: tuple[Any, ...], state: dict[str, Any]) -> BaseException:
    error = kind.__new__(kind, *args)
    if not isinstance(error, BaseException):
        raise TypeError(f"{kind} is a mixin")
    vars(error).update(state)
    return error


def _pickled(*things: object) -> list[bytes]:
    pickles = []
    for thing in things:
        with suppress(Exception):
            pickles.append(pickle.dumps(thing))
    return pickles
