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
        """The same permits in hand, or debt, after a change of the rate or a step of the clock."""
        full_at, held_until, written_at, step, size = self
        is_current = step == limit.step and size == limit.size and written_at >= limit.since
        if is_current and not self.is_from_the_future(now):
            return self
        shift = min(now - written_at, 0)
        changed_at = min(max(written_at, limit.since), now) * FINE
        in_hand = (size or limit.size) - max(full_at + shift * FINE - changed_at, 0) / step
        if written_at < limit.since and limit.size_before:
            in_hand = min(in_hand, limit.size_before)
        full_at = min(changed_at + amount(limit, max(limit.size - in_hand, 0)), _LAST)
        return Bucket(full_at, held_until + shift, written_at + shift, limit.step, limit.size)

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
