"""Options and value types that several commands take."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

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


def filter_options[Command: Callable[..., Any]](command: Command) -> Command:
    for option in (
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
