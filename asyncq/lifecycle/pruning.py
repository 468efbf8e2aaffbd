"""Removing what is no longer kept, in transactions that hold the write lock only briefly."""

from collections.abc import Container, Iterable, Mapping
from itertools import batched, product
from typing import NamedTuple

from asyncq.lifecycle import deleting, resuming
from asyncq.lifecycle.inbox import admit_inbox
from asyncq.store.interface import Reader
from asyncq.tables import jobs, journal, leftovers, task_settings
from asyncq.tables.job_store import JobStore, Rule
from asyncq.tables.journal import Page
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.errors import StoreFull
from asyncq.values.info import FINISHED
from asyncq.values.times import HOUR

PRUNED = frozenset(("succeeded", "cancelled"))
_AT_ONCE = 1_000
_SORTED_AT_ONCE = 100_000


class Pruned(NamedTuple):
    position: int  # in the journal
    removed: int


class _Cutoffs(NamedTuple):
    usual: int
    by_task: Mapping[str, int]

    def of(self, task: str) -> int:
        return self.by_task.get(task, self.usual)


async def prune(
    store: JobStore, keep: int, own_keeps: Mapping[str, int | None], position: int = 0
) -> Pruned:
    """Remove the jobs whose time is up, going through the journal from `position`.

    Jobs that must stay keep their entries, so a later pass from 0 comes back to them. `own_keeps`
    has the `keep` of each task that this process knows.
    """
    now = await store.time()
    keeps = {**await store.read(task_settings.read_keeps), **own_keeps}
    cutoffs = _Cutoffs(
        now - keep, {task: now - its for task, its in keeps.items() if its is not None}
    )
    removed = await _prune_early(store, cutoffs)
    # A page from the future, left by a clock that was set back, must not hold up all after it.
    recent = range(now - keep + 1, now + HOUR)
    while True:
        batches: list[list[Page]] = []
        while len(batches) * _AT_ONCE < _SORTED_AT_ONCE and (
            pages := await store.read(_old_pages, position, recent)
        ):
            batches.append(pages)
            position = pages[-1].id
        if not batches:
            if removed:
                await store.compact()
            return Pruned(position, removed)
        # Taking turns ends jobs all over the table. By id, each transaction writes only a few
        # pages, and children go before the parents that they need.
        ids = sorted((job for pages in batches for job in _jobs_of(pages, PRUNED)), reverse=True)
        for some in batched(ids, _AT_ONCE, strict=False):
            removed += len(await remove(store, _remove, list(some), cutoffs))
        for pages in batches:
            await store.write_to_free(_strike_out, pages)


async def _prune_early(store: JobStore, cutoffs: _Cutoffs) -> int:
    """The jobs of tasks that keep them for less than the queue, ahead of the journal."""
    removed = 0
    for (task, cutoff), state in product(cutoffs.by_task.items(), PRUNED):
        after = 0
        while cutoff > cutoffs.usual and (
            page := await store.read_jobs(
                admit_inbox, jobs.list_ended, task, state, after, _AT_ONCE
            )
        ):
            if old := [job for job, _, finished_at in page if finished_at <= cutoff]:
                removed += len(await remove(store, _remove, old, cutoffs))
            after, created_at, _ = page[-1]
            if created_at > cutoff or len(page) < _AT_ONCE:
                break
    return removed


async def remove(
    store: JobStore, rule: Rule[..., list[int]], ids: list[int], condition: object
) -> list[int]:
    """Apply a rule that deletes jobs. On a full disk, take only as many at once as fit."""

    async def apply(work: UnitOfWork) -> tuple[list[int], bool]:
        return await rule(work, ids, condition), work.has_left_cascades

    try:
        removed, goes_on = await store.write_to_free(apply)
    except StoreFull:
        if not (half := len(ids) // 2):
            raise
    else:
        if goes_on:
            await resuming.finish_cascades(store)
        return removed
    removed = await remove(store, rule, ids[:half], condition)
    await store.compact()
    return removed + await remove(store, rule, ids[half:], condition)


async def sweep(store: JobStore, keep: int) -> None:
    for kind in leftovers.kinds(keep_sessions=max(keep, 24 * HOUR)):
        more = True
        while more:
            stale = await store.read(leftovers.find, kind, _SORTED_AT_ONCE)
            more = len(stale) == _SORTED_AT_ONCE
            for keys in batched(stale, _AT_ONCE, strict=False):
                await store.write_to_free(leftovers.delete, kind, list(keys))


def _jobs_of(pages: Iterable[Page], states: Container[str]) -> list[int]:
    entries = (entry for page in pages for entry in page.entries if entry.state in states)
    return [job for entry in entries for job in entry.jobs if job]


async def _remove(work: UnitOfWork, ids: list[int], cutoffs: _Cutoffs) -> list[int]:
    finished = await jobs.read_finished(work, ids)
    old = [
        job for job in finished if job.finished_at <= cutoffs.of(job.task) and job.state in PRUNED
    ]
    return await deleting.delete_unneeded(work, old)


async def _strike_out(work: UnitOfWork, pages: list[Page]) -> None:
    """Leave in the pages only the endings that still stand. Doing so twice does no harm."""
    finished = await jobs.read_finished(work, _jobs_of(pages, FINISHED))
    ended_at = {job.id: job.finished_at for job in finished}
    empty = []
    for page in pages:
        left = [
            entry._replace(
                jobs=[
                    job if entry.state in FINISHED and ended_at.get(job) == page.at else None
                    for job in entry.jobs
                ]
            )
            for entry in page.entries
        ]
        if not any(any(entry.jobs) for entry in left):
            empty.append(page.id)
        elif left != page.entries:
            await journal.rewrite(work, page._replace(entries=left))
    await journal.delete(work, empty)


async def _old_pages(reader: Reader, after: int, recent: range) -> list[Page]:
    """The next pages, with about `_AT_ONCE` jobs in all."""
    pages: list[Page] = []
    size = 0
    # A page holds one job or a thousand, so read few at first.
    while read := await journal.read(reader, pages[-1].id if pages else after, len(pages) + 1):
        for page in read:
            if page.at in recent or size >= _AT_ONCE:
                return pages
            pages.append(page)
            size += sum(len(entry.jobs) for entry in page.entries)
    return pages
