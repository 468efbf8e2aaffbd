"""How a child process finds a function that the worker has."""

import importlib
import inspect
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Any, NamedTuple

from asyncq.values.errors import UsageError

_defined: dict[tuple[str, str], Callable[..., Any]] = {}


class Address(NamedTuple):
    """A function's name alone is not enough: it may be wrapped, or be the name of another."""

    module: str  # importing it defines the function
    label: str
    pickled: bytes | None = None

    @property
    def needs_main(self) -> bool:
        return self.module == "__main__" or b"__main__" in (self.pickled or b"")

    def load(self) -> Callable[..., Any]:
        importlib.import_module(self.module)
        if self.pickled:
            loaded: Callable[..., Any] = pickle.loads(self.pickled)
            return loaded
        if (found := _defined.get((self.module, self.label))) is None:
            raise UsageError(
                f"Importing {self.module} in a new process does not define {self.label}. "
                "Define it at the top of a module, outside any `if`."
            )
        return found


def address_of(fn: Callable[..., Any], label: str) -> Address | None:
    """To be called while `fn` is being defined. None if no other process could find it."""
    module = _module_being_imported(fn)
    if module is None or inspect.isfunction(fn):
        for key, known in _defined.items():
            if known is fn:
                return Address(*key)
        with suppress(Exception):  # its name may not be bound yet, or to something else
            return Address(_plain(getattr(fn, "__module__", None)), label, pickle.dumps(fn))
    if module is None:
        return None
    # Two queues may each have a task of this name.
    code = getattr(inspect.unwrap(fn), "__code__", None)
    label += f" (line {code.co_firstlineno})" if code and (module, label) in _defined else ""
    _defined[module, label] = fn
    return Address(module, label)


def _module_being_imported(fn: Callable[..., Any]) -> str | None:
    frame: FrameType | None = sys._getframe()
    depth = 0  # in the application's own functions
    while frame and frame.f_code.co_name != "<module>":
        depth += not frame.f_globals.get("__name__", "").startswith("asyncq.")
        frame = frame.f_back
    if frame is None:
        return None
    name = frame.f_globals.get("__name__")
    is_import = getattr(frame.f_globals.get("__spec__"), "_initializing", False)
    at_top = getattr(fn, "__module__", None) == name and "<" not in getattr(fn, "__qualname__", "<")
    return _plain(name) if is_import or at_top or not depth else None


def _plain(module: str | None) -> str:
    """A child imports the main script under another name."""
    return "__main__" if module == "__mp_main__" else module or "builtins"
