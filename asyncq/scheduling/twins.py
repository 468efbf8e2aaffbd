"""Twins: merging jobs with one unique key, so that older arguments never run after newer ones.

An enqueue merges into a twin that waits, and a job that is to run again merges with the twins that
wait beside it. Twins that stay apart, and those that ended and may be retried, take the arguments
of any newer twin that has run meanwhile. A job's `revision` tells whose are newer.
"""

from collections.abc import Iterable
from operator import attrgetter

from asyncq.checks import digest
from asyncq.drafts import Draft, Options, Policy
from asyncq.scheduling.books import Books
from asyncq.scheduling.erasing import erase
from asyncq.scheduling.infos import ARGS
from asyncq.scheduling.rows import Parent, Row, mark_of
from asyncq.store import bulk

# Jobs merge only if all three agree: the twin key, how many parents are unfinished, and a mark of
# those parents and of `at`. So no run that an enqueue asked for can come too early.
type Identity = tuple[str, int, int]

_QUEUED = "state IN ('waiting', 'scheduled', 'ready') AND finished_at IS NULL AND worker IS NULL"
_MERGEABLE = f"""
    SELECT (
        SELECT j.id FROM asyncq_jobs j
        WHERE j.twin = v.twin AND j.pending = v.pending AND j.merge_key = v.merge_key AND {_QUEUED}
        LIMIT 1
    ) FROM unnest($1::text[], $2::bigint[], $3::bigint[]) AS v(twin, pending, merge_key)
"""
_OTHER_TWIN = "EXISTS (SELECT 1 FROM asyncq_jobs o WHERE o.twin = {0}.twin AND o.id <> {1} AND {2})"
_MAY_YET_RUN = ("o.finished_at IS NULL", "o.finished_at IS NOT NULL AND o.state <> 'succeeded'")
_HAS_TWIN = [_OTHER_TWIN.format("asyncq_jobs", "asyncq_jobs.id", c) for c in _MAY_YET_RUN]
_NOTE_LATEST = f"""
    INSERT INTO asyncq_latest_args SELECT twin, revision, {ARGS}, keys FROM asyncq_jobs
    WHERE id = ANY($1) AND ({" OR ".join(_HAS_TWIN)})
    ON CONFLICT (twin) DO UPDATE
    SET revision = excluded.revision, args = excluded.args, keys = excluded.keys
    WHERE excluded.revision > asyncq_latest_args.revision
"""
# Of a row `t` of asyncq_latest_args.
NO_LONGER_NEEDED = " AND ".join(f"NOT {_OTHER_TWIN.format('t', 0, c)}" for c in _MAY_YET_RUN)
_HAND_OVER = (
    "INSERT INTO asyncq_sessions SELECT CAST($1 AS BIGINT), digest, session FROM asyncq_sessions "
    "WHERE job = ANY($2) ON CONFLICT DO NOTHING",
    "INSERT INTO asyncq_edges SELECT parent, CAST($1 AS BIGINT) FROM asyncq_edges "
    "WHERE child = ANY($2) ON CONFLICT DO NOTHING",
    *(
        f"UPDATE asyncq_{table} SET job = $1 WHERE job = ANY($2)"
        for table in ("receipts", "failures", "schedules", "waits")
    ),
)
_REDIRECT = "(id) DO UPDATE SET was_stored = 1"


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
        ids = await books.tx.column(_MERGEABLE, *columns.values())
        for row in await books.load(filter(None, ids)):
            found[row.twin or "", row.pending, row.merge_key or 0] = row
    return found


def merge(twin: Row, new: Row, policy: Policy) -> bool:
    """Fold an enqueue into `twin`, and tell whether that may change its place."""
    before = _whereabouts(twin)
    due = twin.run_at
    twin.task = new.task  # it may be stored under an alias
    twin.take_arguments(new.args, new.keys, new.revision)
    _combine(twin, new)
    if policy.debounce and twin.started_at is None:
        quiet = min(new.created_at + policy.debounce, twin.created_at + policy.debounce_max)
        twin.run_at = max(quiet, twin.not_before or 0)
    elif twin.run_at < due:
        twin.wait_kind = new.wait_kind
    return before != _whereabouts(twin)


_whereabouts = attrgetter("task", "priority", "keys", "run_at", "refused_by")


