"""A worker's one transaction: hand in what has ended, and claim what starts next."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from pydantic_core import to_json

from asyncq.schedules import Schedule
from asyncq.scheduling import finish, ticks, workers
from asyncq.scheduling.board import ARGUMENTS, ID, STARTED_AT, SUSPECTS, Ability, Board, Claim
from asyncq.scheduling.books import Books
from asyncq.scheduling.inbox import HAS_MAIL
from asyncq.scheduling.rota import Lane
from asyncq.scheduling.transitions import place
from asyncq.store.interface import Transaction
from asyncq.times import NEVER

_DUE_AT_ONCE = 1_000
_CLAIM = (
    "UPDATE asyncq_jobs SET worker = $1, started_at = $2, attempts = attempts + 1 "
    "WHERE id = ANY($3)"
)
_PUBLISH = (
    "UPDATE asyncq_workers SET running = $2, holds = $3, wants = $4, stopping = $5, seen_at = $6 "
    "WHERE id = $1"
)


class Standing(NamedTuple):
    """Where a worker stands with the store, as of its last committed step."""

    worker: int = 0  # 0 until it has joined
    notices: int = -1
    paused: frozenset[str] = frozenset()
    running: Mapping[int, Lane] = {}
    holds: Mapping[str, int] = {}
    wants: Mapping[str, tuple[str, int]] = {}
    now: int = 0


@dataclass(slots=True)
class Report:
    """What a worker has to tell."""

    results: dict[int, str | None] = field(default_factory=dict)  # of plain successes
    outcomes: list[finish.Outcome] = field(default_factory=list)
    progress: dict[int, tuple[float, str | None]] = field(default_factory=dict)
    free: int = 0
    heartbeat: bool = False
    stopping: bool = False
    until_empty: bool = False


class Orders(NamedTuple):
    standing: Standing
    claims: Sequence[Claim] = ()
    cancel: Sequence[int] = ()
    wake_at: int = NEVER
    empty: bool = False


class Seat:
    """The part of a worker that runs inside transactions, on the store's thread."""

    def __init__(
        self, token: int, slots: int, tasks: Mapping[str, Ability], schedules: Sequence[Schedule]
    ) -> None:
        self.token = token
        self.tasks = tasks
        self.board = Board(tasks, frozenset())
        self._slots = slots
        self._schedules = schedules
        self._has_limits = any(task.limits for task in tasks.values())
        self._next_tick = 0
        self._expected: Standing | None = None

    async def step(self, tx: Transaction, standing: Standing, report: Report) -> Orders:
        # Memory does not roll back. Only a step that was committed comes back as `standing`.
        trusted, self._expected = standing is self._expected and tx.now >= standing.now, None
        worker, paused = (
            standing.worker or await workers.join(tx, self.token, self._slots),
            standing.paused,
        )
        cancel: list[int] = []
        if tx.meta.notices != standing.notices:
            if not await tx.value("SELECT 1 FROM asyncq_workers WHERE id = $1", worker):
                return Orders(Standing())  # it was taken for dead, and its jobs are gone
            paused = await workers.paused_tasks(tx)
            sql = "SELECT id FROM asyncq_jobs WHERE id = ANY($1) AND cancelling = 1"
            cancel = await tx.column(sql, list(standing.running))
        if not trusted:
            limits = {name: task.limits for name, task in self.tasks.items()}
            schedules = [ticks.stored_name(schedule) for schedule in self._schedules]
            await workers.describe(tx, worker, limits, schedules)
        if not trusted or paused != self.board.paused:
            self.board, self._next_tick = Board(self.tasks, paused), 0

        books = Books(tx)
        books.sender = self.token
        running = await _hand_in(books, worker, standing.running, report)
        if tx.meta.next_due <= tx.now:
            await _promote_due(books)
        wake_at = NEVER
        if self._schedules and not report.stopping:
            if self._next_tick <= tx.now:
                self._next_tick = await ticks.fire(books, self._schedules)
            wake_at = self._next_tick
        claims, opens = await self._claim(books, worker, report.free, running)

        holds: Mapping[str, int] = _holds(running) if self._has_limits else {}
        wants = self.board.gates.wants() if len(running) < self._slots and report.free else {}
        after = Standing(worker, tx.meta.notices, paused, running, holds, wants, tx.now)
        await self._publish(tx, standing, after, report, changed=bool(claims))
        await books.close()
        empty = report.until_empty and not running and await self._is_empty(tx, paused)
        self._expected = after
        return Orders(after, claims, cancel, min(wake_at, opens, tx.meta.next_due), empty)

    async def _claim(
        self, books: Books, worker: int, free: int, running: dict[int, Lane]
    ) -> tuple[list[Claim], int]:
        tx = books.tx
        held = Counter(name for lane in running.values() for name in lane.holds)
        rivals: dict[str, int] = {}
        gates = self.board.gates
        if self._has_limits and (gates.by_name or tx.meta.last_lane > self.board.version):
            others, rivals = await workers.read_others(tx, worker, self.tasks)
            held.update(others)
        gates.begin(tx.now, held, rivals)
        claims, opens = await self.board.claim(books, free, running)
        ids, large = [], []
        counts = books.counts
        for lane, jobs in claims:
            for job in jobs:
                ids.append(job[ID])
                running[job[ID]] = lane
                if job[STARTED_AT] is not None:
                    counts[lane.task, "again"] -= 1
                if job[ARGUMENTS] is None:
                    large.append(job[ID])
            counts[lane.task, "ready"] -= len(jobs)
            counts[lane.task, "running"] += len(jobs)
        if large:
            sql = "SELECT id, args FROM asyncq_payloads WHERE id = ANY($1)"
            args = dict(await tx.fetch(sql, large))
            for _, jobs in claims:
                jobs[:] = [(j[ID], j[ARGUMENTS] or args[j[ID]], *j[2:]) for j in jobs]
        if ids:
            await tx.write(_CLAIM, worker, tx.now, ids)
        return claims, opens

    async def _publish(
        self, tx: Transaction, before: Standing, after: Standing, report: Report, changed: bool
    ) -> None:
        if any(after.holds.get(gate, 0) < count for gate, count in before.holds.items()):
            tx.announce("work", self.token)
        if (
            changed
            or report.heartbeat
            or report.stopping
            or len(after.running) != len(before.running)
            or after.wants != before.wants
        ):
            texts = (
                to_json(part).decode() for part in (list(after.running), after.holds, after.wants)
            )
            await tx.write(_PUBLISH, after.worker, *texts, int(report.stopping), tx.now)

    async def _is_empty(self, tx: Transaction, paused: frozenset[str]) -> bool:
        sql = "SELECT task, name FROM asyncq_counts WHERE task = ANY($1) AND n > 0"
        counted = await tx.fetch(sql, list(self.tasks))
        # A waiting job either waits for one that is counted here, or for one that we won't run.
        states = {name for task, name in counted if task not in paused}
        if "ready" in states or "running" in states or await tx.value(HAS_MAIL):
            return False
        return "scheduled" not in states or not await tx.value(
            "SELECT 1 FROM asyncq_jobs WHERE state = 'scheduled' AND task = ANY($1) "
            "AND coalesce(not_before, 0) <= $2 ORDER BY run_at LIMIT 1",
            [task for task in self.tasks if task not in paused],
            tx.now,
        )


