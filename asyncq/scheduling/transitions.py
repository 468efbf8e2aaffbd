"""The two moves that every change of state comes down to: `place` a job, or `end` it."""

import json
from collections.abc import Collection

from asyncq.checks import digest
from asyncq.drafts import Policy
from asyncq.scheduling import lanes, twins
from asyncq.scheduling.books import Books
from asyncq.scheduling.infos import read_infos, state_of
from asyncq.scheduling.rows import Row, mark_of
from asyncq.store.bulk import same

_ACTIVE_TWINS = (
    "SELECT id, twin FROM asyncq_jobs WHERE twin = ANY($1) AND finished_at IS NULL "
    "AND state = 'ready'"
)
_NEXT_TWINS = """
    SELECT (
        SELECT id FROM asyncq_jobs j WHERE j.twin = v.twin AND state = 'waiting' AND pending = 0
        ORDER BY id + 0 LIMIT 1
    ) FROM unnest($1::text[]) AS v(twin)
"""


async def place(books: Books, rows: list[Row], newest: bool = False) -> None:
    """Give each job the state that its parents, time, twin and session call for."""
    if expired := await _signed_out(books, rows):
        rows = [row for row in rows if row.id not in expired]
    vacated = _active_twins(rows)
    now, meta = books.now, books.tx.meta
    ready = []
    taken = await _taken_twins(books, rows)
    for row in rows:
        if row.stored:
            row.lane = row.worker = None
        if row.pending:
            row.state = "waiting"
        elif row.run_at > now:
            row.state = "scheduled"
            if row.run_at < meta.next_due:
                meta.next_due = row.run_at
                books.tx.announce("work", books.sender)
        elif row.twin in taken:
            row.state = "waiting"  # only one twin at a time is ready or running
        else:
            if row.state == "waiting":
                row.run_at = now
            row.state = "ready"
            ready.append(row)
            if row.twin:
                taken.add(row.twin)
    if ready:
        if taken:
            await twins.update_arguments(books, ready)
        await lanes.enter(books, ready, newest)
    if vacated:
        await _call_next_twins(books, vacated - taken)
    if expired:
        for row in expired.values():
            row.error = "Its session has ended."
        await end(books, list(expired.values()), "expired")


async def merge_twins(books: Books, rows: list[Row]) -> None:
    """Merge jobs that were placed to run again with the twins that wait beside them."""
    if heirs := await twins.merge_reruns(books, rows):
        await place(books, heirs)


async def end(books: Books, rows: list[Row], state: str) -> None:
    """End jobs, in whichever way, and settle all that follows from it."""
    if not rows:
        return
    vacated = _active_twins(rows)
    await _close(books, rows, state)
    if parents := [row.id for row in rows if row.linked]:
        if state == "succeeded":
            await _release_children(books, parents)
        else:
            cause = f"Job {parents[0]}" if len(parents) == 1 else "A job"
            async for skipped in books.pages(await descendants(books, parents, "waiting")):
                for row in skipped:
                    row.error = f"{cause}, which it depends on, ended {state}."
                await _close(books, skipped, "skipped")
    await _call_next_twins(books, vacated)


async def descendants(books: Books, parents: list[int], state: str) -> list[int]:
    """The jobs in `state` that depend on `parents`, directly or through others in that state."""
    await books.flush()
    children = "SELECT e.child FROM {} asyncq_edges e WHERE {} AND " + f"{state_of('e.child')} = $2"
    first = children.format("", "e.parent = ANY($1)")
    further = children.format("below CROSS JOIN", same("e.parent", "below.id"))
    sql = f"WITH RECURSIVE below(id) AS ({first} UNION {further}) SELECT id FROM below"
    return sorted(await books.tx.column(sql, parents, state)) if parents else []


async def sessions_of(books: Books, rows: list[Row]) -> dict[int, dict[str, str]]:
    """For each job that has any, its sessions by their digests."""
    found: dict[int, dict[str, str]] = {}
    if ids := [row.id for row in rows if row.session]:
        await books.flush()
        sql = "SELECT job, digest, session FROM asyncq_sessions WHERE job = ANY($1)"
        for job_id, hashed, session in await books.tx.fetch_bulk(sql, ids):
            found.setdefault(job_id, {})[hashed] = session
    return found


