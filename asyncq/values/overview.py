"""What the queue tells about itself, for operators. Durations are seconds."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from asyncq.values.figures import span
from asyncq.values.info import JobState

type WorkerState = Literal["idle", "busy", "stopping", "unresponsive", "dead"]


class _Reading(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Histogram(_Reading):
    """`counts[n]` attempts took up to `bounds[n]`, and more than the bound before.

    The one further count is of those that took longer still.
    """

    bounds: tuple[float, ...]
    counts: list[int]
    total: float


class TaskSummary(_Reading):
    name: str
    counts: dict[JobState, int]
    oldest_wait: float | None  # of the jobs that are due and not running
    throughput: float  # attempts that ended in a second, over the last minute
    paused: bool
    limits: list[str]
    workers: int  # that answer, and take this task's jobs
    endings: dict[JobState, int]  # ever, including jobs that were since retried or removed
    waits: Histogram
    runs: Histogram

    @property
    def in_use(self) -> bool:
        """False for a task of which only the totals are left."""
        return self.paused or self.workers > 0 or any(self.counts.values())

    @property
    def stranded(self) -> bool:
        """Whether jobs are due, and no worker would take them."""
        return self.oldest_wait is not None and not self.workers


class WorkerSummary(_Reading):
    id: int
    host: str
    pid: int
    state: WorkerState
    slots: int
    running: int
    tasks: list[str]
    started_at: datetime
    silent_for: float  # an idle worker has nothing to say

    @property
    def answers(self) -> bool:
        return self.state not in ("unresponsive", "dead")

    @property
    def summary(self) -> str:
        if self.state == "unresponsive":
            return f"not answering for {span(self.silent_for)}"
        return self.state


class FlowShare(_Reading):
    kind: Literal["group", "task"]
    name: str
    running: int


class LimitUse(_Reading):
    """How full a limit is. For one with a key, `used` and `opens_in` are of the fullest key."""

    label: str
    kind: Literal["rate", "concurrency"]
    size: int  # a rate's burst, or how many may run at once
    used: int
    opens_in: float | None = None
    fullest_key: str | None = None
    full_keys: int | None = None

    @property
    def summary(self) -> str:
        text = f"{self.used:,} of {self.size:,} {'spent' if self.kind == 'rate' else 'running'}"
        if self.fullest_key is not None:
            text += f" for key {self.fullest_key!r}"
        if self.opens_in:
            text += f", opens in {span(self.opens_in)}"
        if self.full_keys and self.full_keys > 1:
            text += f"; {self.full_keys:,} keys are full"
        return text


class ScheduleSummary(_Reading):
    name: str
    task: str
    args: dict[str, Any]
    group: str | None
    timing: str
    stored: bool  # set at run time, and not in code
    paused: bool
    next_at: datetime | None  # None while it is paused, or no live worker has its code
    last_job: int | None


class Setting(_Reading):
    """Something that was set at run time."""

    kind: Literal["limit", "throttle", "weight", "pause"]
    task: str | None = None
    group: str | None = None
    limit: str | None = None  # its name...
    key: str | None = None  # ...and key
    value: str | float | bool
    summary: str


class Overview(_Reading):
    """The whole store at one moment."""

    store: str
    at: datetime
    tasks: list[TaskSummary]
    workers: list[WorkerSummary]
    flows: list[FlowShare]  # those with running jobs, the largest first
    limits: list[LimitUse]
    schedules: list[ScheduleSummary]  # of the stored ones, the next hundred to fire
    settings: list[Setting]  # the hundred that were set last
    more_settings: int
    paused: bool  # as a whole
    incoming: int  # enqueues with `connection=` that no worker has counted in yet

    @property
    def slots(self) -> int:
        return sum(worker.slots for worker in self.workers if worker.state != "dead")

    def count(self, state: str) -> int:
        return sum(task.counts[JobState(state)] for task in self.tasks)


class Sample(_Reading):
    """What the workers recorded in the five seconds from `at`."""

    at: datetime
    throughput: float  # attempts that ended, in a second
    errors: float  # those of them that failed
    wait: float | None  # the mean, from due to started, if any started
    backlog: int | None  # ready jobs, as last recorded
