"""The two halves of a step that change jobs: handing in outcomes, and taking claimed jobs."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from asyncq.checks import digest
from asyncq.scheduling import finish
from asyncq.scheduling.board import ARGUMENTS, ID, STARTED_AT, Claim
from asyncq.scheduling.books import Books
from asyncq.scheduling.infos import ARGS
from asyncq.scheduling.moves import Move
from asyncq.scheduling.rota import Lane

_CLAIM = (
    "UPDATE asyncq_jobs SET worker = $1, started_at = $2, attempts = attempts + 1 "
    "WHERE id = ANY($3)"
)
_IN_FULL = f"""
    SELECT id, {ARGS}, run_at, lane, session, run_at - created_at,
        started_at, attempts, failures, linked, trace, snoozes
    FROM asyncq_jobs WHERE id = ANY($1)
"""
_REST_OF_PLAIN = (None, 0, 0, 0, None, 0)
_MOST_LOGGED_RESULTS = 20_000  # characters in one step


class Standing(NamedTuple):
    """Where a worker stands with the store, as of its last committed step."""

    worker: int = 0  # 0 until it has joined
    notices: int = -1
    paused: frozenset[str] = frozenset()
    running: Mapping[int, Lane] = {}
    holds: Mapping[str, int] = {}
    wants: Mapping[str, tuple[list[str], int]] = {}
    now: int = 0
    streak: int = 0  # plain successes since anything else was reported
    logged: Set[int] = frozenset()  # running jobs whose claims were in the log...
    folded: int = 0  # ...when it had been folded this far
    waiting: Set[int] = frozenset()  # running jobs that await another's result
    epoch: int = 0
    published_at: int = 0


@dataclass(slots=True)
class Report:
    """What a worker has to tell."""

    results: dict[int, str | None] = field(default_factory=dict)  # of plain successes
    sessions: dict[int, str] = field(default_factory=dict)  # of those that have one
    outcomes: list[finish.Outcome] = field(default_factory=list)
    progress: dict[int, tuple[float, str | None]] = field(default_factory=dict)
    free: int = 0  # below 0 while slots are lent
    heartbeat: bool = False
    stopping: bool = False
    until_empty: bool = False


async def hand_in(books: Books, worker: int, standing: Standing, report: Report) -> dict[int, Lane]:
    """Record what the worker reports, and give the jobs that it still runs."""
    outcomes, results, before = report.outcomes, report.results, standing.running
    if outcomes:
        await finish.prepare_follow_ups(books, outcomes)
    if report.progress:
        await finish.note_progress(books, worker, report.progress)
    if results:
        plain = await _succeed_plainly(books, worker, standing, results)
        by_session: dict[str | None, list[int]] = {} if report.sessions else {None: plain}
        for job in plain if report.sessions else ():
            by_session.setdefault(report.sessions.get(job), []).append(job)
        for session, jobs in by_session.items() if plain else ():
            books.entries.append(
                ("succeeded", jobs, None, None, [digest(session)] if session else ())
            )
        for task, count in Counter(map(attrgetter("task"), map(before.get, plain))).items():
            books.counts[task, "running"] -= count
            books.counts[task, "succeeded"] += count
        if len(plain) < len(results):  # the rest were linked to something while they ran
            rest = sorted(results.keys() - plain)
            outcomes = outcomes + [finish.Outcome(j, "succeeded", None, results[j]) for j in rest]
    if outcomes:
        await finish.finish(books, worker, outcomes)
    over = results.keys() | {outcome.job for outcome in outcomes} if outcomes else results
    return {job: lane for job, lane in before.items() if job not in over}


async def _succeed_plainly(
    books: Books, worker: int, standing: Standing, results: Mapping[int, str | None]
) -> list[int]:
    if sum(map(len, filter(None, results.values()))) > _MOST_LOGGED_RESULTS:
        await books.fold()
    # No rule has seen a job whose claim is still in the log, so none can have linked it.
    unseen = standing.logged if books.tx.meta.folded == standing.folded else frozenset()
    logged = [job for job in results if job in unseen]
    if logged:
        books.move = Move(worker, succeeded=logged, results=[results[job] for job in logged])
    if len(logged) == len(results):
        return logged
    rest = {job: result for job, result in results.items() if job not in unseen}
    return logged + await finish.finish_plain(books, worker, rest)


async def take(
    books: Books, worker: int, claims: Sequence[Claim], running: dict[int, Lane], log_from: int
) -> set[int]:
    """Make the claimed jobs this worker's, fill in their rows, and give those that were logged.

    The log is used if `log_from` is not 0 and at least that many plain jobs were claimed.
    """
    tx, counts = books.tx, books.counts
    special = [job[ID] for _, jobs in claims for job in jobs if job[ARGUMENTS] is None]
    in_full = {row[ID]: row for row in await tx.fetch(_IN_FULL, special)} if special else {}
    ids = []
    for lane, jobs in claims:
        for n, job in enumerate(jobs):
            job_id = job[ID]
            ids.append(job_id)
            running[job_id] = lane
            if job[ARGUMENTS] is None:
                jobs[n] = in_full[job_id]
                counts[lane.task, "again"] -= jobs[n][STARTED_AT] is not None
            else:
                jobs[n] = (*job, *_REST_OF_PLAIN)
        counts[lane.task, "ready"] -= len(jobs)
        counts[lane.task, "running"] += len(jobs)
    if not special and 0 < log_from <= len(ids):
        move = books.move = books.move or Move(worker)
        move.claimed, move.heads = ids, {lane.id: lane.head for lane, _ in claims}
        return set(ids)
    if ids or books.move:
        await books.fold()  # no queued job's row may change while the log holds anything
    if ids:
        await tx.write(_CLAIM, worker, tx.now, ids)
    return set()
