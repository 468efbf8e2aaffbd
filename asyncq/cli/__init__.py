"""The `asyncq` command. Its modules import the library late, so that `--help` is quick."""

from typing import Any

import click

from asyncq.cli import changing, inspecting, limiting, pausing, stores
from asyncq.cli.check import check
from asyncq.cli.common import given_url, plain_endings, url_option
from asyncq.cli.dashboard import dashboard
from asyncq.cli.enqueue import enqueue
from asyncq.cli.reschedule import reschedule
from asyncq.cli.schedules import schedules
from asyncq.cli.send import send
from asyncq.cli.status import status
from asyncq.cli.worker import worker

_COMMANDS = [
    worker,
    enqueue,
    send,
    status,
    check,
    dashboard,
    inspecting.jobs,
    inspecting.show,
    changing.retry,
    changing.cancel,
    changing.delete,
    reschedule,
    pausing.pause,
    pausing.resume,
    limiting.limit,
    limiting.throttle,
    limiting.weight,
    schedules,
    changing.prune,
    stores.backup,
    stores.copy,
]


class _Group(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with plain_endings():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with plain_endings():
            return super().invoke(ctx)


@click.group(cls=_Group, commands=_COMMANDS)
@url_option
@click.version_option(package_name="asyncq")
@click.pass_context
def main(context: click.Context) -> None:
    """Run and look after an asyncq job queue."""
    if context.invoked_subcommand == "worker" and given_url() is not None:
        raise click.UsageError(
            "A worker uses the store of its Queue, not --url; for a Queue() without a URL, "
            "set $ASYNCQ_URL."
        )
