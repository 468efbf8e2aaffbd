"""What users do to stored jobs: cancel, retry, delete, pause, and end a session."""

from asyncq.checks import digest
from asyncq.info import FINISHED, QUEUED, RETRYABLE
from asyncq.scheduling import moves
from asyncq.scheduling.books import Books
from asyncq.scheduling.inbox import settle
from asyncq.scheduling.infos import state_of
from asyncq.scheduling.rows import Row
from asyncq.scheduling.selection import Selection, find_ids
from asyncq.scheduling.transitions import descendants, end, place
from asyncq.scheduling.workers import give_notice
from asyncq.store import bulk
from asyncq.store.interface import Transaction
from asyncq.store.schema import TASK_KEY

_LOST_PARENTS = (
    "SELECT child, parent FROM asyncq_edges "
    f"WHERE child = ANY($1) AND {state_of('parent')} = ANY($2)"
)
_BELONGINGS = {
    "asyncq_jobs": "id",
    "asyncq_payloads": "id",
    "asyncq_failures": "job",
    "asyncq_sessions": "job",
    "asyncq_receipts": "job",
    "asyncq_edges": "child",
}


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
    candidates = set(asked)
    # Look only below jobs that do come back, or each page of a lost chain would read all the rest.
    while candidates:
        fresh = []
        async for page in books.pages(sorted(candidates)):
            fresh += await _revive(books, page)
        revived += fresh
        parents = [job for job in fresh if job in asked and asked.pop(job).linked]
        below = await descendants(books, parents, "skipped")
        candidates = {*asked, *below} if below else set()
    await books.close()
    return revived


async def _revive(books: Books, rows: list[Row]) -> list[int]:
    """Bring back those jobs whose lost parents all come back too. Parents must come first."""
    lost_parents: dict[int, list[int]] = {}
    if children := [row.id for row in rows if row.pending]:
        for child, parent in await books.tx.fetch_bulk(_LOST_PARENTS, children, list(RETRYABLE)):
            lost_parents.setdefault(child, []).append(parent)
    revived = {}
    for row in rows:
        if all(parent in revived for parent in lost_parents.get(row.id, ())):
            revived[row.id] = row
            row.failures = row.crashes = 0
            row.finished_at = row.error = row.progress = row.message = None
            row.run_at = max(books.now, row.not_before or 0)
            row.state = "waiting"
    await place(books, list(revived.values()))
    return list(revived)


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
        for table, column in (*_BELONGINGS.items(), ("asyncq_edges", "parent")):
            await tx.write(f"DELETE FROM {table} WHERE {column} = ANY($1)", list(rows))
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
        await place(books, page)
    await books.close()
    return len(ids)
