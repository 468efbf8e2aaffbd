"""The two places where asyncio itself would not repeat on replay, or would let an undo come early.

Neither can be reached through a loop's interface. On any other loop than a body's, nothing changes.
"""

import asyncio
from collections.abc import Awaitable, Iterable
from functools import cache
from typing import Any

_tasks: Any = asyncio.tasks


class Numbered:
    """Hashed by a number and not by its address, so that a set of them has one order."""

    def __init__(self, *args: Any, loop: Any, **options: Any) -> None:
        self._number: int = loop.next_number()
        super().__init__(*args, loop=loop, **options)  # type: ignore[call-arg]

    def __hash__(self) -> int:
        return self._number


class _Gathering(Numbered, _tasks._GatheringFuture):  # type: ignore[misc]
    """Once cancelled, it waits until all of its children have stopped and cleaned up."""

    _stopped = 0

    def set_exception(self, exception: BaseException) -> None:
        while self._cancel_requested and self._stopped < len(self._children):
            if not self._children[self._stopped].done():
                return  # the last of them comes here again
            self._stopped += 1
        super().set_exception(exception)


@cache
def apply(body_loop: type) -> None:
    gathering, start_all = _tasks._GatheringFuture, _tasks._AsCompletedIterator.__init__

    def new_gathering(cls: type, *args: Any, loop: Any = None) -> Any:
        return asyncio.Future.__new__(_Gathering if isinstance(loop, body_loop) else cls)

    def start_in_order(self: Any, aws: Iterable[Awaitable[Any]], *args: Any) -> None:
        if isinstance(asyncio._get_running_loop(), body_loop):
            aws = [asyncio.ensure_future(each) for each in dict.fromkeys(aws)]
        start_all(self, aws, *args)

    gathering.__new__ = staticmethod(new_gathering)
    _tasks._AsCompletedIterator.__init__ = start_in_order
