"""Does each thing to the real queue and to the model, and compares their answers."""

import itertools
import json
from unittest.mock import patch

import pytest

from asyncq import UsageError
from asyncq.lifecycle import cascades
from asyncq.values.times import NEVER, to_datetime
from tests.model.catalog import SECOND, TASKS, Limit
from tests.model.limits import Gate
from tests.model.referee import Referee
from tests.model.reference import Call, Model, Options
from tests.model.system import System

START = 1_800_000_000 * SECOND
FLOOD = 25  # jobs of each task


class Lockstep:
    def __init__(self, url):
        self.model = Model(START)
        self.system = System(url, lambda: self.model.now)
        self.referee = Referee(self.model)
        self.limits = self.referee.limits
        self.workers = []
        self._notes = itertools.count(1)

    def enqueue(self, verb, tasks_and_keys, options):
        calls = [Call(task, key, next(self._notes)) for task, key in tasks_and_keys]
        if earlier := self.model.earlier_request(calls[0].task, options.idempotency_key):
            with pytest.raises(UsageError, match="other arguments"):
                self.system.enqueue(verb, calls, options)
            assert self.system.enqueue(earlier.verb, earlier.calls, options) == earlier.ids
            return []
        ids = self.system.enqueue(verb, calls, options)
        self.model.enqueue(verb, calls, options, ids)
        return [self.model.jobs[job_id] for job_id in ids]

    def change(self, verb, job):
        """Cancel, retry or delete one job."""
        changed = self.system.call(getattr(self.system.queue.job(job.id), verb))
        assert changed == bool(getattr(self.model, verb)([job])), f"{verb} gave {changed}: {job}"

    def change_all(self, verb, name, value):
        jobs = self.model.where(lambda job: getattr(job, name) == value)
        changed = self.system.call(getattr(self.system.queue, verb), **{name: value})
        assert changed == getattr(self.model, verb)(jobs), f"{verb} gave {changed}: {jobs}"

    def reschedule(self, job, delay=None, at=None, priority=None):
        changed = self.system.call(
            self.system.queue.job(job.id).reschedule,
            delay=delay and delay / SECOND,
            at=at and to_datetime(at),
            priority=priority,
        )
        assert changed == self.model.reschedule(job, delay, at, priority)

    def set_paused(self, subject, paused):
        queue = self.system.queue
        self.system.call(queue.pause if paused else queue.resume, **dict([subject]))
        (self.model.paused.add if paused else self.model.paused.discard)(subject)

    def set_limit(self, limit, key, size):
        given = size and Limit(None, *size).for_task()
        self.system.call(self.system.queue.set_limit, limit.name, given, key=key)
        self.limits.resize(Gate(limit, key), size)

    def throttle(self, subject, rate=None, seats=None):
        given = {"rate": rate and Limit(None, *rate).for_task(), "concurrency": seats}
        self.system.call(self.system.queue.throttle, **dict([subject]), **given)
        self.limits.throttle(subject, rate, seats)

    def lift_limits(self):
        self.model.now += 1
        for limit, key in list(self.limits.sizes):
            if limit.name == "throttle":
                self.throttle(key)
            else:
                self.set_limit(limit, key, None)

    def prune(self):
        assert self.system.call(self.system.queue.prune) == self.model.prune()

    def join(self, slots, tasks=tuple(TASKS)):
        self.workers.append(self.system.new_worker(slots, tasks))
        self.poll(self.workers[-1])

    def running(self, worker):
        return [self.model.jobs[job_id] for job_id in worker.attempts]

    def poll(
        self,
        worker,
        jobs=(),
        kind="succeeded",
        wait=0,
        hold=False,
        after_rollback=False,
        meanwhile=None,
    ):
        """End the attempts of `jobs`, and claim until the worker would rest."""
        for job in jobs:
            holds = hold and bool(job.spec.rates)
            worker.end_attempt(job, kind, wait, holds)
            if holds:
                self.limits.hold(job, wait)
        # A job may expire before a later piece skips it, and the model knows no pieces.
        piece = 10_000 if self.model.where(self.model.is_overdue) else cascades.PIECE
        with patch.object(cascades, "PIECE", piece), self.system.interrupted(meanwhile) as raced:
            claimed = worker.poll(after_rollback)
        self.model.end_attempts(jobs, kind, wait)
        self.model.expire()
        for unaware in self.limits.unaware.values():
            unaware.discard(worker.token)
        self.model.polled_at = self.model.now
        for _ in range(20):
            for row in claimed:
                job = self.model.jobs[row.id]
                assert row.attempts == job.attempts
                self.referee.judge_start(worker, job, knew_all=worker.knew_all and not raced)
                assert json.loads(row.args) == {"key": job.key, "note": job.note}
            if worker.wake_at > self.model.now and not raced:  # the other's commit may wake it
                break
            claimed, raced = worker.poll(), False
        assert worker.wake_at > self.model.now, "the worker spins"
        assert len(worker.attempts) <= worker.slots
        assert {job.id for job in self.running(worker) if job.cancelling} <= worker.told_to_cancel
        self.referee.judge_rest(worker, worker.wake_at)

    def remove(self, worker, how):
        """End a worker: "stopped", "crashed", or "superseded", which reports after its recovery."""
        self.workers.remove(worker)
        jobs = self.running(worker)
        if how == "stopped":
            worker.leave()
        else:
            assert self.system.recover(worker) == len(jobs)
        self.model.end_attempts(jobs, "stopped" if how == "stopped" else "crashed")
        if how == "superseded":
            for other in self.workers:
                self.poll(other)
            for job in jobs:
                worker.end_attempt(job, "succeeded")
            assert worker.poll() == []

    def race(self, task, rivals, duration):
        """Run a lone job against another flow's backlog. Tell how many of `rivals[0]` passed it."""
        self.lift_limits()
        crowd = Options(group="flood", priority=2)
        floods = [self.enqueue("enqueue_many", [(rival, 0)] * FLOOD, crowd) for rival in rivals]
        for worker in self.workers:
            self.poll(worker)
        [lone] = self.enqueue("enqueue", [(task, 0)], Options(priority=2))
        self.run_until(lambda: lone.attempts or lone.ending, 16 * FLOOD, duration)
        return sum(job.attempts for job in floods[0])

    def run_until(self, done, rounds, duration=0):
        """Let every attempt succeed after `duration`, and move the clock only as workers ask."""
        model = self.model
        for subject in sorted(model.paused):
            self.set_paused(subject, False)
        if not any(len(worker.tasks) == len(TASKS) for worker in self.workers):
            self.join(3)
        for _ in range(rounds):
            if done():
                return
            for job in model.where(lambda job: job.halts):
                self.change("retry", job)
            ended, expiring = False, model.where(lambda job: job.queued and job.expires_at)
            for worker in self.workers:
                over = [j for j in self.running(worker) if j.started_at + duration <= model.now]
                self.poll(worker, over)
                ended |= bool(over)
            if not (
                ended or any(job.ending for job in expiring)
            ):  # an ending wakes the others at once
                ends = [job.started_at + duration for job in model.where(lambda job: job.worker)]
                next_at = min(ends + [worker.wake_at for worker in self.workers])
                assert next_at != NEVER, f"all sleep beside {model.where(lambda job: job.queued)}"
                model.now = max(model.now, next_at)
        assert done(), f"a job starves among {model.where(lambda job: job.queued)[-5:]}"
