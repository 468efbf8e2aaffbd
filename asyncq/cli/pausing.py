"""`asyncq pause` and `asyncq resume`."""

from typing import Any

import click

from asyncq.cli.common import counted, run, url_option
from asyncq.cli.options import given
from asyncq.values.checks import printable
lazy from asyncq import Queue


def _command(verb: str, summary: str) -> click.Command:
    @click.command(verb, help=summary)
    @click.argument("task", required=False)
    @click.option("--group", metavar="NAME", help="This group's jobs, of any task.")
    @click.option("--schedule", metavar="NAME", help="This schedule's ticks.")
    @click.option("--all", is_flag=True, help="The queue as a whole.")
    @url_option
    def command(**options: Any) -> None:
        if len(subject := given(options)) != 1:
            raise click.UsageError(f"Give {verb} one of TASK, --group, --schedule and --all.")
        click.echo(printable(run(lambda queue: _switch(queue, verb, subject))))

    return command


pause = _command(
    "pause", "Hold back a task, a group, a schedule or everything. Running jobs go on."
)
resume = _command("resume", "Lift one pause, and leave the others as they are.")


async def _switch(queue: Queue, verb: str, subject: dict[str, Any]) -> str:
    await getattr(queue, verb)(**subject)
    [(kind, name)] = subject.items()
    done = f"{verb.title()}d"
    if kind == "all":
        return f"{done} the queue.{' Other pauses stay.' * (verb == 'resume')}"
    done += f" {name}" if kind == "task" else f" {kind} {name}"
    if kind == "schedule":
        return f"{done}."
    if await queue.count(**subject):
        return f"{done}, with {counted(await queue.count(**subject, unfinished=True))} to do."
    # A pause may come before the first job, so this is no error.
    return f"{done}. The store has no job of that {kind}; check its spelling."
