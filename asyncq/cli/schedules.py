"""`asyncq schedules`, with its commands `set`, `run` and `delete`."""

from typing import Any
lazy import json

import click

from asyncq.cli.calls import asking_for_session, find_task, parse_call
from asyncq.cli.common import console, run, url_option
from asyncq.cli.loading import load_queue_at_url
from asyncq.cli.options import duration
from asyncq.values.checks import printable
from asyncq.values.errors import UsageError
lazy from asyncq import Queue
lazy from asyncq.cli.status_tables import schedule_table


@click.group(invoke_without_command=True, subcommand_metavar="[COMMAND]")
@click.option("--limit", type=click.IntRange(0), metavar="N", help="Only N of the stored ones.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON array.")
@url_option
@click.pass_context
def schedules(context: click.Context, limit: int | None, as_json: bool) -> None:
    """List the schedules, or set, run or delete one."""
    if context.invoked_subcommand:
        if as_json or limit is not None:
            raise click.UsageError("--json and --limit are for the list; leave them out.")
        return
    found = run(lambda queue: queue.schedules(limit))
    if as_json:  # all ASCII, so no control code gets through
        click.echo(json.dumps([each.model_dump(mode="json") for each in found], indent=2))
    elif found:
        console().print(schedule_table(found), soft_wrap=True)
    else:
        click.echo("There are no schedules.")


@schedules.command("set")
@click.argument("target", metavar="MODULE:ATTR")
@click.argument("name")
@click.argument("task_name", metavar="TASK")
@click.option("--args", "text", metavar="JSON", default="{}", help="Arguments by name.")
@click.option("--cron", metavar="EXPRESSION", help="Such as '0 8 * * *' or @hourly.")
@click.option("--every", type=duration, help="An interval, such as 90, 15m or 12h.")
@click.option("--timezone", metavar="ZONE", default="UTC", show_default=True, help="For --cron.")
@click.option("--expires", type=duration, help="Start no attempt this long after its tick.")
@click.option("--group", metavar="NAME", help="The tenant or user that the jobs belong to.")
@click.option("--priority", type=int, help="Higher goes first.")
@click.option("--session", metavar="ID", help="The user's session, which as_user tasks need.")
@url_option
def set_one(target: str, name: str, task_name: str, text: str, **options: Any) -> None:
    """Store the schedule NAME, or replace it.

    TASK is a task of the queue at MODULE:ATTR.
    """
    if (options["cron"] is None) == (options["every"] is None):
        raise click.UsageError("Give either --cron or --every.")
    queue = load_queue_at_url(target)
    task = find_task(queue, task_name)

    async def store(queue: Queue) -> None:
        call = parse_call(task, text, "The schedule was not set: --args")
        await queue.set_schedule(name, call, **options)

    with asking_for_session(task_name):
        run(store, queue)
    click.echo(f"Set schedule {printable(name)}.")


@schedules.command("run")
@click.argument("name")
@url_option
def run_now(name: str) -> None:
    """Enqueue a schedule's call now, unless its last job is unfinished."""
    job = run(lambda queue: queue.run_schedule(name))
    click.echo(f"Schedule {printable(name)} runs as job {job.id}.")


@schedules.command()
@click.argument("name")
@url_option
def delete(name: str) -> None:
    """Delete a stored schedule. Its last job stays."""
    if not run(lambda queue: queue.delete_schedule(name)):
        raise UsageError(f"There is no schedule {name!r}. `asyncq schedules` lists them.")
    click.echo(f"Deleted schedule {printable(name)}.")
