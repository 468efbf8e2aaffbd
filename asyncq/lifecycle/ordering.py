"""Jobs of one key that run one at a time, in the order in which the store took them.

They stand in a *line*, and each but the first depends on having its turn. The first stays first
through its delay and its retries, and if it `halts`, after it has failed.
"""

from collections.abc import Collection

from asyncq.tables import lines
from asyncq.tables.job_row import JobRow
from asyncq.tables.lines import BEHIND, FIRST
from asyncq.tables.unit_of_work import UnitOfWork


async def join(work: UnitOfWork, rows: list[JobRow]) -> list[JobRow]:
    """One that is retried by hand has its old place, but passes no job that has started.

    Give the jobs that were passed, for the caller to place.
    """
    keys = {row.line or "" for row in rows}
    # An optimistic read would not show what the rule has done to its own rows.
    held = {row.id: row for row in work.held_rows() if row.line in keys}
    firsts = await lines.find_firsts(work, keys)
    yielding = []
    if any(row.stored for row in rows):
        held |= {row.id: row for row in await work.load(firsts.values())}
        yielding = [row for row in held.values() if _may_yield(row)]
        for row in yielding:
            row.line_turn = None
    taken = {line for line, job in firsts.items() if job not in held}
    taken.update(row.line or "" for row in held.values() if row.line_turn == FIRST)
    for row in sorted(rows + yielding, key=lambda row: row.line_place or 0):
        row.line_turn = BEHIND if row.line in taken else FIRST
        taken.add(row.line or "")
    return [row for row in yielding if row.line_turn == BEHIND]


async def leave(work: UnitOfWork, ended: list[JobRow]) -> list[JobRow]:
    """Give the jobs whose turn has come, for the caller to place."""
    leaving = [
        row for row in ended if not (row.halts and row.state == "failed" and row.line_turn == FIRST)
    ]
    vacated = {row.line or "" for row in leaving if row.line_turn == FIRST}
    for row in leaving:
        row.line_turn = None
    return await call_next(work, vacated)


async def call_next(work: UnitOfWork, vacated: Collection[str]) -> list[JobRow]:
    if not vacated:
        return []
    if any(row.line in vacated and _is_unwritten(row) for row in work.held_rows()):
        await work.flush()
    called = await lines.load_seconds(work, vacated)
    for row in called:
        row.line_turn = FIRST
    return called


def _may_yield(row: JobRow) -> bool:
    is_queued = row.stored and row.finished_at is None and row.worker is None
    return bool(is_queued) and row.line_turn == FIRST and row.started_at is None


def _is_unwritten(row: JobRow) -> bool:
    """Whether the store is wrong about its being behind."""
    was_behind = row.stored is not None and row.stored.line_turn == BEHIND  # type: ignore[attr-defined]
    return was_behind != (row.line_turn == BEHIND)
