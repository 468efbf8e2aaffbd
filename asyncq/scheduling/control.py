"""What users do to stored jobs: cancel, retry, delete, pause, and end a session."""

from collections import Counter

from asyncq.checks import digest
from asyncq.info import FINISHED, QUEUED, RETRYABLE
from asyncq.scheduling import moves
from asyncq.scheduling.books import Books
from asyncq.scheduling.erasing import erase
from asyncq.scheduling.inbox import settle
from asyncq.scheduling.infos import state_of
from asyncq.scheduling.notices import give_notice
from asyncq.scheduling.rows import Row
from asyncq.scheduling.selection import Selection, find_ids
from asyncq.scheduling.transitions import descendants, end, merge_twins, place
from asyncq.store import bulk
from asyncq.store.interface import Transaction
from asyncq.store.schema import TASK_KEY

_LOST_PARENTS = (
    "SELECT child, parent FROM asyncq_edges "
    f"WHERE child = ANY($1) AND {state_of('parent')} = ANY($2)"
)


async def cancel(tx: Transaction, ids: list[int], states: frozenset[str]) -> list[int]:
    """Cancel those jobs that are still in one of `states`, and give their ids."""
    books = Books(tx)
    rows = [row for row in await books.load(ids) if not row.cancelling]
    running = [row for row in rows if row.worker is not None and "running" in states]
    queued = [r for r in rows if r.worker is None and r.state in QUEUED and r.state in states]
    # A running job ends once its worker has stopped it, and keeps its limits until then.
    for row in running:
        row.cancelling = row.linked = 1
    if running:
        give_notice(tx)
    await end(books, queued, "cancelled")
    await books.close()
    return [row.id for row in running + queued]


async def retry(tx: Transaction, ids: list[int], states: frozenset[str]) -> list[int]:
    """Bring jobs back with their skipped descendants, and give the ids of all that came back."""
    books = Books(tx)
    rows = [row for row in await books.load(ids) if row.state in RETRYABLE and row.state in states]
    asked = {row.id: row for row in rows}
    revived: list[int] = []
    twins: list[int] = []
    candidates = set(asked)
    while candidates:
        fresh: list[int] = []
        async for page in books.pages(sorted(candidates)):
            back = await _revive(books, page)
            fresh += [row.id for row in back]
            twins += [row.id for row in back if row.twin]
        revived += fresh
        # Look only below jobs that do come back, or each page of a lost chain would read the rest.
        parents = [job for job in fresh if job in asked and asked[job].linked]
        below = await descendants(books, parents, "skipped")
        # A job may have had to stay for a parent on a later page.
        candidates = candidates.difference(fresh).union(below) if fresh else set()
    async for page in books.pages(twins):
        await merge_twins(books, page)
    await books.close()
    return revived


async def _revive(books: Books, rows: list[Row]) -> list[Row]:
    """Bring back those jobs whose lost parents all come back too."""
    lost_parents: Counter[int] = Counter()
    children_of: dict[int, list[int]] = {}
    if children := [row.id for row in rows if row.pending]:
        await books.flush()
        for child, parent in await books.tx.fetch_bulk(_LOST_PARENTS, children, list(RETRYABLE)):
            lost_parents[child] += 1
            children_of.setdefault(parent, []).append(child)
    by_id = {row.id: row for row in rows}
    revived = [row for row in rows if not lost_parents[row.id]]
    for row in revived:
        for child in children_of.get(row.id, ()):
            lost_parents[child] -= 1
            revived += [] if lost_parents[child] else [by_id[child]]
        row.failures = row.crashes = 0
        row.finished_at = row.error = row.progress = row.message = None
        row.refused_at = row.refused_by = None
        row.run_at = max(books.now, row.not_before or 0)
        row.state = "waiting"
    await place(books, revived)
    return revived


async def delete(tx: Transaction, ids: list[int], states: frozenset[str]) -> list[int]:
    """Delete those finished jobs that no remaining job may still need, and give their ids."""
    await moves.fold(tx)
    sql = "SELECT id, task, state, linked FROM asyncq_jobs WHERE id = ANY($1)"
    wanted = states.intersection(FINISHED)
    rows = {row[0]: row for row in await tx.fetch_bulk(sql, ids) if row[2] in wanted}
    if linked := [job for job, row in rows.items() if row[3]]:
        needs = await tx.fetch_bulk(
            "SELECT parent, child FROM asyncq_edges "
            f"WHERE parent = ANY($1) AND {state_of('child')} <> 'succeeded'",
            linked,
        )
        parents_of: dict[int, list[int]] = {}
        for parent, child in needs:
            parents_of.setdefault(child, []).append(parent)
        staying = [child for child in parents_of if child not in rows]
        while staying:
            staying += [p for p in parents_of.pop(staying.pop(), ()) if rows.pop(p, None)]
    if rows:
        books = Books(tx)
        for _, task, state, _ in rows.values():
            books.uncount(task, state, None, None)
        await erase(tx, list(rows))
        await books.close()
    return list(rows)


async def set_paused(tx: Transaction, task: str, paused: bool) -> None:
    replace = f"({TASK_KEY}) DO UPDATE SET paused = excluded.paused"
    await bulk.insert(tx, "asyncq_tasks", {"task": task, "paused": int(paused)}, replace)
    give_notice(tx)


async def end_session(tx: Transaction, session: str) -> int:
    """Expire the session's queued `as_user` jobs. `place` expires any that would join them."""
    await settle(tx)
    ended = {"digest": digest(session), "at": tx.now}
    await bulk.insert(tx, "asyncq_ended_sessions", ended, "DO NOTHING")
    books = Books(tx)
    ids = await find_ids(tx, Selection(states=frozenset(QUEUED), session=session, as_user=True))
    async for page in books.pages(ids):  # children first, so that they expire and are not skipped
        await place(books, [row for row in page if row.finished_at is None])
    await books.close()
    return len(ids)
