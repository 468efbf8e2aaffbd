"""`asyncq worker`."""

import click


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
    type=click.FloatRange(0),
    default=8,
    show_default=True,
    help="Seconds for running jobs to end after a signal.",
)
@click.option("--until-empty", is_flag=True, help="Exit once no job is left.")
def worker(
    target: str,
    concurrency: int,
    processes: int | None,
    tasks: tuple[str, ...],
    grace: float,
    until_empty: bool,
) -> None:
    """Run the jobs of the queue at MODULE:ATTR, such as myapp:queue."""
    from asyncq.cli import running

    running.serve(target, concurrency, processes, tasks, grace, until_empty)
