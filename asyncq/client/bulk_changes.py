"""Cancelling, retrying and deleting by filter, in pages, so that others get the write lock too."""

from collections.abc import Awaitable, Callable, Iterable
from itertools import batched

from asyncq.lifecycle import commands, deleting, inbox, pruning, resuming
from asyncq.store.interface import Reader
from asyncq.tables import counts
from asyncq.tables.job_store import JobStore, Rule
from asyncq.tables.search import Selection, find_ids
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.info import FINISHED, RETRYABLE, UNFINISHED

_AT_ONCE = 1_000

type _Change = Callable[[list[int]], Awaitable[list[int]]]


async def cancel(store: JobStore, chosen: Selection) -> int:
    if await store.read(_may_be_staged, chosen):
        await resuming.finish_batches(store)
    # Children first, so that they are cancelled and not skipped.
    ids, states = await _find(store, chosen, UNFINISHED)
    return await _apply(lambda page: with_descendants(store, commands.cancel, page, states), ids)


async def retry(store: JobStore, chosen: Selection) -> int:
    # Parents first, so that their descendants can come back.
    ids, states = await _find(store, chosen, RETRYABLE)
    return await _apply(
        lambda page: with_descendants(store, commands.retry, page, states), ids[::-1]
    )


async def delete(store: JobStore, chosen: Selection) -> int:
    ids, states = await _find(store, chosen, FINISHED)
    if count := await _apply(
        lambda page: pruning.remove(store, deleting.delete, page, states), ids
    ):
        await store.compact()
    return count


async def with_descendants(store: JobStore, rule: Rule[..., list[int]], *args: object) -> list[int]:
    """Apply a rule, and see its cascades through. Give the jobs that it changed or revived."""

    async def apply(work: UnitOfWork) -> tuple[list[int], bool]:
        return await rule(work, *args), work.has_left_cascades

    changed, goes_on = await store.write(apply)
    return changed + await resuming.finish_cascades(store) if goes_on else changed


async def _may_be_staged(reader: Reader, chosen: Selection) -> bool:
    """Jobs of a large enqueue count as waiting, but have no rows yet."""
    waiting = await counts.of_states(reader, ["waiting"])
    return any(not chosen.names or each.task in chosen.names for each in waiting)


async def _find(
    store: JobStore, chosen: Selection, states: Iterable[str]
) -> tuple[list[int], frozenset[str]]:
    chosen = chosen._replace(states=chosen.states.intersection(states))
    return await store.read_jobs(inbox.admit_inbox, find_ids, chosen, to_change=True), chosen.states


async def _apply(change: _Change, ids: list[int]) -> int:
    """A job may have to wait for a later page, or for a parent that a cascade brings back."""
    changed: set[int] = set()
    left = ids
    while left:
        for page in batched(left, _AT_ONCE, strict=False):
            if wanted := [job for job in page if job not in changed]:
                changed.update(await change(wanted))
        tried, left = len(left), [job for job in left if job not in changed]
        if tried == len(left):
            break
    return len(ids) - len(left)
