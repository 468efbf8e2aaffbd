"""The arithmetic of a rate, which serves tickers and token buckets alike.

Amounts are measured in the time that they take to refill, in `FINE` parts of a microsecond.
"""

import math
from typing import NamedTuple

from asyncq.values.limits import FINE, Limit
from asyncq.values.times import MILLISECOND, NEVER, SECOND

# Timers fire late. A start that is late by less than _IDLE was waited for, so the next one may
# come up to _MAKE_UP sooner. Anything later was idle time, which earns nothing.
_MAKE_UP = 5 * MILLISECOND * FINE
_IDLE = 50 * MILLISECOND * FINE
_LAST = NEVER * FINE


def amount(limit: Limit, cost: float) -> int:
    """What that many permits come to."""
    return limit.step if cost == 1 else math.ceil(min(cost * limit.step, _LAST))


def needed(limit: Limit, cost: float) -> int:
    """What a start must find in the bucket. A cost above the burst leaves it in debt."""
    return min(amount(limit, cost), limit.size * limit.step)


class Bucket(NamedTuple):
    """One allowance of a rate, kept as the time at which it is full again (GCRA)."""

    full_at: int = 0  # in `FINE` parts
    held_until: int = 0
    written_at: int = 0
    step: int = 1  # these two are of the rate that it was written under
    size: int = 0

    def under(self, limit: Limit, now: int) -> Bucket:
        """The same permits in hand, or debt, after changes of the rate or a step of the clock."""
        bucket = self
        if self.is_from_the_future(now):
            shift = now - self.written_at
            bucket = Bucket(self.full_at + shift * FINE, self.held_until + shift, now, *self[3:])
        for at, size, step in limit.changes:
            if bucket.written_at < at <= now + SECOND:
                bucket = bucket._resized(size, step)._replace(written_at=min(at, now))
        return bucket._resized(limit.size, limit.step)

    def _resized(self, size: int, step: int) -> Bucket:
        """As of when it was written."""
        if step == self.step and size == self.size:
            return self
        at = self.written_at * FINE
        in_hand = (self.size or size) - max(self.full_at - at, 0) / self.step
        full_at = min(at + math.ceil(max(size - in_hand, 0) * step), _LAST)
        return Bucket(full_at, self.held_until, self.written_at, step, size)

    def is_from_the_future(self, now: int) -> bool:
        """By more than a transaction that began later, but committed sooner, can account for."""
        return self.written_at > now + SECOND

    def opens_at(self, limit: Limit, cost: float = 1) -> int:
        if not cost:
            return self.held_until
        at = self.full_at - limit.size * limit.step + needed(limit, cost)
        return max(-(-at // FINE), self.held_until)

    def content(self, limit: Limit, now: int) -> int:
        """It is below 0 while in debt."""
        if now < self.held_until:
            return -1
        return now * FINE - self._start(now) + limit.size * limit.step

    def spend(self, limit: Limit, now: int, spent: int) -> Bucket:
        full_at = min(self._start(now) + spent, _LAST)
        return Bucket(full_at, self.held_until, now, limit.step, limit.size)

    def refund(self, now: int, refunded: int) -> Bucket:
        """It never gets fuller than full."""
        return self._replace(full_at=max(self.full_at - refunded, min(self.full_at, now * FINE)))

    def hold(self, limit: Limit, now: int, until: int) -> Bucket:
        return Bucket(self.full_at, max(self.held_until, until), now, limit.step, limit.size)

    def _start(self, now: int) -> int:
        if (now := now * FINE) - self.full_at > _IDLE:
            return now
        return max(self.full_at, now - _MAKE_UP)
