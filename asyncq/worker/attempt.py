"""One run of one job, from its stored arguments to an outcome."""

import asyncio
import inspect
import os
from collections.abc import Awaitable, Sequence
from contextlib import AsyncExitStack
from datetime import datetime
from time import perf_counter
from typing import Any

from asyncq import tracing
from asyncq.checks import MAX_ERROR_BYTES
from asyncq.context import CurrentJob, handler_is_over, running_job
from asyncq.drafts import AttemptRef
from asyncq.errors import InvalidArguments, SessionExpired, describe
from asyncq.registry import PlainHook
from asyncq.scheduling import board
from asyncq.scheduling.exchange import Standing
from asyncq.scheduling.finish import Outcome
from asyncq.steering import Unwrapping
from asyncq.tasks import Task
from asyncq.times import SECOND, to_datetime
from asyncq.worker import descendants, verdicts
from asyncq.worker.hooks import KeepingError, call_within
lazy from asyncq.worker.crew import Crew


class Attempt(CurrentJob):
    __slots__ = (
        *("began", "crew", "definition", "halted", "in_thread", "job", "runner", "standing"),
        "time_limit",
    )

    runner: asyncio.Task[None]

    def __init__(
        self,
        crew: Crew,
        definition: Task[Any, Any],
        group: str | None,
        job: Sequence[Any],
        standing: Standing,
    ) -> None:
        self.id = job[board.ID]
        self.task = definition.name
        self.attempt = job[board.ATTEMPTS] + 1
        self.group = group
        self.session = job[board.SESSION]
        self.resources = crew.resources
        self.follow_ups = []
        self.crew = crew
        self.definition = definition
        self.job = job
        self.standing = standing
        self.began = 0.0
        self.halted = self.in_thread = False
        self.time_limit: asyncio.Timeout | None = None

    @property
    def snoozes(self) -> int:
        return int(self.job[board.SNOOZES])

    @property
    def created_at(self) -> datetime:
        return to_datetime(self.job[board.RUN_AT] - self.job[board.DELAY])

    @property
    def now(self) -> datetime:
        return to_datetime(self.crew.clock())

    @property
    def store_name(self) -> str:
        return self.crew.store_name

    @property
    def attempt_ref(self) -> AttemptRef | None:
        if self.follow_ups is None:
            return None
        return AttemptRef(self.id, self.standing.worker, self.standing.notices)

    @property
    def is_stopped(self) -> bool:
        return self.halted or bool(self.time_limit and self.time_limit.expired())

    def halt(self) -> None:
        """Stop it, for a cancel or a shutdown. The store knows which it was."""
        if not self.halted:
            self.halted = True
            if self.began:  # a task that is cancelled before it starts would never report
                self.runner.cancel()

    def report(self, fraction: float, message: str | None) -> None:
        if self.follow_ups is not None:
            self.crew.note_progress(self.id, fraction, message)

    async def run(self, bare: bool) -> None:
        """`bare` means an async task with nothing around it, which can skip some layers."""
        crew = self.crew
        if self.halted:
            return crew.hand_in(self, Outcome(self.id, "unstarted", self.attempt))
        running_job.set(self)
        self.began = perf_counter()
        signature, values = self.definition.signature, None
        try:
            values = self.arguments()
            if bare:
                value = await signature.apply(values)
                result = None if value is None else signature.encode_result(value, crew.store_name)
            else:
                with KeepingError() as keeper:
                    result = await self._run_wrapped(values, keeper)
        except BaseException as error:
            if isinstance(error, GeneratorExit) and running_job.get() is not self:
                raise  # not the handler's own: an abandoned task is being collected
            if os.getpid() != crew.pid:
                descendants.exit_fork(error)
            if values is None and isinstance(error, InvalidArguments):
                return crew.hand_in(self, verdicts.misfit(self, error))
            return crew.hand_in(self, verdicts.judge(self, error))
        if os.getpid() != crew.pid:
            descendants.exit_fork(None)
        if self.follow_ups or self.job[board.LINKED]:
            outcome = Outcome(self.id, "succeeded", self.attempt, result, self.follow_ups or ())
            return crew.hand_in(self, outcome)
        return crew.hand_in(self, result)

    def arguments(self) -> dict[str, Any]:
        return self.definition.signature.decode(self.job[board.ARGUMENTS], self.crew.queue)

    def describe(self, error: BaseException) -> str:
        return self.redact(describe(error), MAX_ERROR_BYTES)

    async def _run_wrapped(self, values: dict[str, Any], keeper: KeepingError) -> str | None:
        task, registry = self.definition, self.crew.registry
        plain_hooks: list[PlainHook] = []
        result = None
        async with AsyncExitStack() as stack:
            if tracing.is_tracing():
                trace = self.job[board.TRACE]
                span = tracing.process_span(self.task, self.id, self.attempt, trace)
                stack.enter_context(tracing.failing(span, self.describe))
            for hook in registry.around_job:
                if not isinstance(hook, PlainHook):
                    await stack.enter_async_context(hook())
                elif task.executor:
                    plain_hooks.append(hook)
                else:
                    stack.enter_context(hook.enter())
            if task.policy.as_user:
                if self.session is None:
                    raise SessionExpired("it has no session")
                if registry.restore_session:
                    await stack.enter_async_context(registry.restore_session(self.session))
            if task.executor == "process":
                child = await stack.enter_async_context(
                    self.crew.processes.lease(task, plain_hooks)
                )
                work = child.run(self, plain_hooks)
            else:
                work = self._execute(values, plain_hooks)
            try:
                with keeper.watching(), Unwrapping():
                    result = await self._run_timed(work)
            finally:
                handler_is_over.set(True)
        return result

    async def _run_timed(self, work: Awaitable[str | None]) -> str | None:
        if self.definition.timeout is None:
            return await work
        seconds = self.definition.timeout / SECOND
        limit = self.time_limit = asyncio.timeout(seconds)
        cause = None
        try:
            async with limit:
                result = await work
        except Exception as error:
            if not limit.expired():
                raise
            # It shows where the handler was.
            cause = error.__cause__ if isinstance(error, TimeoutError) else error
        if limit.expired():  # even if the handler swallowed its cancellation
            raise TimeoutError(f"The attempt timed out after {seconds:g} s.") from cause
        return result

    async def _execute(self, values: dict[str, Any], hooks: list[PlainHook]) -> str | None:
        signature, threads = self.definition.signature, self.crew.threads
        if hooks:
            result: str | None = await threads.run(self, self._call_within, values, hooks)
            return result
        if self.definition.executor:
            value = await threads.run(self, signature.apply, values)
        else:
            value = signature.apply(values)
        if inspect.isawaitable(value):
            value = await value
        return signature.encode_result(value, self.store_name)

    def _call_within(self, values: dict[str, Any], hooks: list[PlainHook]) -> str | None:
        """In the handler's thread."""
        signature = self.definition.signature

        def call() -> str | None:
            if inspect.isawaitable(value := signature.apply(values)):
                value = self.crew.threads.await_on_loop(self, value)
            return signature.encode_result(value, self.store_name)

        return call_within([hook.enter for hook in hooks], call)
