"""`connection=`: enqueueing inside the application's own transaction."""

import secrets
from collections.abc import Sequence

from asyncq.lifecycle.enqueueing import find_stopped
from asyncq.lifecycle.inbox_format import pack
from asyncq.store.borrowed import borrow
from asyncq.tables import callers_transaction
from asyncq.tables.job_store import JobStore
from asyncq.tasks.current_job import running_attempt
from asyncq.values.drafts import Submission
from asyncq.values.errors import AsyncqError, AttemptStopped, StoreError


async def enqueue_on(
    connection: object, store: JobStore, submission: Submission
) -> tuple[Sequence[int], str]:
    """Leave the submission in the inbox. Give its ids, and the token that its handles need."""
    try:
        borrowed = await borrow(connection)
        if attempt := running_attempt(store.name):
            for stopped in await store.read(find_stopped, [attempt]):
                raise AttemptStopped(stopped.job)
        ids = await callers_transaction.reserve_ids(borrowed, store, len(submission.drafts))
        token = secrets.token_hex(8)
        if (options := submission.options).delay:
            now = await store.time()
            submission = submission._replace(options=options._replace(enqueued_at=now))
        await callers_transaction.add_to_inbox(borrowed, ids[0], token, pack(submission, ids))
    except AsyncqError:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise StoreError(
            f"The enqueue on your connection to {store.name} failed: {cause}"
        ) from error
    return ids, token
