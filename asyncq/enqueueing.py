"""The way from calls to handles, for coroutines and for blocking code."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, Unpack

from asyncq import tracing
from asyncq.context import JobOptions, drafts_of, running_attempt, submit, with_options
from asyncq.drafts import Draft, Submission
from asyncq.job import Job
from asyncq.scheduling import inbox
from asyncq.store.batching import Operation
from asyncq.tasks import Call
lazy from asyncq.queue import Queue
lazy from asyncq.transactional import enqueue_on

_PAGE = 2_000  # calls or handles to build in one turn of the event loop


async def enqueue(
    queue: Queue, calls: Iterable[Call[Any]], options: JobOptions, verb: str, connection: object
) -> list[Job[Any]]:
    name = queue.store.name
    submission = with_options(await _collect(calls, verb, name), options, verb, name)
    if not submission.drafts:
        return []
    with _traced(submission) as submission:
        if connection is None:
            ids, token = await queue.store.ask(*as_request(submission, name), write=True), None
        else:
            ids, token = await enqueue_on(connection, queue.store, submission)
    jobs = _handles(queue, ids[:_PAGE], token)
    for start in range(_PAGE, len(ids), _PAGE):
        await asyncio.sleep(0)
        jobs += _handles(queue, ids[start : start + _PAGE], token)
    return jobs


def as_request(submission: Submission, store: str) -> tuple[Operation, object]:
    """A handler may not know yet that it was stopped, so the store checks."""
    if attempt := running_attempt(store):
        return inbox.enqueue_for_attempts, (attempt, submission)
    return inbox.enqueue, submission


async def _collect(calls: Iterable[Call[Any]], verb: str, store: str) -> list[Draft]:
    """A generator builds its calls only now, so let the event loop run in between."""
    if not isinstance(calls, Iterator):
        return drafts_of(calls, verb, store)
    drafts: list[Draft] = []
    while True:
        drafts += (page := drafts_of(islice(calls, _PAGE), verb, store))
        if len(page) < _PAGE:
            return drafts
        await asyncio.sleep(0)


def _handles(queue: Queue, ids: Sequence[int], token: str | None = None) -> list[Job[Any]]:
    return [Job(queue, job_id, None, token) for job_id in ids]


@contextmanager
def _traced(submission: Submission) -> Iterator[Submission]:
    if not tracing.is_tracing():
        yield submission
        return
    drafts, options = submission
    with tracing.send_span(drafts[0][0].task, len(drafts)):
        yield Submission(drafts, options._replace(trace=tracing.current_trace()))


class Blocking:
    """`queue.sync`: enqueueing for code that cannot await."""

    def __init__(self, queue: Queue) -> None:
        self._queue = queue

    def enqueue[R](self, call: Call[R], /, **options: Unpack[JobOptions]) -> Job[R]:
        return self._enqueue([call], options, "enqueue")[0]

    def enqueue_many[R](
        self, calls: Iterable[Call[R]], /, **options: Unpack[JobOptions]
    ) -> list[Job[R]]:
        return self._enqueue(calls, options, "enqueue_many")

    def chain[R](self, calls: Iterable[Call[R]], /, **options: Unpack[JobOptions]) -> list[Job[R]]:
        return self._enqueue(calls, options, "chain")

    def _enqueue(
        self, calls: Iterable[Call[Any]], options: JobOptions, verb: str
    ) -> list[Job[Any]]:
        store = self._queue.store
        submission = submit(calls, options, verb, store.name)
        if not submission.drafts:
            return []
        with _traced(submission) as submission:
            ids = store.ask_from_thread(*as_request(submission, store.name)).result()
        return _handles(self._queue, ids)
