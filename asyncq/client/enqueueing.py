"""The way from calls to handles, for coroutines and for blocking code."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, Unpack

from asyncq.client.client import Client
from asyncq.client.job import Job
from asyncq.lifecycle import enqueueing, staging
from asyncq.lifecycle.appending import MustAdmit, keep_admitting
from asyncq.tables.job_store import BatchRule, JobStore
from asyncq.tasks import tracing
from asyncq.tasks.current_job import running_attempt, submit, with_options
from asyncq.tasks.drafting import JobOptions, drafts_of
from asyncq.tasks.task import Call
from asyncq.tasks.workflow_body import WorkflowBody, body_in, running_body
from asyncq.values.drafts import Draft, Submission
lazy from asyncq.client.transactional import enqueue_on

_PAGE = 2_000  # calls or handles to build in one turn of the event loop


async def enqueue_one[R](
    client: Client, call: Call[R], options: JobOptions, connection: object
) -> Job[R]:
    if connection is not None or tracing.is_tracing() or running_body.get():
        return (await enqueue(client, [call], options, "enqueue", connection))[0]
    store = client.store
    request = _as_request(submit((call,), options, "enqueue", store.name), store.name)
    ids = await store.write_batched(*request)
    _admit_if_asked(store, ids)
    return Job(client, ids[0])


async def enqueue(
    client: Client, calls: Iterable[Call[Any]], options: JobOptions, verb: str, connection: object
) -> list[Job[Any]]:
    name = client.store.name
    if connection is None and (body := body_in(name)):
        return _handles(client, await _enqueue_once(body, calls, options, verb))
    if options.get("idempotency_key") is None:
        submission = with_options(await _collect(calls, verb, name), options, verb, name)
    else:
        submission = submit(calls, options, verb, name)
    if not submission.drafts:
        return []
    with _traced(submission) as submission:
        if connection is not None:
            ids, token = await enqueue_on(connection, client.store, submission)
        elif staging.is_large(submission):
            ids, token = (
                await staging.enqueue(client.store, submission, running_attempt(name)),
                None,
            )
        else:
            ids, token = await client.store.write_batched(*_as_request(submission, name)), None
    _admit_if_asked(client.store, ids)
    jobs = _handles(client, ids[:_PAGE], token)
    for start in range(_PAGE, len(ids), _PAGE):
        await asyncio.sleep(0)
        jobs += _handles(client, ids[start : start + _PAGE], token)
    return jobs


async def _enqueue_once(
    body: WorkflowBody, calls: Iterable[Call[Any]], options: JobOptions, verb: str
) -> list[int]:
    listed: Any = list(calls) if isinstance(calls, Iterable) else calls
    if not (submission := submit(listed, options, verb, body.store_name)).drafts:
        return []
    with _traced(submission) as submission:
        return await body.enqueue(listed, submission)


def _as_request(submission: Submission, store: str) -> tuple[BatchRule, object]:
    """A handler may not know yet that it was stopped, so the store checks."""
    if attempt := running_attempt(store):
        return enqueueing.enqueue_for_handlers, enqueueing.FromHandler(attempt, submission)
    return enqueueing.enqueue, submission


def _admit_if_asked(store: JobStore, ids: Sequence[int]) -> None:
    if type(ids) is MustAdmit:
        keep_admitting(store)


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


def _handles(client: Client, ids: Sequence[int], token: str | None = None) -> list[Job[Any]]:
    return [Job(client, job_id, None, token) for job_id in ids]


@contextmanager
def _traced(submission: Submission) -> Iterator[Submission]:
    if not tracing.is_tracing():
        yield submission
        return
    drafts, options = submission
    with tracing.send_span(drafts[0].policy.task, len(drafts)):
        yield Submission(drafts, options._replace(trace=tracing.current_trace()))


class Blocking:
    """`queue.sync`: enqueueing for code that cannot await."""

    def __init__(self, client: Client) -> None:
        self._client = client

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
        store = self._client.store
        submission = submit(calls, options, verb, store.name)
        if not submission.drafts:
            return []
        with _traced(submission) as submission:
            if staging.is_large(submission):
                ids = store.block_on(
                    staging.enqueue(store, submission, running_attempt(store.name))
                )
            else:
                ids = store.write_batched_from_thread(*_as_request(submission, store.name)).result()
        _admit_if_asked(store, ids)
        return _handles(self._client, ids)