def join_session(books: Books, row: Row, session: str) -> None:
    row.session = row.session or session
    books.sessions.append((row.id, digest(session), session))


async def _close(books: Books, rows: list[Row], state: str) -> None:
    for row in rows:
        row.state = state
        row.finished_at = books.now
        row.lane = row.worker = None
        row.cancelling = 0
    sessions = await sessions_of(books, rows)
    merged = await twins.merged_ids(books, rows)
    quiet = []
    for row in rows:
        if row.id in sessions or row.progress or row.id in merged:
            ids, heard_by = [row.id, *merged.get(row.id, ())], list(sessions.get(row.id, ()))
            books.entries.append((state, ids, row.progress, row.message, heard_by))
        else:
            quiet.append(row.id)
    if quiet:
        books.entries.append((state, quiet, None, None, ()))
    if reporting := [row for row in rows if row.on_finished]:
        await _enqueue_on_finished(books, reporting, sessions)


async def _enqueue_on_finished(
    books: Books, rows: list[Row], sessions: dict[int, dict[str, str]]
) -> None:
    await books.flush()
    infos = {info.id: info for info in await read_infos(books.tx, [row.id for row in rows])}
    wanted = [(row, s) for row in rows for s in sessions.get(row.id, {"": ""}).values()]
    notices = []
    for job_id, (row, session) in zip(await books.tx.reserve_ids(len(wanted)), wanted, strict=True):
        parameter, policy = json.loads(row.on_finished or "")
        args = f"{{{json.dumps(parameter)}:{infos[row.id].model_dump_json()}}}"
        notice = Row.new(job_id, Policy(*policy), args, books.now)
        notice.grp, notice.trace = row.grp, row.trace
        if session:
            join_session(books, notice, session)
        books.add(notice)
        notices.append(notice)
    await place(books, notices)


async def _release_children(books: Books, parents: list[int]) -> None:
    if books.edges:
        await books.flush()
    sql = "SELECT parent, child FROM asyncq_edges WHERE parent = ANY($1)"
    parents_of: dict[int, list[int]] = {}
    for parent, child in await books.tx.fetch_bulk(sql, parents):
        parents_of.setdefault(child, []).append(parent)
    async for children in books.pages(sorted(parents_of)):
        for row in children:
            for parent in parents_of.pop(row.id):
                row.pending -= 1
                if row.merge_key is not None:
                    row.merge_key ^= mark_of(parent)
        if free := [row for row in children if not row.pending and row.state == "waiting"]:
            await place(books, free)


async def _signed_out(books: Books, rows: list[Row]) -> dict[int, Row]:
    digests = {row.id: digest(row.session or "") for row in rows if row.as_user}
    if not digests:
        return {}
    sql = "SELECT digest FROM asyncq_ended_sessions WHERE digest = ANY($1)"
    ended = {digest(""), *await books.tx.column(sql, list(set(digests.values())))}
    return {row.id: row for row in rows if digests.get(row.id) in ended}


def _active_twins(rows: list[Row]) -> set[str]:
    return {row.twin for row in rows if row.twin and row.state == "ready"}


async def _taken_twins(books: Books, rows: list[Row]) -> set[str]:
    """The twin keys of `rows` under which some other job is ready or running."""
    keys = {row.twin for row in rows if row.twin and not row.pending and row.run_at <= books.now}
    if not keys:
        return set()
    await books.flush()
    own = {row.id for row in rows}
    active = await books.tx.fetch_bulk(_ACTIVE_TWINS, list(keys))
    return {twin for job, twin in active if job not in own}


async def _call_next_twins(books: Books, keys: Collection[str]) -> None:
    if keys:
        await books.flush()
        oldest = filter(None, await books.tx.column(_NEXT_TWINS, list(keys)))
        if rows := await books.load(oldest):
            await place(books, rows)
