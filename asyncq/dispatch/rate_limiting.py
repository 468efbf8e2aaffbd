"""Rates and concurrency limits during a claim: which lanes may pass, and where the others wait.

A gate is one key's allowance of one limit. A lane that meets a closed gate leaves the worker's
fair queue for that gate's line, and costs nothing until the gate opens and calls it back.
"""

from collections import Counter, deque
from collections.abc import Container, Iterable
from heapq import heappop, heappush
from itertools import islice
from typing import NamedTuple

from asyncq.dispatch import reservations
from asyncq.dispatch.fair_queue import FairQueue
from asyncq.dispatch.lane import OWN_GATES, Gate, Lane
from asyncq.tables import permits as kept_permits
from asyncq.tables import rates
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.tables.workers import Want
from asyncq.values.settings import Binding
from asyncq.values.times import MILLISECOND, NEVER
from asyncq.values.token_bucket import Bucket, amount, needed

_MOST_OPENINGS = 1_000  # in one claim
_MOST_WANTS = 64
_LOOK_FOR_REFUNDS = 400 * MILLISECOND
_GIVE_WAY = 50 * MILLISECOND


class Rival(NamedTuple):
    """What other workers want at a gate, for tasks that this one's line cannot hold."""

    served_at: int = NEVER
    has_turn: bool = False
    reserved_until: int = 0
    cost: float = 1


_NO_RIVAL = Rival()


def rivals_among(wants: Iterable[tuple[str, Want]], own_tasks: Container[str]) -> dict[str, Rival]:
    rivals: dict[str, Rival] = {}
    for gate, want in wants:
        if want.has_turn or any(task not in own_tasks for task in want.tasks):
            known = rivals.get(gate, _NO_RIVAL)
            rivals[gate] = Rival(
                min(known.served_at, want.served_at),
                known.has_turn or want.has_turn,
                max(known.reserved_until, want.reserved_until),
                max(known.cost, want.cost),
            )
    return rivals


