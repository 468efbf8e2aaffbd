"""A worker's one transaction: hand in what has ended, and claim what starts next."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pydantic_core import to_json

from asyncq.schedules import Schedule
from asyncq.scheduling import moves, ticks, workers
from asyncq.scheduling.board import SUSPECTS, Ability, Board, Claim
from asyncq.scheduling.books import Books
from asyncq.scheduling.exchange import Report, Standing, hand_in, take
from asyncq.scheduling.inbox import HAS_MAIL
from asyncq.scheduling.rota import Lane
from asyncq.scheduling.transitions import place
from asyncq.store.interface import Meta, Transaction
from asyncq.times import NEVER

_DUE_AT_ONCE = 1_000
_MOST_HELD_BACK = 20  # steps without a claim, while a flood of jobs falls due
_PUBLISH = (
    "UPDATE asyncq_workers SET running = $2, holds = $3, wants = $4, stopping = $5, seen_at = $6 "
    "WHERE id = $1"
)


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
        self._next_tick = self._held_back = self._others_wrote_at = 0
        self._last_job: int | None = None
        self._expected: Standing | None = None

    async def step(self, tx: Transaction, standing: Standing, report: Report) -> Orders:
        # Memory does not roll back. Only a step that was committed comes back as `standing`.
        trusted, self._expected = standing is self._expected and tx.now >= standing.now, None
        worker = standing.worker or await workers.join(tx, self.token, self._slots)
        paused = standing.paused
        cancel: list[int] = []
        if tx.meta.notices != standing.notices:
            if not await tx.value("SELECT 1 FROM asyncq_workers WHERE id = $1", worker):
                return Orders(Standing())  # it was taken for dead, and its jobs are gone
            paused = await workers.paused_tasks(tx)
            sql = "SELECT id FROM asyncq_jobs WHERE id = ANY($1) AND cancelling = 1"
            cancel = await tx.column(sql, list(standing.running))
        if not trusted or paused != self.board.paused:
            await self._start_afresh(tx, worker, paused)

        books = Books(tx)
        books.sender = self.token
        running = await hand_in(books, worker, standing, report)
        next_tick = await self._keep_time(books, report)
        time_to_fold = self._is_time_to_fold(tx.meta)
        # Jobs that are due but not yet in their lanes may have the better right.
        self._held_back = self._held_back + 1 if tx.meta.next_due <= tx.now else 0
        free = 0 if self.token in tx.absent or self._held_back % _MOST_HELD_BACK else report.free
        claims, opens = await self._choose(books, worker, free, running)
        if time_to_fold:  # only now, so that what the board has read ahead stays good
            await books.fold()
        streak = 0 if report.outcomes or report.progress else standing.streak + len(report.results)
        log_from = report.free if streak >= moves.STREAK else 0
        logged = await take(books, worker, claims, running, log_from)
        if tx.meta.folded == standing.folded:
            logged |= standing.logged & running.keys()

        holds: Mapping[str, int] = _holds(running) if self._has_limits else {}
        wants = self.board.gates.wants() if len(running) < self._slots and report.free else {}
        after = Standing(
            *(worker, tx.meta.notices, paused, running, holds, wants, tx.now),
            *(streak, logged, tx.meta.folded),
        )
        await self._publish(tx, standing, after, report, changed=bool(claims))
        up_to_date = max(self.board.seen_move, tx.meta.folded) == tx.meta.last_move
        await books.close()
        if up_to_date:
            self.board.seen_move = tx.meta.last_move
        empty = report.until_empty and not running and await self._is_empty(tx, paused)
        self._expected = after
        return Orders(after, claims, cancel, min(next_tick, opens, tx.meta.next_due), empty)

    async def _start_afresh(self, tx: Transaction, worker: int, paused: frozenset[str]) -> None:
        self.board, self._next_tick = Board(self.tasks, paused), 0
        limits = {name: task.limits for name, task in self.tasks.items()}
        schedules = [ticks.stored_name(schedule) for schedule in self._schedules]
        await workers.describe(tx, worker, limits, schedules)

    async def _keep_time(self, books: Books, report: Report) -> int:
        """Release the jobs and fire the schedules that are due, and give the next tick."""
        if books.tx.meta.next_due <= books.now:
            await _promote_due(books)
        if not self._schedules or report.stopping:
            return NEVER
        if self._next_tick <= books.now:
            self._next_tick = await ticks.fire(books, self._schedules)
        return self._next_tick

    def _is_time_to_fold(self, meta: Meta) -> bool:
        """Sooner if others have lately enqueued or claimed, as they would wait for the lock."""
        most = moves.FOLD_AFTER * moves.ALONE
        if self._last_job is None:
            self._others_wrote_at, self._last_job = -most, meta.last_job
        elif meta.last_move != self.board.seen_move or meta.last_job != self._last_job:
            self._others_wrote_at, self._last_job = meta.last_move, meta.last_job
        alone = meta.last_move - self._others_wrote_at >= most
        return meta.last_move - meta.folded >= (most if alone else moves.FOLD_AFTER)

    async def _choose(
        self, books: Books, worker: int, free: int, running: dict[int, Lane]
    ) -> tuple[list[Claim], int]:
        tx = books.tx
        held = Counter(name for lane in running.values() for name in lane.holds)
        rivals: dict[str, int] = {}
        gates = self.board.gates
        if self._has_limits and self.board.may_meet_gates(tx):
            others, rivals = await workers.read_others(tx, worker, self.tasks)
            held.update(others)
        gates.begin(tx.now, held, rivals)
        return await self.board.claim(books, free, running)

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
