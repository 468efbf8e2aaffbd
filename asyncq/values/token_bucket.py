"""The arithmetic of a rate, which serves tickers and token buckets alike."""

from typing import NamedTuple

from asyncq.values.limits import Limit
from asyncq.values.times import MILLISECOND, SECOND

# Timers fire late. A start that is late by less than _IDLE was waited for, so the next one may
# come up to _MAKE_UP sooner. Anything later was idle time, which earns nothing.
_MAKE_UP = 5 * MILLISECOND
_IDLE = 50 * MILLISECOND


class Bucket(NamedTuple):
    """One allowance of a rate, kept as the time at which it is full again (GCRA)."""

    full_at: int = 0
    held_until: int = 0
    written_at: int = 0
    interval: int = 1

    def under(self, limit: Limit, now: int) -> Bucket:
        """The same debt in permits, after a change to the rate or a step back of the clock."""
        full_at, held_until, written_at, interval = self
        if interval == limit.interval and not self.is_from_the_future(now):
            return self
        since = min(written_at, now)
        debt = max(full_at - written_at, 0) * limit.interval // interval
        debt = min(debt, (limit.size + 1) * limit.interval)
        return Bucket(since + debt, held_until - written_at + since, since, limit.interval)

    def is_from_the_future(self, now: int) -> bool:
        """By more than a transaction that began later, but committed sooner, can account for."""
        return self.written_at > now + SECOND

    def opens_at(self, limit: Limit) -> int:
        return max(self.full_at - (limit.size - 1) * limit.interval, self.held_until)

    def permits(self, limit: Limit, now: int) -> int:
        if now < self.opens_at(limit):
            return 0
        return (now - self._start(now)) // limit.interval + limit.size

    def spend(self, limit: Limit, now: int, count: int = 1) -> Bucket:
        full_at = self._start(now) + count * limit.interval
        return Bucket(full_at, self.held_until, now, limit.interval)

    def refund(self, limit: Limit, count: int) -> Bucket:
        return self._replace(full_at=self.full_at - count * limit.interval)

    def hold(self, limit: Limit, now: int, until: int) -> Bucket:
        return Bucket(self.full_at, max(self.held_until, until), now, limit.interval)

    def _start(self, now: int) -> int:
        if now - self.full_at > _IDLE:
            return now
        return max(self.full_at, now - _MAKE_UP)
