"""Claiming: a worker's choice of jobs from the lanes that it can serve.

Its cache of them lives in memory, where turns are cheap. It is only a guide: each claim reads the
jobs and rates that it is about to use, or has its commit check them, so a stale cache can never
start a job twice or pass a limit. An optimistic claim that loses a race is taken back.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Set
from heapq import nsmallest

from asyncq.dispatch import batching
from asyncq.dispatch.lane import Claim, KnownTask, Lane
from asyncq.dispatch.lane_cache import LaneCache
from asyncq.dispatch.lane_feed import LaneFeed
from asyncq.lifecycle.lanes import LAST_CHANCE
from asyncq.tables import lane_changes, lane_reservations, lanes
from asyncq.tables.claims import HeadReader, ReadyJob
from asyncq.tables.lanes import LaneRow
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.settings import Settings
from asyncq.values.times import MILLISECOND, NEVER

_LANES_AT_ONCE = 2_000
_DEEP = 1_000  # jobs to read ahead during a fast drain, shared out among the lanes
_MOST_JOBS = 10_000  # in the batches of one claim
_PLENTY = 200  # of those, so that rivals will hardly have emptied the lane since
_CONTESTED_FOR = 20
_LOOK_AGAIN = 10 * MILLISECOND
_FEW_LANES = 250  # among more, each one's share would be too small to pay


class Claimer:
    def __init__(
        self,
        worker: int,
        tasks: Mapping[str, KnownTask],
        paused: frozenset[str],
        settings: Settings,
        heads: HeadReader,
        only_awaited: bool = False,
    ) -> None:
        self.paused = paused
        self.served = served = {name: task for name, task in tasks.items() if name not in paused}
        self._cache = cache = LaneCache(worker, served, settings, only_awaited)
        self.feed, self.gates, self.refused = LaneFeed(cache), cache.gates, cache.refused
        self._worker, self._heads, self._queue = worker, heads, cache.queue
        self._emptied: list[Lane] = []
        self._loaded: dict[Lane, None] = {}
        self._read_deep = self._is_cut_short = False
        self._contested = 0  # for this many more reads, it reserves lanes
        self._lead = 0  # how many lanes rivals took between its last two reservations
        self._reserved: set[Lane] = set()
        self._passed_over: list[Lane] = []  # in the last claim, as others had reserved them
        # What the last claim did, until it is known to be committed.
        self._taken: dict[Lane, None] = {}
        self._own: list[Lane] = []  # they stand for its own jobs, until the store shows those
        self._refilled: Callable[[], list[int]] = list
        self._changed: Callable[[], lane_changes.Changes] | None = None

    def may_meet_gates(self, work: UnitOfWork) -> bool:
        return bool(self.gates.by_name or self._cache.unkeyed or self.may_have_news(work))

    def may_have_news(self, work: UnitOfWork) -> bool:
        has_entered = work.optimistic and work.optimistic.notes
        return bool(work.meta.last_lane > self.feed.version or has_entered or self.feed.has_more)

    def reconsider(self, subjects: Set[str]) -> None:
        """The settings of those subjects have changed."""
        while self._passed_over:
            self._cache.put_first(self._passed_over.pop())
        self._cache.reconsider(subjects)

    async def count_untouchable(self, work: UnitOfWork) -> int:
        """The ready jobs that are paused by group, that wait for workflows, or that it refused."""
        versions = [v for versions in self._cache.dormant.paused.values() for v in versions]
        held = [row.id for row in await lane_changes.by_version(work, versions)] if versions else []
        held += [lane.id for lane in self.gates.find_kept_out()]
        return await self.refused.count_jobs(work) + (
            await lanes.count_jobs(work, held) if held else 0
        )

    def is_idle(self, work: UnitOfWork) -> bool:
        return not (
            self._cache.by_id or self._emptied or self._cache.unkeyed or self.may_have_news(work)
        )

    def find_only_rival(self, work: UnitOfWork) -> Collection[Lane] | None:
        """The one lane that could want a slot now, if any. None if there may be more."""
        cache = self._cache
        is_calm = not (self.may_have_news(work) or cache.unkeyed or self._passed_over)
        if (
            is_calm
            and not self._emptied
            and len(self._queue) <= 1
            and self.gates.stay_closed(work.now)
        ):
            return [self._queue.next({})] if self._queue else ()
        return None

    async def claim(
        self, work: UnitOfWork, free: int, running: Mapping[int, Lane]
    ) -> tuple[list[Claim], int]:
        """Choose up to `free` jobs, and tell when it is next worth trying without news."""
        while self._emptied and not work.optimistic:  # a poll that was taken back has left them
            self._cache.restore(self._emptied.pop())
            self._heads.seen = 0
        if self._cache.unkeyed:
            self._emptied += await self._cache.rekey(work)
        await work.flush()
        claims: list[Claim] = []
        self._is_cut_short = False
        self.gates.reopen(work.refunded_gates)
        await self.feed.read(work, self._heads, free)
        caught_up = work.meta.last_lane <= self.feed.version
        if own := lanes.take_own_entries(work):
            caught_up &= await self._add_own(work, own, free)
        if not caught_up or any(lane.suspect == LAST_CHANCE for lane in running.values()):
            free = 0  # the lanes that are still unread may have the better right
        await self._follow_others(work, caught_up)
        while self._passed_over:
            self._cache.put_first(self._passed_over.pop())
        if free:
            self.feed.favour_lone_lanes()
            await self.gates.look_for_freed_permits(work)
            self.gates.call_lines(free)
            free = await self._choose(work, free, running, claims)
        opens = await self.gates.end(work, free) if self.gates.by_name or claims else NEVER
        self.feed.note_claims(claims)
        if free and self.feed.has_more:
            opens = min(opens, self.feed.next_read(work.now))
        if self._passed_over:
            opens = min(opens, work.now + _LOOK_AGAIN)
        unfinished = not caught_up or self._cache.unkeyed or len(self._emptied) >= _LANES_AT_ONCE
        return claims, work.now if unfinished or self._is_cut_short else opens if free else NEVER

    async def finish(self, work: UnitOfWork, expects_news: bool) -> None:
        """Call it once the claims are recorded."""
        for lane in self._own:
            lane.head = 0
        await lane_reservations.release(work, self._reserved.difference(self._emptied))
        if self._emptied:
            self._refilled = await lanes.close_if_empty(work, self._emptied, self.feed.version)
        if work.optimistic and work.optimistic.changed and (self._own or expects_news):
            self._changed = lane_changes.with_the_commit(work, self.feed.version, _FEW_LANES)

    def committed(self, claims: Iterable[Claim], last_lane: int, now: int) -> bool:
        """Follow what the store really gave. Tell whether there are jobs that it has not seen."""
        self._remove_own()
        self._reserved.clear()
        self._cache.shelve_closed(now)
        for lane, claimed in claims:
            lane.head = max(lane.head, claimed[-1].id + 1)
        refilled = set(self._refilled())
        restored = [lane for lane in self._emptied if lane.id in refilled]
        for lane in reversed(restored):  # of two versions of one lane, the newer
            self._cache.restore(lane)
            self._heads.seen = 0  # it has missed what the claim log says of that lane
        rows, self.feed.version = self._changed() if self._changed else ([], self.feed.version)
        self.feed.note_lone_lanes(self._cache.learn(rows))
        self._taken, self._emptied, self._refilled, self._changed = {}, [], list, None
        return bool(restored or rows) or last_lane > self.feed.version

    def take_back(self, heads: HeadReader) -> None:
        """The last claim was optimistic, and was not committed. Its lanes keep their turns."""
        self._heads, self._refilled, self._changed = heads, list, None
        heads.seen = 0  # it may have taken in lanes since
        self.gates.take_back()
        self._remove_own()
        self._emptied = [lane for lane in self._emptied if lane not in self._taken]
        for lane in reversed(self._taken):
            lane.head = lane.taken_from
            self._cache.put_first(lane)
            self._contested = _CONTESTED_FOR
        while self._loaded:
            self._loaded.popitem()[0].jobs = []
        self._taken = {}

    async def _add_own(
        self, work: UnitOfWork, entries: list[tuple[LaneRow, list[int]]], free: int
    ) -> bool:
        """Let the jobs that this transaction has made ready compete, unless they are too many."""
        if len(entries) > _FEW_LANES:
            return False
        for row, ids in entries:
            if self._cache.settings.is_paused(row.group) or row.batch:
                continue
            if self._cache.may_serve(row) and not row.refused_by and (lane := self._cache.add(row)):
                self._own.append(lane)
                oldest = nsmallest(free + 1, ids)
                lane.jobs = [ReadyJob.unread(job) for job in reversed(oldest)]
                lane.complete = True
            elif self._cache.may_serve(row):
                return False
        await self._cache.check_gates(work, self._own, free)
        return True

    def _remove_own(self) -> None:
        if own := set(self._own):
            for lane in self._own:
                self._taken.pop(lane, None)
                if lane.id in self._cache.by_id:
                    self._cache.forget(lane, 0)
            self._own, self._emptied = [], [lane for lane in self._emptied if lane not in own]

    async def _follow_others(self, work: UnitOfWork, caught_up: bool) -> None:
        """Forget stale reads, and skip the jobs that other workers have claimed."""
        few = not self.gates.by_name and len(self._queue) < _FEW_LANES
        self._read_deep = self._heads.earlier_reads_hold(work) and few
        least = 1
        if self._read_deep and not self._heads.are_exact:
            # Others may have taken those jobs, which leaves open whose are the oldest.
            streams = {(lane.priority, lane.stream) for lane in self._cache.by_id.values()}
            self._read_deep = len(streams) == len(self._cache.by_id)
            least = _PLENTY if self._heads.has_rivals else 1
        for lane in list(self._loaded):
            lane.complete = False
            if not (self._read_deep and len(lane.jobs) >= least):
                lane.jobs = []
                del self._loaded[lane]
        for lane_id, head in (
            await self._heads.claimed_by_others(work) if caught_up else {}
        ).items():
            if known := self._cache.by_id.get(lane_id):
                known.head = max(known.head, head)

    async def _choose(
        self, work: UnitOfWork, free: int, running: Mapping[int, Lane], claims: list[Claim]
    ) -> int:
        queue, gates = self._queue, self.gates
        busy: dict[str, int] = {}
        queue.slots, room = free, _MOST_JOBS
        for lane, count in Counter(running.values()).items():
            busy[lane.flow] = busy.get(lane.flow, 0) + count
            busy[lane.stream] = busy.get(lane.stream, 0) + count
            queue.slots += count if lane.flow else 0
        is_weighted = bool(self._cache.settings)
        # Among equal lanes, turns of one job come out the same as one turn of an equal share.
        share = free // len(queue) if self._read_deep and not running and queue.are_peers() else 0
        while free and queue and len(self._emptied) < _LANES_AT_ONCE and room > 0:
            lane = queue.next(busy)
            most = gates.allow(lane, free) if lane.gates else free
            if not most:
                continue
            ready = lane.jobs
            if not ready or (lane.batch and len(ready) < lane.batch.size and not lane.complete):
                await self._read_ahead(work, lane, free)
                continue
            if lane.batch and (due_at := batching.due_at(lane)) > work.now:
                self._cache.shelve(lane, due_at, free)
                continue
            if lane.suspect == LAST_CHANCE:
                if claims:
                    queue.move(lane, last=False)
                    return 0  # those jobs' endings bring the next claim
                free = most = 1
            if len(queue) > 1:
                most = 1 if lane.stream in busy else min(share, free)
            if lane.batch:
                most = lane.batch.size
            if most > 1:
                taken = ready[: -most - 1 : -1]
                del ready[-most:]
            else:
                taken = [ready.pop()]
            claims.append(Claim(lane, taken))
            if lane not in self._taken:
                self._taken[lane], lane.taken_from = None, lane.head
            count = 1 if lane.batch else len(taken)
            free -= count
            lane.run += len(taken)
            busy[lane.flow] = busy.get(lane.flow, 0) + count
            busy[lane.stream] = busy.get(lane.stream, 0) + count
            lane.head = ready[-1].id if ready else taken[-1].id + 1
            queue.move(lane, last=True)
            if is_weighted:
                queue.charge(lane, count)
            if lane.gates:
                gates.spend(lane, count, free)
            if not ready and lane.complete:
                self._drop(lane, free)
            elif lane.batch and lane.cost_ids:
                lane.jobs = []  # the next batch's costs are read with it
            if lane.batch:
                room -= len(taken)
        self._is_cut_short = room <= 0
        return free

    async def _read_ahead(self, work: UnitOfWork, needed: Lane, free: int) -> None:
        """Read the first jobs of `needed`, and of the lanes that will probably follow it."""
        reserves = self._contested and work.optimistic and len(self._queue) > free
        wanted, needed.jobs = {needed.id: needed}, []
        if len(self._queue) > 1:
            # Others may have drained any number of them, so look further for each that was empty.
            ahead = free + 2 * self._lead if reserves else max(free, len(self._emptied))
            upcoming = self._queue.upcoming(ahead)
            wanted |= {
                lane.id: lane for lane in upcoming if not lane.jobs and lane.batch == needed.batch
            }
        # One more than their share shows whether a lane goes on, and with which job.
        depth = -(-free // len(wanted)) + 1
        if self._read_deep:
            depth = max(depth, min(_DEEP // len(self._queue), 8 * needed.run))
        if batch := needed.batch:
            batches = 1 if needed.cost_ids else -(-free // len(wanted))
            depth = max(min(batches * batch.size, _MOST_JOBS // len(wanted)), batch.size) + 1
        if reserves:
            got, found = await self._reserve(work, list(wanted.values()), free, depth)
            wanted = {lane.id: lane for lane in got}
        else:
            heads = {lane.id: lane.head for lane in wanted.values()}
            found = await self._heads.first_jobs(work, heads, depth)
        self._loaded.update(dict.fromkeys(wanted.values()))  # before anything can go wrong
        found.sort(reverse=True)
        if len(wanted) == 1 and not reserves:
            needed.jobs = found
        else:
            for job in found:
                wanted[job.lane].jobs.append(job)
        if self.gates.by_name:
            await self.gates.read(work, wanted.values())
        for lane in wanted.values():
            if lane.jobs:
                lane.head, lane.complete = lane.jobs[-1].id, len(lane.jobs) < depth
                if lane.batch and lane.cost_ids:
                    await batching.add_up_costs(work, lane, self.served[lane.task])
            else:
                self._drop(lane, free)

    async def _reserve(
        self, work: UnitOfWork, wanted: list[Lane], free: int, depth: int
    ) -> tuple[list[Lane], list[ReadyJob]]:
        got, found, of_others, gone = await lane_reservations.reserve(
            work, self._worker, wanted, free, depth
        )
        for lane in gone:
            self._cache.forget(lane, free)
        for lane in of_others:
            self._cache.set_aside(lane, free)
        self._passed_over += of_others
        self._reserved.update(got)
        taken = len(of_others) + len(gone)
        self._lead = min(max(taken, self._lead * 7 // 8), _LANES_AT_ONCE)
        self._contested = _CONTESTED_FOR if taken else self._contested - 1
        return got, found

    def _drop(self, lane: Lane, free: int) -> None:
        self._cache.forget(lane, free)
        self._emptied.append(lane)
