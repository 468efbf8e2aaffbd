"""Finding jobs by their unique key, and the newest arguments that a key has run with.

A twin is linked, and so is never in the claim log. The lookups of every enqueue use that.
"""

from collections.abc import Collection, Set
from typing import NamedTuple

from asyncq.tables import bulk, history, signals
from asyncq.tables.job_row import ARGS, JobRow
from asyncq.tables.unit_of_work import JobReader, UnitOfWork
from asyncq.values.workflows import PARKED

_QUEUED = "state IN ('waiting', 'scheduled', 'ready') AND finished_at IS NULL AND worker IS NULL"
# The OFFSET keeps the subquery from being run a second time for the condition.
_FOUND = "SELECT id FROM ({} LIMIT 9223372036854775807 OFFSET 0) found WHERE id IS NOT NULL"
_MERGEABLE = _FOUND.format(f"""
    SELECT (
        SELECT j.id FROM asyncq_jobs j
        WHERE j.twin = v.twin AND j.pending = v.pending AND j.merge_key = v.merge_key AND {_QUEUED}
        LIMIT 1
    ) AS id FROM unnest($1::text[], $2::bigint[], $3::bigint[]) AS v(twin, pending, merge_key)
""")
_OTHER_TWIN = "EXISTS (SELECT 1 FROM asyncq_jobs o WHERE o.twin = {0}.twin AND o.id <> {1} AND {2})"
_MAY_YET_RUN = ("o.finished_at IS NULL", "o.finished_at IS NOT NULL AND o.state <> 'succeeded'")
_HAS_TWIN = [_OTHER_TWIN.format("asyncq_jobs", "asyncq_jobs.id", c) for c in _MAY_YET_RUN]
_MAY_BE_STAGED = "EXISTS (SELECT 1 FROM asyncq_batches)"
_NOTE_LATEST = f"""
    INSERT INTO asyncq_latest_args SELECT twin, revision, {ARGS}, keys FROM asyncq_jobs
    WHERE id = ANY($1) AND ({" OR ".join(_HAS_TWIN)} OR {_MAY_BE_STAGED})
    ON CONFLICT (twin) DO UPDATE
    SET revision = excluded.revision, args = excluded.args, keys = excluded.keys
    WHERE excluded.revision > asyncq_latest_args.revision
"""
# Of a row `t` of asyncq_latest_args.
NO_LONGER_NEEDED = " AND ".join(f"NOT {_OTHER_TWIN.format('t', 0, c)}" for c in _MAY_YET_RUN)
NO_LONGER_NEEDED += f" AND NOT {_MAY_BE_STAGED}"
_HAND_OVER = (
    "INSERT INTO asyncq_sessions SELECT CAST($1 AS BIGINT), digest, session FROM asyncq_sessions "
    "WHERE job = ANY($2) ON CONFLICT DO NOTHING",
    "INSERT INTO asyncq_edges SELECT parent, CAST($1 AS BIGINT), 1 FROM asyncq_edges "
    "WHERE child = ANY($2) ON CONFLICT DO NOTHING",
    "INSERT INTO asyncq_cascades SELECT CAST($1 AS BIGINT), kind, 0, cause, at "
    "FROM asyncq_cascades WHERE job = ANY($2) AND kind = 'revive' LIMIT 1 "
    "ON CONFLICT (job, kind) DO UPDATE SET after = 0",
    history.PASS_ON_WATCHES,
    signals.PASS_ON,
    *(
        f"UPDATE asyncq_{table} SET job = $1 WHERE job = ANY($2)"
        for table in ("receipts", "failures", "schedules", "waits")
    ),
)
_REDIRECT = "(id) DO UPDATE SET was_stored = 1"
_UNFINISHED = "SELECT twin, id FROM asyncq_jobs WHERE twin = ANY($1) AND finished_at IS NULL"
_ACTIVE = f"""
    SELECT twin, id FROM (
        {_UNFINISHED} AND state = 'ready'
        UNION ALL {_UNFINISHED} AND state = 'waiting' AND pending = {PARKED}
    ) active
"""
_NEXT = _FOUND.format("""
    SELECT (
        SELECT id FROM asyncq_jobs j WHERE j.twin = v.twin AND state = 'waiting' AND pending = 0
        ORDER BY id + 0 LIMIT 1
    ) AS id FROM unnest($1::text[]) AS v(twin)
""")
_IN_LINE = """
    SELECT id FROM asyncq_jobs
    WHERE twin = ANY($1) AND state IN ('waiting', 'ready') AND pending = 0 AND finished_at IS NULL
"""


