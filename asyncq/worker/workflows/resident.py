"""A workflow in a worker's memory, from its claim to the outcome with which it leaves."""

import asyncio
import contextvars
import logging
from contextlib import ExitStack
from functools import partial
from typing import Any

from asyncq.dispatch.lane import Lane
from asyncq.lifecycle.endings import Outcome, Parking
from asyncq.lifecycle.workflow_turns import Turn
from asyncq.store.store import refusal
from asyncq.tasks import tracing
from asyncq.tasks.current_job import running_job
from asyncq.tasks.workflow_body import running_body
from asyncq.values.checks import MAX_ERROR_BYTES
from asyncq.values.errors import InvalidArguments, JobFailed, SessionExpired, UsageError, describe
from asyncq.values.limits import Snooze
from asyncq.values.times import NEVER, SECOND
from asyncq.values.workflows import NEW
from asyncq.worker import outcomes
from asyncq.worker.failure_log import FailureLog
from asyncq.worker.workflows.body import Body
from asyncq.worker.workflows.news import Update
from asyncq.worker.workflows.workflow_job import WorkflowJob

log = logging.getLogger("asyncq")

_OWN_STREAMS = 2**47  # above those of batches
_REFUSAL = (
    "A workflow's body runs again on every replay, so of its own queue it can use only enqueue, "
    "enqueue_many, chain, send and result, awaited and without connection=. Do anything else in "
    "a task, and await its call as a step."
)


