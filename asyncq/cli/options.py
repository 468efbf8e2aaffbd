"""Options and value types that several commands take."""

import math
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any
lazy import json

import click

job_id = click.IntRange(1, 2**63 - 1)
job_id.name = "job id"

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def duration(text: str) -> float:
    """Seconds, from a bare number or one with a unit."""
    unit = _UNITS.get(text[-1:])
    with suppress(ValueError):
        if 0 <= (seconds := float(text[:-1]) * unit if unit else float(text)) < math.inf:
            return seconds
    raise ValueError(f"{text!r} is no duration; write 90, 90s, 15m, 12h or 7d.")


def instant(text: str) -> datetime:
    with suppress(ValueError):
        if (parsed := datetime.fromisoformat(text)).tzinfo:
            return parsed
    raise ValueError(f"{text!r} is no time with a zone; write it as 2030-01-31T09:00+01:00.")


def duration_or_instant(text: str) -> float | datetime:
    for parse in (duration, instant):
        with suppress(ValueError):
            return parse(text)
    raise ValueError(
        f"{text!r} is no duration or time with a zone; write 12h or 2030-01-31T09:00+01:00."
    )


def _past(text: str) -> datetime:
    if isinstance(when := duration_or_instant(text), datetime):
        return when
    try:
        return datetime.now(UTC) - timedelta(seconds=when)
    except OverflowError:
        raise ValueError(f"{text!r} is too long ago; give a shorter duration.") from None


def _arguments(text: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(arguments := json.loads(text), dict) and arguments:
            return arguments
    raise ValueError('give one or more arguments as a JSON object, such as {"order_id": 7}.')


def filter_options[Command: Callable[..., Any]](command: Command) -> Command:
    for option in (
        click.option(
            "--created-before",
            type=_past,
            metavar="WHEN",
            help="Only jobs from before this time, or this long ago.",
        ),
        click.option(
            "--created-after",
            type=_past,
            metavar="WHEN",
            help="Only jobs from after this time, or this long ago.",
        ),
        click.option("--idempotency-key", metavar="KEY", help="Only jobs enqueued with this key."),
        click.option("--error", metavar="TEXT", help="Only jobs whose error contains this."),
        click.option(
            "--args", type=_arguments, metavar="JSON", help="Only jobs with these arguments."
        ),
        click.option("--unfinished", is_flag=True, help="Only jobs that have not ended."),
        click.option("--workflow", type=job_id, metavar="ID", help="Only this workflow's steps."),
        click.option("--session", metavar="ID", help="Only this session's jobs."),
        click.option("--group", metavar="NAME", help="Only this group's jobs."),
        click.option(
            "--state", metavar="STATE", multiple=True, help="Only this state. May be repeated."
        ),
        click.option("--task", metavar="NAME", help="Only this task's jobs."),
    ):
        command = option(command)
    return command


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were used. An empty string stays, so that an unset variable is an error."""
    return {name: value for name, value in options.items() if value not in (None, False, ())}
