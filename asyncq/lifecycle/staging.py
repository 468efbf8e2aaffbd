"""An enqueue that is too large for one transaction, and is still stored whole or not at all.

Its pages are first *staged*, where nothing sees them. One small commit *publishes* them, and from
then on its jobs count as waiting. The caller then admits page after page by the ordinary rules. If
it dies, `resuming.py` does the rest.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from asyncq.lifecycle import inbox_format
from asyncq.lifecycle.admission import admit, link_parents, queue_full
from asyncq.lifecycle.enqueueing import find_stopped
from asyncq.lifecycle.inbox import admit_inbox, admit_relatives
from asyncq.tables import staged_batches
from asyncq.tables.job_store import JobStore
from asyncq.tables.staged_batches import Batch
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.drafts import (
    AttemptRef,
    Draft,
    JobRef,
    Options,
    Policy,
    Submission,
    counts_from_enqueue,
)
from asyncq.values.errors import AsyncqError, AttemptStopped, JobNotFound, StoreError, StoreFull

PAGE = 10_000  # plain jobs, or as much work in others
_DEAR = 10  # plain jobs, for each key, twin or parent
_CHARACTERS = 400  # of arguments, that cost as much as a plain job


class _Page(NamedTuple):
    batch: int
    id: int
    submission: Submission


def is_large(submission: Submission) -> bool:
    drafts = submission.drafts
    if len(drafts) < 2 or (len(drafts) <= PAGE and _cost(drafts, submission.options) <= PAGE):
        return False
    if submission.options.idempotency:  # two such calls must not both be staged
        return False
    # Only an admission can tell how many of these would merge, and so whether they fit.
    return not any(draft.twin and draft.policy.max_waiting for draft in drafts)


async def enqueue(store: JobStore, submission: Submission, attempt: AttemptRef | None) -> list[int]:
    if counts_from_enqueue(submission):
        submission = Submission(
            submission.drafts, submission.options._replace(enqueued_at=await store.time())
        )
    first, twins = staged_batches.new_id(), 0
    pages: list[_Page] = []
    sizes: Counter[Policy] = Counter()
    try:
        for drafts in _split(submission):
            pages.append(_Page(first, first + len(pages), Submission(drafts, submission.options)))
            sizes.update([draft.policy for draft in drafts])
            twins += sum([bool(draft.twin) for draft in drafts])
            await store.write(_stage, pages[-1], inbox_format.pack_page(pages[-1].submission))
        await store.write(_publish, Batch(first, first, first + len(pages)), sizes, twins, attempt)
    except BaseException:
        store.write_from_thread(_withdraw, range(first, first + len(pages)))
        raise
    ids: list[int] = []
    try:
        for page in pages:
            ids += await store.write_batched(_admit_own, page, patient=True)
    except StoreFull as error:
        raise StoreFull(f"{error} All jobs are stored, and will be queued then.") from None
    return ids


async def admit_abandoned_page(work: UnitOfWork) -> None:
    if batch := await staged_batches.find_least_active(work):
        work.need_lock()
        page = inbox_format.unpack_page(await staged_batches.read_page(work, batch.next_page))
        await staged_batches.leave_ids(work, batch.next_page, await _admit(work, batch, page))


def _cost(drafts: Sequence[Draft], options: Options) -> int:
    _, args, keys, twins, parents, lines = zip(*drafts, strict=True)
    common = 1 + _DEAR * (options.chain or len(options.after)) + 2 * bool(options.session)
    dear = 3 * len(drafts) - sum(each.count(None) for each in (keys, twins, lines))
    dear += sum(map(len, parents))
    return common * len(drafts) + _DEAR * dear + sum(map(len, args)) // _CHARACTERS


def _split(submission: Submission) -> Iterator[Sequence[Draft]]:
    drafts, options = submission
    start, size = 0, PAGE
    while page := drafts[start : start + size]:
        if len(page) > 1 and (cost := _cost(page, options)) > PAGE:
            size = max(len(page) * PAGE // cost, 1)
        else:
            yield page
            start, size = start + len(page), min(size * 2, PAGE)


async def _stage(work: UnitOfWork, page: _Page, text: str) -> JobNotFound | None:
    drafts, options = page.submission
    if refs := {*options.after, *(ref for draft in drafts for ref in draft.parents)}:
        await admit_inbox(work)
        parents = await link_parents(work, refs)
        if unknown := refs - parents.keys():
            return JobNotFound(min(unknown).id)
        staged_batches.keep_parents(work, page.id, {parent.id for parent in parents.values()})
    await staged_batches.add_page(work, page.id, text)
    return None


async def _publish(
    work: UnitOfWork, batch: Batch, sizes: Counter[Policy], twins: int, attempt: AttemptRef | None
) -> AsyncqError | None:
    if attempt and await find_stopped(work, [attempt]):
        return AttemptStopped(attempt.job)
    if not await staged_batches.has_all_pages(work, batch):
        return StoreError("The store lost part of a large enqueue, so none of it is stored.")
    if most := {p.task: p.max_waiting - count for p, count in sizes.items() if p.max_waiting}:
        unstarted = await work.count_unstarted(most)
        for policy, count in sizes.items():
            if policy.max_waiting and unstarted[policy.task] > most[policy.task]:
                return queue_full(policy, count)
        work.require_unstarted(most)
    for policy, count in sizes.items():
        work.counts[policy.task, "waiting"] += count
    await staged_batches.save(work, batch._replace(revision=work.meta.last_revision))
    work.meta.last_revision += twins
    return None


async def _withdraw(work: UnitOfWork, pages: range) -> None:
    if not await staged_batches.find(work, pages.start):  # a cancel may come after the commit
        await staged_batches.remove_pages(work, pages)


async def _admit_own(work: UnitOfWork, pages: list[_Page]) -> list[Sequence[int] | StoreError]:
    results: list[Sequence[int] | StoreError] = []
    for page in pages:
        batch = await staged_batches.find(work, page.batch)
        if batch and batch.next_page == page.id:
            ids = await _admit(work, batch, page.submission)
            results.append(work.later(partial(work.final, ids)))
        elif not (batch and batch.next_page < page.id) and (
            left := await staged_batches.read_ids(work, page.id)
        ):
            results.append(left)
        else:
            results.append(StoreError("The store went back in time during a large enqueue."))
            continue
        await staged_batches.remove_pages(work, range(page.id, page.id + 1))
    return results


async def _admit(work: UnitOfWork, batch: Batch, page: Submission) -> Sequence[int]:
    drafts, options = page
    if options.chain and batch.last_job:
        page = Submission(drafts, options._replace(after=(JobRef(batch.last_job),)))
    await admit_relatives(work, [page])
    [ids] = await admit(work, [page], may_refuse=False, batch=batch)
    revision = batch.revision + sum([bool(draft.twin) for draft in drafts])
    assert isinstance(ids, Sequence)
    for task, count in Counter([draft.policy.task for draft in drafts]).items():
        work.counts[task, "waiting"] -= count
    following = batch._replace(next_page=batch.next_page + 1, last_job=ids[-1], revision=revision)
    if options.chain and following.next_page < batch.end_page:
        staged_batches.keep_parents(work, following.next_page, ids[-1:])
    await staged_batches.save(work, following)
    await work.complete()
    return ids
