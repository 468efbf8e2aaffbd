"""What the manual says becomes of each job, with no store, lanes or counters.

Where the manual leaves a choice, the model is told what the queue chose, and judges it.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.model.catalog import KEEP, TASKS

LOST = ("failed", "cancelled", "skipped", "expired")
MOST_CRASHES = 5


class Call(NamedTuple):
    task: str
    key: int
    note: int  # rises with each call


class Options(NamedTuple):
    after: tuple[int, ...] = ()
    delay: int = 0
    at: int | None = None
    group: str | None = None
    priority: int = 0
    expires: int | None = None
    expires_at: int | None = None
    idempotency_key: str | None = None


class Request(NamedTuple):
    verb: str
    calls: list[Call]
    ids: list[int]


@dataclass(eq=False)
class Job:
    id: int
    task: str
    key: int
    note: int
    group: str | None
    priority: int
    batch: int | None
    created_at: int
    at: int | None
    not_before: int  # the end of its `delay`, or its `at`
    due: int
    parents: set[Job] = field(repr=False)
    expires_at: int | None = None
    has_turn: bool = False  # in its order
    worker: int | None = None
    ending: str | None = None
    started_at: int | None = None
    finished_at: int | None = None
    attempts: int = 0
    crashes: int = 0
    cancelling: bool = False
    outdated_below: int = 0  # it ran for its `at`, after a twin with this note

    @property
    def spec(self):
        return TASKS[self.task]

    @property
    def queued(self):
        return self.ending is None and self.worker is None

    @property
    def order(self):
        order = self.spec.order
        return order and (order.name, self.key if order.key else None)

    @property
    def halts(self):
        return self.ending == "failed" and self.has_turn

    @property
    def is_held(self):
        return bool(unmet(self.parents) or (self.order and not self.has_turn))

    @property
    def subjects(self):
        """What a pause or a throttle may name."""
        return {("task", self.task), self.flow}

    @property
    def flow(self):
        return ("task", self.task) if self.group is None else ("group", self.group)

    @property
    def stream(self):
        return self.flow, self.batch or self.task


def unmet(parents):
    return {parent for parent in parents if parent.ending != "succeeded"}


class Model:
    def __init__(self, now):
        self.now = now
        self.polled_at = 0  # a job that has fallen due shows as scheduled until a worker looks
        self.jobs = {}
        self.paused = set()
        self.requests = {}  # by first task and idempotency key
        self.heirs = {}  # for each job that has merged into a twin, that twin
        self._notes_run = defaultdict(set)  # by task and key, of unique jobs
        self._last_id = 0

    def where(self, condition):
        return [job for job in self.jobs.values() if condition(job)]

    def twins(self, job):
        """The other unfinished jobs with its unique key."""
        if not job.spec.unique:
            return []
        same = (job.task, job.key, None)
        return self.where(lambda j: j is not job and (j.task, j.key, j.ending) == same)

    def is_due(self, job):
        return job.queued and job.due <= self.now and not job.is_held

    def states(self, job):
        """The states that the job may show."""
        if not job.queued:
            return {job.ending or "running"}
        if job.is_held:
            return {"waiting"}
        if job.due > self.now:
            return {"scheduled"}
        twins = self.twins(job)
        states = {"scheduled"} if job.due > self.polled_at else set()
        if any(twin.worker for twin in twins):
            return states | {"waiting"}
        return states | ({"ready", "waiting"} if any(map(self.is_due, twins)) else {"ready"})

    def follow(self, job_id):
        """The job that a handle stands for, if it is kept."""
        while job_id in self.heirs:
            job_id = self.heirs[job_id].id
        return self.jobs.get(job_id)

    def earlier_request(self, task, idempotency_key):
        request = self.requests.get((task, idempotency_key))
        return request if request and any(map(self.follow, request.ids)) else None

    def enqueue(self, verb, calls, options, ids):
        if options.idempotency_key:
            self.requests[calls[0].task, options.idempotency_key] = Request(verb, calls, ids)
        parents = {self.jobs[parent] for parent in options.after}
        not_before = options.at or (self.now + options.delay if options.delay else 0)
        batch = None if verb == "enqueue" else calls[0].note
        for call, job_id in zip(calls, ids, strict=True):
            due = max(self.now + TASKS[call.task].debounce, not_before)
            times = (self.now, options.at, not_before, due)
            job = Job(job_id, *call, options.group, options.priority, batch, *times, set(parents))
            lifetime = options.expires or job.spec.expires
            job.expires_at = options.expires_at or (lifetime and self.now + lifetime)
            # Only such a twin is sure to run after this enqueue, its `at` and its parents.
            mergeable = [
                twin.id
                for twin in self.twins(job)
                if twin.queued and (twin.at, unmet(twin.parents)) == (job.at, unmet(parents))
            ]
            if mergeable:
                assert job_id in mergeable, f"{job} was not merged into one of {mergeable}"
                self._merge(self.jobs[job_id], job)
            else:
                assert job_id > self._last_id, f"merging lost work, or an id was reused: {job}"
                self.jobs[job_id], self._last_id = job, job_id
            if verb == "chain":
                parents = {self.jobs[job_id]}
        self._skip_orphans()
        self._give_turns()

    def _give_turns(self):
        """A job that is retried by hand takes the turn only from one that has not started."""
        taken = {job.order for job in self.jobs.values() if job.has_turn}
        for job in self.where(lambda job: job.order and job.queued):
            if job.order not in taken:
                job.has_turn = True
                taken.add(job.order)

    def _merge(self, twin, new):
        twin.note = new.note
        self._combine(twin, new)
        if (debounce := twin.spec.debounce) and twin.started_at is None:
            quiet = min(self.now + debounce, twin.created_at + twin.spec.debounce_max)
            twin.due = max(quiet, twin.not_before)

    def _combine(self, twin, other):
        twin.parents |= other.parents
        twin.priority = max(twin.priority, other.priority)
        twin.not_before = min(twin.not_before, other.not_before)
        twin.due = min(twin.due, other.due)
        expiries = twin.expires_at, other.expires_at
        twin.expires_at = max(expiries) if all(expiries) else None

    def _merge_reruns(self, reruns):
        for job in reruns:
            free = [j for j in (job, *self.twins(job)) if j.queued and j.id in self.jobs]
            free = [j for j in free if not (j.at or unmet(j.parents))]
            heir = min(free, key=lambda j: j.id, default=None)
            for other in free:
                if other is not heir:
                    self._absorb(heir, other)

    def _absorb(self, heir, other):
        newest = max(heir, other, key=lambda j: (max(j.note, j.outdated_below), j.id))
        heir.note, heir.outdated_below = newest.note, newest.outdated_below
        self._combine(heir, other)
        heir.crashes = max(heir.crashes, other.crashes)
        del self.jobs[other.id]
        self.heirs[other.id] = heir
        for child in self.where(lambda job: other in job.parents):
            child.parents = child.parents - {other} | {heir}

    def notes(self, job):
        """Those that the job may show. A twin takes newer arguments some time before it starts."""
        newer = {note for note in self._notes_run[job.task, job.key] if note > job.note}
        return {job.note} | (set() if job.worker or job.ending == "succeeded" else newer)

    def start(self, job, worker):
        if job.spec.unique:
            run = self._notes_run[job.task, job.key]
            latest = max(run, default=0)
            if job.at:  # its arguments were meant for that time
                job.outdated_below = latest
            elif latest > job.outdated_below:
                job.note = max(job.note, latest)
            run.add(job.note)
        job.worker, job.started_at, job.at = worker, self.now, None
        job.attempts += 1

    def _end_attempt(self, job, kind, wait):
        job.worker = None
        job.crashes += kind == "crashed"
        cut_off = kind in ("crashed", "stopped")
        if job.cancelling:
            self._end([job], "cancelled")
        elif kind in ("succeeded", "failed"):
            self._end([job], kind)
        elif (cut_off and not job.spec.rerun) or job.crashes == MOST_CRASHES:
            self._end([job], "failed")
        else:
            job.attempts -= kind != "retry"
            job.due = self.now + wait

    def end_attempts(self, jobs, kind, wait=0):
        """Those that one worker reports together."""
        for job in jobs:
            self._end_attempt(job, kind, wait)
        self._merge_reruns([job for job in jobs if job.queued])

    def is_overdue(self, job):
        return job.expires_at is not None and job.expires_at <= self.now

    def expire(self):
        self._end(self.where(lambda job: job.queued and self.is_overdue(job)), "expired")

    def reschedule(self, job, delay=None, at=None, priority=None):
        if job.queued and priority is not None:
            job.priority = priority
        if job.queued and (delay, at) != (None, None):
            job.at = None
            job.due = job.not_before = max(at or self.now + delay, self.now)
        return job.queued

    def cancel(self, jobs):
        jobs = [job for job in jobs if job.ending is None and not job.cancelling]
        for job in jobs:
            job.cancelling = True
        self._end([job for job in jobs if job.queued], "cancelled")
        return len(jobs)

    def retry(self, jobs):
        asked = {job for job in jobs if job.ending in LOST}
        revived = set()

        def comes_back(job):
            wanted = job in asked or (job.ending == "skipped" and job.parents & revived)
            return job.ending and wanted and not any(p.ending in LOST for p in job.parents)

        while back := self.where(comes_back):
            revived.update(back)
            for job in back:
                job.ending = job.finished_at = None
                job.crashes, job.due = 0, max(self.now, job.not_before)
                if self.is_overdue(job):
                    job.expires_at = None
        self._merge_reruns(revived)
        for job in self.where(lambda job: job.has_turn and job.queued and job.started_at is None):
            job.has_turn = False
        self._give_turns()
        return len(asked & revived)

    def delete(self, jobs):
        going = {job for job in jobs if job.ending}
        while needed := going & {p for j in unmet(self.jobs.values()) - going for p in j.parents}:
            going -= needed
        for job in going:
            del self.jobs[job.id]
        for job in self.jobs.values():
            job.parents -= going
        self._give_turns()
        return len(going)

    def prune(self):
        prunable = self.where(lambda job: job.ending in ("succeeded", "cancelled"))
        return self.delete([job for job in prunable if job.finished_at <= self.now - KEEP])

    def _end(self, jobs, ending):
        for job in jobs:
            job.ending, job.finished_at, job.cancelling = ending, self.now, False
            job.has_turn = job.has_turn and ending == "failed" and job.spec.order.halt
        if jobs and ending in LOST:
            self._skip_orphans()
        self._give_turns()

    def _skip_orphans(self):
        orphans = self.where(lambda job: job.queued and any(p.ending in LOST for p in job.parents))
        self._end(orphans, "skipped")
