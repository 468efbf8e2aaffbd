"""Turns among flows that have weights, or whose jobs cost more than others (stride scheduling).

Each flow has a *pass*, which a start advances by its cost over the flow's weight. The lowest pass
goes next. A flow that was away comes back at the present pass, so idle time earns nothing.
"""

from collections.abc import Mapping
from heapq import heappop, heappush
from itertools import count
from typing import Any

_FEW = 32  # flows, which are simply all compared
_serial = count()

# The heap's entries are lists, which heapq compares quickly. One that is outdated has no flow.
_PASS, _FLOW, _WEIGHT, _IS_NEW = 0, 2, 3, 4


class Shares:
    def __init__(self) -> None:
        self._heap: list[list[Any]] = []
        self._entries: dict[str, list[Any]] = {}
        self._away: dict[str, float] = {}  # the passes of those that have left
        self._most_away = 1_000
        self._present = self._total_weight = 0.0

    def enter(self, flow: str, weight: float) -> None:
        present = min(self._present, self._top()[_PASS]) if self._entries else self._present
        last = self._away.pop(flow, None)
        self._total_weight += weight
        self._push(max(last or 0, present), flow, weight, is_new=last is None)

    def leave(self, flow: str) -> None:
        entry = self._entries.pop(flow)
        entry[_FLOW], self._away[flow] = None, entry[_PASS]
        self._total_weight = self._total_weight - entry[_WEIGHT] if self._entries else 0
        if len(self._away) > self._most_away:
            self._away = {name: at for name, at in self._away.items() if at > self._present}
            self._most_away = 2 * len(self._away) + 1_000

    def forget(self, flow: str) -> None:
        self._away.pop(flow, None)

    def charge(self, flow: str, weight: float, cost: float) -> None:
        entry = self._entries.get(flow)
        start = entry[_PASS] if entry else self._away.get(flow, self._present)
        self._present = max(self._present, start)
        if entry:
            entry[_FLOW] = None
            self._push(start + cost / weight, flow, weight, is_new=False)
        else:
            self._away[flow] = start + cost / weight

    def favour(self, flow: str) -> None:
        """Let a flow that has had nothing yet go before the others that have not."""
        if (entry := self._entries[flow])[_IS_NEW]:
            entry[_FLOW] = None
            self._entries[flow] = [entry[_PASS], -next(_serial), flow, entry[_WEIGHT], True]
            heappush(self._heap, self._entries[flow])

    def next(self, running: Mapping[str, int], slots: int) -> str:
        """A flow below its share of the slots goes first, so slow jobs crowd out no quick ones."""
        slots_per_weight = slots / self._total_weight

        def rank(entry: list[Any]) -> tuple[int, list[Any]]:
            has = running.get(entry[_FLOW], 0)
            if entry[_IS_NEW] and not has:
                return 0, entry
            room = entry[_WEIGHT] * slots_per_weight - has
            return 1 if room >= 1 else 2 if room > 0 else 3, entry

        if len(self._entries) <= _FEW:
            self._top()
            return str(min(self._entries.values(), key=rank)[_FLOW])
        passed: list[list[Any]] = []
        while (
            self._heap
            and slots
            and rank(self._top())[0] == 3
            and len(passed) + 1 < len(self._entries)
        ):
            passed.append(heappop(self._heap))
        flow: str = self._top()[_FLOW]
        for entry in passed:
            heappush(self._heap, entry)
        return flow

    def upcoming(self, most: int) -> list[str]:
        if len(self._entries) <= most:
            return list(self._entries)
        entries = [(self._top(), heappop(self._heap))[0] for _ in range(most)]
        for entry in entries:
            heappush(self._heap, entry)
        return [entry[_FLOW] for entry in entries]

    def _push(self, at: float, flow: str, weight: float, is_new: bool) -> None:
        entry = self._entries[flow] = [at, next(_serial), flow, weight, is_new]
        heappush(self._heap, entry)
        if len(self._heap) > 2 * len(self._entries) + 1_000:
            self._heap = sorted(self._entries.values())

    def _top(self) -> list[Any]:
        while self._heap[0][_FLOW] is None:
            heappop(self._heap)
        return self._heap[0]
