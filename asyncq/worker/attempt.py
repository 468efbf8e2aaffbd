"""One run of one job, from its stored arguments to an outcome."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Sequence
from contextlib import AsyncExitStack
from time import perf_counter
from typing import Any

from asyncq import tracing
from asyncq.checks import MAX_ERROR_BYTES
from asyncq.context import CurrentJob, running_job
from asyncq.errors import (
    Fail,
    InvalidArguments,
    InvalidResult,
    SessionExpired,
    UsageError,
    describe,
)
from asyncq.keys import Key, limit_key
from asyncq.limits import Limit, Rate, Snooze
from asyncq.scheduling import board
from asyncq.scheduling.finish import Kind, Outcome
from asyncq.tasks import Task, default_backoff
from asyncq.times import SECOND
from asyncq.worker.tracebacks import format_error, log_error
lazy from asyncq.worker.crew import Crew

log = logging.getLogger("asyncq")


class _Misfit(Exception):
    """The job's stored arguments do not fit its task, so no retry can help."""


class Attempt(CurrentJob):
    __slots__ = ("began", "crew", "definition", "halted", "in_thread", "job", "runner")

    runner: asyncio.Task[None]

    def __init__(
        self, crew: Crew, definition: Task[Any, Any], group: str | None, job: Sequence[Any]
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
        self.began = 0.0
        self.halted = self.in_thread = False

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
        if self.halted:
            return self.crew.hand_in(self, Outcome(self.id, "unstarted", self.attempt))
        running_job.set(self)
        self.began = perf_counter()
        signature = self.definition.signature
        try:
            if bare:
                value = await signature.apply(self.arguments())
                result = None if value is None else signature.encode_result(value)
            else:
                result = await self._run_wrapped()
        except BaseException as error:
            if isinstance(error, GeneratorExit) and running_job.get() is not self:
                raise  # not the handler's own: an abandoned task is being collected
            return self.crew.hand_in(self, self._judge(error))
        if self.follow_ups or self.job[board.LINKED]:
            outcome = Outcome(self.id, "succeeded", self.attempt, result, self.follow_ups or ())
            return self.crew.hand_in(self, outcome)
        return self.crew.hand_in(self, result)

    def arguments(self) -> dict[str, Any]:
        try:
            return self.definition.signature.decode(self.job[board.ARGUMENTS], self.crew.queue)
        except InvalidArguments as error:
            raise _Misfit from error

    async def _run_wrapped(self) -> str | None:
        registry = self.crew.registry
        result = None
        async with AsyncExitStack() as stack:
            if tracing.is_tracing():
                trace = self.job[board.TRACE]
                span = tracing.process_span(self.task, self.id, self.attempt, trace)
                stack.enter_context(tracing.failing(span, self._text))
            for hook in registry.around_job:
                await stack.enter_async_context(hook())
            if self.definition.policy.as_user:
                if self.session is None:
                    raise SessionExpired("it has no session")
                if registry.restore_session:
                    await stack.enter_async_context(registry.restore_session(self.session))
            if self.definition.executor == "process":
                self.arguments()  # a misfit should fail here, and for good
                child = await stack.enter_async_context(self.crew.processes.lease(self.definition))
                result = await self._run_timed(child.run(self))
            else:
                result = await self._run_timed(self._execute())
        return result

    async def _run_timed(self, work: Awaitable[str | None]) -> str | None:
        if self.definition.timeout is None:
            return await work
        seconds = self.definition.timeout / SECOND
        limit = asyncio.timeout(seconds)
        cause = None
        try:
            async with limit:
                result = await work
        except TimeoutError as error:
            if not limit.expired():
                raise
            cause = error.__cause__  # it shows where the handler was
        if limit.expired():  # even if the handler swallowed its cancellation
            raise TimeoutError(f"The attempt timed out after {seconds:g} s.") from cause
        return result

    async def _execute(self) -> str | None:
        task, values = self.definition, self.arguments()
        if task.executor == "thread":
            value = await self.crew.threads.run(self, task.signature.apply, values)
        else:
            value = task.signature.apply(values)
        if inspect.isawaitable(value):
            value = await value
        return task.signature.encode_result(value)

    def _judge(self, error: BaseException) -> Outcome:
        if self.halted or (isinstance(error, asyncio.CancelledError) and self.crew.torn_down):
            return Outcome(self.id, "stopped", self.attempt)
        if isinstance(error, Snooze):
            try:
                hold = self._gate_of(error.hold) if error.hold else None
            except Exception as mistake:
                return self._failure("failed", mistake)
            return Outcome(self.id, "snoozed", self.attempt, wait=error.microseconds, hold=hold)
        if isinstance(error, SessionExpired) and self.definition.policy.as_user:
            return Outcome(self.id, "expired", self.attempt, error=self._text(error))
        if isinstance(error, _Misfit):
            return self._failure("failed", error.__cause__ or error)
        failures = self.job[board.FAILURES] + 1
        if isinstance(error, Fail | InvalidResult) or failures > self.definition.retries:
            return self._failure("failed", error)
        try:
            wait = self.definition.backoff(failures)
        except Exception as mistake:
            cause = self._text(mistake)
            log.error("The backoff of %r raised %s. The default applies.", self.task, cause)
            wait = int(default_backoff(failures) * SECOND)
        return self._failure("retry", error, wait)

    def _failure(self, kind: Kind, error: BaseException, wait: int = 0) -> Outcome:
        text = self._text(error)
        raw = format_error(error)
        trace = self.redact(raw, MAX_ERROR_BYTES)
        level = logging.WARNING if kind == "retry" else logging.ERROR
        if log.isEnabledFor(level):
            sequel = f"will be retried in {wait / SECOND:.3g} s" if kind == "retry" else "has ended"
            head = f"Job {self.id} ({self.task}) failed on attempt {self.attempt} and {sequel}."
            fit_to_show = not self.session and trace == raw
            log_error(log, level, head, error if fit_to_show else None, trace)
        return Outcome(self.id, kind, self.attempt, error=text, traceback=trace, wait=wait)

    def _text(self, error: BaseException) -> str:
        return self.redact(describe(error), MAX_ERROR_BYTES)

    def _gate_of(self, rate: Rate) -> tuple[Limit, str]:
        limits = self.crew.registry.limits_of(self.definition)
        if rate not in limits:  # it may be written out again, or have come from a child process
            shape = (rate.interval, rate.burst, rate.name)
            rates = (own for own in limits if isinstance(own, Rate))
            rate = next((r for r in rates if (r.interval, r.burst, r.name) == shape), rate)
        if rate not in limits and rate.name is None:
            raise UsageError(f"Snooze's hold must be a rate of task {self.task!r}, or have a name.")
        limit = limits.get(rate) or self.crew.registry.named_limit(rate, "Snooze(hold=)")
        if rate.key is None:
            return limit, limit.gate(None)
        values = self.definition.signature.with_defaults(self.arguments())
        return limit, limit.gate(limit_key(Key(rate.key).value(values)))
