"""What an attempt's exception means for its job."""

import asyncio
import logging
from contextlib import suppress

from asyncq.lifecycle.endings import Hold, Kind, Outcome
from asyncq.tasks.steering import unwrap
from asyncq.tasks.task import default_backoff
from asyncq.values.checks import MAX_ERROR_BYTES
from asyncq.values.errors import Fail, InvalidResult, SessionExpired, UsageError
from asyncq.values.limits import Rate, Snooze
from asyncq.values.times import SECOND
from asyncq.worker import own_rates
from asyncq.worker.attempt import Attempt
from asyncq.worker.failure_log import FailureLog
from asyncq.worker.processes.descendants import was_stopped_by_signal
from asyncq.worker.tracebacks import format_error

log = logging.getLogger("asyncq")


def of_exception(attempt: Attempt, error: BaseException, failure_log: FailureLog) -> Outcome:
    try:
        return _judge(attempt, unwrap(error), failure_log)
    except BaseException:  # an exception can run user code at any touch, and the job must end
        return Outcome(attempt.id, "failed", attempt.attempt, error=attempt.describe(error))


def of_misfit(attempt: Attempt, error: BaseException, failure_log: FailureLog) -> Outcome:
    text = attempt.redact(str(error), MAX_ERROR_BYTES)
    outcome = Outcome(attempt.id, "refused", attempt.attempt, error=text)
    with suppress(Exception):  # from a filter of the application's
        failure_log.misfit(attempt.task, outcome)
    return outcome


def was_stopped(attempt: Attempt, error: BaseException) -> bool:
    worker = attempt.worker
    torn_down = isinstance(error, asyncio.CancelledError) and worker.torn_down
    return attempt.halted or torn_down or (worker.stopping and was_stopped_by_signal(error))


def _judge(attempt: Attempt, error: BaseException, failure_log: FailureLog) -> Outcome:
    task, job = attempt.definition, attempt.id
    if was_stopped(attempt, error):
        return Outcome(job, "stopped", attempt.attempt)
    if isinstance(error, Snooze):
        try:
            hold = _hold_on(attempt, error.hold) if error.hold else None
        except Exception as mistake:
            return _failure(attempt, failure_log, "failed", mistake)
        return Outcome(job, "snoozed", attempt.attempt, wait=error.microseconds, hold=hold)
    if isinstance(error, SessionExpired) and task.policy.as_user:
        return Outcome(job, "expired", attempt.attempt, error=attempt.describe(error))
    failures = attempt.job.failures + 1
    if isinstance(error, Fail | InvalidResult) or failures > task.retries:
        return _failure(attempt, failure_log, "failed", error)
    try:
        wait = task.backoff(failures)
    except Exception as mistake:
        cause = attempt.describe(mistake)
        log.error("The backoff of %r raised %s. The default applies.", task.name, cause)
        wait = int(default_backoff(failures) * SECOND)
    return _failure(attempt, failure_log, "retry", error, wait)


def _failure(
    attempt: Attempt, failure_log: FailureLog, kind: Kind, error: BaseException, wait: int = 0
) -> Outcome:
    raw = format_error(error)
    text, trace = attempt.describe(error), attempt.redact(raw, MAX_ERROR_BYTES)
    outcome = Outcome(attempt.id, kind, attempt.attempt, error=text, traceback=trace, wait=wait)
    fit_to_show = not attempt.session and trace == raw
    with suppress(Exception):  # a log handler may format the exception for itself
        failure_log.failure(attempt.task, outcome, error if fit_to_show else None)
    return outcome


def _hold_on(attempt: Attempt, rate: Rate) -> Hold:
    task, registry = attempt.definition, attempt.worker.host.registry
    rate, limit = own_rates.find(registry, task, rate)
    if limit is None and rate.name is None:
        raise UsageError(f"Snooze's hold must be a rate of task {task.name!r}, or have a name.")
    limit = limit or registry.named_limit(rate, "Snooze(hold=)")
    limit = attempt.worker.stored_limits.get(limit, limit)
    return own_rates.gate_of(limit, rate, attempt.all_arguments()[0] if rate.key else {})
