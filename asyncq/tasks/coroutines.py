"""Objects that asyncio takes for coroutines."""

from abc import abstractmethod
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any


class CoroutineProxy[R](Coroutine[Any, Any, R]):
    """A task drives it, and inspects it, as it would the coroutine behind it."""

    __slots__ = ()

    @abstractmethod
    def _coroutine(self) -> Coroutine[Any, Any, R]: ...

    def send(self, value: Any, /) -> Any:
        return self._coroutine().send(value)

    def throw(self, *error: Any) -> Any:
        return self._coroutine().throw(*error)

    def close(self) -> None:
        self._coroutine().close()

    if not TYPE_CHECKING:  # or a type checker would accept any attribute

        def __getattr__(self, name: str) -> Any:
            if not name.startswith("cr_"):
                return object.__getattribute__(self, name)
            return self._inspect(name)

    def _inspect(self, name: str) -> Any:
        return getattr(self._coroutine(), name)
