"""The attempts that a worker has running, and what its next poll has to tell of them."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from operator import attrgetter
from time import perf_counter

from asyncq.dispatch.lane import Claim
from asyncq.dispatch.poll import PollRequest, WorkerSnapshot
from asyncq.lifecycle.endings import Outcome, Progress
from asyncq.reports.meter import Meter
from asyncq.tables.claims import ReadyJob
from asyncq.tasks import tracing
from asyncq.values.times import NEVER
from asyncq.worker.attempt import Attempt, WorkerState
from asyncq.worker.batch_attempt import BatchAttempt, Endings
from asyncq.worker.host import Host
from asyncq.worker.runner import Runner
from asyncq.worker.watchdog import TOO_LONG, Watch
from asyncq.worker.workflows.residents import Residents

log = logging.getLogger("asyncq")

_expiry_of = attrgetter("expires_at")

_PROGRESS_SPACING = 0.1
_LONG_ATTEMPT = 600.0


class Slots:
    def __init__(self, host: Host, wake: Callable[[], None]) -> None:
        self.attempts: dict[int, Attempt] = {}
        self._followers = 0  # of those, the jobs of batches that need no slot of their own
        self.request = PollRequest()
        self.meter = Meter()
        self.state = WorkerState(host, self._note_progress)
        self.runner = Runner(self.state, self._on_end)
        self.residents = Residents(self.state, wake)
        self.watch = Watch(self.attempts)
        self._registry = host.registry
        self._wake = wake
        self._loop = asyncio.get_running_loop()
        self._progress: dict[int, Progress] = {}
        self._progress_due = False
        self._progress_sent_at = 0.0
        self._checked_at = perf_counter()

    @property
    def is_empty(self) -> bool:
        return not (self.attempts or self.residents.has_work)

    @property
    def taken(self) -> int:
        return len(self.attempts) - self._followers

    def start(self, claims: Sequence[Claim], snapshot: WorkerSnapshot) -> None:
        tasks, attempts, loop = self._registry.by_any_name, self.attempts, self._loop
        self.watch.begin()
        wrapped = bool(self._registry.around_job) or tracing.is_tracing()
        for lane, jobs in claims:
            task = tasks[lane.task]
            if any(map(_expiry_of, jobs)):
                jobs = self._without_expired(jobs, snapshot.now)
            if not lane.resumed:
                self.meter.waits[lane.task] += [max(snapshot.now - job.run_at, 0) for job in jobs]
            if lane.is_workflow:
                for job in jobs:
                    self.residents.take_in(lane, job, snapshot)
            elif lane.batch and jobs:
                self._start_batch(BatchAttempt(self.state, task, lane.group, jobs, snapshot))
            else:
                bare = not (wrapped or task.executor or task.timeout or task.policy.as_user)
                for job in jobs:
                    attempt = attempts[job.id] = Attempt(
                        self.state, task, lane.group, job, snapshot
                    )
                    # Not by the loop's factory, which costs time, and may start it at once.
                    attempt.asyncio_task = asyncio.Task(self.runner.run(attempt, bare), loop=loop)

    def _without_expired(self, jobs: list[ReadyJob], now: int) -> list[ReadyJob]:
        """Among a flood of them, a claim may take some before the store has ended them."""
        expired = {job.id: job for job in jobs if (job.expires_at or NEVER) <= now}
        for job in expired.values():
            if job.stage:
                self.residents.expire(job.id)
            else:
                self.request.outcomes.append(Outcome(job.id, "unstarted"))
                self._wake()
        return [job for job in jobs if job.id not in expired]

    def _start_batch(self, batch: BatchAttempt) -> None:
        self.attempts |= dict.fromkeys([job.id for job in batch.jobs], batch)
        self._followers += len(batch.jobs) - 1
        running = self.runner.run_batch(batch, self._on_batch_end)
        batch.asyncio_task = asyncio.Task(running, loop=self._loop)

    def _on_end(self, attempt: Attempt, outcome: Outcome | str | None) -> None:
        job, request = attempt.id, self.request
        if self._progress and (last := self._progress.pop(job, None)):
            request.progress[job] = last
        if attempt.settlements:
            outcome = _with_settlements(job, outcome, attempt)
        if isinstance(outcome, Outcome):
            self._report(attempt, outcome)
        elif attempt.job.workflow:
            if not self.residents.take_success(attempt, outcome):
                request.outcomes.append(Outcome(job, "succeeded", attempt.attempt, outcome))
        else:
            request.results[job] = outcome
            if attempt.session:
                request.sessions[job] = attempt.session
        self._free(attempt)

    def _on_batch_end(self, batch: BatchAttempt, endings: Endings) -> None:
        request = self.request
        if batch.settlements:
            endings[batch.id] = _with_settlements(batch.id, endings[batch.id], batch)
        for job in batch.jobs:
            if self._progress and (last := self._progress.pop(job.id, None)):
                request.progress[job.id] = last
            if isinstance(outcome := endings[job.id], Outcome):
                self._report(batch, outcome)
            else:
                request.results[job.id] = outcome
                if job.session:
                    request.sessions[job.id] = job.session
        if not batch.in_thread:
            self._followers -= len(batch.jobs) - 1
            for job in batch.jobs[1:]:
                del self.attempts[job.id]
        self._free(batch)

    def _report(self, attempt: Attempt, outcome: Outcome) -> None:
        self.request.outcomes.append(outcome)
        if outcome.traceback:
            self.meter.errors[attempt.task] += 1

    def _free(self, attempt: Attempt) -> None:
        attempt.follow_ups = None  # only now: a leaving worker takes this to mean "reported"
        if attempt.began:
            self.meter.runs[attempt.task].append(took := perf_counter() - attempt.began)
            if took > TOO_LONG and not attempt.definition.executor:
                self.watch.slow_task = self.watch.slow_task or attempt.task
        if not attempt.in_thread:
            del self.attempts[attempt.id]
            del attempt.asyncio_task  # it refers back to the attempt; spare the garbage collector
        self._wake()

    def take_request(self) -> PollRequest:
        request, self.request = self.request, PollRequest()
        return request

    def give_back(self, request: PollRequest) -> None:
        """Keep a request that may not have been stored."""
        self.request.results |= request.results
        self.request.sessions |= request.sessions
        self.request.outcomes += request.outcomes
        self.request.progress = request.progress | self.request.progress
        self.residents.give_back(request.turns)

    def halt_all(self) -> None:
        for attempt in list(self.attempts.values()):
            attempt.halt()
        self.residents.put_all_back()

    def _note_progress(self, job: int, progress: Progress) -> None:
        """Called from any thread. Only a job's latest report is kept until the next is sent."""
        self._progress[job] = progress
        if not self._progress_due:
            self._progress_due = True
            with suppress(RuntimeError):  # the thread has outlived the loop
                wait = self._progress_sent_at + _PROGRESS_SPACING - perf_counter()
                self._loop.call_soon_threadsafe(self._loop.call_later, wait, self._send_progress)

    def _send_progress(self) -> None:
        self._progress_due, self._progress_sent_at = False, perf_counter()
        for job in list(self._progress):
            self.request.progress[job] = self._progress.pop(job)
            self._wake()

    def warn_of_long_attempts(self) -> None:
        before, self._checked_at = self._checked_at, perf_counter()
        for attempt in set(self.attempts.values()):
            if attempt.began and attempt.definition.timeout is None:
                spans = (self._checked_at - attempt.began) // _LONG_ATTEMPT
                if spans > max(before - attempt.began, 0) // _LONG_ATTEMPT:
                    log.warning(
                        "Job %d (%s) has been running for %d minutes. Its task has no timeout.",
                        *(attempt.id, attempt.task, spans * _LONG_ATTEMPT // 60),
                    )


def _with_settlements(job: int, outcome: Outcome | str | None, attempt: Attempt) -> Outcome:
    outcome = outcome if isinstance(outcome, Outcome) else Outcome(job, "succeeded", None, outcome)
    return outcome._replace(settlements=list((attempt.settlements or {}).values()))
