"""`asyncq jobs` and `asyncq show`."""

import json
import shutil
import sys
import textwrap
from typing import Any
lazy from datetime import datetime

import click
lazy from pydantic_core import to_jsonable_python

from asyncq.cli.common import run, url_option
from asyncq.cli.options import filter_options, given, job_id
from asyncq.values.checks import printable
lazy from asyncq import HistoryEntry, JobInfo, Queue

_LONGEST_CELL = 200
_MOST_RELATIVES = 50


@click.command()
@filter_options
@click.option(
    "--limit", type=click.IntRange(1), default=100, show_default=True, help="List this many."
)
@click.option("--before", type=job_id, metavar="ID", help="Only older jobs: the next page.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON array.")
@url_option
def jobs(limit: int, before: int | None, as_json: bool, **filters: Any) -> None:
    """List jobs, newest first."""
    infos = run(lambda queue: queue.jobs(limit=limit, before=before, **given(filters)))
    if as_json:
        _print_json([info.model_dump(mode="json") for info in infos])
    elif not infos:
        click.echo("No jobs match.")
    else:
        _print_table(infos)
        if len(infos) == limit:
            click.echo(f"For older jobs, add --before {infos[-1].id}.", err=True)


@click.command()
@click.argument("number", metavar="ID", type=job_id)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--all", "whole_history", is_flag=True, help="Print all of a long history.")
@url_option
def show(number: int, as_json: bool, whole_history: bool) -> None:
    """Show one job in full, with why it waits or how it failed, and a workflow's history."""
    if as_json:
        _print_json(run(lambda queue: _as_data(queue, number)))
    else:
        click.echo("\n".join(run(lambda queue: _describe(queue, number, whole_history))))


def _print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))  # all ASCII, so no control code gets through


def _print_table(infos: list[JobInfo]) -> None:
    rows: list[tuple[str, ...]] = [
        ("ID", "TASK", "STATE", "ATTEMPTS", "GROUP", "CREATED (UTC)", "DETAIL")
    ]
    rows += [_row(info) for info in infos]
    if not any(info.group for info in infos):
        rows = [row[:4] + row[5:] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    widths[-1] = max(room - sum(width + 2 for width in widths[:-1]), 20)
    for *cells, detail in rows:
        click.echo(
            "  ".join([*map(str.ljust, cells, widths, strict=False), _cut(detail, widths[-1])])
        )


def _row(info: JobInfo) -> tuple[str, ...]:
    created = f"{info.created_at:%Y-%m-%d %H:%M:%S}"
    news = info.reason or (_progress(info) if info.state == "running" else info.error)
    detail = "  ".join(filter(None, (news, _json(info.args))))
    cells = (info.id, info.task, info.state, info.attempts, info.group or "-", created, detail)
    return tuple(printable(_cut(str(cell), _LONGEST_CELL)) for cell in cells)


async def _describe(queue: Queue, number: int, whole_history: bool) -> list[str]:
    job = queue.job(number)
    info = await job.info()
    facts = {
        "Job": info.id,
        "Task": info.task,
        "State": info.state,
        "Reason": info.reason,
        "Arguments": _json(info.args),
        "Workflow": info.workflow,
        "Group": info.group,
        "Priority": info.priority,
        "Attempts": info.attempts,
        "Progress": _progress(info),
        "Created": _time(info.created_at),
        "Due": _time(info.run_at) if info.state == "scheduled" else None,
        "Expires": _time(info.expires_at),
        "Started": _time(info.started_at),
        "Finished": _time(info.finished_at),
        "Result": _json(info.result) if info.state == "succeeded" else None,
        "Error": info.error,
    }
    lines = [f"{name:<10} {printable(fact)}" for name, fact in facts.items() if fact is not None]
    lines += _history(await job.history(), whole_history)
    lines += _relatives("Parents", await job.parents(_MOST_RELATIVES + 1))
    lines += _relatives("Children", await job.children(_MOST_RELATIVES + 1))
    for failure in await job.failures():
        lines += ["", f"Attempt {failure.attempt} failed at {_time(failure.at)}"]
        text = printable(failure.traceback or failure.error, lines=True)
        lines.append(textwrap.indent(text.rstrip(), "  "))
    return lines


async def _as_data(queue: Queue, number: int) -> dict[str, Any]:
    job = queue.job(number)
    data = (await job.info()).model_dump(mode="json")
    if history := await job.history():
        data["history"] = to_jsonable_python(history)
    return data


def _history(entries: list[HistoryEntry], whole: bool) -> list[str]:
    """Of a long one, the newest entries and some of those that did not succeed."""
    older = [] if whole else entries[:-_MOST_RELATIVES]
    notable = [entry for entry in older if entry.state != "succeeded"][:_MOST_RELATIVES]
    rows = [_history_row(entry) for entry in (*notable, *entries[len(older) :])]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [f"  {'  '.join(map(str.ljust, row, widths, strict=True))}".rstrip() for row in rows]
    if left_out := len(older) - len(notable):
        lines.append(f"  and {left_out:,} earlier, which --all shows")
    return ["", "History", *lines] if lines else []


def _history_row(entry: HistoryEntry) -> tuple[str, ...]:
    when = _time(entry.finished_at or entry.created_at)
    if not entry.finished_at:
        when = f"until {_time(entry.due_at)}" if entry.due_at else f"since {when}"
    job = f"job {entry.job_id}" if entry.job_id else ""
    cells = (entry.position, entry.kind, entry.name or "", job, entry.state, when)
    return tuple(printable(_cut(str(cell), _LONGEST_CELL)) for cell in cells)


def _relatives(title: str, infos: list[JobInfo]) -> list[str]:
    lines = [f"  {info.id}  {printable(info.task)}  {info.state}" for info in infos]
    if len(lines) > _MOST_RELATIVES:
        lines[-1] = "  and more"
    return ["", title, *lines] if lines else []


def _progress(info: JobInfo) -> str | None:
    return None if info.progress is None else f"{info.progress:.0%} {info.message or ''}".strip()


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _time(instant: datetime | None) -> str | None:
    return None if instant is None else f"{instant:%Y-%m-%d %H:%M:%S} UTC"


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."
