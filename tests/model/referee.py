"""Judges each claim: what it started, in which order, and what it left waiting."""

from collections import Counter, defaultdict

from tests.model.catalog import SECOND, SHARED_RATE, SHARED_SEAT, TASKS
from tests.model.limits import Gate, Limits

SUSPECT, LAST_CHANCE = 3, 4  # crashes


class Referee:
    def __init__(self, model):
        self._model = model
        self.limits = Limits(model, {rate for spec in TASKS.values() for rate in spec.rates})
        self._limited_suspects = set()  # tasks
        self._wanted_by = defaultdict(set)  # for each gate, streams with their priorities
        self._with_throttles = set()  # gates that a job has needed beside a throttle's

    def judge_start(self, worker, job, knew_all=True):
        """Check one start of a claim, and tell the model of it."""
        model = self._model
        assert not (why := self._obstacle(worker, job, False)), f"{job} started, but {why}"
        busy = Counter(share for j in self._running(worker) for share in (j.flow, j.stream))
        for rival in self._free(worker) if knew_all else ():
            if rival is job or self._may_be_kept(rival) or self._may_be_in_line(rival):
                continue
            if any(map(model.is_due, model.twins(rival))):
                continue  # any one of them may be the one that is ready
            assert rival.priority <= job.priority, f"{job} went before the more urgent {rival}"
            if rival.priority < job.priority:
                continue
            if rival.stream == job.stream:
                assert job.id < rival.id, f"{job} went before the older {rival} of its stream"
            elif not self._needs(rival):
                share = "stream" if rival.flow == job.flow else "flow"
                assert busy[getattr(job, share)] <= busy[getattr(rival, share)], (
                    f"{job} went before {rival}, whose {share} has fewer running"
                )
        model.start(job, worker.token)
        self.limits.spend(job)

    def judge_rest(self, worker, wake_at):
        """Check that the worker has no reason to claim again."""
        for job in self._model.where(lambda job: job.queued and job.expires_at):
            assert wake_at <= job.expires_at, f"the worker sleeps through the expiry of {job}"
        running, free = self._running(worker), self._free(worker)
        if len(running) == worker.slots or any(job.crashes >= LAST_CHANCE for job in running):
            return
        if running and any(job.crashes >= LAST_CHANCE for job in free):
            return  # it may be waiting to run alone
        for job in free:
            if any(self._model.is_due(t) and t.crashes >= SUSPECT for t in self._model.twins(job)):
                continue  # that twin may be the one that is ready, and be held back
            assert self._may_be_kept(job), f"a slot is idle while {job} is free to start"
            assert wake_at <= self._kept_until(job), f"a permit is kept too long from {job}"

    def _kept_until(self, job):
        """A cheap job may wait while the bucket fills for a dearer one."""
        now, gates = self._model.now, self.limits.gates(job)
        if self._limited_suspects or self._with_throttles:
            return now + 60 * SECOND
        full_at = [self.limits.full_at(gate) for gate in gates if gate.limit.costs]
        return max([now, *full_at]) + self.limits.size(Gate(SHARED_RATE)).interval

    def _needs(self, job):
        suspect = {"the one slot for a suspect"} if job.crashes >= SUSPECT else set()
        return {*self.limits.gates(job), *suspect}

    def _running(self, worker):
        return self._model.where(lambda job: job.worker == worker.token)

    def _free(self, worker):
        queued = self._model.where(lambda job: job.queued)
        self._limited_suspects |= {j.task for j in queued if j.crashes >= SUSPECT and j.spec.limits}
        for job in queued:
            needs = self._needs(job)
            if len(needs) > 1 and len(self.limits.gates(job)) > len(job.spec.limits):
                self._with_throttles |= needs
            for need in needs:
                self._wanted_by[need].add((job.stream, job.priority))
        return [job for job in queued if not self._obstacle(worker, job, True)]

    def _may_be_in_line(self, job):
        """Whether a permit that the job needs may be offered to another stream first.

        That may be a stream which is empty by now, as a worker finds that out only in its turn.
        """
        return any(
            stream != job.stream and priority >= job.priority
            for need in self._needs(job)
            for stream, priority in self._wanted_by[need]
        )

    def _may_be_kept(self, job):
        """Whether a job that needs several limits may be keeping a permit that this one needs."""
        if {SHARED_RATE, SHARED_SEAT} & set(job.spec.limits):
            return True
        if self._with_throttles & self._needs(job) or any(rate.costs for rate in job.spec.rates):
            return True
        kept = self._limited_suspects
        return job.task in kept or bool(kept and job.crashes >= SUSPECT)

    def _obstacle(self, worker, job, surely):
        model = self._model
        if not model.is_due(job):
            return "it is running, has ended, or waits for its time, its turn or a parent"
        if job.subjects & model.paused or job.task not in worker.tasks:
            return "it is paused, or its task is unknown to the worker"
        if any(twin.worker for twin in model.twins(job)):
            return "its twin is running"
        if job.crashes >= SUSPECT and any(j.crashes >= SUSPECT for j in self._running(worker)):
            return "the worker runs another crash suspect"
        for gate in self.limits.gates(job):
            if not self.limits.has_room(gate, job, surely):
                return f"{gate} has no room"
        return None