class Resident:
    def __init__(self, job: WorkflowJob, lane: Lane) -> None:
        self.job, self.id = job, job.id
        stream = lane.stream_id or _OWN_STREAMS + job.id
        new_turn = partial(Turn, job.id, stream, bool(lane.awaited))
        job.priority = lane.priority
        self.body = job.body = Body(new_turn, job.id, job.definition.timeout)
        self.has_log = job.job.stage > NEW
        restores = job.definition.policy.as_user and job.worker.host.registry.restore_session
        self.must_sign_in = bool(restores) and not self.has_log
        self.unread = [] if self.has_log or restores else [Update()]  # it starts from the first
        self._sign_in_error: Exception | None = None
        self.last_signal: int | None = None  # until its signals have been read
        self.has_started = self.has_crashed = False
        self.active_at = 0
        self.alarm = NEVER
        self._span: tuple[contextvars.Context, ExitStack] | None = None

    def learn(self, update: Update) -> None:
        if not self.must_sign_in:
            self.unread.append(update)
        self.has_crashed |= update.has_crashed
        if update.signals is not None:
            self.last_signal = update.signals[-1].id if update.signals else self.last_signal or 0

    async def sign_in(self) -> None:
        """The hook cannot wrap a body, but it still says whether the session is good."""
        job, hook = self.job, self.job.worker.host.registry.restore_session
        running_job.set(job)
        self.body.loop.now = job.worker.clock()
        try:
            assert hook
            async with hook(job.session):
                pass
        except Exception as error:
            self._sign_in_error = error
        self.must_sign_in = False
        self.unread.append(Update())

    def advance(self, now: int, failure_log: FailureLog) -> Outcome | None:
        """Run the body as far as it goes, and give its outcome if that ends it."""
        try:
            return self._advance(now, failure_log)
        except Exception as error:  # it must not take the worker's other workflows with it
            log.exception("The history of workflow %d cannot be replayed.", self.id)
            self.body.diverge(f"it cannot be replayed ({describe(error)})")
            return self._of_divergence(failure_log)

    def _advance(self, now: int, failure_log: FailureLog) -> Outcome | None:
        body, job = self.body, self.job
        updates, self.unread = self.unread, []
        if self._sign_in_error:
            return outcomes.of_exception(job, self._sign_in_error, failure_log)
        if not self.has_started:
            self.has_started, stored = True, updates.pop(0)
            try:
                values = job.arguments()
            except InvalidArguments as error:
                outcome = outcomes.of_misfit(job, error, failure_log)
                return outcome._replace(kind="diverged") if self.has_log else outcome
            body.start(partial(self._run, values), self._new_context(), stored, now)
        for update in updates:
            body.learn(update)
        body.advance(now)
        self.active_at = now
        if body.must_redo:
            return Outcome(job.id, "unstarted")
        if body.divergence:
            return self._of_divergence(failure_log)
        return self._of_ending(failure_log) if body.has_ended else None

    def park(self, mail_cursor: int, now: int) -> Outcome:
        body, job = self.body, self.job
        if self.unread or not self.has_started:
            return Outcome(job.id, "unstarted")
        agenda = body.agenda
        wake_at = now if agenda.has_arrivals or agenda.lacks_signals else body.wake_at
        results = [e.record.detail for e in body.open.values() if e.record.kind == "result"]
        parts = [f"waiting for job {job_id}" for job_id in results[:5]] + agenda.describe()[:5]
        reason = job.redact("; ".join(parts), MAX_ERROR_BYTES)
        parking = Parking(
            None if wake_at == NEVER else wake_at, reason, mail_cursor, body.was_cancelled
        )
        return Outcome(job.id, "parked", parking=parking)

    def leave(self, outcome: Outcome | None) -> Turn:
        """Put the body aside, and give its last turn."""
        turn = self.body.take_turn()
        if outcome and outcome.kind in ("refused", "diverged"):  # none of it is stored
            turn = Turn(self.id, turn.stream, turn.is_awaited, successes=turn.successes)
        turn.outcome = outcome
        self.job.follow_ups = None if self.body.has_ended else []
        self.body.put_aside()
        if self._span:
            context, stack = self._span
            if outcome and outcome.kind == "failed":
                context.run(tracing.mark_failed, outcome.error or "")
            context.run(stack.close)
        return turn

    async def _run(self, values: dict[str, Any]) -> str | None:
        signature = self.job.definition.signature
        return signature.encode_result(await signature.apply(values), self.job.store_name)

    def _new_context(self) -> contextvars.Context:
        context, job = contextvars.Context(), self.job
        if tracing.is_tracing():
            self._span = context, (stack := ExitStack())
            span = tracing.process_span(job.task, job.id, job.attempt, job.job.trace)
            context.run(stack.enter_context, span)
            context = context.copy()
        context.run(running_job.set, job)
        context.run(running_body.set, job)
        context.run(refusal.set, _REFUSAL)
        return context

    def _of_divergence(self, failure_log: FailureLog) -> Outcome:
        error = UsageError(
            f"The code of workflow {self.job.task!r} does not fit its history: "
            f"{self.body.divergence}. Restore the code, or guard the change with job.changed(), "
            "and retry the workflow."
        )
        return outcomes.of_misfit(self.job, error, failure_log)._replace(kind="diverged")

    def _of_ending(self, failure_log: FailureLog) -> Outcome:
        body, job, error = self.body, self.job, self.body.error
        if body.is_overtime:
            seconds = (job.definition.timeout or 0) / SECOND
            late = TimeoutError(f"The workflow timed out after {seconds:g} s.")
            late.__cause__, error = error, late
        elif isinstance(error, Snooze):
            error = UsageError("A workflow cannot raise Snooze. Write `await job.sleep(...)`.")
        if body.was_cancelled and not (error and not isinstance(error, asyncio.CancelledError)):
            outcome = Outcome(job.id, "cancelled")
        elif error:
            if cause := self._find_cause(error, set()):
                body.blame(cause)
            is_users = job.definition.policy.as_user
            if isinstance(error, JobFailed) and error.info.state == "expired" and is_users:
                error = SessionExpired(f"its step, job {error.info.id}, has expired")
            outcome = outcomes.of_exception(job, error, failure_log)
            if body.was_cancelled:  # the error of its cleanup stays with it
                outcome = outcome._replace(kind="cancelled")
        else:
            follow_ups: list[Any] = job.follow_ups or []
            tasks = [each.drafts[0].policy.task for each in follow_ups]
            successor = tasks.index(job.task) if job.task in tasks else None
            outcome = Outcome(job.id, "succeeded", None, body.value, tuple(follow_ups))
            outcome = outcome._replace(successor=successor)
        return outcome._replace(attempt=None, may_have_steps=bool(body.open))

    def _find_cause(self, error: BaseException | None, visited: set[int]) -> int | None:
        """The place in the log of the failure that this exception comes from."""
        while error and id(error) not in visited:
            visited.add(id(error))
            if known := self.job.causes.get(id(error)):
                return known[1]
            if isinstance(error, TimeoutError) and isinstance(
                error.__cause__, asyncio.CancelledError
            ):
                return self.body.last_timeout
            if isinstance(error, BaseExceptionGroup):
                found = [self._find_cause(member, visited) for member in error.exceptions]
                if any(found):
                    return min(filter(None, found))
            error = error.__cause__ or error.__context__
        return None
