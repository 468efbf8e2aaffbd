"""`asyncq check`."""

from collections.abc import Iterator
lazy import asyncio

import click

from asyncq.cli.common import counted, run, url_option
from asyncq.cli.options import duration
from asyncq.values.checks import printable
from asyncq.values.figures import span
lazy from asyncq import Overview, Queue, StoreUnavailable
lazy from asyncq.client.queue import client_of

_RESTART_TIME = 60.0  # a deploy may leave a task without a worker for this long
_TIMEOUT = 5.0


@click.command()
@url_option
@click.option(
    "--max-wait",
    type=duration,
    help="Also fail if a due job has waited longer, unless its task or the queue is paused.",
)
@click.option(
    "--min-workers",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Also fail if fewer workers answer.",
)
def check(max_wait: float | None, min_workers: int) -> None:
    """Exit with 0 if the queue is healthy, or else say why not.

    It is healthy if the store answers and has room, every worker that holds jobs answers, and no
    due job has waited over a minute without a worker that knows its task.
    """
    overview = run(_read)
    if problems := list(find_problems(overview, max_wait, min_workers)):
        raise click.ClickException(printable("; ".join(problems) + "."))
    workers, ready = counted(len(overview.workers), "worker"), counted(overview.count("ready"))
    click.echo(f"OK: {workers}, {ready} ready.")


def find_problems(overview: Overview, max_wait: float | None, min_workers: int) -> Iterator[str]:
    for worker in overview.workers:
        if not worker.answers:
            who = f"worker {worker.id} (pid {worker.pid} on {worker.host})"
            yield f"{who} holds {counted(worker.running)} but is {worker.summary}"
    if (answering := sum(worker.answers for worker in overview.workers)) < min_workers:
        yield f"{counted(answering, 'worker')} answered, and --min-workers is {min_workers}"
    for task in overview.tasks:
        if task.oldest_wait is not None and not (task.paused or overview.paused):
            waited = f"a job of {task.name!r} has waited {span(task.oldest_wait)}"
            if task.stranded and task.oldest_wait > _RESTART_TIME:
                yield f"{waited}, and no live worker knows that task"
            elif max_wait is not None and task.oldest_wait > max_wait:
                yield f"{waited}, and --max-wait is {span(max_wait)}"


async def _read(queue: Queue) -> Overview:
    try:
        async with asyncio.timeout(_TIMEOUT):
            await client_of(queue).store.check_room()
            return await queue.overview()
    except TimeoutError:
        late = f"The store {client_of(queue).store.name} did not answer within {_TIMEOUT:g} s."
        raise StoreUnavailable(late) from None
