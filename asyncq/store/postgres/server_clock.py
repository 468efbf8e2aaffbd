"""Telling the server's time without asking it."""

import time

from asyncq.values.times import MINUTE, SECOND


def local_time() -> int:
    return time.monotonic_ns() // 1000


class ServerClock:
    """It is never ahead by as much as a round trip, and is behind by about half of one."""

    def __init__(self) -> None:
        self._offset = -(2**62)
        self._set_at = self._wall_offset = 0
        self.round_trip = MINUTE  # the shortest so far

    def set(self, server_time: int, asked_at: int) -> None:
        """The server has just answered a question that left at `asked_at`."""
        self._set_at = local_time()
        self.round_trip = min(self.round_trip, self._set_at - asked_at)
        self._wall_offset = time.time_ns() // 1000 - self._set_at
        if not server_time - self._set_at <= self._offset <= server_time - asked_at:
            self._offset = server_time - self._set_at

    def now(self) -> int | None:
        """None if the clocks may have drifted apart, or this machine was suspended."""
        local = local_time()
        jump = time.time_ns() // 1000 - local - self._wall_offset
        return (
            local + self._offset if local - self._set_at < MINUTE and abs(jump) < SECOND else None
        )
