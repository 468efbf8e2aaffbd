"""`asyncq retry`, `cancel`, `delete` and `prune`."""

from typing import Any, NamedTuple

import click

from asyncq.cli.common import counted, run, url_option
from asyncq.cli.options import duration, filter_options, given, job_id
lazy from asyncq import JobState, Queue


class _Change(NamedTuple):
    verb: str  # the method of Queue and of Job
    done: str
    takes: str
    obstacle: str  # what stops the change when the job's state allows it

    def allows(self, state: JobState) -> bool:
        if self.verb == "cancel":
            return not state.finished
        return state.finished and (self.verb == "delete" or state != "succeeded")


def _command(change: _Change) -> click.Command:
    @click.command(change.verb, help=f"{change.verb.title()} {change.takes}, by id or by filter.")
    @click.argument("ids", metavar="[ID]...", type=job_id, nargs=-1)
    @filter_options
    @click.option("--yes", "-y", is_flag=True, help="Do not ask before a change by filter.")
    @url_option
    def command(ids: tuple[int, ...], yes: bool, **options: Any) -> None:
        how = (
            {} if (position := options.pop("from_step", None)) is None else {"from_step": position}
        )
        filters = given(options)
        if how and len(ids) != 1:
            raise click.UsageError("--from-step takes the id of one workflow.")
        if bool(ids) == bool(filters):
            raise click.UsageError(
                f"Give {change.verb} either job ids or a filter, such as --task or --state."
            )
        if filters:
            _by_filter(change, filters, yes)
        elif refusals := run(lambda queue: _by_id(queue, change, ids, how)):
            raise click.ClickException(f"Cannot {change.verb} {'; '.join(refusals)}.")

    return command


retry = _command(
    _Change("retry", "Retried", "jobs that ended without success", "retry its parents first")
)
retry.params.append(
    click.Option(
        ["--from-step"],
        type=click.IntRange(0),
        metavar="N",
        help="Forget a workflow's history from this position on; 0 starts afresh.",
    )
)
cancel = _command(_Change("cancel", "Cancelled", "unfinished jobs", "it is ending already"))
delete = _command(
    _Change("delete", "Deleted", "finished jobs", "another job, or its workflow, still needs it")
)


async def _by_id(
    queue: Queue, change: _Change, ids: tuple[int, ...], how: dict[str, int]
) -> list[str]:
    """Change what can be changed, and say why the rest cannot. An unknown id changes nothing."""
    retrying = change.verb == "retry"
    jobs = [queue.job(number) for number in sorted(set(ids), reverse=not retrying)]
    states = [(await job.info()).state for job in jobs]
    refusals = []
    for job, state in zip(jobs, states, strict=True):
        if not change.allows(state):
            refusals.append(f"job {job.id}: it is {state}, and {change.verb} takes {change.takes}")
        # A child may have come back with its parent.
        elif await getattr(job, change.verb)(**how) or (
            retrying and (await job.info()).state != state
        ):
            click.echo(f"{change.done} job {job.id}.")
        else:
            refusals.append(f"job {job.id}: {change.obstacle}")
    return refusals


def _by_filter(change: _Change, filters: dict[str, Any], yes: bool) -> None:
    matching = run(lambda queue: _count(queue, change, filters))
    if matching and not yes:
        try:
            click.confirm(f"{change.verb.title()} {counted(matching)}?", abort=True)
        except click.Abort:
            raise click.ClickException("Nothing was changed; --yes skips the question.") from None
    changed = run(lambda queue: getattr(queue, change.verb)(**filters)) if matching else 0
    click.echo(f"{change.done} {counted(changed)}.")
    if changed < matching:
        click.echo(f"Left {counted(matching - changed)}; `asyncq {change.verb} ID` says why.")


async def _count(queue: Queue, change: _Change, filters: dict[str, Any]) -> int:
    ruled_out = {state.value for state in JobState if not change.allows(state)}
    states = [state for state in filters.get("state", JobState) if state not in ruled_out]
    narrowed: dict[str, Any] = filters | {"state": states}
    return await queue.count(**narrowed)


@click.command()
@click.option(
    "--keep",
    type=duration,
    default="7d",
    show_default=True,
    help="Spare jobs that ended within this time, such as 0, 15m, 12h or 30d.",
)
@url_option
def prune(keep: float) -> None:
    """Remove old succeeded and cancelled jobs now. Workers also do it by themselves."""
    click.echo(f"Pruned {counted(run(lambda queue: queue.prune(keep)))}.")
