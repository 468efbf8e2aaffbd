"""The job that a handler is running, and what an enqueue takes over from its surroundings."""

from collections.abc import Iterable
from contextvars import Context, ContextVar
from datetime import datetime
from typing import Any, SupportsFloat, Unpack
lazy from random import Random
lazy from uuid import UUID

from asyncq.tasks.drafting import CheckedCall, JobOptions, drafts_of, idempotency_of, to_options
from asyncq.tasks.signals import Signal, check_signal
from asyncq.values import times
from asyncq.values.checks import MAX_NAME, real_number, storable
from asyncq.values.drafts import AttemptRef, Draft, Submission
from asyncq.values.errors import AttemptStopped, SessionMissing, UsageError, bad_option
from asyncq.values.limits import Rate, check_cost
from asyncq.values.times import Duration


class CurrentJob:
    """The job that a handler is running. Its methods are plain, so they work in threads too."""

    __slots__ = ("attempt", "follow_ups", "group", "id", "resources", "session", "task")

    id: int
    task: str
    attempt: int
    group: str | None
    session: str | None
    resources: Any
    follow_ups: list[Any] | None  # None once the attempt is over

    @property
    def snoozes(self) -> int:
        """How often the job has raised `Snooze`."""
        return 0

    @property
    def created_at(self) -> datetime:
        """When the job was enqueued."""
        raise NotImplementedError

    @property
    def now(self) -> datetime:
        """The store's time, which in the sandbox is virtual."""
        raise NotImplementedError

    def progress(self, fraction: SupportsFloat, message: str | None = None) -> None:
        """Report how far the job is, from 0 to 1. Frequent reports are merged."""
        # A narrow float may be a little above 1 where it should be 1.
        if not 0 <= (number := real_number(fraction)) <= 1 + 1e-6:
            raise bad_option("progress", "a fraction from 0 to 1", fraction)
        text = None if message is None else self.redact(str(message), 4 * MAX_NAME)
        self.report(min(number, 1.0), text)

    def then(self, call: CheckedCall, /, **options: Unpack[JobOptions]) -> None:
        """Enqueue `call` together with this job's success: once, or not at all."""
        submission = submit([call], options, "then", self.store_name)
        if self.follow_ups is None:
            raise UsageError(f"then() came after job {self.id} had ended. Use queue.enqueue().")
        self.follow_ups.append(self.follow_up(call, submission))

    def spent(self, rate: Rate, amount: SupportsFloat) -> None:
        """Settle what this attempt has really used of one of its task's rates, up or down."""
        if not isinstance(rate, Rate):
            raise bad_option("spent()'s first argument", "a Rate of this task", rate)
        self.settle(rate, check_cost("spent()'s amount", amount))

    # In a workflow

    async def sleep(
        self, duration: Duration | None = None, *, until: datetime | None = None
    ) -> None:
        """Wait for a duration or until a time, through any crash or deploy."""
        if (duration is None) == (until is None):
            raise UsageError("sleep() takes either a duration or until=.")
        if until is None:
            await self.sleep_for(times.duration("sleep()'s duration", duration))
        else:
            await self.sleep_for(times.instant("until", until) - times.instant("now", self.now))

    async def wait[T](self, signal: Signal[T], timeout: Duration | None = None) -> T:
        """Wait for the next such signal and give its value, or raise `TimeoutError`."""
        limit = None if timeout is None else times.duration("timeout", timeout)
        return await self.wait_for(check_signal(signal), limit)

    @property
    def random(self) -> Random:
        """Random numbers that repeat on replay."""
        raise self._needs_workflow("random")

    def uuid(self) -> UUID:
        """A random UUID that repeats on replay."""
        raise self._needs_workflow("uuid()")

    def changed(self, name: str, /) -> bool:
        """False for a workflow that passed this place before the call was added, else true."""
        raise self._needs_workflow("changed()")

    # For asyncq's own use

    def settle(self, rate: Rate, amount: float) -> None:
        """A call that runs in place has spent nothing."""

    async def sleep_for(self, microseconds: int) -> None:
        raise self._needs_workflow("sleep()")

    async def wait_for[T](self, signal: Signal[T], microseconds: int | None) -> T:
        raise self._needs_workflow("wait()")

    def _needs_workflow(self, what: str) -> UsageError:
        return UsageError(
            f"current_job().{what} works only in a workflow, and {self.task!r} is a plain task. "
            "Define it with @queue.workflow."
        )

    def redact(self, text: str, limit: int) -> str:
        """Text that is fit to store and to log: a session id is a credential."""
        return storable(without_session(text, self.session), limit)

    @property
    def store_name(self) -> str | None:
        return None

    @property
    def attempt_ref(self) -> AttemptRef | None:
        """None outside any attempt, and once it has ended by itself."""
        return None

    @property
    def is_stopped(self) -> bool:
        """Whether this process knows that the attempt was cancelled, timed out or superseded."""
        return False

    def report(self, fraction: float, message: str | None) -> None:
        """Pass progress on. A call that runs in place has nobody to tell."""

    def follow_up(self, call: CheckedCall, submission: Submission) -> Any:
        return submission


running_job: ContextVar[CurrentJob | None] = ContextVar("asyncq_job", default=None)
ambient_session: ContextVar[str | None] = ContextVar("asyncq_session")
# Hooks are not stopped with the handler, and may want to enqueue a word of how it ended.
handler_is_over: ContextVar[bool] = ContextVar("asyncq_handler_is_over", default=False)


def without_session(text: str, session: str | None) -> str:
    # A shorter one would match ordinary words.
    return text.replace(session, "<session>") if session and len(session) >= 6 else text


def current_job() -> CurrentJob:
    """The job whose handler, or hook, is calling."""
    job = running_job.get()
    if job is None:
        raise UsageError(
            "current_job() works only inside a task. To try a task, await its call: "
            "`await my_task(...)`."
        )
    return job


def running_attempt(store: str) -> AttemptRef | None:
    """The attempt whose handler is calling, if its job is in that store and it has not ended."""
    job = running_job.get()
    if job is None or job.store_name != store or handler_is_over.get():
        return None
    return job.attempt_ref


def submit(
    calls: Iterable[Any], given: JobOptions, verb: str, store: str | None = None
) -> Submission:
    """Check an enqueue's calls and options, and add what is ambient."""
    if (key := given.get("idempotency_key")) is None:
        return with_options(drafts_of(calls, verb, store), given, verb, store)
    listed: Any = list(calls) if isinstance(calls, Iterable) else calls
    drafts, options = with_options(drafts_of(listed, verb, store), given, verb, store)
    return Submission(
        drafts, options._replace(idempotency=idempotency_of(key, listed) if drafts else None)
    )


def with_options(
    drafts: list[Draft], given: JobOptions, verb: str, store: str | None
) -> Submission:
    job = running_job.get()
    if job and job.is_stopped and not handler_is_over.get():
        raise AttemptStopped(ref.job if (ref := job.attempt_ref) else job.id)
    session = ambient_session.get(job.session if job else None)
    options = to_options(given, verb, store, job.group if job else None, session)
    for draft in drafts if options.session is None else ():
        if draft.policy.as_user:
            raise SessionMissing(
                f"Task {draft.policy.task!r} runs as a user, so it needs a session. "
                f"Pass session= to {verb}(), or call it inside `with queue.session(id):`."
            )
    return Submission(drafts, options)


def submit_alone(call: CheckedCall, given: JobOptions, store: str) -> Submission:
    """A call that nothing ambient belongs to, as in a schedule."""
    return Context().run(submit, [call], given, "schedule", store)
