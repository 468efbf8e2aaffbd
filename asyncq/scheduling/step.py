"""A worker's one transaction: hand in what has ended, and claim what starts next."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

from pydantic_core import to_json

from asyncq.limits import Limit
from asyncq.schedules import Schedule
from asyncq.scheduling import limit_ids, moves, result_waits, ticks, workers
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
        self.board = Board(0, tasks, frozenset())
        self.stored_limits: Mapping[Limit, Limit] | None = None
        self._lending_board: Board | None = None  # for the slots of handlers that await results
        self._slots = slots
        self._schedules = schedules
        self._has_limits = any(task.limits for task in tasks.values())
        self._next_tick = self._held_back = self._others_wrote_at = 0
        self._last_job: int | None = None
        self._expected: Standing | None = None

    @property
    def awaits_others(self) -> bool:
        return any(b and b.gates.awaits_others for b in (self.board, self._lending_board))

    async def step(self, tx: Transaction, standing: Standing, report: Report) -> Orders:
        # Memory does not roll back. Only a step that was committed comes back as `standing`.
        meta, expected, self._expected = tx.meta, self._expected, None
        trusted = standing is expected and tx.now >= standing.now and meta.epoch == standing.epoch
        worker = standing.worker or await workers.join(tx, self.token, self._slots)
        paused = standing.paused
        cancel: list[int] = []
        if noticed := meta.notices != standing.notices:
            if standing.worker and not await self._is_remembered(tx, standing):
                return Orders(Standing())  # its jobs are no longer its own
            paused = await self._paused_tasks(tx)
            sql = "SELECT id FROM asyncq_jobs WHERE id = ANY($1) AND cancelling = 1"
            cancel = await tx.column(sql, list(standing.running))
        if not trusted or paused != self.board.paused:
            await self._start_afresh(tx, worker, paused)

        books = Books(tx)
        books.sender = self.token
        if meta.epoch != standing.epoch:
            await books.fold()
            standing = standing._replace(logged=frozenset())
        running = await hand_in(books, worker, standing, report)
        next_tick = await self._keep_time(books, report)
        waiting = standing.waiting
        if running and (noticed or waiting):
            waiting = await result_waits.find_waiting(books, worker, running)
        waiting &= running.keys()
        time_to_fold = self._is_time_to_fold(meta)
        # Jobs that are due but not yet in their lanes may have the better right.
        self._held_back = self._held_back + 1 if meta.next_due <= tx.now else 0
        may_claim = not (self.token in tx.absent or self._held_back % _MOST_HELD_BACK)
        free = max(report.free, 0) if may_claim else 0
        claims, opens = await self._choose(books, self.board, worker, free, running, running)
        if time_to_fold:  # only now, so that what the board has read ahead stays good
            await books.fold()
        streak = 0 if report.outcomes or report.progress else standing.streak + len(report.results)
        log_from = free if streak >= moves.STREAK and not waiting else 0
        logged = await take(books, worker, claims, running, log_from)
        if waiting and may_claim and not report.stopping:
            lent = report.free + len(waiting) - sum(len(jobs) for _, jobs in claims)
            more, opens_too = await self._lend(books, worker, max(lent, 0), running, waiting)
            claims, opens = claims + more, min(opens, opens_too)
        elif not waiting and self._lending_board and self._lending_board.gates.by_name:
            self._lending_board = None  # or its lines would keep the worker looking
        if meta.folded == standing.folded:
            logged |= standing.logged & running.keys()

        holds: Mapping[str, int] = _holds(running) if self._has_limits else {}
        wants = self.board.gates.wants() if len(running) < self._slots and report.free > 0 else {}
        after = Standing(
            *(worker, meta.notices, paused, running, holds, wants, tx.now),
            *(streak, logged, meta.folded, waiting, meta.epoch, tx.now),
        )
        if not await self._publish(tx, standing, after, report, changed=bool(claims)):
            after = after._replace(published_at=standing.published_at or tx.now)
        if self.board.refused.lanes:
            opens = min(opens, self.board.refused.look_at)
        up_to_date = max(self.board.seen_move, meta.folded) == meta.last_move
        await books.close()
        if up_to_date:
            self.board.seen_move = meta.last_move
        empty = report.until_empty and not running and await self._is_empty(tx, paused)
        self._expected = after
        return Orders(after, claims, cancel, min(next_tick, opens, meta.next_due), empty)

    async def _is_remembered(self, tx: Transaction, standing: Standing) -> bool:
        """False if the worker was taken for dead, or the store has lost its last steps."""
        sql = "SELECT seen_at FROM asyncq_workers WHERE id = $1 AND token = $2"
        seen_at = await tx.value(sql, standing.worker, self.token)
        return seen_at is not None and (
            tx.meta.epoch == standing.epoch or seen_at == standing.published_at
        )

    async def _paused_tasks(self, tx: Transaction) -> frozenset[str]:
        paused = await workers.paused_tasks(tx)
        return paused.union(name for name, task in self.tasks.items() if task.names[0] in paused)

    async def _start_afresh(self, tx: Transaction, worker: int, paused: frozenset[str]) -> None:
        if self.stored_limits is None:
            ids = await limit_ids.identify(tx, (task[:2] for task in self.tasks.values()))
            self.stored_limits = ids
            self.tasks = {
                name: task._replace(limits=tuple(ids.get(limit, limit) for limit in task.limits))
                for name, task in self.tasks.items()
            }
        self.board, self._lending_board = Board(worker, self.tasks, paused), None
        self._next_tick = 0
        limits = {name: task.limits for name, task in self.tasks.items()}
        schedules = [ticks.stored_name(schedule) for schedule in self._schedules]
        await workers.describe(tx, worker, limits, schedules)

    async def _keep_time(self, books: Books, report: Report) -> int:
        """Release the jobs and fire the schedules that are due, and give the next tick."""
        if books.tx.meta.next_due <= books.now:
            await _promote_due(books)
        if self.board.refused.lanes and self.board.refused.look_at <= books.now:
            await self.board.refused.fail_overdue(books)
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
        self,
        books: Books,
        board: Board,
        worker: int,
        free: int,
        running: Mapping[int, Lane],
        active: Mapping[int, Lane],
    ) -> tuple[list[Claim], int]:
        """All running jobs hold their limits, but only the `active` ones keep others out."""
        tx = books.tx
        held = Counter(name for lane in running.values() for name in lane.holds)
        if active is not running:
            held[SUSPECTS.id] = sum(bool(lane.suspect) for lane in active.values())
        rivals: dict[str, int] = {}
        if self._has_limits and board.may_meet_gates(tx):
            others, rivals = await workers.read_others(tx, worker, self.tasks)
            held.update(others)
        board.gates.begin(tx.now, held, rivals)
        return await board.claim(books, free, active)

    async def _lend(
        self, books: Books, worker: int, slots: int, running: dict[int, Lane], waiting: Set[int]
    ) -> tuple[list[Claim], int]:
        board = self._lending_board or Board(worker, self.tasks, self.board.paused, True)
        self._lending_board = board
        active = {job: lane for job, lane in running.items() if job not in waiting}
        claims, opens = await self._choose(books, board, worker, slots, running, active)
        await take(books, worker, claims, running, log_from=0)
        return claims, opens

    async def _publish(
        self, tx: Transaction, before: Standing, after: Standing, report: Report, changed: bool
    ) -> bool:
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
            return True
        return False

    async def _is_empty(self, tx: Transaction, paused: frozenset[str]) -> bool:
        sql = "SELECT task, name, n FROM asyncq_counts WHERE task = ANY($1) AND n > 0"
        counted = await tx.fetch(sql, list(self.tasks))
        # A waiting job either waits for one that is counted here, or for one that we won't run.
        states = {name for task, name, _ in counted if task not in paused}
        ready = sum(n for task, name, n in counted if name == "ready" and task not in paused)
        if "running" in states or ready > await self.board.refused.count_jobs(tx):
            return False
        if await tx.value(HAS_MAIL):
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
