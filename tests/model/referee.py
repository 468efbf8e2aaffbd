"""Judges each claim: what it started, in which order, and what it left waiting."""

from collections import Counter, defaultdict

from tests.model.catalog import MILLISECOND, SECOND, SHARED_RATE, SHARED_SEAT

LATENESS = 5 * MILLISECOND  # that a rate may make up
SUSPECT, LAST_CHANCE = 3, 4  # crashes


def gate(limit, job):
    return limit, job.key if limit.keyed else None


def _needs(job):
    return {gate(limit, job) for limit in job.spec.limits} | (
        {"the one slot for a suspect"} if job.crashes >= SUSPECT else set()
    )


class Referee:
    def __init__(self, model):
        self._model = model
        self._starts = defaultdict(list)
        self._held_until = defaultdict(int)
        self._limited_suspects = set()  # tasks
        self._wanted_by = defaultdict(set)  # for each gate, streams with their priorities

    def hold(self, job, duration):
        held = gate(job.spec.rates[0], job)
        self._held_until[held] = max(self._held_until[held], self._model.now + duration)

    def judge_start(self, worker, job, knew_all=True):
        """Check one start of a claim, and tell the model of it."""
        model = self._model
        assert not (why := self._obstacle(worker, job, LATENESS)), f"{job} started, but {why}"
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
            elif not rival.spec.limits and rival.crashes < SUSPECT:
                share = "stream" if rival.flow == job.flow else "flow"
                assert busy[getattr(job, share)] <= busy[getattr(rival, share)], (
                    f"{job} went before {rival}, whose {share} has fewer running"
                )
        model.start(job, worker.token)
        for limit in job.spec.rates:
            self._starts[gate(limit, job)].append(model.now)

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
            longest = 60 * SECOND if self._limited_suspects else SHARED_RATE.interval
            assert wake_at <= self._model.now + longest, f"a permit is kept too long from {job}"

    def _running(self, worker):
        return self._model.where(lambda job: job.worker == worker.token)

    def _free(self, worker):
        queued = self._model.where(lambda job: job.queued)
        self._limited_suspects |= {j.task for j in queued if j.crashes >= SUSPECT and j.spec.limits}
        for job in queued:
            for need in _needs(job):
                self._wanted_by[need].add((job.stream, job.priority))
        return [job for job in queued if not self._obstacle(worker, job, 0)]

    def _may_be_in_line(self, job):
        """Whether a permit that the job needs may be offered to another stream first.

        That may be a stream which is empty by now, as a worker finds that out only in its turn.
        """
        return any(
            stream != job.stream and priority >= job.priority
            for need in _needs(job)
            for stream, priority in self._wanted_by[need]
        )

    def _may_be_kept(self, job):
        """Whether a job that needs several limits may be keeping a permit that this one needs."""
        if {SHARED_RATE, SHARED_SEAT} & set(job.spec.limits):
            return True
        kept = self._limited_suspects
        return job.task in kept or bool(kept and job.crashes >= SUSPECT)

    def _obstacle(self, worker, job, lateness):
        model = self._model
        if not model.is_due(job):
            return "it is running, has ended, or waits for its time, its turn or a parent"
        if job.subjects & model.paused or job.task not in worker.tasks:
            return "it is paused, or its task is unknown to the worker"
        if any(twin.worker for twin in model.twins(job)):
            return "its twin is running"
        if job.crashes >= SUSPECT and any(j.crashes >= SUSPECT for j in self._running(worker)):
            return "the worker runs another crash suspect"
        for limit in job.spec.limits:
            if not self._has_room(limit, job, lateness):
                return f"{limit} has no room"
        return None

    def _has_room(self, limit, job, lateness):
        own, now = gate(limit, job), self._model.now
        if not limit.interval:
            holders = self._model.where(lambda j: j.worker and limit in j.spec.limits)
            return sum(gate(limit, holder) == own for holder in holders) < limit.size
        # Every window that would end with this start, in the manual's own terms.
        return self._held_until[own] <= now and all(
            (starts - limit.size) * limit.interval <= now - first + lateness
            for starts, first in enumerate(reversed(self._starts[own]), 2)
        )
