"""What an attempt's exception means for its job."""

import asyncio
import logging
from contextlib import suppress

from asyncq.checks import MAX_ERROR_BYTES
from asyncq.errors import Fail, InvalidResult, SessionExpired, UsageError
from asyncq.keys import Key, limit_key
from asyncq.limits import Limit, Rate, Snooze
from asyncq.scheduling import board
from asyncq.scheduling.finish import Kind, Outcome
from asyncq.steering import unwrap
from asyncq.tasks import default_backoff
from asyncq.times import SECOND
from asyncq.worker.descendants import was_stopped_by_signal
from asyncq.worker.tracebacks import format_error
lazy from asyncq.worker.attempt import Attempt

log = logging.getLogger("asyncq")


def judge(attempt: Attempt, error: BaseException) -> Outcome:
    try:
        return _judge(attempt, unwrap(error))
    except BaseException:  # an exception can run user code at any touch, and the job must end
        return Outcome(attempt.id, "failed", attempt.attempt, error=attempt.describe(error))


def misfit(attempt: Attempt, error: BaseException) -> Outcome:
    text = attempt.redact(str(error), MAX_ERROR_BYTES)
    outcome = Outcome(attempt.id, "refused", attempt.attempt, error=text)
    with suppress(Exception):  # from a filter of the application's
        attempt.crew.failure_log.misfit(attempt.task, outcome)
    return outcome


def _judge(attempt: Attempt, error: BaseException) -> Outcome:
    crew, task, job = attempt.crew, attempt.definition, attempt.id
    torn_down = isinstance(error, asyncio.CancelledError) and crew.torn_down
    if attempt.halted or torn_down or (crew.stopping and was_stopped_by_signal(error)):
        return Outcome(job, "stopped", attempt.attempt)
    if isinstance(error, Snooze):
        try:
            hold = _gate_of(attempt, error.hold) if error.hold else None
        except Exception as mistake:
            return _failure(attempt, "failed", mistake)
        return Outcome(job, "snoozed", attempt.attempt, wait=error.microseconds, hold=hold)
    if isinstance(error, SessionExpired) and task.policy.as_user:
        return Outcome(job, "expired", attempt.attempt, error=attempt.describe(error))
    failures = attempt.job[board.FAILURES] + 1
    if isinstance(error, Fail | InvalidResult) or failures > task.retries:
        return _failure(attempt, "failed", error)
    try:
        wait = task.backoff(failures)
    except Exception as mistake:
        cause = attempt.describe(mistake)
        log.error("The backoff of %r raised %s. The default applies.", task.name, cause)
        wait = int(default_backoff(failures) * SECOND)
    return _failure(attempt, "retry", error, wait)


def _failure(attempt: Attempt, kind: Kind, error: BaseException, wait: int = 0) -> Outcome:
    raw = format_error(error)
    text, trace = attempt.describe(error), attempt.redact(raw, MAX_ERROR_BYTES)
    outcome = Outcome(attempt.id, kind, attempt.attempt, error=text, traceback=trace, wait=wait)
    fit_to_show = not attempt.session and trace == raw
    with suppress(Exception):  # a log handler may format the exception for itself
        attempt.crew.failure_log.failure(attempt.task, outcome, error if fit_to_show else None)
    return outcome


def _gate_of(attempt: Attempt, rate: Rate) -> tuple[Limit, str]:
    task, registry = attempt.definition, attempt.crew.registry
    limits = registry.limits_of(task)
    if rate not in limits:  # it may be written out again, or have come from a child process
        shape = (rate.interval, rate.burst, rate.name)
        rates = (own for own in limits if isinstance(own, Rate))
        rate = next((r for r in rates if (r.interval, r.burst, r.name) == shape), rate)
    if rate not in limits and rate.name is None:
        raise UsageError(f"Snooze's hold must be a rate of task {task.name!r}, or have a name.")
    limit = limits.get(rate) or registry.named_limit(rate, "Snooze(hold=)")
    limit = attempt.crew.stored_limits.get(limit, limit)
    if rate.key is None:
        return limit, limit.gate(None)
    values = task.signature.with_defaults(attempt.arguments())
    return limit, limit.gate(limit_key(Key(rate.key).value(values)))
