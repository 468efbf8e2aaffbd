"""`asyncq backup` and `asyncq copy`."""

import click

from asyncq.cli.common import check_store, counted, existing_queue, run, url_option
from asyncq.values.checks import printable
lazy from asyncq import Queue
lazy from asyncq.client.queue import client_of


@click.command()
@click.argument("file", type=click.Path())
@url_option
def backup(file: str) -> None:
    """Write an SQLite store to a new file. Workers may keep running."""
    queue = existing_queue()
    run(lambda queue: queue.backup(file), queue)
    click.echo(printable(f"Backed up {client_of(queue).store.name} to {file}."))


@click.command()
@click.argument("from_url")
@click.argument("to_url")
def copy(from_url: str, to_url: str) -> None:
    """Copy a stopped queue into an empty store of either kind."""
    source, target = existing_queue(from_url), Queue(to_url)
    copied = counted(run(lambda source: _copy(source, target), source))
    old, new = client_of(source).store.name, client_of(target).store.name
    click.echo(printable(f"Copied {copied} from {old} to {new}."))


async def _copy(source: Queue, target: Queue) -> int:
    async with target:
        # A file is made only once the source is found fit.
        if not client_of(target).store.location.is_file:
            await check_store(target)
        return await source.copy_to(target)
