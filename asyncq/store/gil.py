"""Keeping handlers that hog the GIL from prolonging a transaction.

The store's thread needs the GIL back after each statement. Behind busy handlers that takes seconds
in all, during which every other process waits for the write lock. So while such handlers run, each
transaction pauses them at their next call or turn of a loop, until it has committed.
"""

import math
import os
import sys
import threading
from collections.abc import Callable
from time import monotonic

_LONGEST_PAUSE = 0.5  # a paused handler may hold a lock that the transaction needs
_TOOLS = (3, 4)  # the ids that Python sets aside for no particular tool
_EVENTS = (sys.monitoring.events.CALL, sys.monitoring.events.JUMP)


class Brake:
    """Transactions enter it. The workers' watchdog tells it when it is needed."""

    def __init__(self) -> None:
        self.is_in_handler: Callable[[], object] = bool
        self.needed_from = math.inf  # a time on the monotonic clock
        self._transactions = 0
        self._tool: int | None = None
        self._pause: tuple[threading.Event, float] | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        with self._lock:
            self._transactions += 1
        if monotonic() >= self.needed_from:
            self.engage()

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._transactions -= 1
            if self._pause and not self._transactions:
                self._release()

    def engage(self) -> None:
        """Pause the handlers, if a transaction is running."""
        with self._lock:
            if self._transactions and not self._pause and (tool := self._take_tool()):
                self._pause = threading.Event(), monotonic() + _LONGEST_PAUSE
                sys.monitoring.set_events(tool, sum(_EVENTS))

    def reset(self) -> None:
        self.needed_from, self._transactions, self._lock = math.inf, 0, threading.Lock()
        if self._pause:
            self._release()

    def _release(self) -> None:
        assert self._pause and self._tool
        (over, _), self._pause = self._pause, None
        sys.monitoring.set_events(self._tool, 0)
        over.set()

    def _take_tool(self) -> int | None:
        for tool in _TOOLS:
            if self._tool is None and sys.monitoring.get_tool(tool) is None:
                sys.monitoring.use_tool_id(tool, "asyncq")
                for event in _EVENTS:
                    sys.monitoring.register_callback(tool, event, self._on_event)
                self._tool = tool
        return self._tool

    def _on_event(self, *place: object) -> None:
        if (pause := self._pause) and self.is_in_handler() and (left := pause[1] - monotonic()) > 0:
            pause[0].wait(left)


brake = Brake()
os.register_at_fork(after_in_child=brake.reset)
