"""Sending signals to workflows."""

from collections.abc import Sequence

from asyncq.lifecycle import workflow_news
from asyncq.lifecycle.transitions import place
from asyncq.store.interface import Reader
from asyncq.tables import handles, signals, workflows
from asyncq.tables.job_row import JobRow
from asyncq.tables.mail import News
from asyncq.tables.signals import Line
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.tables.workflows import Standing
from asyncq.values.checks import digest
from asyncq.values.drafts import Sending
from asyncq.values.errors import AsyncqError, JobNotFound, UsageError
from asyncq.values.workflows import BEGUN


async def send(work: UnitOfWork, sendings: Sequence[Sending]) -> list[bool | AsyncqError]:
    """Tell of each whether its workflow has it."""
    lines = await _find_lines(work, sendings)
    receivers = {row.id: row for row in await work.load({line.latest for line in lines})}
    # A key counts for a whole line, or a repeated request could reach a successor.
    digests = [
        each.key and digest(f"{line.origin} {each.name}\0{each.key}")
        for each, line in zip(sendings, lines, strict=True)
    ]
    known = await signals.find_digests(work, keys) if (keys := [d for d in digests if d]) else set()
    verdicts: list[bool | AsyncqError] = []
    rows = []
    for sending, (_, workflow), hashed in zip(sendings, lines, digests, strict=True):
        verdicts.append(hashed in known or _verdict(sending, receivers.get(workflow)))
        if verdicts[-1] is True and hashed not in known:
            sent_at = min(sending.sent_at or work.now, work.now)
            rows.append((workflow, sending.name, sending.value, sent_at, hashed))
            known.update([hashed] if hashed else ())
    if rows:
        await signals.add(work, rows)
        news = [News(workflow) for workflow in dict.fromkeys(row[0] for row in rows)]
        if woken := await workflow_news.tell(work, news):
            await place(work, woken)
    return verdicts


async def foresee(reader: Reader, sending: Sending) -> bool:
    """What `send` would tell now."""
    [line] = await _find_lines(reader, [sending])
    standings = {each.id: each for each in await workflows.read_standings(reader, [line.latest])}
    if isinstance(verdict := _verdict(sending, standings.get(line.latest)), AsyncqError):
        raise verdict
    return verdict


def has_diverged(workflow: Standing | JobRow) -> bool:
    """Whether it has failed only because it fitted no worker's code."""
    return workflow.stage == BEGUN and None not in (workflow.finished_at, workflow.refused_at)


async def _find_lines(reader: Reader, sendings: Sequence[Sending]) -> list[Line]:
    ids = await handles.find(reader, [each.target for each in sendings])
    lines = await signals.read_lines(reader, set(ids))
    return [lines.get(job, Line(job, job)) for job in ids]


def _verdict(sending: Sending, workflow: Standing | JobRow | None) -> bool | AsyncqError:
    if workflow is None:
        return JobNotFound(sending.target.ref.id)
    if not workflow.stage:
        return UsageError(
            f"Job {workflow.id} is no workflow, so it takes no signals. "
            "Define its task with @queue.workflow."
        )
    return workflow.finished_at is None or has_diverged(workflow)
