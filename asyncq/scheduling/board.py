"""A worker's picture of the lanes that it can serve, and the claim that it makes from them.

The picture lives in memory, where turns are cheap. It is only a guide: under the write lock, each
claim reads the jobs and rates that it is about to use, so a stale picture can never start a job
twice or pass a limit. Only a fast drain keeps jobs that it has read for later claims, and only
until the log (`moves`) is folded or another worker adds to it. Nothing else can touch those jobs.
"""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from asyncq.limits import Limit
from asyncq.scheduling import lanes, moves
from asyncq.scheduling.books import Books
from asyncq.scheduling.gates import Gates
from asyncq.scheduling.infos import ARGS
from asyncq.scheduling.misfits import RefusedLanes
from asyncq.scheduling.rota import Lane, Rota
from asyncq.store.interface import Transaction
from asyncq.times import NEVER

SUSPECTS = Limit("suspects", "other crash suspects", 1, 0, None, False)
_LANES_AT_ONCE = 2_000
_DEEP = 1_000  # jobs to read ahead during a fast drain, shared out among the lanes
_FEW_LANES = 250  # among more, each one's share would be too small to pay
_NEW_LANES = f"""
    SELECT {lanes.COLUMNS.replace(" ", ", ")} FROM asyncq_lanes
    WHERE version > $1 ORDER BY version LIMIT {_LANES_AT_ONCE}
"""

# The fields of a claimed job. It stays a bare row, because one is handled for each start.
ID, ARGUMENTS, RUN_AT, LANE, SESSION, DELAY = range(6)  # the last is from its enqueue to RUN_AT
STARTED_AT, ATTEMPTS, FAILURES, LINKED, TRACE, SNOOZES = range(6, 12)
# A lane is read for the first six. A job for which the rest matter shows no arguments there.
_PLAIN = "linked = 0 AND started_at IS NULL AND trace IS NULL"
_JOB = f"id, CASE WHEN {_PLAIN} THEN args END, run_at, lane, session, run_at - created_at"
_HEAD = (
    "FROM asyncq_jobs WHERE lane = {} AND id + 0 >= {} AND worker IS NULL ORDER BY id + 0 LIMIT $3"
)
_ONE_LANE = f"SELECT {_JOB} {_HEAD.format('$1', '$2')}"
_WANTED = "unnest($1::bigint[], $2::bigint[]) AS v(id, head)"
_MANY_LANES = {
    "postgres": f"SELECT j.* FROM {_WANTED}, "
    f"LATERAL (SELECT {_JOB} {_HEAD.format('v.id', 'v.head')}) j",
    "sqlite": f"SELECT j.{_JOB} FROM {_WANTED} CROSS JOIN asyncq_jobs j "
    f"WHERE j.id IN (SELECT id {_HEAD.format('v.id', 'v.head')})",
}

type Claim = tuple[Lane, list[Sequence[Any]]]


class Ability(NamedTuple):
    """What a worker knows of one of its tasks."""

    names: tuple[str, ...]  # its own, then its aliases
    limits: tuple[Limit, ...]
    compute_keys: Callable[[str], dict[str, str]]  # from a job's arguments


