"""A transaction that decides without the write lock, so that no lock waits for the network.

It reads what is committed, and only records its writes. The commit sends both as a list of steps.
The server takes the lock, and goes through them in order: it makes each write, and checks that
each read still gives the same rows. So a commit that passes is one that the rule would have made
under the lock, and the rule need not know the difference. One that fails is tried again.

A read that has lately found nothing is not even made: the commit checks that guess like any other.
A read that must see the rule's own writes is made in a *rehearsal*, which the server rolls back.
"""

import json
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from operator import attrgetter, sub
from typing import Any, Literal, NamedTuple

from asyncq.store import provisional
from asyncq.store.combining import combine, tables_in, tables_written
from asyncq.store.crowding import Crowding
from asyncq.store.interface import Later, Meta, NeedsLock, Rows, Transaction
from asyncq.store.provisional import Kind
from asyncq.values.times import HOUR, NEVER

_MOST_READS = 24  # a longer transaction would hardly pass
_MOST_STEPS = 400
_TRUST = 2  # empty reads in a row, after which the next is guessed
_DISTRUST = 8  # as many more, after one that was not empty
_REHEARSALS = 100  # of a read, after it seemed to need the rule's own writes
_HASHED = "SELECT t.*, hashtextextended(t::text, 0) FROM ({}) t"
_AS_JSON = "SELECT coalesce(json_agg(r), '[]')::text FROM ({}) r"
_DIGEST = "SELECT coalesce(sum(hashtextextended(t::text, 0)), 0) FROM ({}) t"
# What a rule may change in `Meta`. The commit applies the difference.
_counters = attrgetter("last_event", "last_revision", "notices", "last_move", "folded")
_EVENTS, _REVISIONS = Kind.EVENT.base, Kind.REVISION.base
_fixed = attrgetter("format", "last_lane", "clock", "epoch", "id_offset", "origin")


class Step(NamedTuple):
    kind: Literal["write", "check", "shortcut", "define", "collect", "rehearse"]
    sql: str
    params: Sequence[Any]
    expected: int = 0  # a check's one value, or how many numbers are defined
    read: str | None = None  # the rule's statement, if this checks one


class Experience:
    """What one process has learnt of its reads. It affects only speed."""

    def __init__(self) -> None:
        self.emptiness: Counter[str] = Counter()
        self.rehearsals: Counter[str] = Counter()
        self.crowding = Crowding()