async def _hand_in(
    books: Books, worker: int, before: Mapping[int, Lane], report: Report
) -> dict[int, Lane]:
    """Record what the worker reports, and give the jobs that it still runs."""
    outcomes = report.outcomes
    if outcomes:
        await finish.prepare_follow_ups(books, outcomes)
    if report.progress:
        await finish.note_progress(books, worker, report.progress)
    if results := report.results:
        plain = await finish.finish_plain(books, worker, results)
        tasks = Counter(map(attrgetter("task"), map(before.__getitem__, plain)))
        for task, count in tasks.items():
            books.counts[task, "running"] -= count
            books.counts[task, "succeeded"] += count
        if linked := len(plain) < len(results) and results.keys() - plain:
            outcomes = outcomes + [
                finish.Outcome(j, "succeeded", result=results[j]) for j in sorted(linked)
            ]
    if outcomes:
        await finish.finish(books, worker, outcomes)
    over = {outcome.job for outcome in outcomes}
    return {job: lane for job, lane in before.items() if job not in results and job not in over}


async def _promote_due(books: Books) -> None:
    due = f"state = 'scheduled' AND run_at <= $1 ORDER BY run_at LIMIT {_DUE_AT_ONCE}"
    await place(books, await books.select(due, books.now))
    await books.flush()
    sql = "SELECT run_at FROM asyncq_jobs WHERE state = 'scheduled' ORDER BY run_at LIMIT 1"
    books.tx.meta.next_due = await books.tx.value(sql) or NEVER


def _holds(running: Mapping[int, Lane]) -> Counter[str]:
    holds = Counter(name for lane in running.values() for name in lane.holds)
    del holds[SUSPECTS.id]  # that gate is each worker's own
    return holds
