"""Which sessions asked for which jobs, and which sessions have ended."""

from collections.abc import Collection

from asyncq.tables import bulk
from asyncq.tables.job_row import JobRow
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.checks import digest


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


async def mark_ended(work: UnitOfWork, session: str) -> None:
    ended = {"digest": digest(session), "at": work.now}
    await bulk.insert(work, "asyncq_ended_sessions", ended, "DO NOTHING")


async def find_ended(work: UnitOfWork, sessions: Collection[str]) -> set[str]:
    by_digest = {digest(session): session for session in sessions}
    sql = "SELECT digest FROM asyncq_ended_sessions WHERE digest = ANY($1)"
    return {by_digest[hashed] for hashed in await work.column(sql, list(by_digest))}
