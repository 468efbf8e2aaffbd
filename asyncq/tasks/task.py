"""Tasks, and the calls that are made from them."""

import difflib
import functools
import inspect
import json
import random
import sys
import warnings
from collections.abc import Callable, Coroutine, Generator, Mapping, Sequence
from typing import Any, Literal, TypedDict

from asyncq.tasks.batches import BatchHandler, Batching, ItemSignature
from asyncq.tasks.coroutines import CoroutineProxy
from asyncq.tasks.drafting import CheckedCall
from asyncq.tasks.importing import Address, address_of
from asyncq.tasks.in_place import run_call
from asyncq.tasks.signature import Handler, Signature
from asyncq.tasks.wrappers import innermost
from asyncq.values.checks import check_integer, check_name, digest
from asyncq.values.drafts import Draft, Policy
from asyncq.values.errors import InvalidArguments, UsageError, bad_option
from asyncq.values.keys import Key, KeyLike, exact_key, limit_key
from asyncq.values.limits import (
    COST,
    Concurrency,
    Ordered,
    Rate,
    as_rates,
    check_agreement,
    check_cost,
    to_limit,
)
from asyncq.values.times import HOUR, SECOND, Duration, duration


class WorkflowOptions(TypedDict, total=False):
    name: str | None
    aliases: Sequence[str]
    timeout: Duration | None
    rerun: bool
    priority: int
    rate: Rate | Sequence[Rate] | None
    concurrency: int | Concurrency | Sequence[Concurrency] | None
    max_waiting: int | None
    unique: bool | KeyLike
    debounce: Duration | None
    debounce_max: Duration | None
    ordered: bool | KeyLike | Ordered
    expires: Duration | None
    keep: Duration | None
    as_user: bool
    on_finished: Task[Any, Any] | None


class TaskOptions(WorkflowOptions, total=False):
    retries: int
    backoff: Duration | Callable[[int], Duration]
    executor: Literal["thread", "process"] | None


_new_draft = functools.partial(tuple.__new__, Draft)  # much quicker than Draft(...)
_UNSTARTED = {"cr_state": inspect.CORO_CREATED, "cr_running": False, "cr_await": None}


class Call[R](CheckedCall, CoroutineProxy[R]):
    """A task with checked arguments. Enqueue it, or await it to run it here or as a step."""

    __slots__ = ("_running",)

    task: Task[Any, Any]
    _running: Coroutine[Any, Any, R]

    def __init__(self, task: Task[Any, R], draft: Draft, handles: Mapping[int, Any] | None) -> None:
        self.task = task
        self.draft = draft
        self.handles = handles
        self.used = False

    def __await__(self) -> Generator[Any, None, R]:
        self.used = True
        return run_call(self).__await__()

    def _coroutine(self) -> Coroutine[Any, Any, R]:
        if not hasattr(self, "_running"):
            self.used, self._running = True, run_call(self)
        return self._running

    def _inspect(self, name: str) -> Any:
        if hasattr(self, "_running"):
            return getattr(self._running, name)
        return _UNSTARTED[name] if name in _UNSTARTED else object.__getattribute__(self, name)

    def __repr__(self) -> str:
        return f"<call of {self.task.name}>"

    def __del__(self) -> None:
        if not self.used:
            name = self.task.name
            warnings.warn(
                f"The call of task {name!r} was never awaited or enqueued. "
                f"Write `await queue.enqueue({name}(...))`, or `await {name}(...)` to run it here.",
                RuntimeWarning,
                stacklevel=2,
            )


