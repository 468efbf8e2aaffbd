"""Limits as users write them, and as the store knows them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

from asyncq.values.checks import check_integer, check_name, digest, real_number, shorten
from asyncq.values.errors import AsyncqError, UsageError, bad_option
from asyncq.values.keys import Key, KeyLike
from asyncq.values.times import NEVER, SECOND, Duration, duration

FINE = 10**9  # parts of a microsecond, so that a rate of millions a second is exact too
COST = "$"  # how the id of a cost begins, among a job's keys


@dataclass(frozen=True)
class Rate:
    """At most `count` permits each `per` seconds: a ticker, or with `burst` a token bucket.

    A start spends one permit, or as many as the key `cost` gives.
    """

    count: float
    per: Duration = 1.0
    _: KW_ONLY
    burst: int = 1
    key: KeyLike | None = None
    name: str | None = None
    cost: KeyLike | None = None
    interval: int = field(init=False, repr=False)
    step: int = field(init=False, repr=False)

    def __post_init__(self) -> None:
        if not 0 < (count := real_number(self.count)) < NEVER:
            raise bad_option("A rate's count", "a number above 0", self.count)
        object.__setattr__(self, "burst", check_integer("A rate's burst", self.burst, 1))
        interval = duration("A rate's per", self.per, positive=True) / count
        if interval * self.burst > NEVER / 4:
            raise UsageError("This rate is too slow: it must refill within 30,000 years.")
        _check_key_and_name(self.key, self.name)
        _check_key_and_name(self.cost, None)
        object.__setattr__(self, "interval", math.ceil(interval))
        object.__setattr__(self, "step", math.ceil(round(interval * FINE, 3)) or 1)

    @classmethod
    def every(
        cls,
        per: Duration,
        *,
        burst: int = 1,
        key: KeyLike | None = None,
        name: str | None = None,
        cost: KeyLike | None = None,
    ) -> Rate:
        """One start each `per` seconds."""
        return cls(1, per, burst=burst, key=key, name=name, cost=cost)

    def __str__(self) -> str:
        seconds = duration("per", self.per) / SECOND
        burst = f", burst {self.burst}" if self.burst > 1 else ""
        return f"{float(self.count):.10g} per {seconds:g} s{burst}"


@dataclass(frozen=True)
class Concurrency:
    """At most `n` attempts running at once."""

    n: int
    key: KeyLike | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "n", check_integer("concurrency", self.n, 1))
        _check_key_and_name(self.key, self.name)

    def __str__(self) -> str:
        return f"{self.n} at once"


@dataclass(frozen=True)
class Ordered:
    """Jobs with one `key` run one at a time, in order. Tasks share an order by its `name`.

    With `halt`, a job that fails holds up the later ones until it is retried or deleted.
    """

    key: KeyLike | None = None
    name: str | None = None
    halt: bool = True

    def __post_init__(self) -> None:
        _check_key_and_name(self.key, self.name)


class Snooze(AsyncqError):
    """Raise it in a handler to put the job back at no attempt. `hold` closes that rate as long."""

    def __init__(self, duration: Duration, hold: Rate | None = None) -> None:
        super().__init__(duration, hold)
        self.duration = duration
        self.hold = hold
        self.microseconds = _snooze_time(duration)
        if hold is not None and not isinstance(hold, Rate):
            raise bad_option("Snooze's hold", "a Rate", hold)


def _snooze_time(value: Duration) -> int:
    return duration("Snooze's duration", value)


def _check_key_and_name(key: KeyLike | None, name: str | None) -> None:
    if key is not None:
        Key(key)
    if name is not None:
        check_name("A limit's name", name)


def as_rates(value: Any) -> tuple[Rate, ...]:
    rates = () if value is None else value if isinstance(value, Sequence) else (value,)
    if not all(isinstance(rate, Rate) for rate in rates):
        raise bad_option("rate", "a Rate or a list of them, such as Rate(10, per=60)", value)
    return tuple(rates)


class Limit(NamedTuple):
    """A `Rate` or a `Concurrency` as the store knows it, free of the user's code."""

    id: str
    label: str
    size: int  # a rate's burst, or how many may run at once
    interval: int  # from one permit to the next, rounded up; 0 for a concurrency
    key_id: str | None
    shared: bool
    step: int = 0  # the interval exactly, in `FINE` parts
    cost_id: str | None = None
    changes: tuple[tuple[int, int, int], ...] = ()  # at run time: when, and from what size and step

    @property
    def named(self) -> bool:
        return self.id.startswith(("rate:", "concurrency:"))

    def gate(self, key: str | None) -> str:
        """The name of one key's allowance."""
        return self.id if key is None else f"{self.id}\x1f{key}"


class BatchSize(NamedTuple):
    size: int
    wait: int  # for so many jobs


def to_limit(source: Rate | Concurrency, task: str | None = None) -> Limit:
    """Identify a limit by its name, or else by its shape and its task, until a worker joins."""
    if isinstance(source, Rate):
        kind, size, interval, step = "rate", source.burst, source.interval, source.step
        cost_id = None if source.cost is None else COST + Key(source.cost).id
    else:
        kind, size, interval, step, cost_id = "concurrency", source.n, 0, 0, None
    key_id = None if source.key is None else Key(source.key).id
    shape = digest(f"{size} {interval} {key_id}")[:8]
    if source.name is not None:
        identity, label = f"{kind}:{source.name}", f"the {kind} {source.name!r}"
    elif task is not None:
        identity, label = f"{kind}#{shape}:{task}", f"the {kind} of {task!r}"
    else:
        identity, label = f"{kind}#{shape}", f"the queue's {kind}"
    shared = source.name is not None or task is None
    label = f"{label} ({source})"
    return Limit(shorten(identity, 200), label, size, interval, key_id, shared, step, cost_id)


def check_cost(what: str, value: Any) -> float:
    if not 0 <= (number := real_number(value)) < math.inf:
        raise bad_option(what, "a finite number, 0 or more", value)
    return number


def _shape(limit: Limit) -> tuple[int, int, bool]:
    return limit.size, limit.step, limit.key_id is None


def check_agreement(known: dict[str, Limit], limits: Iterable[Limit]) -> None:
    """Add `limits` to `known`, refusing two different ones under one name."""
    for limit in limits:
        if limit.shared:
            other = known.setdefault(limit.id, limit)
            if _shape(other) != _shape(limit):
                raise UsageError(
                    f"Two different limits have one name: {other.label} and {limit.label}, or "
                    "only one of them has a key. Define the limit once and use it in both places."
                )
