"""Cancelling, retrying and deleting by filter, in pages, so that others get the write lock too."""

from collections.abc import Awaitable, Callable, Iterable
from itertools import batched

from asyncq.lifecycle import commands, inbox, pruning
from asyncq.tables.job_store import JobStore
from asyncq.tables.search import Selection, find_ids
from asyncq.values.info import FINISHED, RETRYABLE, UNFINISHED

_AT_ONCE = 1_000

type _Change = Callable[[list[int]], Awaitable[list[int]]]


async def cancel(store: JobStore, chosen: Selection) -> int:
    # Children first, so that they are cancelled and not skipped.
    ids, states = await _find(store, chosen, UNFINISHED)
    return await _apply(lambda page: store.write(commands.cancel, page, states), ids)


async def retry(store: JobStore, chosen: Selection) -> int:
    # Parents first, so that their descendants can come back.
    ids, states = await _find(store, chosen, RETRYABLE)
    return await _apply(lambda page: store.write(commands.retry, page, states), ids[::-1])


async def delete(store: JobStore, chosen: Selection) -> int:
    ids, states = await _find(store, chosen, FINISHED)
    if count := await _apply(
        lambda page: pruning.remove(store, commands.delete, page, states), ids
    ):
        await store.compact()
    return count


async def _find(
    store: JobStore, chosen: Selection, states: Iterable[str]
) -> tuple[list[int], frozenset[str]]:
    chosen = chosen._replace(states=chosen.states.intersection(states))
    return await store.read_jobs(inbox.admit_inbox, find_ids, chosen, to_change=True), chosen.states


async def _apply(change: _Change, ids: list[int]) -> int:
    """A parent's id may be above its child's, so a job may have to wait for a later page."""
    changed: set[int] = set()
    left = ids
    while left:
        for page in batched(left, _AT_ONCE, strict=False):
            if wanted := [job for job in page if job not in changed]:
                changed.update(await change(wanted))
        tried, left = len(left), [job for job in left if job not in changed]
        if tried == len(left) or tried <= _AT_ONCE:
            break
    return len(ids) - len(left)
