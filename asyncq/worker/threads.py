"""Running plain functions in threads."""

import asyncio
import inspect
import math
from collections.abc import Callable
from typing import Any

from anyio import CapacityLimiter, to_thread

lazy from asyncq.worker.attempt import Attempt


class Threads:
    def __init__(self) -> None:
        # Slots are the limit. anyio's default of 40 threads is shared with Starlette's requests.
        self._limiter = CapacityLimiter(math.inf)

    async def run(self, attempt: Attempt, function: Callable[..., Any], *args: Any) -> Any:
        """A thread cannot be stopped, so this outlasts any cancellation until it returns."""

        def call() -> tuple[Any, BaseException | None]:
            attempt.in_thread = True
            try:
                return function(*args), None
            except BaseException as error:  # SystemExit would end the event loop
                return None, error
            finally:
                attempt.in_thread = False

        work = asyncio.ensure_future(
            to_thread.run_sync(call, abandon_on_cancel=True, limiter=self._limiter)
        )
        cancelled = None
        while not work.done():
            try:
                await asyncio.shield(work)
            except asyncio.CancelledError as cancellation:
                cancelled = cancellation  # whoever asked has noted why, and judges by that
        value, error = work.result()
        if cancelled and inspect.isawaitable(value):  # the rest of the job can be stopped
            if inspect.iscoroutine(value):
                value.close()
            raise cancelled
        if isinstance(error, StopIteration):
            raise RuntimeError("The handler raised StopIteration.") from error
        if error is not None:
            raise error
        return value