class Task[**P, R]:
    """A function that a queue can run. Calling it builds a `Call`."""

    def __init__(
        self,
        fn: Callable[..., Any],
        options: TaskOptions,
        is_workflow: bool = False,
        batching: Batching | None = None,
    ) -> None:
        _check_definition(fn, options)
        if is_workflow:
            _check_workflow(fn, options)
        self.is_workflow = is_workflow
        functools.update_wrapper(self, fn, updated=())
        self.fn: Callable[P, Any] = fn
        self.name = _name(fn, options.get("name"))
        self.names = (self.name, *_aliases(self.name, options.get("aliases", ())))
        self.first_name = self.names[len(self.names) > 1]
        self.signature = (ItemSignature if batching else Signature)(self.name, fn, _local_names(fn))
        self.handler = handler_of(self.signature)
        self.batch = batching.size if batching else None
        self.keep = None if (keep := options.get("keep")) is None else duration("keep", keep)
        self.retries = check_integer("retries", options.get("retries", 0 if is_workflow else 10), 0)
        self.timeout = _optional_duration(options, "timeout")
        self._backoff = options.get("backoff", default_backoff)
        if not callable(self._backoff):
            duration("backoff", self._backoff)
        self.is_async = inspect.iscoroutinefunction(fn)
        self.executor = _executor(options.get("executor"), self.is_async)
        self.address = _address(fn, self.name) if self.executor == "process" else None
        self.on_finished = _check_on_finished(options.get("on_finished"))

        sources: list[Rate | Concurrency] = [
            *as_rates(options.get("rate")),
            *_concurrencies(options),
        ]
        self.limits = {source: to_limit(source, self.name) for source in sources}
        check_agreement({}, self.limits.values())
        self.keys = [self._key(source.key) for source in self.limits if source.key is not None]
        self.batch_key = self._key(batching.key) if batching and batching.key else None
        self.keys += [self.batch_key] if self.batch_key else []
        rates = [source for source in self.limits if isinstance(source, Rate)]
        self.costs = [self._key(rate.cost) for rate in rates if rate.cost is not None]
        self.order = _order(options.get("ordered"))
        self._order_key = self._key(self.order.key) if self.order and self.order.key else None
        unique = options.get("unique") or options.get("debounce") is not None
        self.unique: bool | Key = unique if isinstance(unique, bool) else self._key(unique)
        self.policy = self._policy(options)
        self._check_combination()
        # As a step, it could have to wait for what a workflow holds until that ends.
        self.may_need_own_permit = (
            (is_workflow and bool(self.unique))
            or bool(self.order)
            or any(
                not limit.interval and (limit.shared or is_workflow)
                for limit in self.limits.values()
            )
        )

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> Call[R]:
        handles: dict[int, Any] = {}
        values, text = self.signature.encode(args, kwargs, handles)
        try:
            keys = (
                json.dumps(self.limit_keys(values), sort_keys=True)
                if self.keys or self.costs
                else None
            )
            twin = self._twin(values, text) if self.unique else None
            line = self._line(self.order, values) if self.order else None
        except InvalidArguments as error:
            raise InvalidArguments(f"Bad key for {self.name}(). {error}") from error.__cause__
        parents = tuple(handle.ref for handle in handles.values()) if handles else ()
        return Call(
            self, _new_draft((self.policy, text, keys, twin, parents, line)), handles or None
        )

    def __repr__(self) -> str:
        return f"<task {self.name}>"

    def limit_keys(self, values: dict[str, Any]) -> dict[str, str]:
        values = self.signature.with_defaults(values)
        keys: dict[str, str] = {}
        for key in self.keys:
            if keys.setdefault(key.id, text := limit_key(key.value(values))) != text:
                raise UsageError(
                    f"Two key functions of task {self.name!r} have the same code but give "
                    "different keys, so they cannot be told apart. Wrap one of them in a lambda."
                )
        for cost in self.costs:
            keys[COST + cost.id] = repr(_cost(cost.value(values)))
        return keys

    def backoff(self, attempt: int) -> int:
        """The wait after that failed attempt, in microseconds."""
        backoff = self._backoff
        return duration("backoff", backoff(attempt) if callable(backoff) else backoff)

    def _twin(self, values: dict[str, Any], text: str) -> str:
        if isinstance(self.unique, Key):
            key = exact_key(self.unique.value(self.signature.with_defaults(values)))
        else:
            key = self.signature.fingerprint(values, text)
        # By its first name, so that jobs from before a renaming are its twins still.
        return digest(f"{self.first_name}\0{key}")

    def _line(self, order: Ordered, values: dict[str, Any]) -> str:
        key = self._order_key and limit_key(
            self._order_key.value(self.signature.with_defaults(values))
        )
        return digest(repr((order.name, None if order.name else self.first_name, key)))

    def _check_combination(self) -> None:
        if self.order and (self.unique or self.batch):
            other = "a batch" if self.batch else "unique or debounce"
            raise UsageError(
                f"Task {self.name!r} cannot combine ordered with {other}: jobs that run one at a "
                "time in order can neither merge nor run together. Remove one of them."
            )
        if self.batch and self.policy.as_user:
            raise UsageError(f"Batch task {self.name!r} cannot be as_user: a batch has many users.")

    def _key(self, source: KeyLike) -> Key:
        key = Key(source)
        key.check_against(self.name, self.signature.names)
        return key

    def _policy(self, options: TaskOptions) -> Policy:
        debounce = _optional_duration(options, "debounce") or 0
        debounce_max = _optional_duration(options, "debounce_max") or 10 * debounce
        if debounce_max and not 0 < debounce <= debounce_max:
            raise UsageError("debounce_max needs a debounce, and cannot be shorter than it.")
        max_waiting = options.get("max_waiting")
        other = self.on_finished
        return Policy(
            task=self.name,
            priority=check_integer("priority", options.get("priority", 0)),
            rerun=bool(options.get("rerun", True)),
            as_user=bool(options.get("as_user")),
            debounce=debounce,
            debounce_max=debounce_max,
            max_waiting=max_waiting and check_integer("max_waiting", max_waiting, 1),
            on_finished=json.dumps([other.signature.names[0], other.policy]) if other else None,
            twins_differ=isinstance(self.unique, Key),
            is_workflow=self.is_workflow,
            is_batch=bool(self.batch),
            expires=_optional_duration(options, "expires"),
            halts=bool(self.order and self.order.halt),
        )


