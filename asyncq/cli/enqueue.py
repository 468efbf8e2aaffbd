"""`asyncq enqueue`."""

import io
import json
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from typing import Any, BinaryIO

import click
lazy from rich.progress import Progress

from asyncq.cli.calls import asking_for_session, find_task, parse_call
from asyncq.cli.common import console, counted, run, url_option
from asyncq.cli.loading import load_queue_at_url
from asyncq.cli.options import duration, duration_or_instant, instant, job_id
from asyncq.values.errors import UsageError
lazy from asyncq import Call, Job, Queue, Task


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
@click.option("--at", type=instant, metavar="TIME", help="Wait until this ISO 8601 time.")
@click.option(
    "--after", type=job_id, metavar="ID", multiple=True, help="Wait for this job. May be repeated."
)
@click.option(
    "--expires",
    type=duration_or_instant,
    metavar="WHEN",
    help="Start no attempt after this long, or after this time.",
)
@click.option("--idempotency-key", metavar="KEY", help="Add nothing if this key was used before.")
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
    task = find_task(queue, name)
    with asking_for_session(name):
        if file is None:
            args = "{}" if text is None else text
            place = "Nothing was enqueued: --args"
            job = run(lambda queue: queue.enqueue(parse_call(task, args, place), **options), queue)
            click.echo(f"Enqueued job {job.id}.")
        else:
            _enqueue_file(queue, task, file, options)


def _enqueue_file(
    queue: Queue, task: Task[Any, Any], file: BinaryIO, options: dict[str, Any]
) -> None:
    lines = _read_lines(file)
    jobs = run(lambda queue: _enqueue_lines(queue, task, lines, options), queue)
    merged = len(jobs) - len(set(jobs))
    twins = f"; {counted(merged, 'line')} merged into twins" if merged else ""
    click.echo(f"Enqueued {counted(len(jobs) - merged)}{twins}.")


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
            yield parse_call(task, line.rstrip(), f"Nothing was enqueued: line {number}")
