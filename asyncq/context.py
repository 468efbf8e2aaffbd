"""What is ambient at an enqueue: the current job, the current session and the current trace."""

from collections.abc import Iterable, Mapping
from contextvars import Context, ContextVar
from datetime import datetime
from typing import Any, SupportsFloat, TypedDict, Unpack

from asyncq.checks import MAX_NAME, check_integer, check_name, real_number, storable
from asyncq.drafts import AttemptRef, Draft, Options, Ref, Submission
from asyncq.errors import AttemptStopped, UsageError, bad_option
from asyncq.payloads import Handle
from asyncq.tasks import Call, Task
from asyncq.times import Duration, duration, instant
from asyncq.tracing import current_trace


class JobOptions(TypedDict, total=False):
    after: Handle | int | Iterable[Handle | int] | None
    delay: Duration | None
    at: datetime | None
    group: str | None
    priority: int | None
    session: str | None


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

    def then(self, call: Call[Any], /, **options: Unpack[JobOptions]) -> None:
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

    def follow_up(self, call: Call[Any], submission: Submission) -> Any:
        return submission


running_job: ContextVar[CurrentJob | None] = ContextVar("asyncq_job", default=None)
ambient_session: ContextVar[str | None] = ContextVar("asyncq_session")
# Hooks are not stopped with the handler, and may want to enqueue a word of how it ended.
handler_is_over: ContextVar[bool] = ContextVar("asyncq_handler_is_over", default=False)

_NO_OPTIONS = Options()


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


def drafts_of(calls: Iterable[Any], verb: str, store: str | None) -> list[Draft]:
    drafts: list[Draft] = []
    try:
        if not hasattr(calls, "__iter__"):
            if isinstance(calls, Call):
                calls.used = True
            raise UsageError(
                f"{verb}() takes an iterable of calls, such as [reindex(1), reindex(2)]."
            )
        for call in calls:
            if type(call) is not Call:
                raise _not_a_call(call, verb)
            call.used = True
            drafts.append(call.draft)
            if call.handles:
                _refs(call.handles.values(), store)
    except BaseException:
        for call in calls if isinstance(calls, list | tuple) else ():
            if type(call) is Call:
                call.used = True  # the error says it all; spare a warning for each of the rest
        raise
    return drafts


def with_options(
    drafts: list[Draft], given: JobOptions, verb: str, store: str | None
) -> Submission:
    options = _options(given, verb, store)
    for draft in drafts if options.session is None else ():
        if draft[0].as_user:
            raise UsageError(
                f"Task {draft[0].task!r} runs as a user, so it needs a session. "
                f"Pass session= to {verb}(), or call it inside `with queue.session(id):`."
            )
    return Submission(drafts, options)


def submit_alone(call: Call[Any], store: str) -> Submission:
    """A call that nothing ambient belongs to, as in a schedule."""
    return Context().run(submit, [call], {}, "schedule", store)


def _options(given: JobOptions, verb: str, store: str | None) -> Options:
    job = running_job.get()
    if job and job.is_stopped and not handler_is_over.get():
        raise AttemptStopped(ref.job if (ref := job.attempt_ref) else job.id)
    session = ambient_session.get(job.session if job else None)
    batch = verb in ("enqueue_many", "chain")
    if not (given or job or session or batch):
        return _NO_OPTIONS
    if not given.keys() <= JobOptions.__annotations__.keys():
        _check_strays(given, verb)
    after, delay, at = given.get("after"), given.get("delay"), given.get("at")
    group, priority, own_session = given.get("group"), given.get("priority"), given.get("session")
    if delay is not None and at is not None:
        raise UsageError("Give either delay or at, not both.")
    if own_session is not None:
        session = check_name("session", own_session)
    return Options(
        () if after is None else _refs(after, store),
        0 if delay is None else duration("delay", delay),
        None if at is None else instant("at", at),
        (job.group if job else None) if group is None else check_name("group", group),
        None if priority is None else check_integer("priority", priority),
        session,
        current_trace() if verb == "then" else None,
        batch,
        verb == "chain",
    )


def _check_strays(given: Mapping[str, Any], verb: str) -> None:
    if given.get("connection") is not None:
        raise UsageError(f"Here {verb}() cannot take a connection. Use `await queue.enqueue()`.")
    known = [*JobOptions.__annotations__, "connection"]
    for name in given.keys() - known:
        raise UsageError(f"{verb}() has no option {name!r}. The options are {', '.join(known)}.")


def _refs(after: Any, store: str | None) -> tuple[Ref, ...]:
    several = isinstance(after, Iterable) and not isinstance(after, str | bytes)
    refs = []
    for parent in after if several else [after]:
        if not hasattr(parent, "ref"):
            refs.append((check_integer("after (a job or its id)", parent), None))
        elif store in (None, parent.store_name):
            refs.append(parent.ref)
        else:
            raise UsageError(f"A job cannot wait for {parent}, which is in another store.")
    return tuple(refs)


def _not_a_call(thing: Any, verb: str) -> UsageError:
    if isinstance(thing, Task):
        return UsageError(
            f"{verb}() takes a call, but got the task {thing.name!r} itself. "
            f"Write {thing.name}({', '.join(thing.signature.names)})."
        )
    if hasattr(thing, "cr_code"):
        thing.close()
        return UsageError(
            f"{verb}() takes a call, but got a coroutine. "
            f"Decorate {thing.__name__}() with @queue.task."
        )
    hint = " For several calls, use enqueue_many()." if verb == "enqueue" else ""
    return UsageError(
        f"{verb}() takes a call of a task, such as reindex(7), "
        f"but got {type(thing).__name__}.{hint}"
    )
