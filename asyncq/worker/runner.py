"""Running an attempt: from its stored arguments, through its hooks and handler, to an outcome."""

import asyncio
import inspect
import os
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from time import perf_counter
from typing import Any

from asyncq.lifecycle.endings import Outcome
from asyncq.tasks import tracing
from asyncq.tasks.current_job import handler_is_over, running_job
from asyncq.tasks.registry import PlainHook
from asyncq.tasks.steering import Unwrapping
from asyncq.values.errors import InvalidArguments, SessionExpired
from asyncq.values.times import SECOND
from asyncq.worker import outcomes
from asyncq.worker.attempt import Attempt, WorkerState
from asyncq.worker.batch_attempt import BatchAttempt, Endings
from asyncq.worker.failure_log import FailureLog
from asyncq.worker.hooks import KeepingError, call_within
from asyncq.worker.processes import descendants
from asyncq.worker.processes.pool import ProcessPool
from asyncq.worker.threads import Threads

# It takes an attempt's outcome, or if that is a plain success, just its result.
type OnEnd = Callable[[Attempt, Outcome | str | None], None]


class Runner:
    def __init__(self, worker: WorkerState, on_end: OnEnd) -> None:
        self.processes = ProcessPool(worker.host)
        self._worker, self._on_end = worker, on_end
        self._threads = Threads()
        self._failure_log = FailureLog()

    async def run(self, attempt: Attempt, bare: bool) -> None:
        """`bare` means an async task with nothing around it, which can skip some layers."""
        if attempt.halted:
            return self._on_end(attempt, Outcome(attempt.id, "unstarted", attempt.attempt))
        running_job.set(attempt)
        attempt.began = perf_counter()
        worker, signature, values = self._worker, attempt.definition.signature, None
        try:
            values = attempt.arguments()
            if bare:
                value = await signature.apply(values)
                result = (
                    None if value is None else signature.encode_result(value, worker.store_name)
                )
            else:
                with KeepingError() as keeper:
                    result = await self._run_within_hooks(attempt, values, keeper)
        except BaseException as error:
            self._leave_if_not_ours(attempt, error)
            does_not_fit = values is None and isinstance(error, InvalidArguments)
            outcome_of = outcomes.of_misfit if does_not_fit else outcomes.of_exception
            return self._on_end(attempt, outcome_of(attempt, error, self._failure_log))
        if os.getpid() != worker.pid:
            descendants.exit_fork(None)
        if attempt.follow_ups or attempt.job.linked:
            follow_ups = attempt.follow_ups or ()
            outcome = Outcome(attempt.id, "succeeded", attempt.attempt, result, follow_ups)
            return self._on_end(attempt, outcome)
        return self._on_end(attempt, result)

    async def run_batch(
        self, batch: BatchAttempt, on_end: Callable[[BatchAttempt, Endings], None]
    ) -> None:
        if batch.halted:
            return on_end(batch, {job.id: Outcome(job.id, "unstarted") for job in batch.jobs})
        running_job.set(batch)
        batch.began = perf_counter()
        endings: Endings = {}
        try:
            values, endings = batch.prepare(self._failure_log)
            if values:
                with KeepingError() as keeper:
                    results = await self._run_within_hooks(batch, values, keeper)
                if os.getpid() != self._worker.pid:
                    descendants.exit_fork(None)
                endings |= batch.of_results(results, self._failure_log)
        except BaseException as error:
            self._leave_if_not_ours(batch, error)
            endings |= batch.of_exception(error, self._failure_log)
        return on_end(batch, endings)

    def _leave_if_not_ours(self, attempt: Attempt, error: BaseException) -> None:
        if isinstance(error, GeneratorExit) and running_job.get() is not attempt:
            raise error  # not the handler's own: an abandoned task is being collected
        if os.getpid() != self._worker.pid:
            descendants.exit_fork(error)

    async def _run_within_hooks(
        self, attempt: Attempt, values: dict[str, Any], keeper: KeepingError
    ) -> Any:
        task, registry = attempt.definition, self._worker.host.registry
        plain_hooks: list[PlainHook] = []
        result = None
        async with AsyncExitStack() as stack:
            if tracing.is_tracing():
                span = tracing.process_span(
                    task.name, attempt.id, attempt.attempt, attempt.job.trace
                )
                stack.enter_context(tracing.failing(span, attempt.describe))
            for hook in registry.around_job:
                if not isinstance(hook, PlainHook):
                    await stack.enter_async_context(hook())
                elif task.executor:
                    plain_hooks.append(hook)
                else:
                    stack.enter_context(hook.enter())
            if task.policy.as_user:
                if attempt.session is None:
                    raise SessionExpired("it has no session")
                if registry.restore_session:
                    await stack.enter_async_context(registry.restore_session(attempt.session))
            if task.executor == "process":
                child = await stack.enter_async_context(self.processes.lease(task, plain_hooks))
                handler = child.run(attempt, plain_hooks)
            else:
                handler = self._call(attempt, values, plain_hooks)
            try:
                with keeper.watching(), Unwrapping():
                    result = await _within_timeout(attempt, handler)
            finally:
                handler_is_over.set(True)
        return result

    async def _call(self, attempt: Attempt, values: dict[str, Any], hooks: list[PlainHook]) -> Any:
        signature, threads = attempt.definition.handler, self._threads

        def in_thread() -> Any:
            if inspect.isawaitable(value := signature.apply(values)):
                value = threads.await_on_loop(attempt, value)
            return signature.encode_result(value, attempt.store_name)

        if hooks:
            entries = [hook.enter for hook in hooks]
            return await threads.run(attempt, call_within, entries, in_thread)
        if attempt.definition.executor:
            value = await threads.run(attempt, signature.apply, values)
        else:
            value = signature.apply(values)
        if inspect.isawaitable(value):
            value = await value
        return signature.encode_result(value, attempt.store_name)


async def _within_timeout[T](attempt: Attempt, handler: Awaitable[T]) -> T:
    if attempt.definition.timeout is None:
        return await handler
    seconds = attempt.definition.timeout / SECOND
    limit = attempt.time_limit = asyncio.timeout(seconds)
    cause = None
    try:
        async with limit:
            result = await handler
    except Exception as error:
        if not limit.expired():
            raise
        # It shows where the handler was.
        cause = error.__cause__ if isinstance(error, TimeoutError) else error
    if limit.expired():  # even if the handler swallowed its cancellation
        raise TimeoutError(f"The attempt timed out after {seconds:g} s.") from cause
    return result