class OptimisticTransaction(Transaction):
    def __init__(
        self, meta: Sequence[Any], now: int, experience: Experience, fresh: bool, is_retry: bool
    ) -> None:
        super().__init__(meta, now, meta[-1])
        self.is_retry = is_retry
        self.steps: list[Step] = []
        self.relied_on: set[str] = set()
        self.notes: list[Any] = []  # for later rules, whose reads do not show what it has written
        self.own_rows: dict[str, Any] = {}  # the same, by key
        self.most_delay = HOUR
        self.crowding = experience.crowding
        self.should_append = False  # see `lifecycle/appending.py`
        self.appended: list[str] = []
        self.found_inbox_empty = True
        self.has_admitted_inbox = False
        self.job_count = 0
        self.first_due = NEVER
        self.job_ids: Sequence[int] = ()  # these three come with the commit
        self.answers: Sequence[int] = ()
        self.collected: Sequence[str] = ()
        self._experience, self._fresh = experience, fresh
        self._reads = self._answer_count = 0
        self._writes: tuple[tuple[str, int], ...] = ()  # that the last step is made of...
        self._named: set[str] = set()  # ...and their tables
        self._start_from(meta)

    @abstractmethod
    async def _query(self, sql: str, params: Sequence[Any], writes: bool) -> Rows: ...

    @abstractmethod
    async def _rehearse(self, last: Step) -> str:
        """Have the server go through the steps so far and that one, and then undo them all."""

    @abstractmethod
    async def _read_meta(self) -> Sequence[Any]: ...

    # For any rule

    async def fetch(self, sql: str, *params: Any) -> Rows:
        emptiness, rehearsals = self._experience.emptiness, self._experience.rehearsals
        rows: Rows = ()
        rehearsed = (self.is_retry or rehearsals[sql] > 0) and _may_affect(self.steps, sql)
        if rehearsed:
            rehearsals[sql] -= 1
            self._count_read()
            text = await self._rehearse(
                Step("rehearse", _AS_JSON.format(_HASHED.format(sql)), params)
            )
            rows = json.loads(text, object_pairs_hook=lambda pairs: [value for _, value in pairs])
        elif self.is_retry or emptiness[sql] < _TRUST:
            rows = await self.peek(_HASHED.format(sql), *params)
            emptiness[sql] = -_DISTRUST if rows else min(emptiness[sql] + 1, _TRUST)
        digest = sum([row[-1] for row in rows])
        self._add(Step("check", _DIGEST.format(sql), params, digest, sql))
        return [tuple(row)[:-1] for row in rows]

    async def peek(self, sql: str, *params: Any) -> Rows:
        self._count_read()
        return await self._query(sql, params, writes=False)

    async def write(self, sql: str, *params: Any) -> None:
        self.changed = True
        steps = self.steps
        if steps and steps[-1].kind == "write" and self._named.isdisjoint(tables_in(sql)):
            self._writes += ((sql, len(params)),)
            steps[-1] = Step("write", combine(self._writes), (*steps[-1].params, *params))
        else:
            self._add(Step("write", sql, params))
            self._writes, self._named = ((sql, len(params)),), set()
        self._named.update(tables_in(sql))

    async def execute(self, sql: str, *params: Any, expect: int) -> int:
        self.changed = True
        counting = f"WITH changed AS ({sql} RETURNING 1) SELECT count(*) FROM changed"
        self._add(Step("check", counting, params, expect))
        return expect

    async def reserve_ids(self, count: int) -> Sequence[int]:
        self.changed = True
        self.job_count += count
        return _last(Kind.JOB, self.job_count, count)

    def need_lock(self) -> None:
        raise NeedsLock

    def rely_on(self, *fields: str) -> None:
        self.relied_on.update(fields)

    async def see_news(self, likely: bool) -> None:
        if self._fresh:
            return
        if likely and not (self.steps or self.relied_on or self.changed or any(self.increments())):
            self._start_from(await self._read_meta())
            self._fresh = True
        else:
            self.rely_on("last_lane", "next_due")

    def note_due(self, at: int) -> None:
        self.first_due = min(self.first_due, at)
        self.meta.next_due = min(self.meta.next_due, at)

    def later[T](self, compute: Callable[[], T]) -> T:
        return Later(compute)  # type: ignore[return-value]

    def final(self, numbers: Sequence[int]) -> Sequence[int]:
        jobs, answers = Kind.JOB.base + 1, Kind.ANSWER.base + 1
        return [
            n if n < jobs else self.job_ids[n - jobs] if n < answers else self.answers[n - answers]
            for n in numbers
        ]

    # For statements that decide on the server what would otherwise cost a read or a conflict

    async def advise(self, sql: str, *params: Any) -> Rows:
        """Run a statement at once and by itself. No result may depend on what it writes."""
        self._count_read()
        return await self._query(sql, params, writes=True)

    def append_to_inbox(self, texts: list[str]) -> Sequence[int]:
        """Give the rows' job ids. The transaction must do nothing else."""
        self.appended, self.job_count, self.changed = texts, len(texts), True
        return _last(Kind.JOB, self.job_count, self.job_count)

    async def check_so_far(self) -> None:
        """Raise the conflict that the commit would meet in the steps so far, if any."""
        await self._rehearse(Step("rehearse", "SELECT ''", ()))

    def commit_within(self, delay: int) -> None:
        """Commit only if `now` is no older than that, apart from the usual round trips.

        A second try gets longer, or a busy machine would send every transaction to the lock.
        """
        self.most_delay = min(self.most_delay, delay * 10 if self.is_retry else delay)

    def require_none(self, sql: str, *params: Any) -> None:
        """Commit only if the query then finds nothing."""
        self._add(Step("check", f"SELECT count(*) FROM ({sql}) t", params))

    def define(self, count: int, sql: str, *params: Any) -> Sequence[int]:
        """Provisional numbers for the array that a statement gives, which must have that length."""
        self.changed = True
        self._add(Step("define", sql, params, count))
        self._answer_count += count
        return _last(Kind.ANSWER, self._answer_count, count)

    def shortcut(self, count: int, sql: str, *params: Any) -> None:
        """If this cheaper query gives as many numbers, it stands in for the next `define`."""
        self._add(Step("shortcut", sql, params, count))

    def collect(self, sql: str, *params: Any) -> Callable[[], str]:
        """After the commit, the text that a statement gave. It may be run a second time."""
        place = sum(step.kind == "collect" for step in self.steps)
        self._add(Step("collect", sql, params))
        return lambda: self.collected[place]

    # For the commit

    @property
    def has_nothing_to_commit(self) -> bool:
        return self._fresh and not (self.steps or self.changed or self.news)

    async def save_meta(self) -> None:
        if _fixed(self.meta) != _fixed(self.known):
            raise NeedsLock
        if max(increments := self.increments()) >= provisional.SPAN:
            raise NeedsLock
        self.changed |= any(increments)

    def increments(self) -> list[int]:
        return list(map(sub, _counters(self.meta), self._start, strict=True))

    def learn_from(self, failed: int) -> None:
        """Take note of the step that did not pass."""
        if read := self.steps[failed].read:
            self._experience.emptiness[read] = -_DISTRUST
            if _may_affect(self.steps[:failed], read):
                self._experience.rehearsals[read] = _REHEARSALS

    def _start_from(self, meta: Sequence[Any]) -> None:
        self.known, self.meta = Meta(*meta), Meta(*meta)
        self.meta.last_event, self.meta.last_revision = _EVENTS, _REVISIONS
        self._start = _counters(self.meta)

    def _count_read(self) -> None:
        self._reads += 1
        if self._reads > _MOST_READS:
            raise NeedsLock

    def _add(self, step: Step) -> None:
        if len(self.steps) >= _MOST_STEPS:
            raise NeedsLock
        self.steps.append(step)


def _last(kind: Kind, taken: int, count: int) -> range:
    if taken >= provisional.SPAN:
        raise NeedsLock
    return range(kind.base + taken - count + 1, kind.base + taken + 1)


def _may_affect(steps: Sequence[Step], read: str) -> bool:
    written = {table for step in steps if not step.read for table in tables_written(step.sql)}
    return not written.isdisjoint(tables_in(read))
