"""Running plain functions in threads."""

import asyncio
import concurrent.futures
import inspect
import math
import os
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from anyio import CapacityLimiter, to_thread

from asyncq.worker import watchdog
from asyncq.worker.attempt import Attempt
from asyncq.worker.processes import descendants


class Threads:
    def __init__(self) -> None:
        # Slots are the limit. anyio's default of 40 threads is shared with Starlette's requests.
        self._limiter = CapacityLimiter(math.inf)
        self._loop = asyncio.get_running_loop()
        self._on_loop: dict[Attempt, asyncio.Future[Any]] = {}

    async def run(self, attempt: Attempt, function: Callable[..., Any], *args: Any) -> Any:
        """A thread cannot be stopped, so this outlasts any cancellation until it returns."""

        def call() -> tuple[Any, BaseException | None]:
            attempt.in_thread = True
            watchdog.note_thread(attempt.task)
            value, raised = None, None
            try:
                value = function(*args)
            except BaseException as error:  # SystemExit would end the event loop
                raised = error
            if os.getpid() != attempt.worker.pid:
                descendants.exit_fork(raised)
            attempt.in_thread = False
            return value, raised

        work = asyncio.ensure_future(
            to_thread.run_sync(call, abandon_on_cancel=True, limiter=self._limiter)
        )
        cancelled = None
        while not work.done():
            try:
                await asyncio.shield(work)
            except asyncio.CancelledError as cancellation:
                cancelled = cancellation  # whoever asked has noted why, and judges by that
                if rest := self._on_loop.get(attempt):
                    rest.cancel()
        value, error = work.result()
        if cancelled and inspect.isawaitable(value):  # the rest of the job can be stopped
            if isinstance(value, Coroutine):
                value.close()
            raise cancelled
        if isinstance(error, StopIteration):
            raise RuntimeError("The handler raised StopIteration.") from error
        if error is not None:
            raise error
        return value

    def await_on_loop[T](self, attempt: Attempt, awaitable: Awaitable[T]) -> T:
        """From the attempt's thread, which has hooks to leave afterwards."""
        ended: concurrent.futures.Future[asyncio.Future[T]] = concurrent.futures.Future()

        def start() -> None:
            rest = self._on_loop[attempt] = asyncio.ensure_future(awaitable)
            rest.add_done_callback(lambda _: ended.set_result(self._on_loop.pop(attempt)))
            if attempt.is_stopped:
                rest.cancel()

        self._loop.call_soon_threadsafe(start)
        return ended.result().result()
