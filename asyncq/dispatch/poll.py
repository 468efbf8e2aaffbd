"""What a worker and its dispatcher tell each other."""

from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from asyncq.dispatch.lane import Claim, Lane
from asyncq.lifecycle.endings import Outcome, Progress
from asyncq.lifecycle.workflow_turns import Turn
from asyncq.tables.workers import Want
from asyncq.values.times import NEVER


class WorkerSnapshot(NamedTuple):
    """A worker as the store has it, since its last committed poll."""

    worker: int = 0  # 0 until it has joined
    notices: int = -1
    epoch: int = 0
    now: int = 0
    published_at: int = 0
    paused: frozenset[str] = frozenset()
    running: Mapping[int, Lane] = {}
    residents: Mapping[int, Lane] = {}  # the workflows in its memory, which take no slot
    waiting: Set[int] = frozenset()  # running jobs that await another's result
    holds: Mapping[str, int] = {}
    wants: Mapping[str, Want] = {}


@dataclass(slots=True)
class PollRequest:
    results: dict[int, str | None] = field(default_factory=dict)  # of plain successes
    sessions: dict[int, str] = field(default_factory=dict)  # of those that have one
    outcomes: list[Outcome] = field(default_factory=list)  # of all other attempts
    progress: dict[int, Progress] = field(default_factory=dict)
    turns: list[Turn] = field(default_factory=list)
    mail_cursor: int = 0  # set when it has read more
    free_slots: int = 0  # below 0 while slots are lent
    heartbeat: bool = False
    stopping: bool = False
    until_empty: bool = False


class PollResponse(NamedTuple):
    snapshot: WorkerSnapshot
    claims: Sequence[Claim] = ()
    cancel: Sequence[int] = ()
    wake_at: int = NEVER
    empty: bool = False
    has_left_cascades: bool = False
    evicted: Collection[int] = ()  # residents that are no longer its own
    has_mail: bool = False
