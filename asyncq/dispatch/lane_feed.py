"""How lanes get from the store into a worker's cache, a bounded number in each poll.

A worker follows changes by their versions, and claims only when it has read them all. But if it
starts beside a great many lanes, it reads just those of its tasks that have few, and a sample of
the others. It *surveys* the rest between its claims, oldest first. Dormant lanes are read again
when their turn or their time is near.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from asyncq.dispatch.dormant_lanes import Shelf, Stream
from asyncq.dispatch.lane import Claim, Lane
from asyncq.dispatch.lane_cache import WINDOW, LaneCache
from asyncq.tables import lane_changes
from asyncq.tables.claims import HeadReader
from asyncq.tables.lanes import LaneRow, name_range
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.times import NEVER

AT_ONCE = 2_000
_LONG_ROUND = 100  # lanes
_FIRST_JOBS = 8
# While a worker's slots are full, lanes that give it nothing to do get a tenth of its time.
_REST_FOR_A_LANE, _REST_FOR_A_ROW = 800, 200  # microseconds
_stream_of = attrgetter("task", "priority", "group", "stream")


class _Survey(NamedTuple):
    tasks: set[str]
    after: int  # versions
    up_to: int


class LaneFeed:
    def __init__(self, cache: LaneCache) -> None:
        self.version = 0  # it has read all changes up to this one
        self._cache = cache
        self._survey: _Survey | None = None
        self._rest_until = 0
        self._has_favoured = False
        self._may_favour = True
        self._lone: list[Lane] = []

    @property
    def has_more(self) -> bool:
        return bool(self._survey or self._cache.dormant.overflows or self._cache.dormant.closed)

    async def read(self, work: UnitOfWork, heads: HeadReader, free: int) -> None:
        cache, now = self._cache, work.now
        if not self.version and await lane_changes.outnumber(work, 6 * AT_ONCE):
            await self._begin_survey(work, heads, free)
        if work.meta.last_lane > self.version:
            rows, self.version = await lane_changes.since(work, self.version, AT_ONCE)
            await cache.check_gates(work, added := cache.learn(rows), free)
            self.note_lone_lanes(added)
        if not (free and self.has_more):
            return
        rested = now >= self._rest_until
        if rested and (survey := self._survey):
            rows, after = await lane_changes.of_tasks(work, *survey, AT_ONCE // 2)
            self._survey = survey._replace(after=after) if after < survey.up_to else None
            added = await self._take_in(work, heads, rows, free, may_overflow=True)
            self._rest_until = now + len(rows) * _REST_FOR_A_ROW + len(added) * _REST_FOR_A_LANE
        if cache.dormant.closed.first <= now:
            await self._wake(work, heads, cache.dormant.closed, now, free)
        for stream in self._running_low()[:4]:
            overflow = cache.dormant.overflows.pop(stream)
            cache.dormant.overflows[stream] = overflow  # last, so that all get their turns
            if rested or not overflow.was_barren:
                added = await self._wake(work, heads, overflow.lanes, NEVER, free)
                overflow.ahead = max(overflow.ahead, 0) + WINDOW // 2
                overflow.was_barren = 2 * sum(bool(lane.line) for lane in added) > len(added)
                if overflow.was_barren:
                    self._rest_until = max(self._rest_until, now) + len(added) * _REST_FOR_A_LANE
            if not overflow.lanes:
                del cache.dormant.overflows[stream]

    def note_lone_lanes(self, added: Iterable[Lane]) -> None:
        self._lone += [lane for lane in added if self._cache.sizes[lane.task] == 1]

    def favour_lone_lanes(self) -> None:
        """The first jobs of a task's only lane do not wait for a round of thousands of groups.

        Every other claim goes without this, or one busy chain could keep them all from a slot.
        """
        cache = self._cache
        self._lone = [
            lane
            for lane in self._lone
            if cache.by_id.get(lane.id) is lane and lane.run < _FIRST_JOBS
        ]
        if self._may_favour and len(cache.queue) > _LONG_ROUND:
            for lane in self._lone:
                if lane in cache.queue:
                    cache.put_first(lane)
                    self._has_favoured = True

    def note_claims(self, claims: Sequence[Claim]) -> None:
        if claims:
            self._may_favour, self._has_favoured = not self._has_favoured, False
        overflows = self._cache.dormant.overflows
        for lane, jobs in claims if overflows else ():
            if overflow := overflows.get(Stream(lane.priority, lane.flow, lane.stream)):
                overflow.ahead -= len(jobs)

    def next_read(self, now: int) -> int:
        """For a worker that has slots left over, and so need not rest."""
        self._rest_until = 0
        return now if self._survey or self._running_low() else self._cache.dormant.closed.first

    async def _begin_survey(self, work: UnitOfWork, heads: HeadReader, free: int) -> None:
        tasks, last_lane = self._cache.tasks, work.meta.last_lane
        each = max(AT_ONCE // max(len(tasks), 1), AT_ONCE // 8)
        rows = await lane_changes.sample(work, tasks, each) if tasks else []
        sizes = Counter(name_range(row.task) for row in rows)
        large = {task for task in tasks if sizes[name_range(task)] >= each}
        if large:
            oldest = await lane_changes.of_tasks(work, large, 0, last_lane, AT_ONCE // 8)
            rows += await lane_changes.newest(work, AT_ONCE // 8)
            # The survey comes to these streams at once, and a sample would put them out of order.
            first = set(map(_stream_of, oldest.lanes))
            rows = [row for row in rows if _stream_of(row) not in first]
        rows = sorted((row for row in rows if row.version <= last_lane), key=attrgetter("version"))
        self.version, self._survey = last_lane, _Survey(large, 0, last_lane) if large else None
        await self._take_in(work, heads, rows, free, may_overflow=True)

    def _running_low(self) -> list[Stream]:
        return [
            stream
            for stream, overflow in self._cache.dormant.overflows.items()
            if min(overflow.ahead * 2, self._cache.count_awake(stream)) < WINDOW // 2
            or overflow.lanes.first < self._cache.queue.oldest_head(*stream)
        ]

    async def _wake(
        self, work: UnitOfWork, heads: HeadReader, shelf: Shelf, up_to: int, free: int
    ) -> list[Lane]:
        taken = shelf.take(WINDOW // 2, up_to)
        try:
            rows = await lane_changes.by_version(work, [version for _, version in taken])
        except BaseException:
            for entry in taken:
                shelf.add(*entry)
            raise
        return await self._take_in(work, heads, rows, free, may_overflow=up_to != NEVER)

    async def _take_in(
        self,
        work: UnitOfWork,
        heads: HeadReader,
        rows: list[LaneRow],
        free: int,
        may_overflow: bool,
    ) -> list[Lane]:
        if added := self._cache.learn(rows, may_overflow):
            self.note_lone_lanes(added)
            heads.seen = 0  # the claim log may be ahead of the heads in their rows
            await self._cache.check_gates(work, added, free)
        return added