class Board:
    def __init__(
        self,
        worker: int,
        tasks: Mapping[str, Ability],
        paused: frozenset[str],
        only_awaited: bool = False,
    ) -> None:
        self.paused = paused
        self.refused = RefusedLanes()
        self._worker, self._only_awaited = worker, only_awaited
        self.version = 0
        self.seen_move = 0
        self._tasks = {name: task for name, task in tasks.items() if name not in paused}
        self._lanes: dict[int, Lane] = {}
        self._rota = Rota()
        self.gates = Gates(self._rota)
        self._unkeyed: dict[int, Lane] = {}
        self._emptied: list[Lane] = []
        self._loaded: dict[Lane, None] = {}
        self._read_deep = False

    def may_meet_gates(self, tx: Transaction) -> bool:
        return bool(self.gates.by_name or self._unkeyed or tx.meta.last_lane > self.version)

    async def claim(
        self, books: Books, free: int, running: Mapping[int, Lane]
    ) -> tuple[list[Claim], int]:
        """Choose up to `free` jobs, and tell when it is next worth trying without news."""
        tx = books.tx
        if self._unkeyed:
            await self._rekey(books)
        await books.flush()
        claims: list[Claim] = []
        if tx.meta.last_lane > self.version:
            await self._catch_up(tx, free)
        caught_up = tx.meta.last_lane == self.version
        if not caught_up or any(lane.suspect == lanes.LAST_CHANCE for lane in running.values()):
            free = 0  # the lanes that are still unread may have the better right
        await self._follow_log(tx)
        if free:
            self.gates.call_lines(free)
            free = await self._choose(tx, free, running, claims)
        opens = await self.gates.end(tx, free) if self.gates.by_name or claims else NEVER
        unfinished = not caught_up or self._unkeyed or len(self._emptied) >= _LANES_AT_ONCE
        if self._emptied:
            await lanes.close(books, {lane.id: lane.name for lane in self._emptied})
            self._emptied.clear()
        return claims, tx.now if unfinished else opens if free else NEVER

    async def _follow_log(self, tx: Transaction) -> None:
        """Skip the jobs that others have claimed in the log, and forget stale reads."""
        meta = tx.meta
        by_others = meta.last_move > max(self.seen_move, meta.folded)
        # If the log ends with our own move, nobody has folded it since, so reads are still good.
        alone_in_log = meta.last_move > meta.folded and not by_others
        self._read_deep = alone_in_log and not self.gates.by_name and len(self._rota) < _FEW_LANES
        for lane in list(self._loaded):
            lane.complete = False
            if not (self._read_deep and lane.jobs):
                lane.jobs = None
                del self._loaded[lane]
        if by_others and self.version == meta.last_lane:
            heads = await moves.read_heads(tx, max(self.seen_move, meta.folded))
            for lane in filter(None, map(self._lanes.get, heads)):
                lane.head = max(lane.head, heads[lane.id])
            self.seen_move = meta.last_move

    async def _choose(
        self, tx: Transaction, free: int, running: Mapping[int, Lane], claims: list[Claim]
    ) -> int:
        rota, gates = self._rota, self.gates
        busy: dict[str, int] = {}
        for lane, count in Counter(running.values()).items():
            busy[lane.flow] = busy.get(lane.flow, 0) + count
            busy[lane.stream] = busy.get(lane.stream, 0) + count
        # In a fast drain, deal out whole rounds at once where they would come out even anyway.
        share = free // len(rota) if self._read_deep and not running and rota.are_peers() else 0
        while free and rota and len(self._emptied) < _LANES_AT_ONCE:
            lane = rota.next(busy)
            most = gates.allow(lane, free) if lane.gates else free
            if not most:
                continue
            jobs = lane.jobs
            if not jobs:
                await self._read_ahead(tx, lane, free)
                continue
            if lane.suspect == lanes.LAST_CHANCE:
                if claims:
                    rota.move(lane, last=False)
                    return 0  # those jobs' endings bring the next claim
                free = most = 1
            if len(rota) > 1:
                most = 1 if lane.stream in busy else min(share, free)
            if most > 1:
                taken = jobs[: -most - 1 : -1]
                del jobs[-most:]
            else:
                taken = [jobs.pop()]
            claims.append((lane, taken))
            count = len(taken)
            free -= count
            busy[lane.flow] = busy.get(lane.flow, 0) + count
            busy[lane.stream] = busy.get(lane.stream, 0) + count
            lane.head = jobs[-1][ID] if jobs else taken[-1][ID] + 1
            rota.move(lane, last=True)
            if lane.gates:
                gates.spend(lane, count, free)
            if not jobs and lane.complete:
                self._drop(lane, free)
        return free

    async def _read_ahead(self, tx: Transaction, needed: Lane, free: int) -> None:
        """Read the first jobs of `needed`, and of the lanes that will probably follow it."""
        wanted = {needed.id: needed}
        if len(self._rota) > 1:
            # Others may have drained any number of them, so look further for each that was empty.
            upcoming = self._rota.upcoming(max(free, len(self._emptied)))
            wanted |= {lane.id: lane for lane in upcoming if not lane.jobs}
        # One more than their share shows whether a lane goes on, and with which job.
        depth = -(-free // len(wanted)) + 1
        if self._read_deep:
            depth = max(depth, _DEEP // len(self._rota))
        if len(wanted) == 1:
            needed.jobs = list(await tx.fetch_bulk(_ONE_LANE, needed.id, needed.head, depth))
        else:
            heads = [lane.head for lane in wanted.values()]
            for lane in wanted.values():
                lane.jobs = []
            for job in await tx.fetch_bulk(_MANY_LANES[tx.dialect], list(wanted), heads, depth):
                wanted[job[LANE]].jobs.append(job)  # type: ignore[union-attr]
        if self.gates.by_name:
            await self.gates.read(tx, wanted.values())
        for lane in wanted.values():
            self._loaded[lane] = None
            if jobs := lane.jobs:
                jobs.sort(key=itemgetter(ID), reverse=True)
                lane.head, lane.complete = jobs[-1][ID], len(jobs) < depth
            else:
                self._drop(lane, free)

    def _drop(self, lane: Lane, free: int) -> None:
        del self._lanes[lane.id]
        if lane in self._rota:
            self._rota.remove(lane)
        if lane.gates:
            self.gates.detach(lane, free)
        self._emptied.append(lane)

    async def _catch_up(self, tx: Transaction, free: int) -> None:
        rows = await tx.fetch_bulk(_NEW_LANES, self.version)
        more = len(rows) == _LANES_AT_ONCE
        self.version = max(row[2] for row in rows) if more else tx.meta.last_lane
        gated = []
        for row in rows:
            if (task := self._tasks.get(row[4])) is None or (self._only_awaited and not row[10]):
                continue
            if row[11] and self._worker in (refusers := json.loads(row[11])):
                self.refused.lanes[row[1]] = Lane(row), refusers
                continue
            if known := self._lanes.get(row[1]):
                known.head = min(known.head, row[3])
                self.gates.requeue(known)
                continue
            lane = Lane(row)
            limits = (*task.limits, SUSPECTS) if lane.suspect else task.limits
            if limits:
                keys = {None: None} | json.loads(row[8] or "{}")
                if any(limit.key_id not in keys for limit in limits):
                    self._unkeyed[lane.id] = lane
                    continue
                self.gates.attach(lane, [(lim, lim.gate(keys[lim.key_id])) for lim in limits])
                gated.append(lane)
            self._lanes[lane.id] = lane
            self._rota.add(lane)
        await self.gates.read(tx, gated)
        for lane in gated:
            self.gates.allow(lane, max(free, 1))

    async def _rekey(self, books: Books) -> None:
        """Move jobs whose keys come from other code than ours into lanes that have ours too.

        They keep the keys that they had, so old and new workers never undo each other's work.
        """
        ids = [lane.id for lane, _ in zip(self._unkeyed.values(), range(500), strict=False)]
        rows = await books.select("lane = ANY($1) AND worker IS NULL LIMIT 1000", ids)
        sql = f"SELECT id, {ARGS} FROM asyncq_jobs WHERE id = ANY($1)"
        args = dict(await books.tx.fetch(sql, [row.id for row in rows]))
        for row in rows:
            keys = json.loads(row.keys or "{}") | self._tasks[row.task].compute_keys(args[row.id])
            row.keys = json.dumps(keys, sort_keys=True)
        if rows:
            await lanes.enter(books, rows, newest=False)
        if len(rows) < 1000:
            self._emptied += [self._unkeyed.pop(lane_id) for lane_id in ids]
