"""Enqueues from a crowd of producers, each of which brings one job at a time.

On PostgreSQL they would queue for the lock. So a job that depends on no other is only appended to
the inbox, which takes no lock. The producer that finds the inbox empty then admits everyone's jobs
together, until no more come. If it dies, another producer or a worker does.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from asyncq.lifecycle import inbox_format
from asyncq.lifecycle.inbox import admit_page
from asyncq.tables import inbox
from asyncq.tables.job_store import JobStore
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.drafts import Submission, counts_from_enqueue
from asyncq.values.errors import StoreError

_MOST_JOBS = 4  # more of them share an ordinary commit well enough
_LONGEST_ARGS = 4_000
_CHECK_EVERY = 1024  # ids, in case whoever should admit has stopped and no worker runs
_PAUSE = 0.02


class MustAdmit(list[int]):
    """The id of a job whose producer must now call `keep_admitting`."""


class _Found(NamedTuple):
    first_id: int
    was_overtaken: bool


def is_possible(work: UnitOfWork, submissions: list[Submission]) -> bool:
    if len(submissions) > _MOST_JOBS or not (work.optimistic and work.optimistic.should_append):
        return False
    return all(
        not (options.batch or options.after or options.idempotency or draft.twin or draft.parents)
        and not (draft.line or draft.policy.max_waiting or len(draft.args) > _LONGEST_ARGS)
        for (draft, *_), options in submissions
    )


def append(work: UnitOfWork, submissions: list[Submission]) -> list[Sequence[int]]:
    tx, texts = work.optimistic, []
    assert tx
    for drafts, options in submissions:
        is_dated = counts_from_enqueue(Submission(drafts, options))
        dated = options._replace(enqueued_at=work.now) if is_dated else options
        texts.append(inbox_format.pack(Submission(drafts, dated), ()))

    def answer(provisional_id: int) -> Sequence[int]:
        ids = tx.final([provisional_id])
        return MustAdmit(ids) if tx.found_inbox_empty or not ids[0] % _CHECK_EVERY else ids

    return [work.later(partial(answer, job)) for job in tx.append_to_inbox(texts)]


def keep_admitting(store: JobStore) -> None:
    store.run_in_background("admitting", partial(_admit_while_more_come, store))


async def _admit_while_more_come(store: JobStore) -> None:
    with suppress(StoreError):  # the jobs are stored, and others will see to them
        while found := await store.write(_admit_unless_overtaken, []):
            await asyncio.sleep(_PAUSE)
            if found.was_overtaken:
                # Another producer would go on admitting. A reader or a worker does so only once.
                await asyncio.sleep(2 * _PAUSE)
                if not await store.read(inbox.has_row, found.first_id):
                    return


async def _admit_unless_overtaken(work: UnitOfWork, first_ids: list[int]) -> _Found | None:
    """`first_ids` outlasts a try, and so shows whether another has admitted those rows."""
    if not (rows := await inbox.read_oldest(work)):
        return None
    first_ids.append(rows[0].id)
    if not (was_overtaken := first_ids[-1] > first_ids[0]):
        await admit_page(work, rows)
    return _Found(rows[0].id, was_overtaken)
