"""`asyncq limit`, `throttle` and `weight`."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

from asyncq.cli.common import run, url_option
from asyncq.cli.options import duration, given
from asyncq.values.checks import printable
lazy from asyncq import Concurrency, Queue, Rate

type _Pace = tuple[float, float]  # a count, and its seconds


def _pace(text: str) -> _Pace:
    count, _, per = text.partition("/")
    with suppress(ValueError):
        seconds = duration(f"1{per}" if per.isalpha() else per)
        if 0 < float(count) < math.inf and seconds:
            return float(count), seconds
    raise ValueError(f"{text!r} is no rate; write 5/s, 100/h or 500000/60s.")


def _size_options[Command: Callable[..., Any]](command: Command) -> Command:
    positive = click.IntRange(1)
    for option in (
        click.option("--concurrency", type=positive, metavar="N", help="How many may run at once."),
        click.option("--burst", type=positive, metavar="N", help="The rate's burst.  [default: 1]"),
        click.option(
            "--rate", "pace", type=_pace, metavar="COUNT/TIME", help="Such as 5/s or 500000/60s."
        ),
    ):
        command = option(command)
    return command


def _flow_options[Command: Callable[..., Any]](command: Command) -> Command:
    command = click.option("--group", metavar="NAME", help="For this group.")(command)
    return click.option("--task", metavar="NAME", help="For this task.")(command)


@click.command()
@click.argument("name")
@_size_options
@click.option("--lift", is_flag=True, help="Undo an earlier change.")
@click.option("--key", metavar="KEY", help="Only for this key.")
@url_option
def limit(
    name: str,
    pace: _Pace | None,
    burst: int | None,
    concurrency: int | None,
    lift: bool,
    key: str | None,
) -> None:
    """Resize a named rate or concurrency limit, on all workers.

    Without --key, the size is for all keys that have none of their own.
    """
    rate = _rate(pace, burst)
    if sum(map(bool, (rate, concurrency, lift))) != 1:
        raise click.UsageError("Give limit one of --rate, --concurrency and --lift.")
    size = Concurrency(concurrency) if concurrency else rate
    run(lambda queue: queue.set_limit(name, size, key=key))
    which = name if key is None else f"{name} for key {key}"
    click.echo(printable(f"Set {which} to {size}." if size else f"Lifted the size set on {which}."))


@click.command()
@_flow_options
@_size_options
@url_option
def throttle(pace: _Pace | None, burst: int | None, concurrency: int | None, **flow: Any) -> None:
    """Limit a task or a group, on top of the code's limits.

    It replaces the earlier throttle. With neither --rate nor --concurrency, it lifts that.
    """
    whose, rate = _name_of("throttle", flow), _rate(pace, burst)
    run(lambda queue: queue.throttle(rate=rate, concurrency=concurrency, **flow))
    if sizes := [str(size) for size in (rate, concurrency and Concurrency(concurrency)) if size]:
        _report(f"Throttled {whose} to {' and '.join(sizes)}.", flow)
    else:
        _report(f"Lifted the throttle of {whose}.", flow)


@click.command()
@click.argument("shares", metavar="WEIGHT", type=float)
@_flow_options
@url_option
def weight(shares: float, **flow: Any) -> None:
    """Give a task or a group more or less of the slots and of shared rates.

    The default is 1. A task's weight applies to its jobs that have no group.
    """
    whose = _name_of("weight", flow)
    run(lambda queue: queue.set_weight(shares, **flow))
    _report(f"Set the weight of {whose} to {shares:g}.", flow)


def _rate(pace: _Pace | None, burst: int | None) -> Rate | None:
    if burst and not pace:
        raise click.UsageError("--burst needs a --rate.")
    return Rate(*pace, burst=burst or 1) if pace else None


def _name_of(command: str, flow: dict[str, Any]) -> str:
    if len(chosen := given(flow)) != 1:
        raise click.UsageError(f"Give {command} either --task or --group.")
    [(kind, name)] = chosen.items()
    return f"{kind} {name}"


def _report(done: str, flow: dict[str, Any]) -> None:
    """A setting may come before the first job, so an unknown name is no error."""

    async def has_jobs(queue: Queue) -> bool:
        return bool(await queue.jobs(limit=1, **given(flow)))

    [kind] = given(flow)
    hint = "" if run(has_jobs) else f" The store has no job of that {kind}; check its spelling."
    click.echo(printable(done + hint))
