"""The event loop of one workflow's body.

It has no clock and does no I/O: it runs what is ready, and stops. So given the same news in the
same order, a body does the same again, whatever it uses of asyncio.
"""

import asyncio
import contextvars
import logging
import math
import sys
from collections import deque
from collections.abc import AsyncGenerator, Callable
from typing import Any, NoReturn

from asyncq.values.errors import UsageError
from asyncq.values.times import LATEST, SECOND
from asyncq.worker.workflows import asyncio_patches
from asyncq.worker.workflows.asyncio_patches import Numbered

log = logging.getLogger("asyncq")

_MOST_CALLBACKS = 2_000_000  # in one run; a full history needs a fraction of that
_MOST_CANCELS = 1_000
_abandoned: list[asyncio.Task[Any]] = []  # collecting them would run their `finally` blocks

# It takes whether the timer is a sleep, its delay and its callback, and gives a way to cancel it.
type SetTimer = Callable[[bool, int, Callable[[], None]], Callable[[], None]]


class _Handle:
    __slots__ = ("args", "callback", "context", "due", "is_cancelled", "on_cancel")

    def __init__(self, callback: Any, args: Any, context: contextvars.Context | None) -> None:
        self.callback, self.args, self.is_cancelled = callback, args, False
        self.context = contextvars.copy_context() if context is None else context
        self.on_cancel: Callable[[], None] | None = None
        self.due = 0.0

    def cancel(self) -> None:
        self.is_cancelled = True
        if self.on_cancel:
            self.on_cancel()

    def cancelled(self) -> bool:
        return self.is_cancelled

    def when(self) -> float:
        return self.due


class _Task(Numbered, asyncio.Task[Any]):
    pass


class _Future(Numbered, asyncio.Future[Any]):
    pass


def _refuse(*args: object, **options: object) -> NoReturn:
    raise UsageError(
        "A workflow's body cannot use threads, sockets or processes, because it runs again on "
        "every replay. Do that in a task, and await its call as a step."
    )


_METHODS = [name for name in vars(asyncio.AbstractEventLoop) if not name.startswith("_")]
_RefusingLoop: Any = type(
    "RefusingLoop", (asyncio.AbstractEventLoop,), dict.fromkeys(_METHODS, _refuse)
)


class BodyLoop(_RefusingLoop):  # type: ignore[misc]
    def __init__(self, workflow: int, set_timer: SetTimer) -> None:
        asyncio_patches.apply(BodyLoop)
        self.now = 0
        self._set_timer: SetTimer | None = set_timer
        self._ready: deque[_Handle] = deque()
        self._tasks: dict[asyncio.Task[Any], None] = {}
        # asyncio keeps all loops' tasks in one set, where equal hashes would be slow.
        self._number = workflow * 0x9E3779B1 % 2**40
        self._context = contextvars.Context()

    def run(self) -> bool:
        """Run until all tasks wait, from inside the worker's loop. False if that never happens."""
        outer, task = asyncio.get_running_loop(), asyncio.current_task()
        hooks, ready = sys.get_asyncgen_hooks(), self._ready
        if task:
            asyncio._leave_task(outer, task)
        asyncio._set_running_loop(self)
        sys.set_asyncgen_hooks(None, self._close_generator)
        try:
            for _ in range(_MOST_CALLBACKS):
                if not ready:
                    return True
                handle = ready.popleft()
                try:
                    if not handle.is_cancelled:
                        handle.context.run(handle.callback, *handle.args)
                except SystemExit, KeyboardInterrupt:
                    pass  # the task that raised it has it as its exception
                except BaseException as error:
                    self.call_exception_handler(
                        {"message": "A callback failed", "exception": error}
                    )
            return False
        finally:
            sys.set_asyncgen_hooks(*hooks)
            asyncio._set_running_loop(outer)
            if task:
                asyncio._enter_task(outer, task)

    def close(self) -> None:
        """Cancel all tasks, again and again if they await in `finally` blocks."""
        self._set_timer = None
        for _ in range(_MOST_CANCELS):
            for task in list(self._tasks):
                task.cancel()
            if (self._ready and not self.run()) or not self._tasks:
                break
        if self._tasks:
            log.warning("A workflow's body ignores cancellation, so it stays in memory.")
            _abandoned.extend(self._tasks)

    def start(self, coro: Any, context: contextvars.Context) -> asyncio.Task[Any]:
        self._context = context.copy()
        return self.create_task(coro, context=context)

    def next_number(self) -> int:
        self._number += 1
        return self._number

    def _close_generator(self, generator: AsyncGenerator[Any]) -> None:
        # A replay could not repeat what the garbage collector did between two runs.
        if asyncio._get_running_loop() is self:
            self.create_task(generator.aclose(), context=self._context.copy())

    # What asyncio uses

    def call_soon(self, callback: Any, *args: Any, context: Any = None) -> Any:
        self._ready.append(handle := _Handle(callback, args, context))
        return handle

    def call_later(self, delay: float, callback: Any, *args: Any, context: Any = None) -> Any:
        handle = _Handle(callback, args, context)
        handle.due = self.time() + delay
        if self._set_timer:
            is_sleep = callback is asyncio.futures._set_result_unless_cancelled  # type: ignore[attr-defined]
            microseconds = math.ceil(round(min(max(delay * SECOND, 0), LATEST), 3))
            handle.on_cancel = self._set_timer(
                is_sleep, microseconds, lambda: self._ready.append(handle)
            )
        return handle

    def call_at(self, when: float, callback: Any, *args: Any, context: Any = None) -> Any:
        return self.call_later(round(when - self.time(), 6), callback, *args, context=context)

    def time(self) -> float:
        return self.now / SECOND

    def create_future(self) -> asyncio.Future[Any]:
        return _Future(loop=self)

    def create_task(self, coro: Any, **options: Any) -> asyncio.Task[Any]:
        task = _Task(coro, loop=self, **options)
        self._tasks[task] = None
        task.add_done_callback(self._tasks.pop, context=self._context)
        return task

    def call_exception_handler(self, context: dict[str, Any]) -> None:
        if self._set_timer:  # putting a body aside leaves exceptions that nobody retrieves
            log.warning("In a workflow: %s", context["message"], exc_info=context.get("exception"))

    def get_task_factory(self) -> None:
        return None

    def get_debug(self) -> bool:
        return False

    def is_running(self) -> bool:
        return True

    def is_closed(self) -> bool:
        return False
