"""The edges from parents to children."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from asyncq.store.interface import Reader
from asyncq.tables.bulk import same
from asyncq.tables.job_row import state_of
from asyncq.tables.unit_of_work import JobReader, UnitOfWork
from asyncq.values.info import RETRYABLE

_EDGES = "SELECT e.parent, e.child FROM asyncq_edges e"
_UNMET = f"{state_of('e.parent')} <> 'succeeded'"
_FIRST_CHILDREN = f"""
    WITH RECURSIVE below(parent, child, depth) AS (
        SELECT CAST(0 AS BIGINT), id, 0 FROM unnest($1::bigint[]) AS v(id)
        UNION ALL
        SELECT b.child, (
            SELECT e.child FROM asyncq_edges e WHERE e.parent = b.child AND e.child > 0
            ORDER BY e.child LIMIT 1
        ), depth + 1
        FROM below b WHERE depth < $3 AND {state_of("b.child")} = $2
    ) SELECT parent, child FROM below WHERE depth > 0 AND child IS NOT NULL ORDER BY depth
"""
_UNMET_EDGES = f"""
    {_EDGES} WHERE e.parent = ANY($1) AND e.child > $2 AND e.met = 0
    ORDER BY e.parent, e.child LIMIT $3
"""
_ANCESTRY = f"""
    WITH RECURSIVE above(parent, child) AS (
        {_EDGES} WHERE e.child = ANY($1) AND {_UNMET}
        UNION
        SELECT e.parent, e.child FROM above CROSS JOIN asyncq_edges e
        WHERE {same("e.child", "above.parent")} AND {_UNMET}
    ) SELECT parent, child FROM above
"""


class Edge(NamedTuple):
    parent: int
    child: int


async def parents(reader: Reader, job: int, limit: int) -> list[int]:
    sql = "SELECT parent FROM asyncq_edges WHERE child = $1 ORDER BY parent LIMIT $2"
    return await reader.column(sql, job, limit)


async def children(reader: Reader, job: int, limit: int) -> list[int]:
    sql = "SELECT child FROM asyncq_edges WHERE parent = $1 AND child > 0 ORDER BY child LIMIT $2"
    return await reader.column(sql, job, limit)


async def unmet_parents(reader: JobReader, job: int, limit: int) -> list[int]:
    sql = f"SELECT e.parent FROM asyncq_edges e WHERE e.child = $1 AND {_UNMET} LIMIT $2"
    return await reader.column(sql, job, limit)


async def group_children(work: UnitOfWork, parents: list[int]) -> dict[int, list[int]]:
    """Each child of those jobs, with those of them that are its parents."""
    if work.new_edges:
        await work.flush()
    return await _by_child(work, f"{_EDGES} WHERE e.parent = ANY($1)", parents)


async def group_needy_children(work: UnitOfWork, parents: list[int]) -> dict[int, list[int]]:
    """As `group_children`, for the children that may yet run."""
    needy = f"coalesce({state_of('e.child')}, 'staged') <> 'succeeded'"
    sql = f"{_EDGES} WHERE e.parent = ANY($1) AND {needy}"
    return await _by_child(work, sql, parents)


async def edges_from_lost_parents(work: UnitOfWork, children: list[int]) -> list[Edge]:
    await work.flush()
    sql = f"{_EDGES} WHERE e.child = ANY($1) AND {state_of('e.parent')} = ANY($2)"
    return [Edge(*row) for row in await work.fetch_bulk(sql, children, list(RETRYABLE))]


async def unmet_ancestry(reader: JobReader, children: list[int]) -> list[Edge]:
    """All edges that those jobs wait behind, directly or not."""
    return [Edge(*row) for row in await reader.fetch(_ANCESTRY, children)]


async def unmet_edges(
    work: UnitOfWork, parents: Collection[int], after: int, limit: int
) -> Sequence[tuple[int, int]]:
    """In order, those to children with ids above `after` that counted the parent as pending."""
    if work.new_edges:
        await work.flush()
    return await work.fetch(_UNMET_EDGES, list(parents), after, limit)


async def follow_first_children(
    work: UnitOfWork, jobs: list[int], state: str, depth: int
) -> Sequence[tuple[int, int]]:
    """Edges that lead down from each job for as long as the children are in `state`."""
    await work.flush()
    return await work.peek(_FIRST_CHILDREN, jobs, state, depth) if depth > 1 else ()


async def _by_child(reader: Reader, sql: str, parents: list[int]) -> dict[int, list[int]]:
    parents_of: dict[int, list[int]] = {}
    for parent, child in await reader.fetch_bulk(sql, parents):
        parents_of.setdefault(child, []).append(parent)
    return parents_of
