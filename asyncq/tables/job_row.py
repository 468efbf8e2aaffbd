"""A job as the rules see it."""

import collections
from collections.abc import Sequence
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from asyncq.values.drafts import Policy
from asyncq.values.workflows import BEGUN, NEW

# What is read of a job. Its arguments, error and result may be large, and are only written.
FIELDS = (
    *("id", "task", "state", "worker", "started_at", "lane", "linked", "attempts", "failures"),
    *("crashes", "pending", "cancelling", "as_user", "rerun", "priority", "stream", "created_at"),
    *("run_at", "finished_at", "not_before", "merge_key", "twin", "grp", "keys", "session"),
    *("on_finished", "trace", "progress", "message", "snoozes", "awaited", "revision"),
    *("refused_at", "refused_by", "wait_kind", "stage", "wake_at", "workflow", "entry"),
    *("expires_at", "batch", "line", "line_place", "line_turn", "halts"),
)
TEXTS = ("args", "error", "result", "awaits")
values_of = attrgetter(*FIELDS)
# SQL for a job's state as users see it, and for its arguments wherever they are stored.
STATE = "CASE WHEN worker IS NULL THEN state ELSE 'running' END"
ARGS = "coalesce(args, (SELECT p.args FROM asyncq_payloads p WHERE p.id = asyncq_jobs.id))"
StoredValues = collections.namedtuple("StoredValues", FIELDS)  # type: ignore[misc]


WHOLE_BATCH = -1


class Alike(NamedTuple):
    """New jobs that differ only in id and arguments. They share one row until they are stored."""

    ids: list[int]
    args: list[str]


class JobRow:
    """The defaults here are the table's, so a new row stores only what was set on it."""

    id: int
    task: str
    state = ""  # empty until it is placed; "ready" also while it runs
    worker: int | None = None
    lane: int | None = None
    linked = 0  # 1 if its success may have consequences for anything else
    attempts = 0
    failures = 0  # failed attempts since it was enqueued or retried by hand
    crashes = 0
    pending = 0  # parents that have not succeeded, or PARKED
    cancelling = 0
    as_user = 0
    rerun = 1
    priority = 0
    stream = 0  # a random number for its batch, or 0 for a single job
    created_at: int
    run_at: int
    started_at: int | None = None
    finished_at: int | None = None
    not_before: int | None = None  # the end of its `delay`, or its `at`
    merge_key: int | None = None
    twin: str | None = None
    grp: str | None = None
    keys: str | None = None
    session: str | None = None
    on_finished: str | None = None
    trace: str | None = None
    progress: str | None = None  # a float's repr, which JSON functions cannot round
    message: str | None = None
    snoozes = 0
    awaited = 0  # 1 if a handler or a workflow needs it to end; see `result_waits.py`
    revision = 0  # among twins, higher for newer arguments; see `deduplication.py`
    refused_at: int | None = None  # when its arguments first did not fit; see `misfits.py`
    refused_by: str | None = None  # JSON: the workers whose code they do not fit
    wait_kind: Literal["at", "retry", "snooze"] | None = None  # what `run_at` stands for
    stage = 0  # see `values/workflows.py`
    wake_at: int | None = None  # when it expires, or when a parked workflow's first timer is due
    workflow: int | None = None  # of which it is a step...
    entry: int | None = None  # ...at this position
    expires_at: int | None = None
    batch: int = 0  # WHOLE_BATCH, or after a failure, the most jobs that it may run with
    line: str | None = None  # see `lifecycle/ordering.py`
    line_place: int | None = None
    line_turn: int | None = None
    halts = 0

    args: str | None = None
    error: str | None = None
    result: str | None = None
    awaits: str | None = None  # what a parked workflow waits for, in words, besides steps

    stored: StoredValues | None = None  # as the table has it
    alike: Alike | None = None
    may_have_steps = True  # unfinished ones; a workflow's worker can tell that it has none

    @classmethod
    def new(cls, job_id: int, policy: Policy, args: str, now: int) -> JobRow:
        row = cls()
        row.id = job_id
        row.task = policy.task
        row.args = args
        row.created_at = now
        row.run_at = now + policy.debounce
        row.priority = policy.priority
        if policy.as_user or policy.on_finished or not policy.rerun:
            row.as_user = int(policy.as_user)
            row.rerun = int(policy.rerun)
            row.on_finished = policy.on_finished
            row.linked = int(policy.on_finished is not None)
        if policy.is_workflow:
            row.stage, row.linked = NEW, 1
        if policy.is_batch:
            row.batch = WHOLE_BATCH
        if policy.expires is not None:
            row.expires_at, row.linked = now + policy.expires, 1
        return row

    @classmethod
    def loaded(cls, values: Sequence[Any]) -> JobRow:
        row = cls()
        row.stored = StoredValues._make(values)
        vars(row).update(zip(FIELDS, values, strict=True))
        return row

    @property
    def is_active(self) -> bool:
        """Whether it keeps its twins waiting."""
        return self.state == "ready" or self.is_under_way

    @property
    def is_under_way(self) -> bool:
        return self.stage == BEGUN and self.finished_at is None

    @property
    def has_diverged(self) -> bool:
        """Whether it is a workflow whose log fits none of the workers that have tried it."""
        return self.stage == BEGUN and self.refused_at is not None

    def take_arguments(self, args: str | None, keys: str | None, revision: int) -> None:
        self.args, self.keys, self.revision = args, keys, revision
        if self.refused_at is not None:  # the new ones may fit
            self.refused_at = self.refused_by = self.error = None


def state_of(job: str) -> str:
    """SQL for a job's stored state. A join might be planned as a scan; this cannot."""
    return f"(SELECT j.state FROM asyncq_jobs j WHERE j.id = {job})"