def _combine(twin: Row, other: Row) -> None:
    twin.priority = max(twin.priority, other.priority)
    twin.run_at = min(twin.run_at, other.run_at)
    twin.failures = 0
    if twin.not_before is not None:
        twin.not_before = other.not_before and min(twin.not_before, other.not_before)


async def merge_reruns(books: Books, reruns: list[Row]) -> list[Row]:
    """Merge jobs that have just been put back with their twins. Give those to place anew."""
    keys = {row.twin for row in reruns if row.twin}
    if not keys:
        return []
    groups: dict[str | None, list[Row]] = {}
    free = f"twin = ANY($1) AND pending = 0 AND merge_key = 0 AND {_QUEUED}"
    for row in sorted(await books.select(free, list(keys)), key=attrgetter("id")):
        groups.setdefault(row.twin, []).append(row)
    merged = [group for group in groups.values() if len(group) > 1]
    for oldest, *others in merged:
        await _absorb(books, oldest, others)
    return [group[0] for group in merged]


async def _absorb(books: Books, heir: Row, others: list[Row]) -> None:
    """Leave one job of several. The others' handles, children and sessions pass to it."""
    tx, ids = books.tx, [row.id for row in others]
    newest = max(heir, *others, key=attrgetter("revision", "id"))
    args = await tx.value(f"SELECT {ARGS} FROM asyncq_jobs WHERE id = $1", newest.id)
    heir.task = newest.task
    heir.take_arguments(args, newest.keys, newest.revision)
    for other in others:
        if other.run_at < heir.run_at:
            heir.wait_kind = other.wait_kind
        _combine(heir, other)
        heir.crashes, heir.awaited = max(heir.crashes, other.crashes), heir.awaited | other.awaited
        heir.session = heir.session or other.session
        books.discard(other)
    await _adopt_children(books, heir.id, ids)
    for statement in _HAND_OVER:
        await tx.write(statement, heir.id, ids)
    receipts = [(job, "", heir.id, 1) for job in ids]
    await bulk.insert_rows(tx, "asyncq_receipts", "id token job was_stored", receipts, _REDIRECT)
    await erase(tx, ids)


async def _adopt_children(books: Books, heir: int, ids: list[int]) -> None:
    sql = "SELECT child, parent FROM asyncq_edges WHERE parent = ANY($1)"
    parents_of: dict[int, list[int]] = {}
    for child, parent in await books.tx.fetch_bulk(sql, [heir, *ids]):
        parents_of.setdefault(child, []).append(parent)
    adopted = sorted(child for child, parents in parents_of.items() if parents != [heir])
    async for children in books.pages(adopted):
        for row in children:
            row.pending -= len(parents_of[row.id]) - 1
            for parent in (*parents_of[row.id], heir) if row.merge_key is not None else ():
                row.merge_key = (row.merge_key or 0) ^ mark_of(parent)
            books.edges.append((heir, row.id))


async def merged_ids(books: Books, rows: list[Row]) -> dict[int, list[int]]:
    """The ids of the stored jobs that these have absorbed. Their holders await an ending too."""
    found: dict[int, list[int]] = {}
    if twins := [row.id for row in rows if row.twin]:
        sql = "SELECT job, id FROM asyncq_receipts WHERE job = ANY($1) AND was_stored = 1"
        for job, absorbed in await books.tx.fetch_bulk(sql, twins):
            found.setdefault(job, []).append(absorbed)
    return found


async def note_runs(books: Books, rows: Iterable[Row]) -> None:
    """Keep the arguments that these jobs have run with, where another twin may yet run."""
    # One statement cannot change a row twice, but only one twin runs at a time.
    if ids := [row.id for row in rows if row.revision]:
        await books.tx.write(_NOTE_LATEST, ids)


async def update_arguments(books: Books, rows: list[Row]) -> None:
    """Give jobs that are about to start the arguments of any newer twin that has run."""
    if not (waiting := {row.twin: row for row in rows if row.revision and row.stored}):
        return
    sql = "SELECT twin, revision, args, keys FROM asyncq_latest_args WHERE twin = ANY($1)"
    for twin, revision, args, keys in await books.tx.fetch(sql, list(waiting)):
        if revision > (row := waiting[twin]).revision:
            if row.merge_key:
                row.revision = revision  # it has an `at`, and its arguments are for that time
            else:
                row.take_arguments(args, keys, revision)
