"""How calls, enqueues and handles find out that a workflow's body is using them."""

from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any, Protocol

from asyncq.tasks.drafting import CheckedCall
from asyncq.values.drafts import Sending, Submission, Target


class WorkflowBody(Protocol):
    """Each of these happens once, and gives the same answer on every replay."""

    @property
    def store_name(self) -> str | None: ...

    async def run_step(self, call: CheckedCall) -> Any: ...

    async def enqueue(self, calls: Sequence[CheckedCall], submission: Submission) -> list[int]: ...

    async def send(self, sending: Sending) -> bool: ...

    async def await_success(self, target: Target) -> tuple[str, str | None]:
        """The job's task and its result."""


running_body: ContextVar[WorkflowBody | None] = ContextVar("asyncq_body", default=None)


def body_in(store: str) -> WorkflowBody | None:
    """The calling body, if its workflow is in that store. Any other store refuses it."""
    body = running_body.get()
    return body if body and body.store_name == store else None


def timed_out(signal: str) -> TimeoutError:
    return TimeoutError(f"The signal {signal!r} did not come in time.")
