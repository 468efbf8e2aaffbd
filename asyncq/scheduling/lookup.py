"""From a handle to the job that it stands for."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from asyncq.checks import MAX_INTEGER, digest
from asyncq.drafts import Ref
from asyncq.store.interface import Reader


class Target(NamedTuple):
    """A handle's job, if it belongs to `session`."""

    ref: Ref
    session: str | None


async def resolve(reader: Reader, refs: Collection[Ref]) -> dict[Ref, int]:
    """Follow jobs that came through the inbox to the twins that they were merged into.

    A ref whose token does not match stands for a job that was rolled back, and is left out.
    """
    refs = [ref for ref in refs if 0 < ref[0] <= MAX_INTEGER]
    if not refs:
        return {}
    sql = "SELECT id, token, job FROM asyncq_receipts WHERE id = ANY($1)"
    rows = await reader.fetch_bulk(sql, [job_id for job_id, _ in refs])
    receipts = {job_id: (token, job) for job_id, token, job in rows}
    jobs = {}
    for ref in refs:
        token, job = receipts.get(ref[0], (None, ref[0]))
        if ref[1] in (None, token):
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
