"""Telling, from the gaps between its own job ids, that a process is one of many busy producers."""

from collections.abc import Sequence

from asyncq.values.times import SECOND

LEAST_GAP = 8
_MOST_GAP = 500  # a larger one is more likely somebody's batch
LEAST_RATE = 300  # others' jobs a second


class Crowding:
    def __init__(self) -> None:
        self.last_appended = 0  # its newest job that may still be in the inbox
        self._last_id = self._last_at = self._until = 0

    def note(self, ids: Sequence[int], now: int) -> None:
        if ids:
            gap, elapsed = ids[0] - self._last_id - 1, now - self._last_at
            is_busy = LEAST_GAP <= gap <= _MOST_GAP and gap * SECOND >= LEAST_RATE * elapsed
            if is_busy and elapsed < SECOND:
                self._until = now + SECOND
            self._last_id, self._last_at = ids[-1], now

    def is_crowded(self, now: int) -> bool:
        return now < self._until
