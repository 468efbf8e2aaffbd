"""A workflow as its body sees it: `current_job()`, and what calls and handles do there."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property, partial
from random import Random
from typing import Any, NoReturn
from uuid import UUID

from asyncq.lifecycle import answers
from asyncq.lifecycle.endings import Progress
from asyncq.lifecycle.workflow_turns import Request, Step
from asyncq.tasks.current_job import with_options
from asyncq.tasks.drafting import CheckedCall, drafts_of
from asyncq.tasks.signals import Signal
from asyncq.tasks.task import Task
from asyncq.tasks.tracing import current_trace
from asyncq.tasks.workflow_body import timed_out
from asyncq.values.checks import check_name, digest
from asyncq.values.drafts import AttemptRef, Options, Sending, Submission, Target
from asyncq.values.errors import Deadlock, InvalidArguments, InvalidResult, JobFailed, UsageError
from asyncq.values.limits import Rate
from asyncq.values.times import to_datetime
from asyncq.values.workflows import EntryKind
from asyncq.worker.attempt import Attempt
from asyncq.worker.workflows.body import Body
from asyncq.worker.workflows.entries import Ending, Entry

_DEADLOCK = f"{Deadlock.__name__}: "


class WorkflowJob(Attempt):
    body: Body
    priority: int

    @cached_property
    def causes(self) -> dict[int, tuple[BaseException, int]]:
        """The errors that were raised in the body, by identity, with their places in the log."""
        return {}

    @cached_property
    def _changes(self) -> dict[str, bool]:
        return {}

    # As `current_job()`

    @property
    def now(self) -> datetime:
        return to_datetime(self.body.loop.now)

    @cached_property
    def random(self) -> Random:
        return Random(self.body.seed)

    @cached_property
    def _uuids(self) -> Random:
        return Random(f"{self.body.seed} uuid")

    def uuid(self) -> UUID:
        return UUID(int=self._uuids.getrandbits(128), version=4)

    def changed(self, name: str, /) -> bool:
        body, replay = self.body, self.body.replay
        if check_name("A change's name", name) not in self._changes:
            recorded = replay.find("change", (name,), None)
            has_passed = not recorded and replay.is_behind
            self._changes[name] = not has_passed
            if not has_passed:
                body.ask(recorded, "change", name)
        return self._changes[name]

    def settle(self, rate: Rate, amount: float) -> None:
        raise UsageError(
            "spent() works in a step, and not in a workflow's body, which is replayed."
        )

    def report(self, fraction: float, message: str | None) -> None:
        if not (self.body.is_fenced or self.body.replay.is_behind):
            self.body.turn.progress = Progress(fraction, message)

    @property
    def attempt_ref(self) -> AttemptRef | None:
        return None

    async def sleep_for(self, microseconds: int) -> None:
        delay = max(microseconds, 0)
        recorded = self.body.replay.find("sleep", (None,), None)
        await self._await(self._ask(recorded, "sleep", delay=delay))

    async def wait_for[T](self, signal: Signal[T], microseconds: int | None) -> T:
        body, decode = self.body, partial(signal.decode, jobs=self.worker.host)
        recorded = body.replay.find("signal", (signal.name,), None)
        if entry := self._ask(recorded, "signal", signal.name, delay=microseconds):
            body.agenda.add_wait(entry, signal.name, decode)
        if (received := await self._await(entry)) is None:
            self._raise(timed_out(signal.name))
        return await self._decode(decode, received.value)

    # As a `WorkflowBody`

    async def run_step(self, call: CheckedCall) -> Any:
        body, host, draft = self.body, self.worker.host, call.draft
        task: Task[Any, Any] = call.task  # type: ignore[assignment]
        options = self._options_for(call)
        recorded = None
        if body.replay.first_unasked:
            fingerprint = partial(task.signature.fingerprint_of, jobs=host)
            recorded = body.replay.find_step(task.names, draft.args, fingerprint)
        entry = self._ask(recorded, "step", task.name, args=draft.args)
        if entry and not recorded:
            body.turn.steps.append(Step(entry.position, draft, options, task.may_need_own_permit))
        ending: Ending = await self._await(entry)
        if failure := ending.failure:
            if entry and not failure.attempts and (failure.error or "").startswith(_DEADLOCK):
                # It never ran, and a retry must ask for it anew.
                self._raise(Deadlock((failure.error or "")[len(_DEADLOCK) :]), entry.record.seq)
            self._raise(JobFailed(failure))
        if ending.result is None:
            return None
        return await self._decode(partial(task.signature.decode_result, jobs=host), ending.result)

    async def enqueue(self, calls: Sequence[CheckedCall], submission: Submission) -> list[int]:
        host, first = self.worker.host, calls[0].task
        prints = [call.task.signature.fingerprint_of(call.draft.args, host) for call in calls]
        names = getattr(first, "names", ())
        ids: list[int] = await self._request("enqueue", names, digest(repr(prints)), submission)
        return ids

    async def send(self, sending: Sending) -> bool:
        return bool(
            await self._request("send", [sending.name], str(sending.target.ref.id), sending)
        )

    async def await_success(self, target: Target) -> tuple[str, str | None]:
        task, result = await self._request("result", [None], str(target.ref.id), target)
        return task, result

    def _options_for(self, call: CheckedCall) -> Options:
        drafts = drafts_of((call,), "await", self.store_name) if call.handles else [call.draft]
        options = with_options(drafts, {}, "enqueue", self.store_name).options
        return Options((), 0, None, options.group, self.priority, options.session, current_trace())

    async def _request(
        self, kind: EntryKind, names: Sequence[str | None], detail: str, request: Request
    ) -> Any:
        body = self.body
        recorded = body.replay.find(kind, names, detail)
        if (entry := self._ask(recorded, kind, names[0], detail)) and not recorded:
            body.turn.requests[entry.record.seq] = request
        if isinstance(answer := answers.read(await self._await(entry)), Exception):
            # A refusal is tried again by asking anew, and a failed job by waiting for it again.
            self._raise(
                answer, entry.record.seq if entry and not isinstance(answer, JobFailed) else None
            )
        return answer

    def _ask(self, recorded: Entry | None, *what: Any, **more: Any) -> Entry | None:
        if asyncio.get_running_loop() is not self.body.loop:
            raise UsageError("A workflow's steps and waits work only on its body's own event loop.")
        return self.body.ask(recorded, *what, **more)

    async def _await(self, entry: Entry | None) -> Any:
        """The entry's news. Without an entry, only cancellation can end the wait."""
        body = self.body
        future: asyncio.Future[None] = asyncio.Future(loop=body.loop)
        if entry:
            entry.on_end = lambda: None if future.done() else future.set_result(None)
        try:
            await future
        except asyncio.CancelledError:
            if entry:
                body.drop(entry)
                await self._await_stop(entry)
            raise
        assert entry
        return entry.news

    async def _await_stop(self, step: Entry) -> None:
        stopped = asyncio.Event()
        step.on_end = stopped.set
        while not (step.is_over or self.body.is_fenced):
            with suppress(asyncio.CancelledError):
                await stopped.wait()

    async def _decode[T](self, decode: Callable[[str], T], text: str) -> T:
        try:
            return decode(text)
        except (InvalidArguments, InvalidResult) as error:
            self.body.diverge(f"{error}".rstrip("."))
        never: T = await self._await(None)
        return never

    def _raise(self, error: BaseException, seq: int | None = None) -> NoReturn:
        """If the workflow fails of it, a retry goes back to `seq`: by default, to just now."""
        self.causes[id(error)] = error, seq or self.body.last_seen
        raise error
