"""`await call`: running a task here and now, with no store, limits or retries.

In a workflow's body, it runs as a step instead.
"""

import asyncio
import inspect
from collections import deque
from datetime import UTC, datetime
from functools import cached_property
from random import Random
from typing import Any
lazy from uuid import UUID, uuid4

lazy from anyio import to_thread

from asyncq.tasks.current_job import CurrentJob, ambient_session, running_job
from asyncq.tasks.drafting import CheckedCall
from asyncq.tasks.signals import Signal
from asyncq.tasks.steering import Unwrapping
from asyncq.tasks.workflow_body import running_body, timed_out
from asyncq.values.drafts import AttemptRef, Submission
from asyncq.values.errors import UsageError
from asyncq.values.times import SECOND


class _InPlace(CurrentJob):
    """Inside a handler, it is part of that handler's attempt."""

    def __init__(self, call: CheckedCall) -> None:
        self._outer = outer = running_job.get()
        self._created_at = self.now
        self.id = 0
        self.task = call.task.name
        self.attempt = 1
        self.group = outer.group if outer else None
        self.session = ambient_session.get(outer.session if outer else None)
        self.resources = outer.resources if outer else None
        self.follow_ups = []

    @property
    def created_at(self) -> datetime:
        return self._created_at

    @property
    def now(self) -> datetime:
        return self._outer.now if self._outer else datetime.now(UTC)

    @property
    def store_name(self) -> str | None:
        return self._outer.store_name if self._outer else None

    @property
    def attempt_ref(self) -> AttemptRef | None:
        return self._outer.attempt_ref if self._outer else None

    @property
    def is_stopped(self) -> bool:
        return self._outer.is_stopped if self._outer else False

    def follow_up(self, call: CheckedCall, submission: Submission) -> Any:
        return call


class _WorkflowInPlace(_InPlace):
    """Nothing is replayed, so all of this can be ordinary."""

    @cached_property
    def random(self) -> Random:
        return Random()

    def uuid(self) -> UUID:
        return uuid4()

    def changed(self, name: str, /) -> bool:
        return True

    async def sleep_for(self, microseconds: int) -> None:
        await asyncio.sleep(microseconds / SECOND)

    async def wait_for[T](self, signal: Signal[T], microseconds: int | None) -> T:
        if microseconds is None:
            raise UsageError(
                f"Workflow {self.task!r} runs in place, so nothing can send it {signal.name!r}. "
                "Enqueue it, in a test inside asyncq.testing.sandbox()."
            )
        await self.sleep_for(microseconds)
        raise timed_out(signal.name)


async def run_call(call: CheckedCall) -> Any:
    if body := running_body.get():
        return await body.run_step(call)
    follow_ups: deque[CheckedCall] = deque()
    result = await _run(call, follow_ups)
    while follow_ups:
        await _run(follow_ups.popleft(), follow_ups)
    return result


async def _run(call: CheckedCall, follow_ups: deque[CheckedCall]) -> Any:
    signature = call.task.signature
    values = signature.decode(call.draft.args, call.handles)
    job = _WorkflowInPlace(call) if call.draft.policy.is_workflow else _InPlace(call)
    token = running_job.set(job)
    try:
        with Unwrapping():
            if call.task.is_async:
                result = signature.apply(values)
            else:
                result = await to_thread.run_sync(signature.apply, values)
            if inspect.isawaitable(result):
                result = await result
    finally:
        running_job.reset(token)
    follow_ups.extend(job.follow_ups or ())
    job.follow_ups = None
    return result
