"""Lanes that cannot be next, of which a worker keeps only a number, to read them again by.

A lane in memory takes 3 kB, and one of these 50 bytes.
"""

from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import NamedTuple

from asyncq.values.times import NEVER

_VERSION = 2**64


class Stream(NamedTuple):
    priority: int
    flow: str
    stream: str


class Shelf:
    """Lanes' versions, in the order of another number."""

    def __init__(self) -> None:
        self._heap: list[int] = []

    def __len__(self) -> int:
        return len(self._heap)

    @property
    def first(self) -> int:
        return self._heap[0] // _VERSION if self._heap else NEVER

    def add(self, order: int, version: int) -> None:
        heappush(self._heap, order * _VERSION + version)

    def take(self, most: int, up_to: int = NEVER) -> list[tuple[int, int]]:
        taken: list[tuple[int, int]] = []
        while self._heap and len(taken) < most and self.first <= up_to:
            taken.append(divmod(heappop(self._heap), _VERSION))
        return taken


@dataclass(slots=True)
class Overflow:
    """The lanes of a stream that has a great many keys, by their heads."""

    lanes: Shelf = field(default_factory=Shelf)
    ahead: int = 0  # how many were woken, less the jobs that have started since
    was_barren: bool = False  # those that were woken last were mostly closed


class DormantLanes:
    def __init__(self) -> None:
        self.closed = Shelf()  # by when their key's rate opens
        self.overflows: dict[Stream, Overflow] = {}
