"""`asyncq reschedule`."""

from typing import Any

import click

from asyncq.cli.common import run, url_option
from asyncq.cli.options import duration, instant, job_id
lazy from asyncq import Queue


@click.command()
@click.argument("ids", metavar="ID...", type=job_id, nargs=-1, required=True)
@click.option("--delay", type=duration, help="Make it due this long from now; 0 is at once.")
@click.option("--at", type=instant, metavar="TIME", help="Make it due at this ISO 8601 time.")
@click.option("--priority", type=int, help="Higher goes first.")
@url_option
def reschedule(ids: tuple[int, ...], **change: Any) -> None:
    """Change the time or the priority of jobs that wait."""
    if all(value is None for value in change.values()):
        raise click.UsageError("Give reschedule --delay, --at or --priority.")
    if None not in (change["delay"], change["at"]):
        raise click.UsageError("Give either --delay or --at, not both.")
    if refusals := run(lambda queue: _move(queue, ids, change)):
        raise click.ClickException(f"Cannot reschedule {'; '.join(refusals)}.")


async def _move(queue: Queue, ids: tuple[int, ...], change: dict[str, Any]) -> list[str]:
    jobs = [queue.job(number) for number in sorted(set(ids))]
    for job in jobs:
        await job.info()  # so that an unknown id changes nothing
    refusals = []
    for job in jobs:
        if await job.reschedule(**change):
            click.echo(f"Rescheduled job {job.id}.")
        elif (state := (await job.info()).state).finished or state == "running":
            refusals.append(f"job {job.id}: it is {state}, and reschedule takes jobs that wait")
        else:
            refusals.append(f"job {job.id}: it has begun, so only its --priority can change")
    return refusals