def handler_of(signature: Signature) -> Handler:
    return BatchHandler(signature) if isinstance(signature, ItemSignature) else signature


def default_backoff(attempt: int) -> float:
    seconds = 2.0 * 4 ** min(attempt - 1, 10)
    return min(seconds, HOUR / SECOND) * random.uniform(0.8, 1.0)


def _optional_duration(options: Mapping[str, Any], name: str) -> int | None:
    value = options.get(name)
    return None if value is None else duration(name, value, positive=True)


def _cost(value: Any) -> float:
    try:
        return check_cost("A cost", value)
    except UsageError as error:
        raise InvalidArguments(str(error)) from None


def _order(given: Any) -> Ordered | None:
    if given is None or isinstance(given, bool):
        return Ordered() if given else None
    return given if isinstance(given, Ordered) else Ordered(given)


def _check_definition(fn: Any, options: TaskOptions) -> None:
    for name in options:
        if name not in TaskOptions.__annotations__:
            nearest = difflib.get_close_matches(name, TaskOptions.__annotations__, 1, 0)[0]
            raise UsageError(f"A task has no option {name!r}. Did you mean {nearest!r}?")
    if options.get("max_waiting") == 0:
        raise bad_option("max_waiting", "1 or more", 0)
    if isinstance(fn, Task):
        raise UsageError(f"{fn.name!r} is a task already. Write queue.include({fn.name}).")
    if not callable(fn):
        raise UsageError(f"@task takes options by name, such as @task(name={fn!r:.50}).")
    if inspect.isgeneratorfunction(fn) or inspect.isasyncgenfunction(fn):
        raise UsageError(
            f"{innermost(fn).__name__}() is a generator, so it cannot be a task. Remove `yield`."
        )


def _check_workflow(fn: Any, options: TaskOptions) -> None:
    for name in options.keys() - WorkflowOptions.__annotations__.keys():
        raise UsageError(f"A workflow takes no {name}=. Give that to the tasks of its steps.")
    if not inspect.iscoroutinefunction(fn):
        raise UsageError("A workflow must be an `async def`. Put blocking code in its steps.")


def _name(fn: Any, given: str | None) -> str:
    if given is None and not hasattr(fn, "__name__"):
        raise UsageError(f"A {type(fn).__name__} has no name of its own. Give the task a name=.")
    return check_name("A task's name", fn.__name__ if given is None else given)


def _aliases(name: str, given: Any) -> list[str]:
    if isinstance(given, str) or not isinstance(given, Sequence):
        raise bad_option("aliases", "a list of the task's earlier names, oldest first", given)
    aliases = dict.fromkeys(check_name("An alias", alias) for alias in given)
    return [alias for alias in aliases if alias != name]


def _executor(executor: str | None, is_async: bool) -> str | None:
    if executor is None:
        return None if is_async else "thread"
    if executor != "process" and (executor != "thread" or is_async):
        raise bad_option("executor", '"process", or "thread" for a plain function', executor)
    return executor


def _address(fn: Any, name: str) -> Address:
    if address := address_of(fn, f"the task {name!r}"):
        return address
    raise UsageError(
        'A task with executor="process" must be importable. Define it at the top of a module.'
    )


def _concurrencies(options: TaskOptions) -> list[Concurrency]:
    value = options.get("concurrency")
    given = [] if value is None else value if isinstance(value, Sequence) else [value]
    return [limit if isinstance(limit, Concurrency) else Concurrency(limit) for limit in given]


def _check_on_finished(other: Any) -> Task[Any, Any] | None:
    if other is None:
        return None
    if not isinstance(other, Task):
        raise bad_option("on_finished", "a task", other)
    names, defaults = other.signature.names, other.signature.defaults
    if not names or any(name not in defaults for name in names[1:]):
        raise UsageError(f"on_finished task {other.name!r} must take one argument: a JobInfo.")
    if other.keys or other.costs or other.order or isinstance(other.unique, Key):
        raise UsageError(
            f"on_finished task {other.name!r} cannot use a key or an order, because a process "
            "without its code may have to enqueue it. Enqueue such a task from it."
        )
    return other


def _local_names(fn: Any) -> Mapping[str, Any]:
    """The classes around a nested function, which its string annotations may name."""
    names: dict[str, Any] = {}
    scopes = getattr(innermost(fn), "__qualname__", "").split(".<locals>.")[:-1]
    frame: Any = sys._getframe()
    while scopes and frame is not None:
        if frame.f_code.co_name in (scope.split(".")[-1] for scope in scopes):
            names = {k: v for k, v in frame.f_locals.items() if callable(v)} | names
        frame = frame.f_back
    return names