class Identity(NamedTuple):
    """Jobs merge only if all three agree, so that no run that was asked for can come too early."""

    twin: str
    pending: int  # parents that have not succeeded
    merge_key: int  # a mark of those parents, and of `at`


class LatestArguments(NamedTuple):
    revision: int
    args: str
    keys: str | None


async def load_mergeable(work: UnitOfWork, wanted: Collection[Identity]) -> list[JobRow]:
    """A queued job for each identity that has one."""
    columns = bulk.by_column("twin pending merge_key", wanted)
    return await work.load(await work.raw.column(_MERGEABLE, *columns.values()))


async def load_unhindered(work: UnitOfWork, keys: Collection[str]) -> list[JobRow]:
    """The queued jobs under those keys that wait for no parent and no `at`."""
    where = f"twin = ANY($1) AND pending = 0 AND merge_key = 0 AND {_QUEUED}"
    return await work.select(where, list(keys))


async def load_next(work: UnitOfWork, keys: Collection[str]) -> list[JobRow]:
    """Under each key, the oldest job that waits only for its turn."""
    await work.flush()
    return await work.load(await work.raw.column(_NEXT, list(keys)))


async def find_active(reader: JobReader, keys: Collection[str]) -> dict[str, int]:
    """The job that is ready, running or parked under each key that has one."""
    return dict(await reader.fetch_bulk(_ACTIVE, list(keys)))


async def find_taken(work: UnitOfWork, keys: Set[str], apart_from: Set[int]) -> set[str]:
    """The keys under which any other job is ready, running or parked."""
    # The rule's own rows are judged here, as an optimistic read would not show their changes.
    held = [row for row in work.held_rows() if row.twin in keys and row.stored]
    taken = {row.twin or "" for row in held if row.is_active and row.id not in apart_from}
    sql = f"{_ACTIVE} WHERE NOT (id = ANY($2))"
    rows = await work.raw.fetch_bulk(sql, list(keys), [row.id for row in held])
    return taken.union(twin for twin, job in rows if job not in apart_from)


async def find_in_line(reader: JobReader, keys: Collection[str]) -> list[int]:
    """The active jobs under those keys, and those that wait only for their turn."""
    return await reader.column(_IN_LINE, list(keys))


async def hand_over(work: UnitOfWork, heir: int, absorbed: list[int]) -> None:
    """Give `heir` their sessions, parents, failures and handles."""
    for statement in _HAND_OVER:
        await work.write(statement, heir, absorbed)
    receipts = [(job, "", heir, 1) for job in absorbed]
    await bulk.insert_rows(work, "asyncq_receipts", "id token job was_stored", receipts, _REDIRECT)


async def find_absorbed(work: UnitOfWork, heirs: list[int]) -> dict[int, list[int]]:
    """The ids of the stored jobs that each has absorbed."""
    found: dict[int, list[int]] = {}
    sql = "SELECT job, id FROM asyncq_receipts WHERE job = ANY($1) AND was_stored = 1"
    for heir, absorbed in await work.fetch_bulk(sql, heirs):
        found.setdefault(heir, []).append(absorbed)
    return found


async def keep_arguments(work: UnitOfWork, jobs: list[int]) -> None:
    """Keep those that the jobs have run with, where they are newer and another twin may yet run."""
    # One statement cannot change a row twice, but only one twin runs at a time.
    await work.write(_NOTE_LATEST, jobs)


async def read_kept_arguments(
    work: UnitOfWork, keys: Collection[str]
) -> dict[str, LatestArguments]:
    sql = "SELECT twin, revision, args, keys FROM asyncq_latest_args WHERE twin = ANY($1)"
    return {twin: LatestArguments(*rest) for twin, *rest in await work.fetch(sql, list(keys))}
