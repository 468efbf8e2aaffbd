"""One run of a batch task's function, which is an attempt of each of its jobs."""

import logging
from collections.abc import Sequence
from typing import Any

from pydantic_core import to_json

from asyncq.dispatch.poll import WorkerSnapshot
from asyncq.lifecycle.endings import Outcome, Progress
from asyncq.tables.claims import ReadyJob
from asyncq.tasks.batches import BatchHandler, Results
from asyncq.tasks.current_job import without_session
from asyncq.tasks.steering import unwrap
from asyncq.tasks.task import Task
from asyncq.values.checks import printable
from asyncq.values.errors import InvalidArguments
from asyncq.values.limits import Snooze
from asyncq.worker import outcomes
from asyncq.worker.attempt import Attempt, WorkerState
from asyncq.worker.failure_log import FailureLog

log = logging.getLogger("asyncq")

# By job: its outcome, or if that is a plain success, just its result.
type Endings = dict[int, Outcome | str | None]


class BatchAttempt(Attempt):
    """As `current_job()` it is its first job, with a session only if all jobs have the same."""

    def __init__(
        self,
        worker: WorkerState,
        definition: Task[Any, Any],
        group: str | None,
        jobs: Sequence[ReadyJob],
        snapshot: WorkerSnapshot,
    ) -> None:
        super().__init__(worker, definition, group, jobs[0], snapshot)
        self.jobs = self._fitting = jobs
        self._sessions = {job.session for job in jobs}
        self.session = self.session if len(self._sessions) == 1 else None
        self._uncancelled = {job.id for job in jobs}
        self._arguments: list[dict[str, Any]] = []

    def cancel(self, job: int) -> None:
        """The others keep it going. The store ends that job as cancelled afterwards."""
        self._uncancelled.discard(job)
        if not self._uncancelled:
            self.halt()

    def report(self, fraction: float, message: str | None) -> None:
        for job in self._fitting if self.follow_ups is not None else ():
            self.worker.on_progress(job.id, Progress(fraction, message))

    def redact(self, text: str, limit: int) -> str:
        for session in self._sessions:
            text = without_session(text, session)
        return super().redact(text, limit)

    def all_arguments(self) -> list[dict[str, Any]]:
        return self._arguments

    def prepare(self, failure_log: FailureLog) -> tuple[dict[str, Any] | None, Endings]:
        """The function's arguments, if any job fits it, and the outcomes of those that do not."""
        task, host = self.definition, self.worker.host
        decode, refused, fitting = task.signature.decode, {}, []
        for job in self.jobs:
            try:
                self._arguments.append(decode(job.args, host))
                fitting.append(job)
            except InvalidArguments as error:
                refused[job.id] = outcomes.of_misfit(self._member(job), error, failure_log)
        self._fitting = fitting
        if task.executor == "process":
            self.job = self.job._replace(args=to_json([job.args for job in fitting]).decode())
        assert isinstance(task.handler, BatchHandler)
        return task.handler.gather(self._arguments) if fitting else None, {**refused}

    def of_results(self, results: Results, failure_log: FailureLog) -> Endings:
        endings: Endings = {}
        follow_ups = self.follow_ups or ()  # the store takes them once, if any job succeeds
        for job, result in zip(self._fitting, results or [None] * len(self._fitting), strict=True):
            if isinstance(result, BaseException):
                endings[job.id] = outcomes.of_exception(self._member(job), result, failure_log)
            elif follow_ups or job.linked or job.workflow:
                endings[job.id] = Outcome(job.id, "succeeded", job.attempts + 1, result, follow_ups)
            else:
                endings[job.id] = result
        return endings

    def of_exception(self, error: BaseException, failure_log: FailureLog) -> Endings:
        jobs = self._fitting
        if len(jobs) == 1 or outcomes.was_stopped(self, error) or isinstance(unwrap(error), Snooze):
            return {
                job.id: outcomes.of_exception(self._member(job), error, failure_log) for job in jobs
            }
        cause = printable(self.describe(error)[:200])
        log.warning(
            "A batch of %d jobs of %s failed, and is halved: %s", len(jobs), self.task, cause
        )
        half = (len(jobs) + 1) // 2
        return {job.id: Outcome(job.id, "split", job.attempts + 1, batch=half) for job in jobs}

    def _member(self, job: ReadyJob) -> Attempt:
        member = Attempt(self.worker, self.definition, self.group, job, self.snapshot)
        member.halted = self.halted
        return member
