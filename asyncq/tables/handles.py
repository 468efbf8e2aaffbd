"""From a handle to the job that it stands for."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from asyncq.store.interface import Reader, only_row
from asyncq.tables import claim_log, inbox
from asyncq.values.checks import MAX_INTEGER, digest
from asyncq.values.drafts import JobRef, Target

_BACKLOG = f"SELECT ({inbox.HAS_ROWS}), {claim_log.IS_AHEAD} FROM asyncq_meta"
_STATUS = "SELECT id, task, state, finished_at, result FROM asyncq_jobs WHERE id = ANY($1)"


class JobStatus(NamedTuple):
    id: int
    task: str
    state: str
    finished_at: int | None
    result: str | None


class Lookup(NamedTuple):
    job: JobStatus | None
    may_be_outdated: bool  # until `JobStore.catch_up`


async def resolve(reader: Reader, refs: Collection[JobRef]) -> dict[JobRef, int]:
    """Follow jobs to the twins that they were merged into.

    A ref whose token does not match stands for a job that was rolled back, and is left out.
    """
    refs = [ref for ref in refs if 0 < ref.id <= MAX_INTEGER]
    if not refs:
        return {}
    sql = "SELECT id, token, job FROM asyncq_receipts WHERE id = ANY($1)"
    rows = await reader.fetch_bulk(sql, [ref.id for ref in refs])
    receipts = {job_id: (token, job) for job_id, token, job in rows}
    jobs = {}
    for ref in refs:
        token, job = receipts.get(ref.id, (None, ref.id))
        if ref.token in (None, token):
            jobs[ref] = job
    return jobs


async def find(reader: Reader, targets: Sequence[Target]) -> list[int]:
    """Each target's job id, or 0, which no job has."""
    jobs = await resolve(reader, {target.ref for target in targets})
    ids = [jobs.get(target.ref, 0) for target in targets]
    if guarded := [job for job, target in zip(ids, targets, strict=True) if target.session]:
        sql = "SELECT job, digest FROM asyncq_sessions WHERE job = ANY($1)"
        owned = {(job, hashed) for job, hashed in await reader.fetch(sql, guarded)}
        for n, target in enumerate(targets):
            if target.session and (ids[n], digest(target.session)) not in owned:
                ids[n] = 0
    return ids


async def read_statuses(reader: Reader, ids: list[int]) -> list[JobStatus]:
    return list(map(JobStatus._make, await reader.fetch(_STATUS, ids)))


async def backlog(reader: Reader) -> tuple[bool, bool]:
    """What the job rows lack: whether there is anything in the inbox, and in the claim log."""
    has_inbox, log_is_ahead = only_row(await reader.fetch(_BACKLOG))
    return bool(has_inbox), bool(log_is_ahead)


async def look_up(reader: Reader, targets: list[Target]) -> list[Lookup]:
    """It takes no lock, since the asker's own open transaction may hold that."""
    has_inbox, log_is_ahead = await backlog(reader)  # asked first, or news could slip by
    first_ids = await _first_ids_in_inbox(reader, targets) if has_inbox else {}
    ids: list[int] = []
    found: dict[int, JobStatus] = {}
    # A job that is missing may have merged into its twin between the two queries.
    while ids != (ids := await find(reader, targets)):
        found |= {job.id: job for job in await read_statuses(reader, ids)}
        if found.keys() >= set(ids):
            break
    return [
        Lookup(job, log_is_ahead and job.finished_at is None)
        if job
        else Lookup(None, first_ids.get(target.ref.token, math.inf) <= target.ref.id)
        for job, target in zip(map(found.get, ids), targets, strict=True)
    ]


async def _first_ids_in_inbox(reader: Reader, targets: list[Target]) -> dict[str | None, int]:
    """For each of the targets' tokens, and under None for the whole inbox."""
    first_ids: dict[str | None, int] = {}
    first_ids[None] = await reader.value("SELECT min(id) FROM asyncq_inbox") or MAX_INTEGER
    if tokens := [target.ref.token for target in targets if target.ref.token]:
        sql = "SELECT token, id FROM asyncq_inbox WHERE token = ANY($1)"
        first_ids.update(map(tuple, await reader.fetch(sql, tokens)))
    return first_ids
