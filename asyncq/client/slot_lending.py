"""A handler's side of awaiting another job's result. `result_waits.py` has the store's."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from asyncq.lifecycle import result_waits
from asyncq.tables.job_store import JobStore
from asyncq.tasks.current_job import running_attempt

_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 60.0  # seconds

type Wait = Callable[[], Awaitable[None]]


@asynccontextmanager
async def lending_slot(store: JobStore, job: int, wait_for_news: Wait) -> AsyncIterator[Wait]:
    """In a handler, lend its slot to `job` for the block. Give what to wait for news with."""
    if (waiter := running_attempt(store.name)) is None:
        yield wait_for_news
        return
    record = result_waits.Wait(secrets.randbits(62), waiter, job)
    pause = _FIRST_PAUSE

    async def wait() -> None:
        nonlocal pause
        with suppress(TimeoutError):
            async with asyncio.timeout(pause):
                return await wait_for_news()
        # What the job needs may have changed, as when it has gained a twin to wait for.
        pause = min(2 * pause, _LONGEST_PAUSE)
        await store.write_batched(result_waits.begin, record, patient=True)

    try:
        await store.write_batched(result_waits.begin, record, patient=True)
        yield wait
    finally:
        # Not awaited: a cancelled handler must not hang on a store that is out of reach.
        store.write_batched_from_thread(result_waits.end, record, patient=True)
