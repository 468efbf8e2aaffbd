"""Enqueues and signals that come straight from callers, many in one transaction."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from asyncq.lifecycle import appending, signalling
from asyncq.lifecycle.admission import admit
from asyncq.lifecycle.inbox import admit_relatives, admit_targets
from asyncq.store.interface import Reader
from asyncq.tables import jobs, workers
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.drafts import AttemptRef, Sending, Submission
from asyncq.values.errors import AsyncqError, AttemptStopped


class FromHandler(NamedTuple):
    attempt: AttemptRef
    submission: Submission


async def enqueue(
    work: UnitOfWork, submissions: list[Submission]
) -> list[Sequence[int] | AsyncqError]:
    if appending.is_possible(work, submissions):
        return [*appending.append(work, submissions)]
    return await _admit(work, submissions)


async def _admit(
    work: UnitOfWork, submissions: list[Submission]
) -> list[Sequence[int] | AsyncqError]:
    await admit_relatives(work, submissions)
    results = await admit(work, submissions, may_refuse=True)
    if not work.optimistic:
        return results
    return [
        each if isinstance(each, AsyncqError) else work.later(partial(work.final, each))
        for each in results
    ]


async def enqueue_for_handlers(
    work: UnitOfWork, requests: list[FromHandler]
) -> list[Sequence[int] | AsyncqError]:
    """An attempt that was stopped is refused, whether it knows yet or not."""
    notices = work.current_notices()
    doubtful = [attempt for attempt, _ in requests if attempt.notices != notices]
    stopped = await find_stopped(work, doubtful) if doubtful else ()
    allowed = [submission for attempt, submission in requests if attempt not in stopped]
    results = iter(await _admit(work, allowed) if allowed else ())
    return [AttemptStopped(each.job) if each in stopped else next(results) for each, _ in requests]


async def send(work: UnitOfWork, sendings: list[Sending]) -> list[bool | AsyncqError]:
    await admit_targets(work, [sending.target for sending in sendings])
    return await signalling.send(work, sendings)


async def find_stopped(reader: Reader, attempts: list[AttemptRef]) -> set[AttemptRef]:
    """Those of the attempts that were cancelled or superseded."""
    cancelled = set(await jobs.find_cancelled(reader, [attempt.job for attempt in attempts]))
    alive = await workers.read_tokens(reader)
    return {each for each in attempts if each.job in cancelled or each.worker not in alive}
