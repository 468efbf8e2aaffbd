"""`python -m tests.chaos`: real producers and workers under SIGKILL, SIGSTOP and SIGTERM.

The store `network` adds a delayed link that is cut and stalled, restarts, and a failover.
"""

import asyncio
import secrets
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import click

from tests.chaos.cluster import Cluster
from tests.chaos.run import run
from tests.support.postgres import PostgresServer

STORES = ("sqlite", "postgres", "network")


async def run_on(store, folder, *sizes):
    if store == "sqlite":
        return await run(str(folder / "jobs.db"), folder, *sizes)
    if store == "postgres":
        with PostgresServer() as server:
            return await run(server.url(), folder, *sizes)
    async with Cluster() as cluster:
        return await run(cluster.url, folder, *sizes, cluster)


def passes(store, jobs, faults, seed):
    click.echo(f"{store}: {jobs:,} jobs, {faults:,} faults, seed {seed}")
    folder = Path(tempfile.mkdtemp(prefix="asyncq-chaos-"))
    click.echo(f"  The logs are in {folder}, and stay there if the run fails.")
    problems, figures = asyncio.run(run_on(store, folder, jobs, faults, seed))
    for name, figure in figures.items():
        click.echo(f"{figure:>11,} {name}")
    for problem in problems[:20]:
        click.echo(f"  {problem}")
    click.echo(f"{store}: {len(problems):,} problems")
    if not problems:
        shutil.rmtree(folder)
    return not problems


@click.command()
@click.option("--store", "stores", type=click.Choice(STORES), multiple=True, default=STORES)
@click.option("--jobs", type=click.IntRange(1), default=200_000, show_default=True)
@click.option("--faults", type=click.IntRange(0), default=200, show_default=True)
@click.option("--seed", type=int, help="Fixes the choice of jobs and faults, but not their timing.")
def main(stores, jobs, faults, seed):
    """Run the chaos on a throw-away store of each kind, and judge it from the handlers' log."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server is stopped
    seed = secrets.randbelow(1_000_000) if seed is None else seed
    verdicts = [passes(store, jobs, faults, seed) for store in stores]
    sys.exit(0 if all(verdicts) else 1)


main()
