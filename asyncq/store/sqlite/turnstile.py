"""Taking SQLite's write lock in turn."""

import math
import struct
import time

from asyncq.store.sqlite.side_files import SideFolder


class Turnstile:
    """Gives the write lock to whoever has waited longest.

    SQLite lets a process that writes back to back keep the others out for seconds. So the oldest
    waiter signs a shared page, and the rest stand back. It is only advice: SQLite's lock still
    decides, and the signature of a stopped process lapses. A process that has held the lock little
    of late, such as a web server, gets a head start on busy workers.
    """

    _LAYOUT = struct.Struct("dd")  # waiting since, last seen
    _LAPSE = 0.02
    _LONGEST_HEAD_START = 0.25

    def __init__(self, folder: SideFolder) -> None:
        self._entered_at = 0.0
        self._held = 0.0  # seconds, fading by e each second
        self._left_at = 0.0
        self._page = folder.share("turn", self._LAYOUT.size)

    def is_my_turn(self, since: float) -> bool:
        oldest, seen = self._LAYOUT.unpack(self._page)
        return bool(oldest >= since or abs(time.monotonic() - seen) > self._LAPSE)

    def sign(self, since: float) -> None:
        self._LAYOUT.pack_into(self._page, 0, since, time.monotonic())

    @property
    def head_start(self) -> float:
        return max(self._LONGEST_HEAD_START - self._held, 0)

    def enter(self) -> None:
        self._entered_at = time.monotonic()
        self._LAYOUT.pack_into(self._page, 0, 0.0, 0.0)

    def leave(self) -> None:
        now = time.monotonic()
        self._held = self._held * math.exp(self._left_at - now) + now - self._entered_at
        self._left_at = now

    def close(self) -> None:
        self._page.close()
