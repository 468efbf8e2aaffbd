"""Passing a handler's exception through the hooks around it."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack
from typing import Any, Self

from asyncq.tasks.steering import Unwrapping


class KeepingError:
    """contextlib assigns to an exception's traceback, and a frozen one then raises another.

    This block raises the first again, if it came from the inner block of `watching`.
    """

    def __init__(self) -> None:
        self._frozen: BaseException | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is not None and self._frozen is not None and error is not self._frozen:
            raise self._frozen from self._frozen.__cause__

    def watching(self) -> ExitStack:
        stack = ExitStack()
        stack.push(self._note)
        return stack

    def _note(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is not None:
            try:
                error.__traceback__ = error.__traceback__
            except Exception:
                self._frozen = error


def call_within[T](
    hooks: Iterable[Callable[[], AbstractContextManager[Any]]], call: Callable[[], T]
) -> T | None:
    """None if a hook swallowed the call's exception."""
    with KeepingError() as keeper, ExitStack() as stack:
        for hook in hooks:
            stack.enter_context(hook())
        with keeper.watching(), Unwrapping():
            return call()
    return None
