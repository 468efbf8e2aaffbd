"""From the calls and options of an enqueue to the plain data that the store takes."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Protocol, TypedDict

from asyncq.tasks.codec import Handle
from asyncq.tasks.signature import Signature
from asyncq.tasks.tracing import current_trace
from asyncq.values.checks import check_integer, check_name, digest, shorten
from asyncq.values.drafts import Draft, Idempotency, JobRef, Options
from asyncq.values.errors import UsageError
from asyncq.values.times import Duration, duration, instant

_NO_OPTIONS = Options()


class Definition(Protocol):
    """A `Task`, seen from below."""

    name: str
    first_name: str
    signature: Signature
    is_async: bool


class CheckedCall:
    """The data of a `Call`."""

    __slots__ = ("draft", "handles", "task", "used")

    task: Definition
    draft: Draft
    handles: Mapping[int, Any] | None  # the jobs among its arguments
    used: bool


class JobOptions(TypedDict, total=False):
    after: Handle | int | Iterable[Handle | int] | None
    delay: Duration | None
    at: datetime | None
    group: str | None
    priority: int | None
    session: str | None
    expires: Duration | datetime | None
    idempotency_key: str | None


def drafts_of(calls: Iterable[Any], verb: str, store: str | None) -> list[Draft]:
    drafts: list[Draft] = []
    try:
        if not hasattr(calls, "__iter__"):
            if isinstance(calls, CheckedCall):
                calls.used = True
            raise UsageError(
                f"{verb}() takes an iterable of calls, such as [reindex(1), reindex(2)]."
            )
        for call in calls:
            if not isinstance(call, CheckedCall):
                raise _not_a_call(call, verb)
            call.used = True
            drafts.append(call.draft)
            if call.handles:
                _refs(call.handles.values(), store)
    except BaseException:
        for call in calls if isinstance(calls, list | tuple) else ():
            if isinstance(call, CheckedCall):
                call.used = True  # the error says it all; spare a warning for each of the rest
        raise
    return drafts


def to_options(
    given: JobOptions, verb: str, store: str | None, group: str | None, session: str | None
) -> Options:
    """`group` and `session` are those that apply if none is given."""
    batch = verb in ("enqueue_many", "chain")
    if not (given or group or session or batch or verb == "then"):
        return _NO_OPTIONS
    if not given.keys() <= JobOptions.__annotations__.keys():
        _check_strays(given, verb)
    after, delay, at = given.get("after"), given.get("delay"), given.get("at")
    own_group, own_session, priority = (
        given.get("group"),
        given.get("session"),
        given.get("priority"),
    )
    expires = given.get("expires")
    if delay is not None and at is not None:
        raise UsageError("Give either delay or at, not both.")
    return Options(
        after=() if after is None else _refs(after, store),
        delay=0 if delay is None else duration("delay", delay),
        at=None if at is None else instant("at", at),
        group=group if own_group is None else check_name("group", own_group),
        priority=None if priority is None else check_integer("priority", priority),
        session=session if own_session is None else check_name("session", own_session),
        trace=current_trace() if verb == "then" else None,
        batch=batch,
        chain=verb == "chain",
        expires=None
        if expires is None or isinstance(expires, datetime)
        else duration("expires", expires),
        expires_at=instant("expires", expires) if isinstance(expires, datetime) else None,
    )


def idempotency_of(key: str, calls: Sequence[CheckedCall]) -> Idempotency:
    # By their first names, so that a renaming changes nothing.
    prints = [
        (call.task.first_name, call.task.signature.fingerprint_of(call.draft.args, call.handles))
        for call in calls
    ]
    scope, fingerprint = shorten(prints[0][0], 100), digest(repr(prints))[:20]
    return Idempotency(stored_key(key), scope, fingerprint)


def stored_key(key: str) -> str:
    """Not a digest, so that keys which rise with time lie together in the index."""
    return shorten(check_name("idempotency_key", key), 100)


def _check_strays(given: Mapping[str, Any], verb: str) -> None:
    if given.get("connection") is not None:
        raise UsageError(f"Here {verb}() cannot take a connection. Use `await queue.enqueue()`.")
    known = [*JobOptions.__annotations__, "connection"]
    for name in given.keys() - known:
        raise UsageError(f"{verb}() has no option {name!r}. The options are {', '.join(known)}.")


def _refs(after: Any, store: str | None) -> tuple[JobRef, ...]:
    several = isinstance(after, Iterable) and not isinstance(after, str | bytes)
    refs = []
    for parent in after if several else [after]:
        if not hasattr(parent, "ref"):
            refs.append(JobRef(check_integer("after (a job or its id)", parent)))
        elif store in (None, parent.store_name):
            refs.append(parent.ref)
        else:
            raise UsageError(f"A job cannot wait for {parent}, which is in another store.")
    return tuple(refs)


def _not_a_call(thing: Any, verb: str) -> UsageError:
    if isinstance(getattr(thing, "signature", None), Signature):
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
