"""Keeping `sys.exit()` in a task that a handler started from ending the event loop.

asyncio lets `SystemExit` out of the loop at once, before whoever awaits the task can catch it.
"""

import asyncio
from collections.abc import Callable, Coroutine, Generator, Iterator
from contextlib import contextmanager
from typing import Any

from asyncq.tasks.coroutines import CoroutineProxy
from asyncq.tasks.current_job import running_job
from asyncq.values.errors import describe


@contextmanager
def containing_exits(loop: asyncio.AbstractEventLoop) -> Iterator[None]:
    loop.set_task_factory(factory := _Factory(loop.get_task_factory()))
    try:
        yield
    finally:
        if loop.get_task_factory() is factory:
            loop.set_task_factory(factory.previous)


class _Factory:
    def __init__(self, previous: Any) -> None:
        self.previous = previous

    def __call__(self, loop: asyncio.AbstractEventLoop, coro: Any, /, **options: Any) -> Any:
        if running_job.get() and asyncio.iscoroutine(coro):
            coro = _Contained(coro)
        if self.previous:
            return self.previous(loop, coro, **options)
        return asyncio.Task(coro, loop=loop, **options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.previous, name)  # anyio looks inside a factory to see if it is eager


class _Contained[R](CoroutineProxy[R]):
    __slots__ = ("_inner",)

    def __init__(self, inner: Coroutine[Any, Any, R]) -> None:
        self._inner = inner

    def __await__(self) -> Generator[Any, None, R]:
        return self._inner.__await__()

    def send(self, value: Any, /) -> Any:
        return _contain(self._inner.send, value)

    def throw(self, *error: Any) -> Any:
        return _contain(self._inner.throw, *error)

    def _coroutine(self) -> Coroutine[Any, Any, R]:
        return self._inner


def _contain(step: Callable[..., Any], *args: Any) -> Any:
    try:
        return step(*args)
    except (SystemExit, KeyboardInterrupt) as error:
        raise RuntimeError(f"A task that the handler started raised {describe(error)}") from error
