"""Which sessions asked for which jobs, and which sessions have ended."""

from collections.abc import Collection
from typing import NamedTuple

from asyncq.store.interface import Reader
from asyncq.tables import bulk
from asyncq.tables.job_row import JobRow
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.checks import digest

_HALF_ENDED = "FROM asyncq_ended_sessions WHERE before_job IS NOT NULL"
LAST_ACTIVE = f"SELECT min(at) {_HALF_ENDED}"
_NEXT_JOBS = """
    SELECT job, (SELECT as_user FROM asyncq_jobs j WHERE j.id = s.job AND finished_at IS NULL)
    FROM asyncq_sessions s WHERE digest = $1 AND job < $2 ORDER BY job DESC LIMIT $3
"""


class Expiry(NamedTuple):
    digest: str  # of a session that has ended
    before_job: int


def join(work: UnitOfWork, row: JobRow, session: str) -> None:
    row.session = row.session or session
    work.new_sessions.append((row.id, digest(session), session))


async def of_jobs(work: UnitOfWork, rows: list[JobRow]) -> dict[int, dict[str, str]]:
    """For each job that has any, its sessions by their digests."""
    found: dict[int, dict[str, str]] = {}
    if ids := [row.id for row in rows if row.session]:
        await work.flush()
        sql = "SELECT job, digest, session FROM asyncq_sessions WHERE job = ANY($1)"
        for job_id, hashed, session in await work.fetch_bulk(sql, ids):
            found.setdefault(job_id, {})[hashed] = session
    return found


async def mark_ended(work: UnitOfWork, hashed: str, before_job: int | None) -> None:
    """Its jobs with lower ids than `before_job` have yet to be expired."""
    ended = {"digest": hashed, "at": work.now, "before_job": before_job}
    renew = bulk.replacing("digest", "at before_job")
    await bulk.insert(work, "asyncq_ended_sessions", ended, renew)


async def find_half_ended(reader: Reader) -> Expiry | None:
    sql = f"SELECT digest, before_job {_HALF_ENDED} ORDER BY at LIMIT 1"
    return next(map(Expiry._make, await reader.fetch(sql)), None)


async def next_jobs(work: UnitOfWork, expiry: Expiry, limit: int) -> tuple[list[int], int | None]:
    """Of the session's next jobs, the unfinished `as_user` ones, and where to go on."""
    rows = await work.fetch_bulk(_NEXT_JOBS, *expiry, limit)
    end = min(job for job, _ in rows) if len(rows) == limit else None
    return [job for job, depends in rows if depends], end


async def find_ended(work: UnitOfWork, sessions: Collection[str]) -> set[str]:
    by_digest = {digest(session): session for session in sessions}
    sql = "SELECT digest FROM asyncq_ended_sessions WHERE digest = ANY($1)"
    return {by_digest[hashed] for hashed in await work.column(sql, list(by_digest))}
