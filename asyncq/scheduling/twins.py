"""Merging a new job into a twin that has not started."""

from collections.abc import Iterable

from asyncq.checks import digest
from asyncq.drafts import Draft, Options, Policy
from asyncq.scheduling.books import Books
from asyncq.scheduling.rows import Parent, Row, mark_of
from asyncq.store import bulk

# Jobs merge only if all three agree: the twin key, how many parents are unfinished, and a mark of
# those parents and of `at`. So no run that an enqueue asked for can come too early.
type Identity = tuple[str, int, int]

_UNSTARTED = """
    SELECT (
        SELECT j.id FROM asyncq_jobs j
        WHERE j.twin = v.twin AND j.state IN ('waiting', 'scheduled', 'ready')
            AND j.pending = v.pending AND j.merge_key = v.merge_key
            AND j.finished_at IS NULL AND j.started_at IS NULL
        LIMIT 1
    ) FROM unnest($1::text[], $2::bigint[], $3::bigint[]) AS v(twin, pending, merge_key)
"""


def identity(draft: Draft, options: Options, parents: Iterable[Parent | Row]) -> Identity:
    twin = draft[3] or ""
    if draft[0].as_user:
        twin = digest(f"{twin}{options.session}")
    pending = 0
    merge_key = 0 if options.at is None else mark_of(options.at % 2**62 + 2**62)
    for parent in parents:
        if parent.state != "succeeded":
            pending += 1
            merge_key ^= mark_of(parent.id)
    return twin, pending, merge_key


async def find(books: Books, wanted: set[Identity]) -> dict[Identity, Row | None]:
    found: dict[Identity, Row | None] = dict.fromkeys(wanted)
    if wanted:
        columns = bulk.by_column("twin pending merge_key", wanted)
        ids = await books.tx.column(_UNSTARTED, *columns.values())
        for row in await books.load(filter(None, ids)):
            found[row.twin or "", row.pending, row.merge_key or 0] = row
    return found


def merge(twin: Row, new: Row, policy: Policy) -> bool:
    """Fold `new` into `twin`, and tell whether that may change its place."""
    before = (twin.priority, twin.keys, twin.run_at)
    twin.args, twin.keys = new.args, new.keys
    twin.priority = max(twin.priority, new.priority)
    if twin.not_before is not None:
        twin.not_before = None if new.not_before is None else min(twin.not_before, new.not_before)
    if policy.debounce:
        quiet = min(new.created_at + policy.debounce, twin.created_at + policy.debounce_max)
        twin.run_at = max(quiet, twin.not_before or 0)
    else:
        twin.run_at = min(twin.run_at, new.run_at)
    return before != (twin.priority, twin.keys, twin.run_at)
