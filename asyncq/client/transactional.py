"""`connection=`: enqueueing and signalling inside the application's own transaction."""

import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from asyncq.lifecycle import signalling
from asyncq.lifecycle.enqueueing import find_stopped
from asyncq.lifecycle.inbox_format import SIGNAL_TOKEN, pack, pack_signal
from asyncq.store.borrowed import Borrowed, borrow
from asyncq.store.store import check_caller
from asyncq.tables import callers_transaction
from asyncq.tables.job_store import JobStore
from asyncq.tasks.current_job import running_attempt
from asyncq.values.drafts import Sending, Submission, counts_from_enqueue
from asyncq.values.errors import AsyncqError, AttemptStopped, JobNotFound, StoreError


async def enqueue_on(
    connection: object, store: JobStore, submission: Submission
) -> tuple[Sequence[int], str]:
    """Leave the submission in the inbox. Give its ids, and the token that its handles need."""
    async with _borrowing(connection, store, "enqueue") as borrowed:
        if attempt := running_attempt(store.name):
            for stopped in await store.read(find_stopped, [attempt]):
                raise AttemptStopped(stopped.job)
        ids = await callers_transaction.reserve_ids(borrowed, store, len(submission.drafts))
        token = secrets.token_hex(8)
        if counts_from_enqueue(submission):
            dated = submission.options._replace(enqueued_at=await store.time())
            submission = submission._replace(options=dated)
        await callers_transaction.add_to_inbox(borrowed, ids[0], token, pack(submission, ids))
    return ids, token


async def send_on(connection: object, store: JobStore, sending: Sending) -> bool:
    """Leave the signal in the inbox, unless its workflow is known to have finished."""
    async with _borrowing(connection, store, "send") as borrowed:
        [row_id] = await callers_transaction.reserve_ids(borrowed, store, 1)
        # Asked first, since the workflow may move from the inbox to the jobs at any time.
        may_be_in_inbox = await callers_transaction.may_hold(borrowed, sending.target.ref.id)
        try:
            verdict = await store.read(signalling.foresee, sending)
        except JobNotFound:
            if sending.target.session or not may_be_in_inbox:
                raise
            verdict = True
        if verdict:
            text = pack_signal(sending._replace(sent_at=await store.time()))
            await callers_transaction.add_to_inbox(borrowed, row_id, SIGNAL_TOKEN, text)
    return verdict


@asynccontextmanager
async def _borrowing(connection: object, store: JobStore, verb: str) -> AsyncIterator[Borrowed]:
    check_caller()
    try:
        yield await borrow(connection)
    except AsyncqError:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise StoreError(
            f"The {verb} on your connection to {store.name} failed: {cause}"
        ) from error
