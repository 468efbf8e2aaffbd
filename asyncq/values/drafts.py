"""Jobs on their way to the store: plain data, free of the user's code."""

from collections.abc import Sequence
from typing import NamedTuple


class JobRef(NamedTuple):
    id: int
    token: str | None = None  # tells it from a rolled-back job with the same id, if it needs that


class Policy(NamedTuple):
    """What the store must know of a task, even in a process without that task's code."""

    task: str
    priority: int = 0
    rerun: bool = True
    as_user: bool = False
    debounce: int = 0
    debounce_max: int = 0
    max_waiting: int | None = None
    on_finished: str | None = None  # JSON: the other task's parameter name and policy
    twins_differ: bool = True  # whether its twins may have different arguments
    is_workflow: bool = False
    is_batch: bool = False
    expires: int | None = None
    halts: bool = False  # whether a failure holds up the later jobs of its order


class Draft(NamedTuple):
    """One call, ready to be stored."""

    policy: Policy
    args: str  # JSON
    keys: str | None  # JSON: its key for each limit that has one
    twin: str | None  # the digest of its unique key
    parents: tuple[JobRef, ...]  # the jobs among its arguments
    line: str | None = None  # the digest of its order and key


class Idempotency(NamedTuple):
    key: str
    scope: str  # the task
    fingerprint: str  # a digest of the calls


class Options(NamedTuple):
    """What the drafts of one enqueue have in common."""

    after: tuple[JobRef, ...] = ()
    delay: int = 0
    at: int | None = None
    group: str | None = None
    priority: int | None = None
    session: str | None = None
    trace: str | None = None
    batch: bool = False  # they form a stream of their own
    chain: bool = False
    enqueued_at: int | None = None  # if that was before it reached the store
    expires: int | None = None
    expires_at: int | None = None
    idempotency: Idempotency | None = None


class AttemptRef(NamedTuple):
    """A running attempt, as the store can check it."""

    job: int
    worker: int
    notices: int  # `Meta.notices` at its claim. While that stands, nothing has stopped it


class Submission(NamedTuple):
    """One enqueue: all of its drafts are stored, or none."""

    drafts: Sequence[Draft]
    options: Options


class Target(NamedTuple):
    """A handle's job, if it belongs to `session`."""

    ref: JobRef
    session: str | None = None


class Sending(NamedTuple):
    """A signal on its way to a workflow."""

    target: Target
    name: str
    value: str  # JSON
    key: str | None = None
    sent_at: int | None = None  # if that was before it reached the store


def counts_from_enqueue(submission: Submission) -> bool:
    """Whether it has a duration, for which its `enqueued_at` must be set if it has to wait."""
    drafts, options = submission
    return bool(options.delay or options.expires is not None or drafts[0].policy.expires)
