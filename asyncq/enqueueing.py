"""The way from calls to handles, for coroutines and for blocking code."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar, Unpack

from asyncq import tracing
from asyncq.context import JobOptions, submit
from asyncq.drafts import Submission
from asyncq.job import Job
from asyncq.scheduling import inbox
from asyncq.tasks import Call

if TYPE_CHECKING:
    from asyncq.queue import Queue

R = TypeVar("R")


async def enqueue(
    queue: Queue, calls: Iterable[Call[Any]], options: JobOptions, verb: str, connection: object
) -> list[Job[Any]]:
    submission = submit(calls, options, verb, queue.store.name)
    if not submission.drafts:
        return []
    with _traced(submission) as submission:
        if connection is None:
            return _handles(queue, await queue.store.ask(inbox.enqueue, submission, write=True))
        from asyncq.transactional import enqueue_on

        return _handles(queue, *await enqueue_on(connection, queue.store, submission))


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

    def enqueue(self, call: Call[R], /, **options: Unpack[JobOptions]) -> Job[R]:
        return self._enqueue([call], options, "enqueue")[0]

    def enqueue_many(
        self, calls: Iterable[Call[R]], /, **options: Unpack[JobOptions]
    ) -> list[Job[R]]:
        return self._enqueue(calls, options, "enqueue_many")

    def chain(self, calls: Iterable[Call[R]], /, **options: Unpack[JobOptions]) -> list[Job[R]]:
        return self._enqueue(calls, options, "chain")

    def _enqueue(
        self, calls: Iterable[Call[Any]], options: JobOptions, verb: str
    ) -> list[Job[Any]]:
        store = self._queue.store
        submission = submit(calls, options, verb, store.name)
        if not submission.drafts:
            return []
        with _traced(submission) as submission:
            return _handles(self._queue, store.ask_from_thread(inbox.enqueue, submission).result())
