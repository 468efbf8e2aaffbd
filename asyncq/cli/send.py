"""`asyncq send`."""

import json
from typing import Any

import click

from asyncq.cli.common import run, url_option
from asyncq.cli.loading import load_queue_at_url
from asyncq.cli.options import job_id
from asyncq.values.checks import printable
from asyncq.values.errors import UsageError, describe
lazy from asyncq import Queue, Signal
lazy from asyncq.client.queue import client_of
lazy from asyncq.tasks import signals


@click.command()
@click.argument("number", metavar="ID", type=job_id)
@click.argument("name", metavar="SIGNAL")
@click.argument("text", metavar="[JSON]", default="null")
@click.option("--app", metavar="MODULE:ATTR", help="Check the signal against this queue's code.")
@click.option("--idempotency-key", metavar="KEY", help="Send nothing if this key was used before.")
@url_option
def send(number: int, name: str, text: str, app: str | None, idempotency_key: str | None) -> None:
    """Send a signal to a workflow, with a value as JSON.

    Without --app, only the workflow can check the value, and it passes over one that does not fit.
    """
    queue = None if app is None else load_queue_at_url(app)
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(
            f"The value is not valid JSON ({describe(error)}). Text needs quotes, as in '\"yes\"'."
        ) from None
    signal: Signal[Any] = Signal(name, Any)
    if queue:
        signal = signals.find(name)
        value = signal.decode(text, client_of(queue))
    run(lambda queue: _send(queue, number, signal, value, idempotency_key), queue)


async def _send(
    queue: Queue, number: int, signal: Signal[Any], value: Any, key: str | None
) -> None:
    job = queue.job(number)
    before = await job.history() if await queue.infos([number]) else []
    if not await job.send(signal, value, idempotency_key=key):
        raise click.ClickException(f"Workflow {number} has finished, so nothing was sent.")
    awaited = {entry.name for entry in before if (entry.kind, entry.state) == ("signal", "waiting")}
    click.echo(f"Sent {printable(signal.name)} to workflow {number}.")
    if awaited and signal.name not in awaited:
        names = printable(", ".join(sorted(map(str, awaited))))
        click.echo(f"It is kept for later, since the workflow now waits only for: {names}.")
