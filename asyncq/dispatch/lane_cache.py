"""The lanes that a worker has in memory: in its fair queue, in a gate's line, or set aside."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from itertools import islice

from asyncq.dispatch import batching
from asyncq.dispatch.dormant_lanes import DormantLanes, Overflow, Stream
from asyncq.dispatch.fair_queue import FairQueue
from asyncq.dispatch.lane import RESIDENTS, SUSPECTS, KnownTask, Lane, flow_and_stream
from asyncq.dispatch.misfits import RefusedLanes
from asyncq.dispatch.rate_limiting import Gates
from asyncq.lifecycle.lanes import enter
from asyncq.tables import jobs, lanes
from asyncq.tables.lanes import LaneRow
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.settings import Binding, Settings, of_group, of_task, shortened
from asyncq.values.times import SECOND

WINDOW = 1_000  # lanes of one stream, past which the rest stay dormant
_REKEYED_AT_ONCE = 1_000


class LaneCache:
    def __init__(
        self, worker: int, tasks: Mapping[str, KnownTask], settings: Settings, only_awaited: bool
    ) -> None:
        self.tasks, self.settings = tasks, settings
        self._changes = 0  # of the settings
        self.by_id: dict[int, Lane] = {}
        self.sizes: Counter[str] = Counter()  # how many of those each task has
        self.queue = FairQueue[Lane]()
        self.gates = Gates(self.queue)
        self.dormant = DormantLanes()
        self.refused = RefusedLanes()
        self.unkeyed: dict[int, Lane] = {}  # they lack a key that this worker's code needs
        self._worker, self._only_awaited = worker, only_awaited

    def learn(self, rows: Iterable[LaneRow], may_overflow: bool = True) -> list[Lane]:
        """Take in lanes that are new or changed, and give those that it has added."""
        added = []
        for row in filter(self.may_serve, rows):
            if self.settings.is_paused(row.group):
                subject = shortened(of_group(row.group or ""))
                self.dormant.paused.setdefault(subject, []).append(row.version)
            elif row.refused_by and self._worker in (refusers := json.loads(row.refused_by)):
                self.refused.add(row, refusers)
            elif known := self.by_id.get(row.id):
                if row.version > known.version:
                    known.head, known.jobs = min(known.head, row.head), []
                    known.version, known.run = row.version, 0
                    self.gates.requeue(known)
            elif may_overflow and row.keys and (overflow := self._overflow_for(row)):
                overflow.lanes.add(row.head, row.version)
            elif lane := self.add(row):
                added.append(lane)
            else:
                self.unkeyed[row.id] = Lane(row)
        return added

    def may_serve(self, row: LaneRow) -> bool:
        return row.task in self.tasks and bool(row.awaited or not self._only_awaited)

    def add(self, row: LaneRow) -> Lane | None:
        """None if the lane lacks a key."""
        lane, task, settings, gates = Lane(row), self.tasks[row.task], self.settings, []
        if task.limits and not row.resumed:
            keys = json.loads(row.keys or "{}")
            gates = settings.bind(task.limits, keys)
            costs = () if task.batch else (limit.cost_id for limit in task.limits if limit.cost_id)
            if len(gates) < len(task.limits) or not all(cost in keys for cost in costs):
                return None
        if task.batch_key and task.batch_key not in json.loads(row.keys or "{}"):
            return None
        if settings:
            lane.weight = settings.weight(task.names[0], row.group)
            if not row.resumed:
                gates += settings.throttles(task.names[0], row.group, task.is_workflow)
        if lane.suspect:
            gates.append(Binding(SUSPECTS, SUSPECTS.id))
        if task.is_workflow:
            lane.is_workflow = True
            gates.append(Binding(RESIDENTS, RESIDENTS.gate(lane.stream)))
        if task.batch:
            batching.prepare(lane, row, task.batch, gates)
        if gates:
            self.gates.attach(lane, gates)
        lane.read_under = self._changes
        self.by_id[lane.id] = lane
        self.sizes[lane.task] += 1
        self.queue.add(lane)
        return lane

    def reconsider(self, subjects: Set[str]) -> None:
        """Have the lanes read anew that the settings of those subjects bear on."""
        self._changes += 1
        tasks = {
            name
            for name, task in self.tasks.items()
            if shortened(of_task(task.names[0])) in subjects
        }
        for lane in list(self.by_id.values()):
            if (
                lane.task in tasks
                or (lane.group is not None and shortened(of_group(lane.group)) in subjects)
                or any(g.name in subjects or g.limit.id in subjects for g in lane.gates)
            ):
                self.shelve(lane, 0)
            lane.read_under = self._changes
        for subject in subjects & self.dormant.paused.keys():
            for version in self.dormant.paused.pop(subject):
                self.dormant.closed.add(0, version)
        resized = [subject for subject in subjects if subject.startswith("rate:")]
        if resized and self.dormant.closed:
            are_keys = all("\x1f" in subject for subject in resized)
            self.dormant.closed.bring_forward(resized if are_keys else None)

    def shelve(self, lane: Lane, until: int, free: int = 0) -> None:
        gate = lane.line
        self.forget(lane, free)
        self.dormant.closed.add(until, lane.version, gate.name if gate else "")

    async def check_gates(self, work: UnitOfWork, added: list[Lane], free: int) -> None:
        gated = [lane for lane in added if lane.gates]
        await self.gates.read(work, gated)
        for lane in gated:
            self.gates.allow(lane, max(free, 1))

    def count_awake(self, stream: Stream) -> int:
        """Those of its lanes that wait for nothing that the stream's other keys would not."""
        return self.queue.count(*stream) + self.gates.in_common_lines[stream.stream]

    def shelve_closed(self, now: int) -> None:
        """If lanes are many, make those dormant that the last claim found closed for long."""
        if len(self.by_id) > WINDOW or self.dormant.overflows:
            for lane, opens_at in self.gates.closed_keys(until=now + SECOND):
                self.shelve(lane, opens_at)

    def put_first(self, lane: Lane) -> None:
        self.restore(lane)
        if self.by_id.get(lane.id) is lane:
            self.gates.requeue(lane)
            (lane.line.line or self.queue if lane.line else self.queue).move(lane, last=False)

    def restore(self, lane: Lane) -> None:
        """Unless the store has told of the lane anew since it was forgotten."""
        if lane.read_under != self._changes:
            return self.dormant.closed.add(0, lane.version)
        self.sizes[lane.task] += lane.id not in self.by_id
        if self.by_id.setdefault(lane.id, lane) is lane and not (lane in self.queue or lane.line):
            lane.complete = False
            self.queue.add(lane)
            self.gates.attach(
                lane, [Binding(g.limit, g.name, g.cost_for(lane)) for g in lane.gates]
            )

    def forget(self, lane: Lane, free: int) -> None:
        del self.by_id[lane.id]
        self.sizes[lane.task] -= 1
        self.set_aside(lane, free)
        self.queue.forget_turns(lane)

    def set_aside(self, lane: Lane, free: int) -> None:
        if lane in self.queue:
            self.queue.remove(lane)
        if lane.gates:
            self.gates.detach(lane, free)

    async def rekey(self, work: UnitOfWork) -> list[Lane]:
        """Move jobs whose keys come from other code than ours into lanes that have ours too.

        They keep the keys that they had, so old and new workers never undo each other's work.
        Give the lanes that are now empty.
        """
        work.need_lock()
        ids = list(islice(self.unkeyed, _REKEYED_AT_ONCE // 2))
        rows = await lanes.load_jobs(work, ids, _REKEYED_AT_ONCE)
        args = await jobs.read_arguments(work, [row.id for row in rows])
        for row in rows:
            keys = json.loads(row.keys or "{}") | self.tasks[row.task].compute_keys(args[row.id])
            row.keys = json.dumps(keys, sort_keys=True)
        if rows:
            await enter(work, rows, newest=False)
        return [self.unkeyed.pop(lane) for lane in ids] if len(rows) < _REKEYED_AT_ONCE else []

    def _overflow_for(self, row: LaneRow) -> Overflow | None:
        stream, overflows = Stream(row.priority, *flow_and_stream(row)), self.dormant.overflows
        if stream not in overflows and self.count_awake(stream) >= WINDOW:
            overflows[stream] = Overflow()
        return overflows.get(stream)
