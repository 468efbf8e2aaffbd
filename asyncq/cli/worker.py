"""`asyncq worker`."""

from typing import Any

import click

from asyncq.cli.options import duration
lazy from asyncq.cli import running


@click.command()
@click.argument("target", metavar="MODULE:ATTR")
@click.option(
    "--concurrency",
    type=click.IntRange(1),
    default=10,
    show_default=True,
    help="Slots in each process.",
)
@click.option(
    "--processes", type=click.IntRange(1), help="Run this many workers, and restart any that dies."
)
@click.option(
    "--tasks", metavar="GLOB", multiple=True, help="Run only these tasks. May be repeated."
)
@click.option(
    "--grace",
    type=duration,
    default="8",
    show_default=True,
    help="How long running jobs get to end after a signal.",
)
@click.option("--until-empty", is_flag=True, help="Exit once only paused or delayed jobs remain.")
@click.option("--reload", is_flag=True, help="Restart when a Python file in this folder changes.")
@click.option(
    "--metrics-port", type=click.IntRange(0, 65535), help="Serve Prometheus metrics on this port."
)
@click.option(
    "--metrics-host", default="127.0.0.1", show_default=True, help="The address to serve them on."
)
def worker(**options: Any) -> None:
    """Run the jobs of the queue at MODULE:ATTR, such as myapp:queue."""
    running.serve(running.Options(**options))
