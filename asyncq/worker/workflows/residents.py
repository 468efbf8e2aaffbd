"""The workflows that a worker has in memory, and when it *parks* one, which leaves it to the store.

Their bodies run just before each poll. One whose step has succeeded here goes on at once, and so
that success, the next step and its claim share a commit.
"""

import asyncio
import logging
from collections.abc import Callable
from heapq import heappop, heappush

from asyncq.dispatch.lane import Lane
from asyncq.dispatch.poll import PollRequest, PollResponse, WorkerSnapshot
from asyncq.lifecycle.endings import Outcome
from asyncq.lifecycle.inbox import admit_inbox
from asyncq.lifecycle.workflow_turns import Turn
from asyncq.store.interface import Reader
from asyncq.tables import inbox
from asyncq.tables.claims import ReadyJob
from asyncq.values.errors import StoreError
from asyncq.values.times import MILLISECOND, NEVER, SECOND
from asyncq.worker.attempt import Attempt, WorkerState
from asyncq.worker.failure_log import FailureLog
from asyncq.worker.workflows import news
from asyncq.worker.workflows.entries import Ending
from asyncq.worker.workflows.resident import Resident
from asyncq.worker.workflows.workflow_job import WorkflowJob

log = logging.getLogger("asyncq")

_LINGER = SECOND
_LINGER_PER_ENTRY = 2 * MILLISECOND  # so that replays take a small, fixed share of the time
_SWEEP_EVERY = SECOND // 4
_CROWDED = 250  # among more, only those that wait for steps linger
_MOST = 2_000


