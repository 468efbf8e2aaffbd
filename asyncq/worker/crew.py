"""The attempts that a worker has running, and what they have to report."""

import asyncio
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from time import perf_counter
from typing import Any, Protocol

from asyncq import tracing
from asyncq.limits import Limit
from asyncq.permits import Permits
from asyncq.registry import Registry
from asyncq.scheduling.board import ID, RUN_AT, Claim
from asyncq.scheduling.exchange import Report, Standing
from asyncq.scheduling.finish import Outcome
from asyncq.scheduling.meter import Meter
from asyncq.store.interface import system_clock
from asyncq.store.store import Store
from asyncq.worker.attempt import Attempt
from asyncq.worker.failure_log import FailureLog
from asyncq.worker.process_pool import ProcessPool
from asyncq.worker.threads import Threads
from asyncq.worker.watchdog import TOO_LONG, Watch

log = logging.getLogger("asyncq")

_PROGRESS_SPACING = 0.1
_LONG_ATTEMPT = 600.0


class Host(Protocol):
    """A `Queue`, seen from below."""

    registry: Registry
    store: Store
    permits: Permits
    keep: int


class Crew:
    def __init__(self, queue: Host, wake: Callable[[], None]) -> None:
        self.queue = queue
        self.registry = queue.registry
        self.store_name = queue.store.name
        self.clock_offset = 0  # of the store's clock from this machine's
        self.clock = queue.store.clock or (lambda: system_clock() + self.clock_offset)
        self.pid = os.getpid()
        self.stopping = False
        self.stored_limits: Mapping[Limit, Limit] = {}
        self.resources: Any = None
        self.attempts: dict[int, Attempt] = {}
        self.report = Report()
        self.meter = Meter()
        self.threads = Threads()
        self.processes = ProcessPool(queue)
        self.failure_log = FailureLog()
        self.watch = Watch(self.attempts)
        self._wake = wake
        self._loop = asyncio.get_running_loop()
        self.owner: asyncio.Task[Any] | None = None
        self._progress: dict[int, tuple[float, str | None]] = {}
        self._progress_due = False
        self._progress_sent_at = 0.0
        self._checked_at = perf_counter()

    @property
    def torn_down(self) -> bool:
        """Whether the event loop is cancelling everything, the worker included."""
        return bool(self.owner and (self.owner.cancelling() or self.owner.done()))

    def start(self, claims: Sequence[Claim], standing: Standing) -> None:
        tasks, attempts, loop = self.registry.by_any_name, self.attempts, self._loop
        self.watch.begin()
        wrapped = bool(self.registry.around_job) or tracing.is_tracing()
        for lane, jobs in claims:
            task = tasks[lane.task]
            bare = not (wrapped or task.executor or task.timeout or task.policy.as_user)
            waits = self.meter.waits[lane.task]
            for job in jobs:
                attempt = attempts[job[ID]] = Attempt(self, task, lane.group, job, standing)
                # Not by the loop's factory, which costs time, and may start it at once.
                attempt.runner = asyncio.Task(attempt.run(bare), loop=loop)
                waits.append(standing.now - job[RUN_AT])

    def hand_in(self, attempt: Attempt, outcome: Outcome | str | None) -> None:
        """Take an attempt's outcome, or if it is a plain success, just its result."""
        job, report = attempt.id, self.report
        if self._progress and (last := self._progress.pop(job, None)):
            report.progress[job] = last
        if isinstance(outcome, Outcome):
            report.outcomes.append(outcome)
            if outcome.traceback:
                self.meter.errors[attempt.task] += 1
        else:
            report.results[job] = outcome
            if attempt.session:
                report.sessions[job] = attempt.session
        attempt.follow_ups = None  # only now: a leaving worker takes this to mean "reported"
        if attempt.began:
            self.meter.runs[attempt.task].append(took := perf_counter() - attempt.began)
            if took > TOO_LONG and not attempt.definition.executor:
                self.watch.slow_task = self.watch.slow_task or attempt.task
        if not attempt.in_thread:
            del self.attempts[job]
            del attempt.runner  # it refers back to the attempt; spare the garbage collector
        self._wake()

    def take_report(self) -> Report:
        report, self.report = self.report, Report()
        return report

    def give_back(self, report: Report) -> None:
        """Keep a report that may not have been stored."""
        self.report.results |= report.results
        self.report.sessions |= report.sessions
        self.report.outcomes += report.outcomes
        self.report.progress = report.progress | self.report.progress

    def halt_all(self) -> None:
        for attempt in list(self.attempts.values()):
            attempt.halt()

    def note_progress(self, job: int, fraction: float, message: str | None) -> None:
        """Called from any thread. Only a job's latest report is kept until the next is sent."""
        self._progress[job] = fraction, message
        if not self._progress_due:
            self._progress_due = True
            with suppress(RuntimeError):  # the thread has outlived the loop
                wait = self._progress_sent_at + _PROGRESS_SPACING - perf_counter()
                self._loop.call_soon_threadsafe(self._loop.call_later, wait, self._send_progress)

    def _send_progress(self) -> None:
        self._progress_due, self._progress_sent_at = False, perf_counter()
        for job in list(self._progress):
            self.report.progress[job] = self._progress.pop(job)
            self._wake()

    def warn_of_long_attempts(self) -> None:
        before, self._checked_at = self._checked_at, perf_counter()
        for attempt in self.attempts.values():
            if attempt.began and attempt.definition.timeout is None:
                spans = (self._checked_at - attempt.began) // _LONG_ATTEMPT
                if spans > max(before - attempt.began, 0) // _LONG_ATTEMPT:
                    log.warning(
                        "Job %d (%s) has been running for %d minutes. Its task has no timeout.",
                        *(attempt.id, attempt.task, spans * _LONG_ATTEMPT // 60),
                    )
