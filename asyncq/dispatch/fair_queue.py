"""Whose turn it is: by priority, then among flows, then among a flow's streams, then by age."""

from bisect import bisect_left, insort
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from heapq import heappop, heappush, heapreplace
from itertools import count, filterfalse, islice
from typing import Any, Protocol

from asyncq.dispatch.shares import Shares

_serial = count()


class Contender(Protocol):
    """What the queue needs to know of a lane."""

    priority: int
    flow: str
    stream: str
    head: int
    weight: float


# A heap of entries, which are lists so that heapq compares them quickly: [head, serial, lane].
# A removed lane leaves None behind, but never at the top.
_HEAD, _LANE = 0, 2
type _Stream = list[list[Any]]


class FairQueue[Lane: Contender]:
    __slots__ = ("_entries", "_levels", "_priorities", "_shares", "slots")

    def __init__(self) -> None:
        self._entries: dict[Lane, list[Any]] = {}
        self._levels: dict[int, OrderedDict[str, OrderedDict[str, _Stream]]] = {}
        self._priorities: list[int] = []
        # By priority. Until flows differ, their order in a ring says the same more cheaply.
        self._shares: dict[int, Shares] = {}
        self.slots = 0  # that the flows share, if it hands out slots

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[Lane]:
        return iter(self._entries)

    def __contains__(self, lane: Lane) -> bool:
        return lane in self._entries

    def count(self, priority: int, flow: str, stream: str) -> int:
        """About how many lanes a stream has. It is 0 only if there is none."""
        streams = (flows := self._levels.get(priority)) and flows.get(flow)
        return len(streams.get(stream, ())) if streams else 0

    def oldest_head(self, priority: int, flow: str, stream: str) -> int:
        """0 if the stream has no lane."""
        has_lanes = self.count(priority, flow, stream)
        return int(_oldest(self._levels[priority][flow][stream]).head) if has_lanes else 0

    def add(self, lane: Lane, has_costs: bool = False) -> None:
        """A flow or stream that is new here gets its turn after the others."""
        if (flows := self._levels.get(lane.priority)) is None:
            flows = self._levels[lane.priority] = OrderedDict()
            insort(self._priorities, lane.priority)
        if (has_costs or lane.weight != 1) and lane.priority not in self._shares:
            self._shares[lane.priority] = Shares()
            for flow in flows:
                self._shares[lane.priority].enter(flow, 1)
        if (streams := flows.get(lane.flow)) is None:
            streams = flows[lane.flow] = OrderedDict()
            if self._shares and (shares := self._shares.get(lane.priority)):
                shares.enter(lane.flow, lane.weight)
        entry = self._entries[lane] = [lane.head, next(_serial), lane]
        heappush(streams.setdefault(lane.stream, []), entry)

    def remove(self, lane: Lane) -> None:
        self._entries.pop(lane)[_LANE] = None
        flows = self._levels[lane.priority]
        streams = flows[lane.flow]
        heap = streams[lane.stream]
        while heap and heap[0][_LANE] is None:
            heappop(heap)
        if not heap:
            del streams[lane.stream]
            if not streams:
                del flows[lane.flow]
                if self._shares and (shares := self._shares.get(lane.priority)):
                    shares.leave(lane.flow)
                if not flows:
                    del self._levels[lane.priority]
                    del self._priorities[bisect_left(self._priorities, lane.priority)]

    def resort(self, lane: Lane) -> None:
        """Take note that the lane's head has moved back, leaving its flow's turn as it is."""
        old = self._entries[lane]
        if lane.head < old[_HEAD]:
            self.add(lane)  # lands above the old entry, so the top stays a live one
            old[_LANE] = None

    def next(self, running: Mapping[str, int]) -> Lane:
        """The lane to serve, given how many jobs each flow and each stream has running."""
        flows = self._levels[self._priorities[-1]]
        if self._shares and (shares := self._shares.get(self._priorities[-1])):
            streams = flows[shares.next(running, self.slots)]
        else:
            streams = _fewest_running(flows, running)
        lane: Lane = _oldest(_fewest_running(streams, running))
        return lane

    def charge(self, lane: Lane, cost: float) -> None:
        """Count starts against the lane's flow, even if that has just left."""
        if self._shares and (shares := self._shares.get(lane.priority)):
            shares.charge(lane.flow, lane.weight, cost)

    def forget_turns(self, lane: Lane) -> None:
        """If the lane's flow is gone, it had no backlog, so its next job is a lone one."""
        if self._shares and (shares := self._shares.get(lane.priority)):
            shares.forget(lane.flow)

    def are_peers(self) -> bool:
        """Whether every lane is entitled to the same share as every other."""
        if len(self._levels) != 1 or self._shares:
            return False
        flows = self._levels[self._priorities[0]]
        return len(self) == len(next(iter(flows.values())) if len(flows) == 1 else flows)

    def move(self, lane: Lane, *, last: bool) -> None:
        """Send the lane's flow and stream, where they are present, to the back or the front."""
        flows = self._levels.get(lane.priority)
        if flows and (streams := flows.get(lane.flow)):
            flows.move_to_end(lane.flow, last)
            if not last and (shares := self._shares.get(lane.priority)):
                shares.favour(lane.flow)
            if lane.stream in streams:
                streams.move_to_end(lane.stream, last)

    def upcoming(self, slots: int) -> list[Lane]:
        """A guess at the lanes that the next turns go to. A wrong one only costs another read."""
        lanes: list[Lane] = []
        for priority in reversed(self._priorities[-slots:]):
            flows = self._levels[priority]
            per_flow = -(-(slots - len(lanes)) // len(flows))
            shares = self._shares.get(priority)
            in_turn = map(flows.__getitem__, shares.upcoming(slots)) if shares else flows.values()
            for streams in islice(in_turn, slots):
                per_stream = -(-per_flow // len(streams))
                for heap in islice(streams.values(), per_flow):
                    if len(heap) == 1:
                        lanes.append(heap[0][_LANE])
                    else:
                        lanes += _first(heap, per_stream)
            if len(lanes) >= slots or len(self._priorities) < slots:
                break
        return lanes


def _fewest_running[T](ring: OrderedDict[str, T], running: Mapping[str, int]) -> T:
    # The ring is in order of turn, and no more of its members can be busy than there are slots.
    if len(ring) == 1:
        return next(iter(ring.values()))
    return ring[next(filterfalse(running.get, ring), None) or min(ring, key=running.__getitem__)]


def _oldest(heap: _Stream) -> Any:
    while True:
        entry = heap[0]
        lane = entry[_LANE]
        if lane is None:
            heappop(heap)
        elif entry[_HEAD] < lane.head and len(heap) > 1:
            entry[_HEAD] = lane.head
            heapreplace(heap, entry)
        else:
            return lane


def _first(heap: _Stream, most: int) -> list[Any]:
    entries: list[list[Any]] = []
    while heap and len(entries) < most:
        _oldest(heap)
        entries.append(heappop(heap))
        while heap and heap[0][_LANE] is None:
            heappop(heap)
    for entry in entries:
        heappush(heap, entry)
    return [entry[_LANE] for entry in entries]
