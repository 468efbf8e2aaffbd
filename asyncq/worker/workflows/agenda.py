"""What a body waits for, and which of the news that has come it sees next.

News is seen in the order in which it happened. So whether a step or a signal beats a timeout does
not depend on when a worker looks.
"""

import logging
from collections import deque
from collections.abc import Callable, Iterable
from heapq import heappop, heappush
from typing import Any

from asyncq.tables.signals import SignalRow
from asyncq.values.errors import InvalidArguments
from asyncq.values.times import LATEST, NEVER, to_text
from asyncq.worker.workflows.entries import Entry

log = logging.getLogger("asyncq")

type Decode = Callable[[str], Any]


class Agenda:
    def __init__(self) -> None:
        self.known_until = 0  # all news from before this time has come
        self._has_signals = False  # whether they have been read
        self._arrivals: list[tuple[int, int, Entry]] = []
        self._timers: list[tuple[int, int, Entry]] = []
        self._waits: dict[str, deque[tuple[Entry, Decode]]] = {}
        self._signals: dict[str, deque[SignalRow]] = {}
        self._misfits: dict[str, str] = {}  # why a signal of that name was passed over

    @property
    def next_timer(self) -> int:
        return _first_time(self._timers)

    @property
    def lacks_signals(self) -> bool:
        return bool(self._waits) and not self._has_signals

    @property
    def has_arrivals(self) -> bool:
        return _first_time(self._arrivals) != NEVER

    @property
    def awaits_signal(self) -> bool:
        return any(not entry.is_over for waits in self._waits.values() for entry, _ in waits)

    def add_arrival(self, entry: Entry, at: int) -> None:
        heappush(self._arrivals, (at, entry.position, entry))

    def add_timer(self, entry: Entry, due: int) -> None:
        heappush(self._timers, (due, entry.position, entry))

    def add_wait(self, entry: Entry, name: str, decode: Decode) -> None:
        self._waits.setdefault(name, deque()).append((entry, decode))

    def add_signals(self, signals: Iterable[SignalRow]) -> None:
        self._has_signals = True
        for signal in signals:
            if signal.seen is None:
                self._signals.setdefault(signal.name, deque()).append(signal)

    def take_next(self, not_after: int) -> Entry | None:
        """The entry whose news is the oldest, if it is sure that there is none before it."""
        arrived_at, due = _first_time(self._arrivals), min(self.next_timer, not_after)
        if (
            self._signals
            and (signal := self._next_signal())
            and signal.sent_at <= min(arrived_at, due)
        ):
            entry, _ = self._waits[signal.name].popleft()
            entry.news = self._signals[signal.name].popleft()
            return entry
        if arrived_at <= due and self._arrivals:
            return heappop(self._arrivals)[2]
        if self.next_timer <= min(self.known_until, not_after) and not self.lacks_signals:
            return heappop(self._timers)[2]
        return None

    def take_success(self) -> Entry | None:
        """The next step to have succeeded, for a body that is about to be cancelled."""
        if self.has_arrivals and getattr(self._arrivals[0][2].news, "failure", True) is None:
            return heappop(self._arrivals)[2]
        return None

    def describe(self) -> list[str]:
        parts = []
        for name, waits in self._waits.items():
            if entry := next((entry for entry, _ in waits if not entry.is_over), None):
                until = f" until {_text(due)}" if (due := entry.record.due) else ""
                misfit = (
                    f" (one was passed over. {why})" if (why := self._misfits.get(name)) else ""
                )
                parts.append(f"waiting for signal {name!r}{until}{misfit}")
        for kind, words in (("sleep", "sleeping until"), ("timeout", "with a timeout at")):
            times = (due for due, _, e in self._timers if e.record.kind == kind and not e.is_over)
            if due := min(times, default=None):
                parts.append(f"{words} {_text(due)}")
        return parts

    def _next_signal(self) -> SignalRow | None:
        """The oldest that a wait would take."""
        found = []
        for name in self._waits.keys() & self._signals.keys():
            waits, signals = self._waits[name], self._signals[name]
            while waits and waits[0][0].is_over:
                waits.popleft()
            while waits and signals and not self._fits(signals[0], waits[0][1]):
                signals.popleft()
            if waits and signals:
                found.append(signals[0])
            else:
                del (self._signals if waits else self._waits)[name]
        return min(found, default=None)

    def _fits(self, signal: SignalRow, decode: Decode) -> bool:
        try:
            decode(signal.value)
        except InvalidArguments as error:
            if self._misfits.get(signal.name) != str(error):
                log.warning("Workflow %d leaves a signal unread. %s", signal.workflow, error)
            self._misfits[signal.name] = str(error)
            return False
        return True


def _first_time(heap: list[tuple[int, int, Entry]]) -> int:
    while heap and heap[0][2].is_over:
        heappop(heap)
    return heap[0][0] if heap else NEVER


def _text(time: int) -> str:
    return to_text(min(time, LATEST))
