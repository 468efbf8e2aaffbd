"""`asyncq backup` and `asyncq copy`."""

import click

from asyncq.checks import printable
from asyncq.cli.common import check_store, counted, existing_queue, run, url_option
lazy from asyncq import Queue


@click.command()
@click.argument("file", type=click.Path())
@url_option
def backup(file: str) -> None:
    """Write an SQLite store to a new file. Workers may keep running."""
    queue = existing_queue()
    run(lambda queue: queue.backup(file), queue)
    click.echo(printable(f"Backed up {queue.store.name} to {file}."))


@click.command()
@click.argument("from_url")
@click.argument("to_url")
def copy(from_url: str, to_url: str) -> None:
    """Copy a stopped queue into an empty store of either kind."""
    source, target = existing_queue(from_url), Queue(to_url)
    copied = counted(run(lambda source: _copy(source, target), source))
    click.echo(printable(f"Copied {copied} from {source.store.name} to {target.store.name}."))


async def _copy(source: Queue, target: Queue) -> int:
    async with target:
        if not target.store.location.is_file:  # a file is made only once the source is found fit
            await check_store(target)
        return await source.copy_to(target)
