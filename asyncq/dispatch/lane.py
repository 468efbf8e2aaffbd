"""A worker's view of a lane, and of the gates that its jobs must pass."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from asyncq.dispatch.fair_queue import FairQueue
from asyncq.tables.claims import ReadyJob
from asyncq.tables.lanes import LaneRow
from asyncq.values.limits import BatchSize, Limit
from asyncq.values.token_bucket import Bucket

# Each worker applies these to itself alone.
SUSPECTS = Limit("suspects", "other crash suspects", 1, 0, None, False)
# Without this, a backlog of workflows would be started faster than their steps can run.
RESIDENTS = Limit("residents", "its stream's workflows in memory", 500, 0, None, False)
OWN_GATES = (SUSPECTS.id, RESIDENTS.id)  # how their names begin


_NO_COSTS: Mapping[str, float] = {}


class KnownTask(NamedTuple):
    """What a dispatcher knows of one of its worker's tasks."""

    names: tuple[str, ...]  # its own, then its aliases
    limits: tuple[Limit, ...]
    compute_keys: Callable[[str], dict[str, str]]  # from a job's arguments
    is_workflow: bool = False
    batch: BatchSize | None = None
    keep: int | None = None
    batch_key: str | None = None  # its id


def flow_and_stream(row: LaneRow) -> tuple[str, str]:
    flow = f"t{row.task}" if row.group is None else f"g{row.group}"
    return flow, f"{flow}\0{row.stream}\0{'' if row.stream else row.task}"


class Lane:
    __slots__ = (
        *("complete", "flow", "gates", "group", "head", "holds", "id", "jobs", "line", "name"),
        *("owed", "priority", "run", "seniority", "stream", "suspect", "taken_from", "task"),
        *("batch", "cost_ids", "costs", "followers", "read_under", "weight"),
        *("awaited", "is_workflow", "keeps", "resumed", "stream_id", "turn", "version"),
    )

    def __init__(self, row: LaneRow) -> None:
        self.name, self.id, self.task, self.group = row.name, row.id, row.task, row.group
        self.head, self.priority, self.suspect = row.head, row.priority, row.suspect
        self.version, self.stream_id = row.version, row.stream
        self.awaited, self.resumed = row.awaited, row.resumed
        self.is_workflow = False
        self.weight: float = 1
        self.costs: Mapping[str, float] = _NO_COSTS  # by gate, where they are not 1
        self.cost_ids: Mapping[str, str]  # of a batch's gates, among each job's keys
        self.read_under = 0  # how often the settings had changed by then
        self.batch: BatchSize | None = None
        self.followers: Lane | None = None  # it stands for the jobs of a batch but the first
        self.flow, self.stream = flow_and_stream(row)
        self.jobs: list[ReadyJob] = []  # read ahead, newest first
        self.taken_from = row.head  # its head before the last claim that took from it
        self.run = 0  # jobs taken since an older one last returned, and spoilt what was read
        self.complete = False  # whether `jobs` is all there is
        self.gates: tuple[Gate, ...] = ()
        self.holds: tuple[str, ...] = ()  # the concurrency gates that each running job occupies
        self.keeps: tuple[str, ...] = ()  # those that each workflow occupies until it ends
        self.line: Gate | None = None  # where it waits
        self.turn: Gate | None = None  # where its turn has come
        self.owed: tuple[Gate, ...] = ()  # where its turn came, but another gate was closed
        self.seniority = 0  # see `reservations.py`


class Gate:
    """One key's allowance of one limit."""

    __slots__ = (
        *(
            "bucket",
            "called",
            "gave_way_at",
            "reserved_from",
            "reserved_until",
            "reserved_for",
            "last",
        ),
        *("has_costs", "kept", "limit", "line", "name", "read_in", "served_at", "users"),
    )

    def __init__(self, name: str, limit: Limit) -> None:
        self.name = name
        self.limit = limit
        self.bucket = Bucket()  # as last read; others can only have made it emptier since
        self.has_costs = False
        self.kept = 0  # permits that workflows have, as last read
        self.read_in = 0
        self.users = 0
        self.line: FairQueue[Lane] | None = None
        self.called: dict[Lane, None] = {}  # those whose turn has come, the earliest first
        self.last: Lane | None = None
        self.reserved_for: Lane | None = None
        self.reserved_from = self.reserved_until = 0
        self.served_at = 0
        self.gave_way_at = 0

    def cost_for(self, lane: Lane | None) -> float:
        """Without a lane, that of the next in line."""
        if not self.has_costs:
            return 1
        lane = lane or self.next_in_line()
        return lane.costs.get(self.name, 1) if lane else 1

    def opens_for(self, lane: Lane | None) -> int:
        return self.bucket.opens_at(self.limit, self.cost_for(lane))

    def next_in_line(self) -> Lane | None:
        return self.reserver_in_line() or (self.line.next({}) if self.line else None)

    def reserver_in_line(self) -> Lane | None:
        """The lane that it is reserved for, if that waits in this very line. It goes first."""
        return self.reserved_for if self.reserved_for and self.reserved_for.line is self else None

    @property
    def outrun(self) -> bool:
        """Whether another worker has spent from this rate since we did."""
        return self.bucket.written_at > self.served_at


class Claim(NamedTuple):
    lane: Lane
    jobs: list[ReadyJob]