class Residents:
    def __init__(self, worker: WorkerState, wake: Callable[[], None]) -> None:
        self.by_id: dict[int, Resident] = {}
        self.must_park: Callable[[Resident], bool] = lambda resident: False
        self.lingers_for_ever = False
        self._worker, self._wake = worker, wake
        self._failure_log = FailureLog()
        self._stirred: dict[Resident, None] = {}
        self._leaving: dict[int, Turn] = {}
        self._untold: list[Outcome] = []  # successes that no turn will bring
        self._alarms: list[tuple[int, int]] = []  # for their timers
        self._sweep_at = 0
        self._identity = (0, 0)  # the worker's id and the store's epoch
        self._cursor = self._reported_cursor = 0
        self._to_load: dict[int, None] = {}
        self._lacking_signals: dict[int, None] = {}
        self._rung: dict[Resident, None] = {}
        self._must_read = self._is_polling = self._until_empty = False
        self.reading: asyncio.Task[None] | None = None

    @property
    def has_work(self) -> bool:
        return bool(self.by_id or self._leaving or self._untold or self._is_polling)

    @property
    def wake_at(self) -> int:
        if not self.by_id:
            return NEVER
        sweep_at = NEVER if self.lingers_for_ever else self._sweep_at
        return min(self._alarms[0][0] if self._alarms else NEVER, sweep_at)

    def take_in(self, lane: Lane, job: ReadyJob, snapshot: WorkerSnapshot) -> None:
        task = self._worker.host.registry.by_any_name[lane.task]
        resident = Resident(WorkflowJob(self._worker, task, lane.group, job, snapshot), lane)
        self.by_id[job.id], resident.active_at = resident, snapshot.now
        if resident.has_log:
            self._to_load[job.id] = None
            self.read_news()
        elif resident.must_sign_in:
            self.read_news()
        else:
            self._stirred[resident] = None
        self._wake()

    def expire(self, job: int) -> None:
        """For one that was claimed too late."""
        outcome = Outcome(job, "expired", error="It expired before it could start.")
        self._leaving[job] = Turn(job, 0, False, outcome=outcome)
        self._wake()

    def take_success(self, step: Attempt, result: str | None) -> bool:
        """Tell whether the step's workflow is here, and will have its success stored."""
        resident, now = self.by_id.get(step.job.workflow or 0), self._worker.clock()
        if not (resident and resident.has_started):
            return False
        if not resident.body.arrive(step.job.entry or 0, Ending(step.id, now, result), now):
            return False
        resident.body.turn.successes[step.id] = result
        self._stirred[resident] = None
        return True

    def add_turns(self, request: PollRequest) -> None:
        """Run the bodies that have news, and park those that have waited long enough."""
        self._until_empty = request.until_empty
        if self.by_id:
            now = self._worker.clock()
            self._ring_alarms(now)
            stirred, self._stirred = self._stirred, {}
            for resident in stirred:
                self._advance(resident, now)
            if request.stopping or not self._sweep_at - _SWEEP_EVERY <= now < self._sweep_at:
                self._sweep(now, request.stopping)
            for resident in stirred:
                turn = resident.body.turn
                if resident.id in self.by_id and (turn.records or turn.successes or turn.progress):
                    request.turns.append(resident.body.take_turn())
        if self._leaving or self._untold:
            request.turns += self._leaving.values()
            request.outcomes += self._untold
            self._leaving, self._untold, self._is_polling = {}, [], True
        if self._cursor != self._reported_cursor:
            request.mail_cursor = self._reported_cursor = self._cursor

    def follow(self, response: PollResponse) -> None:
        snapshot, self._is_polling = response.snapshot, False
        if self._identity != (identity := (snapshot.worker, snapshot.epoch)):
            self._identity, self._cursor, self._reported_cursor = identity, 0, 0
        for job in response.evicted:
            self._forget(job)
        for job in response.cancel:
            if resident := self.by_id.get(job):
                resident.body.must_cancel = True
                self._stir(resident)
        if response.has_mail:
            self.read_news()

    def give_back(self, turns: list[Turn]) -> None:
        """Turns that may not have been stored. Their workflows start again from what was."""
        self._is_polling = False
        for turn in turns:
            self._keep_successes(turn)
            self._put_back(turn.workflow)

    def put_all_back(self) -> None:
        for job in [*self._leaving, *self.by_id]:
            self._put_back(job)

    def close(self) -> list[Outcome]:
        """The worker is leaving, which puts them back. Give the successes of their steps."""
        for job in [*self._leaving, *self.by_id]:
            self._forget(job)
        untold, self._untold = self._untold, []
        if self.reading:
            self.reading.cancel()
        return untold

    def park_all(self) -> None:
        for resident in list(self.by_id.values()):
            self._remove(resident, resident.park(self._cursor, self._worker.clock()))

    def read_news(self) -> None:
        if self.by_id:
            self._must_read = True
            self.reading = self.reading or asyncio.Task(self._keep_reading())

    def _advance(self, resident: Resident, now: int) -> None:
        if not (resident.has_started or resident.unread):
            return
        body = resident.body
        outcome = resident.advance(now, self._failure_log)
        if not outcome and body.agenda.lacks_signals:
            self._lacking_signals[resident.id] = None
            self.read_news()
        elif outcome or not self._lingers(resident, now):
            self._remove(resident, outcome or resident.park(self._cursor, now))
        elif (due := body.wake_at) < resident.alarm:
            heappush(self._alarms, (due, resident.id))
            resident.alarm = due

    def _lingers(self, resident: Resident, now: int) -> bool:
        body = resident.body
        # One that has crashed is cleared of suspicion by being parked.
        if resident.has_crashed or self.must_park(resident):
            return False
        if self.lingers_for_ever:
            return True
        if len(self.by_id) > _MOST and body.size < _MOST:
            return False
        if any(e.record.due is None and e.record.kind != "signal" for e in body.open.values()):
            return True
        if body.wake_at <= now:
            return True
        if self._until_empty or len(self.by_id) > _CROWDED:
            return False
        return body.agenda.awaits_signal or body.wake_at < now + _patience(resident)

    def _sweep(self, now: int, stopping: bool) -> None:
        self._sweep_at = now + _SWEEP_EVERY
        for resident in list(self.by_id.values()):
            may_idle = resident.has_started and not self.lingers_for_ever
            if stopping or (may_idle and abs(now - resident.active_at) > _patience(resident)):
                self._remove(resident, resident.park(self._cursor, now))

    def _remove(self, resident: Resident, outcome: Outcome | None) -> None:
        del self.by_id[resident.id]
        self._to_load.pop(resident.id, None)
        self._lacking_signals.pop(resident.id, None)
        self._stirred.pop(resident, None)
        self._rung.pop(resident, None)
        self._leaving[resident.id] = resident.leave(outcome)

    def _forget(self, job: int) -> None:
        """Of what it has done since its last turn, only its steps' successes are stored."""
        if resident := self.by_id.get(job):
            self._remove(resident, None)
        if turn := self._leaving.pop(job, None):
            self._keep_successes(turn)

    def _put_back(self, job: int) -> None:
        self._forget(job)
        self._leaving[job] = Turn(job, 0, False, outcome=Outcome(job, "unstarted"))
        self._wake()

    def _keep_successes(self, turn: Turn) -> None:
        self._untold += turn.successes_as_outcomes()
        self._wake()

    def _stir(self, resident: Resident) -> None:
        self._stirred[resident] = None
        self._wake()

    def _ring_alarms(self, now: int) -> None:
        """A timer fires only after a read has shown that nothing came before it."""
        while self._alarms and self._alarms[0][0] <= now:
            due, job = heappop(self._alarms)
            if (resident := self.by_id.get(job)) and resident.alarm == due:
                self._rung[resident] = None
                self.read_news()
        if len(self._alarms) > 2 * len(self.by_id) + _MOST:
            self._alarms = sorted((r.alarm, r.id) for r in self.by_id.values() if r.alarm != NEVER)

    async def _keep_reading(self) -> None:
        try:
            while self._must_read and self.by_id:
                self._must_read = False
                try:
                    await self._read()
                    await self._sign_in()
                except Exception as error:
                    trace = None if isinstance(error, StoreError) else error
                    log.error("%s The worker will keep trying.", error, exc_info=trace)
                    self._must_read = True
                    await asyncio.sleep(0.5)
        finally:
            self.reading = None

    async def _sign_in(self) -> None:
        if due := [resident for resident in self.by_id.values() if resident.must_sign_in]:
            await asyncio.gather(*(resident.sign_in() for resident in due))
            for resident in due:
                if self.by_id.get(resident.id) is resident:
                    self._stir(resident)

    async def _read(self) -> None:
        store, identity = self._worker.host.store, self._identity
        # Only those that are here now: one that is claimed meanwhile is read after this.
        present, rung = dict(self.by_id), list(self._rung)
        last_signals = {j: r.last_signal for j, r in present.items() if r.last_signal is not None}
        request = news.Request(
            identity[0], self._cursor, set(self._to_load), set(self._lacking_signals), last_signals
        )
        timed = [*rung, *(present[job] for job in request.to_load)]
        now = 0
        if timed:
            now, has_inbox = await store.read_patiently(_glance)
            if has_inbox:  # it may hold a signal that beats a timeout
                await store.write(admit_inbox)
        updates, cursor = await store.read_patiently(news.read, request)
        if identity != self._identity:
            self._must_read = True
            return
        self._cursor = cursor
        for job, update in updates.items():
            if (resident := self.by_id.get(job)) and (
                resident is present.get(job) or not resident.has_log
            ):
                resident.learn(update)
                if update.log is not None:
                    self._to_load.pop(job, None)
                if update.signals is not None:
                    self._lacking_signals.pop(job, None)
                self._stir(resident)
        for resident in timed:
            self._rung.pop(resident, None)
            if self.by_id.get(resident.id) is resident:
                resident.body.agenda.known_until, resident.alarm = now, NEVER
                self._stir(resident)
        if len(updates) == 1 and (resident := self.by_id.get(next(iter(updates)))):
            self._advance(resident, self._worker.clock())  # it need not wait for a poll to end


def _patience(resident: Resident) -> int:
    return _LINGER + resident.body.size * _LINGER_PER_ENTRY


async def _glance(reader: Reader) -> tuple[int, bool]:
    return await reader.time(), await inbox.has_rows(reader)