class Gates:
    def __init__(self, queue: FairQueue[Lane]) -> None:
        self.by_name: dict[str, Gate] = {}
        self.in_common_lines: Counter[str] = Counter()  # lanes at gates with no key, by stream
        self._queue = queue
        self._maybe_open: dict[Gate, None] = {}  # those with a line that may be open
        self._timers: list[tuple[int, str]] = []
        self._shared: dict[Gate, dict[str, int]] = {}  # lanes in line by task, for shared limits
        self._reserved: deque[Gate] = deque(
            maxlen=_MOST_WANTS
        )  # shared ones, lately reserved for a lane
        self._costly: dict[Gate, None] = {}  # those with a line that others may refund
        self._looked_at = self._claim = 0
        self._parked: set[Lane] = set()  # in this claim
        self._now = 0
        self._held: Counter[str] = Counter()
        self._newly_kept: Counter[str] = Counter()  # of those, by this claim's workflows
        self._rivals: dict[str, Rival] = {}
        self._spent: dict[str, Bucket] = {}
        self._before: dict[Gate, tuple[Bucket, Lane | None, int, int]] = {}  # this claim spent

    def attach(self, lane: Lane, bindings: Iterable[Binding]) -> None:
        gates = {}
        for limit, name, cost in bindings:
            gates[name] = self.by_name.get(name) or self.by_name.setdefault(name, Gate(name, limit))
            if limit.cost_id or cost != 1:
                gates[name].has_costs, lane.costs = True, {**lane.costs, name: cost}
        for gate in gates.values():
            gate.users += 1
        lane.gates = tuple(gates.values())
        lane.holds = tuple(gate.name for gate in lane.gates if not gate.limit.interval)
        if lane.is_workflow:
            lane.keeps = tuple(name for name in lane.holds if not name.startswith(OWN_GATES))
            lane.holds = tuple(name for name in lane.holds if name not in lane.keeps)

    def detach(self, lane: Lane, free: int) -> None:
        self._leave_line(lane)
        self._settle_turn(lane, free)
        for gate in lane.gates:
            if gate.line:
                gate.line.forget_turns(lane)
            gate.users -= 1
            if not gate.users:
                del self.by_name[gate.name]

    def begin(self, now: int, held: Counter[str], rivals: dict[str, Rival]) -> None:
        self._claim += 1
        self._parked.clear()
        self._before.clear()
        self._newly_kept.clear()
        self._now, self._held, self._rivals = now, held, rivals

    async def read(self, work: UnitOfWork, lanes: Iterable[Lane]) -> None:
        gates = {g: lane for lane in lanes for g in lane.gates if g.read_in != self._claim}
        unread = {gate.name: gate.limit for gate in gates if gate.limit.interval}
        for name, bucket in (await rates.read_buckets(work, unread, self._now)).items():
            gate = self.by_name[name]
            gate.bucket, gate.read_in = bucket, self._claim
        if keepable := [
            gate
            for gate, lane in gates.items()
            if not gate.limit.interval and (gate.limit.named or gate.name in lane.keeps)
        ]:
            kept = await kept_permits.count(work, [gate.name for gate in keepable])
            for gate in keepable:
                gate.kept, gate.read_in = kept[gate.name], self._claim

    async def look_for_freed_permits(self, work: UnitOfWork) -> None:
        """At gates with a line. `read` checks those that it finds before they are used."""
        if self._costly and abs(self._now - self._looked_at) > _LOOK_FOR_REFUNDS:
            self._looked_at, costly = self._now, list(islice(self._costly, _MOST_OPENINGS))
            buckets = await rates.read_buckets(work, {g.name: g.limit for g in costly}, self._now)
            for gate in costly:
                self._costly[gate] = self._costly.pop(gate)  # so that the others come next
                if buckets[gate.name].full_at < gate.bucket.full_at:
                    gate.bucket = buckets[gate.name]
                    self._recheck([gate])
        if gates := [g for g in self._maybe_open if g.kept and g.read_in != self._claim]:
            kept = await kept_permits.estimate(work, [gate.name for gate in gates])
            for gate in gates:
                gate.kept = kept[gate.name]

    def call_lines(self, free: int) -> None:
        """Let each gate that has opened send the first of its line to compete for a slot."""
        for _ in range(_MOST_OPENINGS):
            if not self._timers or self._timers[0][0] > self._now:
                break
            gate = self.by_name.get(heappop(self._timers)[1])
            if gate and gate.line:
                self._maybe_open[gate] = None
        for gate in list(self._maybe_open):
            self._call(gate, free)

    def allow(self, lane: Lane, free: int) -> int:
        """How many of the lane's jobs may start. If none, the lane goes to wait in a line."""
        least, closed = free, []
        for gate in lane.gates:
            # Or a lane whose flow is next for a slot could take the called one's permit every time.
            called = next(iter(gate.called), None)
            first = called if called and self._gives_way(lane, gate, called) else None
            permits = self._permits(gate, lane, first)
            if permits < free and gate.line:
                permits = min(permits, 1 if lane.turn else 0)  # scarce, so they go round
            if permits <= 0:
                closed.append(gate)
            least = min(least, permits)
        if not closed:
            return least
        again = lane.turn if lane.turn in closed and not lane.seniority else None
        self._park(lane, again or max(closed, key=_opening), free)
        return 0

    def spend(self, lane: Lane, count: int, free: int) -> None:
        """Record starts. `free` is the number of slots that are left after them."""
        for gate in lane.gates:
            self._before.setdefault(
                gate, (gate.bucket, gate.last, gate.served_at, gate.gave_way_at)
            )
            if gate.line:
                gate.line.charge(lane, count * gate.cost_for(lane))
            if gate.limit.interval:
                spent = count * amount(gate.limit, gate.cost_for(lane))
                gate.bucket = gate.bucket.spend(gate.limit, self._now, spent)
                self._spent[gate.name] = gate.bucket
            else:
                self._held[gate.name] += count
                self._newly_kept[gate.name] += count * lane.is_workflow
            gate.last, gate.served_at, gate.gave_way_at = lane, self._now, 0
        if lane.turn or lane.owed:
            turn = lane.turn
            self._settle_turn(lane, 0)
            # Back into the line before the next is called, if others wait and permits are scarce.
            if turn and turn.line and self._permits(turn) < free:
                self._park(lane, turn, free)
            if turn:
                self._call(turn, free)

    def take_back(self) -> None:
        """The claim was not committed, so it has spent nothing."""
        for gate, before in self._before.items():
            gate.bucket, gate.last, gate.served_at, gate.gave_way_at = before
        self._recheck(self._before)
        self._spent, self._before = {}, {}

    def reopen(self, names: Iterable[str]) -> None:
        """Those rates have had permits back, so they must be read again."""
        for gate in filter(None, map(self.by_name.get, names)):
            gate.bucket, gate.read_in = Bucket(), 0
            self._recheck([gate])

    def closed_keys(self, until: int) -> list[tuple[Lane, int]]:
        """The lanes that this claim has left at a key's rate which opens later, and when.

        Not those that share it with another lane, whose turns must be remembered, nor those whose
        rate may get permits back.
        """
        parked = [(lane, lane.line) for lane in self._parked if lane.line and not lane.seniority]
        keyed = [(lane, gate) for lane, gate in parked if gate.limit.key_id and gate.users == 1]
        keyed = [(lane, gate) for lane, gate in keyed if not gate.has_costs]
        return [(lane, at) for lane, gate in keyed if until < (at := _opening(gate)) < NEVER]

    def entered(self) -> dict[str, int]:
        """The concurrency gates that this claim has entered, with the room that workflows leave."""
        return {
            gate.name: gate.limit.size - gate.kept - self._newly_kept[gate.name]
            for gate in self._before
            if not (gate.limit.interval or gate.name.startswith(OWN_GATES))
        }

    async def end(self, work: UnitOfWork, free: int) -> int:
        """Store what was spent, and tell when a gate opens next."""
        if self._spent:
            await rates.write_buckets(work, self._spent)
            self._spent = {}
        if len(self._timers) > 2 * len(self.by_name) + _MOST_OPENINGS:  # most are of gates now gone
            self._timers = sorted({timer for timer in self._timers if timer[1] in self.by_name})
        opens = NEVER
        for gate in list(self._maybe_open):
            if self._permits(gate) > 0:
                opens = self._now if free else opens
            elif not gate.limit.interval:
                opens = min(opens, self._opens(gate))
            else:
                del self._maybe_open[gate]
                heappush(self._timers, (self._opens(gate), gate.name))
        return min(opens, self._timers[0][0]) if self._timers else opens

    @property
    def awaits_others(self) -> bool:
        """Whether a lane waits for a gate that any worker's ending may open."""
        return bool(self._maybe_open or self._costly)

    def find_kept_out(self) -> list[Lane]:
        """The lanes that wait at gates whose permits workflows all have."""
        full = [gate for gate in self._maybe_open if gate.line and gate.kept >= gate.limit.size]
        return [lane for gate in full for lane in gate.line or ()]

    def stay_closed(self, now: int) -> bool:
        """Whether it is sure, without a read, that no line moves."""
        return not self._maybe_open and not (self._timers and self._timers[0][0] <= now)

    def wants(self) -> dict[str, Want]:
        """For other workers: at which shared gates this one waits."""
        wanted = {}
        for gate, tasks in islice(self._shared.items(), _MOST_WANTS):
            want = (
                Want([], 0, True)
                if gate.reserver_in_line()
                else Want(sorted(tasks), gate.served_at)
            )
            if (cost := gate.cost_for(None)) > 1:
                want = want._replace(reserved_until=gate.opens_for(None) + _GIVE_WAY, cost=cost)
            wanted[gate.name] = want
        for gate in self._reserved:
            # Only while it waits for a rate, as a worker that stalls would never withdraw this.
            line = gate.reserved_for and gate.reserved_for.line
            reserved_now = gate.reserved_from <= self._now < gate.reserved_until
            if reserved_now and line and line is not gate and line.limit.interval:
                wanted[gate.name] = Want(
                    [], 0, True, gate.reserved_until, gate.cost_for(gate.reserved_for)
                )
        return wanted

    def _permits(self, gate: Gate, lane: Lane | None = None, first: Lane | None = None) -> int:
        """For that many jobs of `lane`, or of the next in line, after one of `first`."""
        limit, now = gate.limit, self._now
        if limit.interval:
            content = gate.bucket.content(limit, now)
        else:
            content = limit.size - self._held[gate.name] - gate.kept
        if gate.has_costs and lane and lane.turn is not gate:
            first = first or gate.next_in_line()  # or cheap jobs would never leave it enough
        if first:
            content -= _needed(gate, gate.cost_for(first))
        if gate.reserved_from <= now < gate.reserved_until and gate.reserved_for is not (
            lane or gate.reserver_in_line()
        ):
            content -= _needed(gate, gate.cost_for(gate.reserved_for))
        rival = _NO_RIVAL if gate.reserved_for else self._rivals.get(gate.name, _NO_RIVAL)
        rival_is_first = rival.has_turn or rival.served_at < gate.served_at
        if is_reserved := rival_is_first and now < rival.reserved_until:
            content -= _needed(gate, rival.cost)
        if not (cost := gate.cost_for(lane)):
            return 0 if now < gate.bucket.held_until else NEVER
        content -= _needed(gate, cost)
        permits = 0 if content < 0 else 1 + content // (amount(limit, cost) or 1)
        if permits and rival_is_first and not is_reserved:
            # Our line cannot hold a task that we do not know, so its worker gets a head start.
            gate.gave_way_at = gate.gave_way_at or now
            if now < gate.gave_way_at + _GIVE_WAY:
                return 0
        return permits

    def _gives_way(self, lane: Lane, gate: Gate, called: Lane) -> bool:
        if called is lane or called.priority < lane.priority or gate.reserved_for is lane:
            return False
        if lane in self._parked:  # only once in a claim, or two lanes could do so for ever
            return False
        return gate not in lane.owed or reservations.was_just_served(lane, gate)

    def _opens(self, gate: Gate) -> int:
        rival = self._rivals.get(gate.name, _NO_RIVAL)
        times = [gate.reserved_until, gate.gave_way_at + _GIVE_WAY, rival.reserved_until]
        if gate.limit.interval:
            times.append(gate.opens_for(None))
        return min((time for time in times if time > self._now), default=NEVER)

    def _call(self, gate: Gate, free: int) -> None:
        if not gate.line or not free:
            return
        permits = self._permits(gate)
        # With a permit for every free slot, the slots are what is scarce, and they decide.
        for _ in range(free if permits >= free else min(permits, 1)):
            if not gate.line:
                break
            lane = gate.next_in_line()
            assert lane
            gate.line.move(lane, last=True)
            self._leave_line(lane)
            lane.turn = gate
            gate.called[lane] = None
            self._queue.add(lane)
            if lane is gate.reserved_for:
                self._queue.move(lane, last=False)

    def _park(self, lane: Lane, gate: Gate, free: int) -> None:
        if lane.turn is gate:  # those who were called after it go back too, to keep their order
            while (later := next(reversed(gate.called))) is not lane:
                self._park(later, gate, free)
        turn = _end_turn(lane)
        self._queue.remove(lane)
        line = gate.line = gate.line or FairQueue()
        line.add(lane, gate.has_costs)
        lane.line = gate
        self._parked.add(lane)
        if gate.limit.key_id is None:
            self.in_common_lines[lane.stream] += 1
        self._maybe_open[gate] = None
        if gate.has_costs:
            self._costly[gate] = None
        if gate.limit.shared:
            tasks = self._shared.setdefault(gate, {})
            tasks[lane.task] = tasks.get(lane.task, 0) + 1
        missed_before = gate in lane.owed
        outrun = turn is gate and gate.outrun
        if outrun and missed_before and len(lane.gates) == 1:
            lane.owed = ()  # a worker that always loses that race must still work down its line
            return
        if turn is gate or (missed_before and not reservations.was_just_served(lane, gate)):
            line.move(lane, last=False)  # it has waited its turn here already
        elif gate.last:
            line.move(gate.last, last=True)  # a newcomer goes ahead of whoever was just served
        missed_twice = bool(lane.owed) if turn is gate else missed_before
        if turn and len(lane.gates) > 1 and (lane.seniority or missed_twice):
            self._recheck(reservations.reserve(lane, gate, self._now))
            self._reserved += [g for g in lane.gates if g.limit.shared and g not in self._reserved]
        if turn and (outrun or turn is not gate) and turn not in lane.owed:
            lane.owed += (turn,)
        if turn and turn is not gate:
            self._call(turn, free)

    def _settle_turn(self, lane: Lane, free: int) -> None:
        if lane.seniority:
            self._recheck(reservations.release(lane))
        turn, lane.owed, lane.seniority = _end_turn(lane), (), 0
        if turn:
            self._call(turn, free)

    def _recheck(self, gates: Iterable[Gate]) -> None:
        self._maybe_open.update((gate, None) for gate in gates if gate.line)

    def _leave_line(self, lane: Lane) -> None:
        gate, lane.line = lane.line, None
        if gate and gate.line:
            gate.line.remove(lane)
            if gate.limit.key_id is None and (others := self.in_common_lines.pop(lane.stream) - 1):
                self.in_common_lines[lane.stream] = others
            if (tasks := self._shared.get(gate)) and (others := tasks.pop(lane.task) - 1):
                tasks[lane.task] = others
            if not gate.line:
                gate.line = None
                self._maybe_open.pop(gate, None)
                self._shared.pop(gate, None)
                self._costly.pop(gate, None)
            elif gate.has_costs:
                self._recheck([gate])  # the next may be cheaper

    def requeue(self, lane: Lane) -> None:
        """Sort a lane anew, after an older job has returned to it."""
        queue = lane.line.line if lane.line else self._queue
        if queue and lane in queue:
            queue.resort(lane)


def _end_turn(lane: Lane) -> Gate | None:
    turn, lane.turn = lane.turn, None
    if turn:
        del turn.called[lane]
    return turn


def _opening(gate: Gate) -> int:
    return gate.opens_for(None) if gate.limit.interval else NEVER


def _needed(gate: Gate, cost: float) -> int:
    return needed(gate.limit, cost) if gate.limit.interval else 1
