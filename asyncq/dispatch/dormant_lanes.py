"""Lanes that cannot be next, of which a worker keeps only a number, to read them again by.

A lane in memory takes 3 kB, and one of these 50 bytes.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from asyncq.values.times import NEVER

_VERSION, _TAG = 2**56, 2**32


class Stream(NamedTuple):
    priority: int
    flow: str
    stream: str


class Shelf:
    """Lanes' versions, in the order of another number. Each may have a tag, to be found by."""

    def __init__(self) -> None:
        self._heap: list[int] = []

    def __len__(self) -> int:
        return len(self._heap)

    @property
    def first(self) -> int:
        return self._heap[0] // (_TAG * _VERSION) if self._heap else NEVER

    def add(self, order: int, version: int, tag: str = "") -> None:
        heappush(self._heap, (order * _TAG + hash(tag) % _TAG) * _VERSION + version)

    def bring_forward(self, tags: Collection[str] | None) -> None:
        """Put first those that may have one of the tags, or with None, all."""
        wanted = {hash(tag) % _TAG for tag in tags or ()}
        self._heap = [
            entry % _VERSION if tags is None or entry // _VERSION % _TAG in wanted else entry
            for entry in self._heap
        ]
        heapify(self._heap)

    def take(self, most: int, up_to: int = NEVER) -> list[tuple[int, int]]:
        taken: list[tuple[int, int]] = []
        while self._heap and len(taken) < most and self.first <= up_to:
            taken.append((self.first, heappop(self._heap) % _VERSION))
        return taken


@dataclass(slots=True)
class Overflow:
    """The lanes of a stream that has a great many keys, by their heads."""

    lanes: Shelf = field(default_factory=Shelf)
    ahead: int = 0  # how many were woken, less the jobs that have started since
    was_barren: bool = False  # those that were woken last were mostly closed


class DormantLanes:
    def __init__(self) -> None:
        self.closed = Shelf()  # by when their key's rate opens, or their batch is due
        self.paused: dict[str, list[int]] = {}  # by their group's subject in the settings
        self.overflows: dict[Stream, Overflow] = {}
