"""The jobs that enqueues with an idempotency key have made."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from asyncq.tables import bulk
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.drafts import Idempotency

# Of a row `r`: its job, which may have merged into a twin since.
JOB = "coalesce((SELECT c.job FROM asyncq_receipts c WHERE c.id = r.job), r.job)"
_IS_KEPT = f"(SELECT 1 FROM asyncq_jobs j WHERE j.id = {JOB})"
_READ = f"""
    SELECT name, scope, n, job, fingerprint, {_IS_KEPT} FROM asyncq_requests r
    WHERE name = ANY($1)
"""
# Of a row `t`.
HAS_NO_JOB = f"""t.n = 0 AND NOT EXISTS (
    SELECT 1 FROM asyncq_requests r
    WHERE r.name = t.name AND r.scope = t.scope AND {_IS_KEPT} IS NOT NULL
)"""
LACKS_FIRST_ROW = """t.n > 0 AND NOT EXISTS (
    SELECT 1 FROM asyncq_requests r WHERE r.name = t.name AND r.scope = t.scope AND r.n = 0
)"""


class Earlier(NamedTuple):
    fingerprint: str
    ids: Sequence[int]


async def find(work: UnitOfWork, keys: Collection[str]) -> dict[tuple[str, str], Earlier]:
    """By key and scope, the enqueues of which any job is kept. The others are forgotten."""
    rows = await work.raw.fetch_bulk(_READ, list(keys))  # the claim log adds and removes no job
    kept = {(key, scope) for key, scope, *_, is_kept in rows if is_kept}
    for gone in {(key, scope) for key, scope, *_ in rows} - kept:
        await work.write("DELETE FROM asyncq_requests WHERE name = $1 AND scope = $2", *gone)
    found: dict[tuple[str, str], tuple[str, list[int]]] = {}
    for key, scope, _, job, fingerprint, _ in sorted(rows, key=lambda row: row[2]):
        if (key, scope) in kept:
            found.setdefault((key, scope), (fingerprint, []))[1].append(job)
    return {name: Earlier(*earlier) for name, earlier in found.items()}


async def add(work: UnitOfWork, made: Sequence[tuple[Idempotency, Sequence[int]]]) -> None:
    rows = [(*request, n, job) for request, ids in made for n, job in enumerate(ids)]
    await bulk.insert_rows(work, "asyncq_requests", "name scope fingerprint n job", rows)
