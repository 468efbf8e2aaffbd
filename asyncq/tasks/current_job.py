"""The job that a handler is running, and what an enqueue takes over from its surroundings."""

from collections.abc import Iterable
from contextvars import Context, ContextVar
from datetime import datetime
from typing import Any, SupportsFloat, Unpack

from asyncq.tasks.drafting import CheckedCall, JobOptions, drafts_of, to_options
from asyncq.values.checks import MAX_NAME, real_number, storable
from asyncq.values.drafts import AttemptRef, Draft, Submission
from asyncq.values.errors import AttemptStopped, SessionMissing, UsageError, bad_option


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

    def redact(self, text: str, limit: int) -> str:
        """Text that is fit to store and to log: a session id is a credential."""
        if self.session and len(self.session) >= 6:  # shorter ones would match ordinary words
            text = text.replace(self.session, "<session>")
        return storable(text, limit)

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
    return with_options(drafts_of(calls, verb, store), given, verb, store)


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


def submit_alone(call: CheckedCall, store: str) -> Submission:
    """A call that nothing ambient belongs to, as in a schedule."""
    return Context().run(submit, [call], {}, "schedule", store)
