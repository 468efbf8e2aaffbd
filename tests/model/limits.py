"""What the manual says of limits: their sizes as operators have set them, and what is spent."""

from collections import defaultdict
from fractions import Fraction
from typing import NamedTuple

from tests.model.catalog import Limit, cost_of

MADE_UP = Fraction(1, 100)  # of a permit: 5 ms of lateness at the fastest rate


class Gate(NamedTuple):
    limit: Limit  # as the code has it
    key: object = None


# A throttle's gate has its subject as the key.
THROTTLED_RATE, THROTTLED_SEATS = Limit("throttle", 0, 1), Limit("throttle", 0)


class Size(NamedTuple):
    permits: int
    interval: int = 0


class Bucket:
    """Its permits in hand, between the least and the most that the manual allows."""

    def __init__(self, size, now):
        self.size, self.at, self.held_until = size, now, 0
        self.least = self.most = size.permits

    def fill(self, now):
        gained, self.at = Fraction(now - self.at, self.size.interval), now
        self.least = min(self.least + gained, self.size.permits)
        self.most = min(self.most + gained, self.size.permits)
        return self

    def spend(self, cost):
        self.least -= cost
        self.most -= cost


class Limits:
    def __init__(self, model, rates):
        self._model = model
        self.sizes = {}  # those that are set, by gate
        self.unaware = defaultdict(set)  # by throttle, the workers that have not polled since
        gates = [Gate(rate, key) for rate in rates for key in ((0, 1) if rate.keyed else (None,))]
        self._buckets = {gate: Bucket(self.size(gate), model.now) for gate in gates}

    def size(self, gate):
        limit = gate.limit
        return self.sizes.get(gate) or self.sizes.get(Gate(limit), Size(limit.size, limit.interval))

    def gates(self, job):
        own = [Gate(limit, job.key if limit.keyed else None) for limit in job.spec.limits]
        parts = THROTTLED_RATE, THROTTLED_SEATS
        throttles = (Gate(part, subject) for subject in job.subjects for part in parts)
        return own + [gate for gate in throttles if gate in self.sizes]

    def bucket(self, gate):
        return self._buckets[gate].fill(self._model.now)

    def resize(self, gate, size):
        """A bucket keeps its debt, or the permits in hand up to the new burst."""
        self.sizes.pop(gate, None)
        if size:
            self.sizes[gate] = size
        for each in self._buckets:
            if self.size(each).permits:
                self.bucket(each).size = self.size(each)

    def throttle(self, subject, rate, seats):
        rated, seated = Gate(THROTTLED_RATE, subject), Gate(THROTTLED_SEATS, subject)
        if rate and rated not in self.sizes:
            lifted = self._buckets.get(rated)
            self._buckets[rated] = Bucket(rate, self._model.now)
            if lifted:  # the manual does not say whether that one is forgotten
                self._buckets[rated].least = 0
        if seats and seated not in self.sizes:
            self.unaware[seated] = {job.worker for job in self._model.jobs.values()}
        self.resize(rated, rate)
        self.resize(seated, seats and Size(seats))

    def hold(self, job, duration):
        bucket = self.bucket(self.gates(job)[0])
        bucket.held_until = max(bucket.held_until, self._model.now + duration)

    def spend(self, job):
        for gate in self.gates(job):
            if gate.limit.interval:
                self.bucket(gate).spend(cost_of(job.note) if gate.limit.costs else 1)

    def has_room(self, gate, job, surely):
        size = self.size(gate)
        if not size.interval:
            unheard = () if surely else self.unaware[gate]
            running = self._model.where(lambda j: j.worker and j.worker not in unheard)
            return sum(gate in self.gates(other) for other in running) < size.permits
        bucket, cost = self.bucket(gate), cost_of(job.note) if gate.limit.costs else 1
        in_hand = bucket.least if surely else bucket.most + MADE_UP
        is_held = self._model.now < bucket.held_until
        return not is_held and (not cost or in_hand >= min(cost, size.permits))

    def full_at(self, gate):
        bucket = self.bucket(gate)
        return bucket.at + (bucket.size.permits - bucket.least) * bucket.size.interval
