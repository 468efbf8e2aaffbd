"""Going through a job's descendants in pieces, so that a million of them hold nobody up.

The transaction that ends or retries a job does the first piece, which is all that most jobs need.
It stores the rest, for `resuming.py`. Until its turn, a descendant stays as it was.
"""

from collections.abc import Awaitable, Callable

from asyncq.tables import cascades, dependencies
from asyncq.tables.cascades import Cascade
from asyncq.tables.job_row import JobRow
from asyncq.tables.unit_of_work import UnitOfWork

PIECE = 500  # edges


async def next_children(work: UnitOfWork, cascade: Cascade) -> dict[int, list[int]]:
    """One piece of the children, each with its parents among the cascade's."""
    parents_of, rest = await _read_piece(work, cascade)
    await cascades.save(work, rest)
    return parents_of


async def descend(
    work: UnitOfWork,
    cascade: Cascade,
    state: str,
    change: Callable[[list[JobRow]], Awaitable[list[JobRow]]],
) -> list[JobRow]:
    """Apply `change` to the children in `state`, and go on below those that it gives back."""
    to_do, changed, budget = [cascade], [], 2 * PIECE
    while to_do and budget > 0:
        parents_of, rest = await _read_piece(work, to_do.pop())
        rows = {row.id: row for row in await work.load(parents_of) if row.state == state}
        await _add_lines_of_descent(work, rows, state)
        changed += (done := await change(list(rows.values())) if rows else [])
        to_do += rest
        if parents := [row.id for row in done if row.linked]:
            to_do.append(cascade._replace(parents=parents, after=0))
        budget -= max(len(parents_of), len(rows))
    await cascades.save(work, to_do)
    return changed


async def _read_piece(
    work: UnitOfWork, cascade: Cascade
) -> tuple[dict[int, list[int]], list[Cascade]]:
    edges = await dependencies.unmet_edges(work, cascade.parents, cascade.after, PIECE)
    parents_of: dict[int, list[int]] = {}
    for parent, child in edges:
        parents_of.setdefault(child, []).append(parent)
    if len(edges) < PIECE:
        return parents_of, []
    parent, child = edges[-1]
    rest = [cascade._replace(parents=[job for job in cascade.parents if job > parent])]
    rest.append(cascade._replace(parents=[parent], after=child))
    return parents_of, [each for each in rest if each.parents]


async def _add_lines_of_descent(work: UnitOfWork, rows: dict[int, JobRow], state: str) -> None:
    """Without this, a long chain would cost several statements for each of its jobs."""
    if starts := [row.id for row in rows.values() if row.linked]:
        edges = await dependencies.follow_first_children(work, starts, state, PIECE // len(starts))
        found = {row.id: row for row in await work.load({child for _, child in edges})}
        for parent, child in edges:
            if parent in rows and child in found and found[child].state == state:
                rows[child] = found[child]
