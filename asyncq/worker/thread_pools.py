"""Work that a handler hands to a thread pool stays part of its attempt.

`asyncio.to_thread` passes the context on, but `run_in_executor` and `submit` do not. Without it,
such work could go on enqueueing after a cancel, and would lend no slot while it awaits a result.
"""

import contextvars
import functools
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from asyncq.tasks.current_job import running_job
from asyncq.worker import watchdog


@functools.cache
def pass_job_on() -> None:
    submit: Callable[..., Future[Any]] = ThreadPoolExecutor.submit

    @functools.wraps(submit)
    def submit_in_job(
        self: Any, fn: Callable[..., Any], /, *args: Any, **kwargs: Any
    ) -> Future[Any]:
        if (job := running_job.get()) is None or type(self) is not ThreadPoolExecutor:
            return submit(self, fn, *args, **kwargs)
        context, task = contextvars.copy_context(), job.task

        def call() -> Any:
            watchdog.note_thread(task)
            return context.run(fn, *args, **kwargs)

        return submit(self, call)

    setattr(ThreadPoolExecutor, "submit", submit_in_job)  # noqa: B010
