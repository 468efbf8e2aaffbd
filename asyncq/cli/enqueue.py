"""`asyncq enqueue`."""

import io
import json
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from datetime import datetime
from typing import Any, BinaryIO
lazy import difflib

import click
lazy from rich.progress import Progress

from asyncq.cli.common import console, counted, run, url_option
from asyncq.cli.loading import load_queue_at_url
from asyncq.cli.options import duration, job_id
from asyncq.values.errors import AsyncqError, InvalidArguments, SessionMissing, UsageError, describe
lazy from asyncq import Call, Job, Queue, Task


def _instant(text: str) -> datetime:
    try:
        if (instant := datetime.fromisoformat(text)).tzinfo:
            return instant
    except ValueError:
        pass
    raise ValueError(f"{text!r} is no time with a zone; write it as 2030-01-31T09:00+01:00.")


@click.command()
@click.argument("target", metavar="MODULE:ATTR")
@click.argument("name", metavar="TASK")
@click.option("--args", "text", metavar="JSON", help='Arguments by name, such as {"page_id": 7}.')
@click.option(
    "--from",
    "file",
    type=click.File("rb"),
    help="JSON Lines with one job's arguments on each line; - for standard input.",
)
@click.option("--delay", type=duration, help="Wait this long, such as 90, 15m or 12h.")
@click.option("--at", type=_instant, metavar="TIME", help="Wait until this ISO 8601 time.")
@click.option(
    "--after", type=job_id, metavar="ID", multiple=True, help="Wait for this job. May be repeated."
)
@click.option("--group", metavar="NAME", help="The tenant or user that the jobs belong to.")
@click.option("--priority", type=int, help="Higher goes first.")
@click.option("--session", metavar="ID", help="The user's session, which as_user tasks need.")
@url_option
def enqueue(
    target: str, name: str, text: str | None, file: BinaryIO | None, **options: Any
) -> None:
    """Enqueue one job, or one for each line of a file.

    TASK is a task of the queue at MODULE:ATTR. Either all jobs are stored, or none is.
    """
    if text is not None and file is not None:
        raise click.UsageError("Give either --args or --from, not both.")
    queue = load_queue_at_url(target)
    task = _find_task(queue, name)
    try:
        if file is None:
            args = "{}" if text is None else text
            job = run(lambda queue: queue.enqueue(_call(task, args, "--args"), **options), queue)
            click.echo(f"Enqueued job {job.id}.")
        else:
            _enqueue_file(queue, task, file, options)
    except SessionMissing:
        raise UsageError(f"Task {name!r} runs as a user; give that user's --session.") from None


def _enqueue_file(
    queue: Queue, task: Task[Any, Any], file: BinaryIO, options: dict[str, Any]
) -> None:
    lines = _read_lines(file)
    jobs = run(lambda queue: _enqueue_lines(queue, task, lines, options), queue)
    merged = len(jobs) - len(set(jobs))
    twins = f"; {counted(merged, 'line')} merged into twins" if merged else ""
    click.echo(f"Enqueued {counted(len(jobs) - merged)}{twins}.")


def _find_task(queue: Queue, name: str) -> Task[Any, Any]:
    tasks = queue.tasks
    if name not in tasks:
        nearest = difflib.get_close_matches(name, tasks, 1, 0)
        hint = f"did you mean {nearest[0]!r}?" if nearest else "import the module that defines it."
        raise UsageError(f"The queue has no task {name!r}; {hint}")
    return tasks[name]


def _read_lines(file: BinaryIO) -> list[str]:
    data = file.read()
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        number = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"Nothing was enqueued: line {number} is not UTF-8; save it so.") from None
    # Not splitlines(): it also splits at U+2028, which JSON allows inside a string.
    return io.StringIO(text, newline=None).readlines()


async def _enqueue_lines(
    queue: Queue, task: Task[Any, Any], lines: list[str], options: dict[str, Any]
) -> list[Job[Any]]:
    screen = console(stderr=True)
    with Progress(console=screen, transient=True, disable=not screen.is_terminal) as progress:

        def tracked() -> Generator[str]:
            yield from progress.track(lines, description="Checking")
            progress.add_task("Storing", total=None)

        # After a bad line, `track` must stop its thread now: at exit that is an error.
        with closing(tracked()) as checked:
            return await queue.enqueue_many(_calls(task, checked), **options)


def _calls(task: Task[Any, Any], lines: Iterable[str]) -> Iterator[Call[Any]]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield _call(task, line.rstrip(), f"line {number}")


def _call(task: Task[Any, Any], text: str, place: str) -> Call[Any]:
    try:
        arguments = json.loads(text, object_pairs_hook=_without_repeats)
        if isinstance(arguments, dict):
            return task(**arguments)
        problem = 'is not a JSON object; give the arguments by name, as in {"name": "value"}.'
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        problem = f"is not valid JSON ({cause}); it must be one whole object."
    except AsyncqError as error:
        problem = f"does not fit. {error}"
    except Exception as error:  # from the application's validators, or JSON nested too deep
        problem = f"cannot be used ({describe(error)})."
    raise InvalidArguments(f"Nothing was enqueued: {place} {problem}")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for name, value in pairs:
        if name in members:
            raise InvalidArguments(f"It gives {name!r:.100} twice.")
        members[name] = value
    return members
