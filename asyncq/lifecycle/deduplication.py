"""Twins: merging jobs with one unique key, so that older arguments never run after newer ones.

An enqueue merges into a twin that waits, and a job that is to run again merges with the twins that
wait beside it. Twins that stay apart, and those that ended and may be retried, take the arguments
of any newer twin that has run meanwhile. A job's `revision` tells whose are newer.
"""

from collections.abc import Collection, Iterable
from operator import attrgetter
from typing import NamedTuple

from asyncq.store.provisional import require_final
from asyncq.tables import dependencies, jobs, twins
from asyncq.tables.job_row import JobRow
from asyncq.tables.twins import Identity
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.checks import digest
from asyncq.values.drafts import Draft, Options, Policy
from asyncq.values.workflows import NEW


class Parent(NamedTuple):
    """What a new job needs to know of a stored one that it waits for. It may have a million."""

    id: int
    state: str
    stored: bool = True


def mark_of(job_id: int) -> int:
    """A scrambled id. A twin's merge key is the XOR of those of its unfinished parents."""
    require_final(job_id)
    for factor in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
        job_id = (job_id ^ job_id >> 30) * factor & 0xFFFFFFFFFFFFFFFF
    return (job_id ^ job_id >> 31) >> 1


def mark_of_time(at: int) -> int:
    return mark_of(at % 2**62 + 2**62)


def identity(draft: Draft, options: Options, parents: Iterable[Parent | JobRow]) -> Identity:
    twin = draft.twin or ""
    if draft.policy.as_user:
        twin = digest(f"{twin}{options.session}")
    pending = 0
    merge_key = 0 if options.at is None else mark_of_time(options.at)
    for parent in parents:
        if parent.state != "succeeded":
            pending += 1
            merge_key ^= mark_of(parent.id)
    return Identity(twin, pending, merge_key)


async def find(work: UnitOfWork, wanted: set[Identity]) -> dict[Identity, JobRow | None]:
    found: dict[Identity, JobRow | None] = dict.fromkeys(wanted)
    if wanted:
        for row in await twins.load_mergeable(work, wanted):
            found[Identity(row.twin or "", row.pending, row.merge_key or 0)] = row
    return found


def merge(twin: JobRow, new: JobRow, policy: Policy) -> bool:
    """Merge an enqueue into `twin`, and tell whether that may change its place."""
    before = _whereabouts(twin)
    due = twin.run_at
    twin.task = new.task  # it may be stored under an alias
    if not 0 < new.revision < twin.revision:  # a staged enqueue may be the older
        twin.take_arguments(new.args, new.keys, new.revision)
    _combine(twin, new)
    if policy.debounce and twin.started_at is None:
        quiet = min(new.created_at + policy.debounce, twin.created_at + policy.debounce_max)
        twin.run_at = max(quiet, twin.not_before or 0)
    elif twin.run_at < due:
        twin.wait_kind = new.wait_kind
    return before != _whereabouts(twin)


_whereabouts = attrgetter("task", "priority", "keys", "run_at", "refused_by")


def _combine(twin: JobRow, other: JobRow) -> None:
    twin.priority = max(twin.priority, other.priority)
    twin.run_at = min(twin.run_at, other.run_at)
    twin.failures = 0
    if twin.expires_at is not None:  # the later one, since merging must lose no work
        twin.wake_at = twin.expires_at = other.expires_at and max(twin.expires_at, other.expires_at)
    if twin.not_before is not None:
        twin.not_before = other.not_before and min(twin.not_before, other.not_before)


async def merge_reruns(work: UnitOfWork, reruns: list[JobRow]) -> list[JobRow]:
    """Merge jobs that have just been put back with their twins. Give those to place anew."""
    keys = {row.twin for row in reruns if row.twin}
    if not keys:
        return []
    groups: dict[str | None, list[JobRow]] = {}
    for row in sorted(await twins.load_unhindered(work, keys), key=attrgetter("id")):
        groups.setdefault(row.twin, []).append(row)
    merged = [group for group in groups.values() if len(group) > 1]
    for oldest, *others in merged:
        await _absorb(work, oldest, others)
    return [group[0] for group in merged]


async def _absorb(work: UnitOfWork, heir: JobRow, others: list[JobRow]) -> None:
    """Leave one job of several. The others' handles, children and sessions pass to it."""
    ids = [row.id for row in others]
    newest = max(heir, *others, key=attrgetter("revision", "id"))
    args = (await jobs.read_arguments(work, [newest.id]))[newest.id]
    heir.task = newest.task
    heir.take_arguments(args, newest.keys, newest.revision)
    for other in others:
        if other.run_at < heir.run_at:
            heir.wait_kind = other.wait_kind
        _combine(heir, other)
        heir.crashes, heir.awaited = max(heir.crashes, other.crashes), heir.awaited | other.awaited
        heir.session = heir.session or other.session
        work.discard(other)
    await _adopt_children(work, heir.id, ids)
    await twins.hand_over(work, heir.id, ids)
    await jobs.erase(work, ids)


async def _adopt_children(work: UnitOfWork, heir: int, ids: list[int]) -> None:
    parents_of = await dependencies.group_children(work, [heir, *ids])
    adopted = sorted(child for child, parents in parents_of.items() if parents != [heir])
    async for children in work.pages(adopted):
        for row in children:
            row.pending -= len(parents_of[row.id]) - 1
            for parent in (*parents_of[row.id], heir) if row.merge_key is not None else ():
                row.merge_key = (row.merge_key or 0) ^ mark_of(parent)
            work.new_edges.append((heir, row.id, 0))


async def merged_ids(work: UnitOfWork, rows: list[JobRow]) -> dict[int, list[int]]:
    """The ids of the stored jobs that these have absorbed. Their holders await an ending too."""
    ids = [row.id for row in rows if row.twin]
    return await twins.find_absorbed(work, ids) if ids else {}


async def note_runs(work: UnitOfWork, rows: Iterable[JobRow]) -> None:
    if ids := [row.id for row in rows if row.revision]:
        await twins.keep_arguments(work, ids)


async def update_arguments(work: UnitOfWork, rows: list[JobRow]) -> None:
    """Give jobs that are about to start the arguments of any newer twin that has run."""
    rows = [row for row in rows if row.revision and row.stage <= NEW]  # a log rests on them
    older = [row for row in rows if row.stored or row.revision <= work.earlier_revisions]
    if not (waiting := {row.twin or "": row for row in older}):
        return
    for twin, latest in (await twins.read_kept_arguments(work, waiting)).items():
        if latest.revision > (row := waiting[twin]).revision:
            if row.merge_key:  # it has an `at`, and its arguments are for that time
                row.revision = latest.revision
            else:
                row.take_arguments(latest.args, latest.keys, latest.revision)


def active_keys(rows: Collection[JobRow]) -> set[str]:
    """The twin keys under which one of these jobs is the one that is active."""
    return {row.twin for row in rows if row.twin and row.is_active}


async def taken_keys(work: UnitOfWork, rows: list[JobRow]) -> set[str]:
    """The twin keys of `rows` under which a workflow is under way, or another job is active."""
    under_way = {row.twin for row in rows if row.twin and row.is_under_way}
    keys = {row.twin for row in rows if row.twin and not row.pending and row.run_at <= work.now}
    if keys <= under_way:
        return under_way
    await work.flush()
    return under_way | await twins.find_taken(work, keys, apart_from={row.id for row in rows})
