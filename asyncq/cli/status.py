"""`asyncq status`."""

from contextlib import suppress
lazy import asyncio
lazy import json

import click
lazy from rich.live import Live

from asyncq.cli.common import console, run, url_option
lazy from asyncq import Queue
lazy from asyncq.cli.status_tables import report

_REFRESH = 1.0


@click.command()
@url_option
@click.option("--watch", is_flag=True, help="Refresh every second, until Ctrl-C.")
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each reading.")
def status(watch: bool, as_json: bool) -> None:
    """Show each task's jobs, waits and limits, and the workers."""
    with suppress(KeyboardInterrupt):
        run(lambda queue: _show(queue, watch, as_json))


async def _show(queue: Queue, watch: bool, as_json: bool) -> None:
    screen = console()
    if watch and screen.is_terminal and not as_json:
        with Live(console=screen, auto_refresh=False) as live:
            while True:
                live.update(report(await queue.overview()), refresh=True)
                await asyncio.sleep(_REFRESH)
    while True:
        overview = await queue.overview()
        if as_json:
            click.echo(json.dumps(overview.model_dump(mode="json")))  # ASCII, so no control codes
        else:
            screen.print(report(overview), soft_wrap=True)
        if not watch:
            return
        await asyncio.sleep(_REFRESH)
