"""What the layers share about workflows: their stages, their log, and their history."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

MAX_ENTRIES = 100_000

# A job's `stage`, which is 0 unless it is a workflow.
NEW = 1
RETRIED = 2  # it has a log, but must pass its limits again
BEGUN = 3

# The `pending` of a workflow that was put aside. The index of twins can find it by that.
PARKED = -1

type EntryKind = Literal[
    "step", "sleep", "timeout", "signal", "result", "enqueue", "send", "change"
]
type Kind = (
    EntryKind  # the body asked for something
    | Literal[
        "seen",  # it was told how that ended
        "dropped",  # it cancelled its await of that
        "start",
        "cancel",  # it was cancelled
        "overtime",  # it was cancelled by its task's timeout
        "blame",  # it failed because of what it saw at `ref`
        "rewound",  # what came after this was forgotten
    ]
)
ENTRY_KINDS = frozenset(EntryKind.__value__.__args__)


class Record(NamedTuple):
    """One row of a workflow's log."""

    seq: int
    kind: Kind
    at: int
    entry: int | None = None  # the position in the history that it concerns
    name: str | None = None
    detail: str | None = None  # what else tells one entry from another, or a start's seed
    due: int | None = None  # for a start, when the task's timeout began to run
    ref: int | None = None  # how long it was until `due`; an awaited job; a signal that was seen
    answer: str | None = None  # JSON, from the store; see `lifecycle/answers.py`
    answered_at: int | None = None


@dataclass(frozen=True, slots=True)
class HistoryEntry:
    """Something that a workflow's body has asked for.

    `state` is a step's own. For the other kinds it is `waiting`, `succeeded`, `failed`,
    `cancelled`, or `expired` if its time ran out.
    """

    position: int
    kind: EntryKind
    name: str | None
    job_id: int | None
    state: str
    created_at: datetime
    due_at: datetime | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None
