"""Logging failed attempts. In an outage thousands have one cause, which is shown in full once."""

import logging
from time import monotonic

from asyncq.lifecycle.endings import Outcome
from asyncq.tables.failures import split
from asyncq.values.checks import printable
from asyncq.values.times import SECOND

log = logging.getLogger("asyncq")

_SHOW_AGAIN_AFTER = 3600.0
_MOST_CAUSES = 1_000
_SHORT = 200  # characters


class FailureLog:
    def __init__(self) -> None:
        self._shown: dict[int, tuple[int, float]] = {}  # for each cause: with which job, and when

    def failure(self, task: str, outcome: Outcome, error: BaseException | None) -> None:
        """Error trackers get `error`, if it is given: for a new cause, and for a job's ending."""
        retried = outcome.kind == "retry"
        level = logging.WARNING if retried else logging.ERROR
        if not log.isEnabledFor(level):
            return
        sequel = f"will be retried in {outcome.wait / SECOND:.4g} s" if retried else "has ended"
        head = f"Job {outcome.job} ({task}) failed on attempt {outcome.attempt} and {sequel}."
        text, description = outcome.traceback.rstrip(), outcome.error or ""
        cause = (level, task, description.partition(":")[0], *split(outcome.traceback)[0])
        if earlier := self._shown_with(cause, outcome.job):
            text = f"{description[:_SHORT]} (The traceback is as for job {earlier}.)"
            error = None if retried else error
        info = (type(error), error, error.__traceback__) if error is not None else None
        record = log.makeRecord(log.name, level, __file__, 0, "%s", (head,), info)
        record.exc_text = printable(text, lines=True)
        log.handle(record)

    def misfit(self, task: str, outcome: Outcome) -> None:
        if not self._shown_with((task, outcome.error), outcome.job):
            message = "Job %d, and any like it, is left for another worker. %s"
            log.warning(message, outcome.job, printable(outcome.error))

    def _shown_with(self, cause: tuple[object, ...], job: int) -> int | None:
        earlier, at = self._shown.get(key := hash(cause), (None, 0.0))
        if earlier and monotonic() - at < _SHOW_AGAIN_AFTER:
            return earlier
        if len(self._shown) >= _MOST_CAUSES:
            self._shown.clear()
        self._shown[key] = job, monotonic()
        return None
