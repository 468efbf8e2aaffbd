"""The jobs that one rule is working on, and the bookkeeping that follows from its changes.

Rules change `JobRow`s as plain objects. The unit of work finds what changed, writes it in bulk, and
keeps the counters and the journal in step, so that no rule has to remember to.
"""

from abc import ABC
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any

from asyncq.store.interface import Channel, Meta, Reader, Rows, Transaction
from asyncq.store.optimistic import OptimisticTransaction
from asyncq.tables import bulk, claim_log, counts, journal
from asyncq.tables.job_row import FIELDS, TEXTS, JobRow, StoredValues, values_of
from asyncq.values.token_bucket import Bucket

PAGE = 5_000  # jobs that are held as rows at one time

_SELECT = f"SELECT {', '.join(FIELDS)} FROM asyncq_jobs WHERE "
_LARGE_ARGS = 4_000
_counted_as = attrgetter("task", "state", "worker", "started_at")


class JobReader(Reader, ABC):
    """A reader for which the job rows are up to date. What reads those asks for one by its type."""


class UnitOfWork(JobReader):
    """Only this package runs statements on it, or on `raw`, whose job rows may be out of date."""

    def __init__(self, tx: Transaction) -> None:
        self.raw = tx
        self.dialect = tx.dialect
        self.now = tx.now
        self.earlier_revisions = tx.meta.last_revision  # up to this one
        self.counts: counts.Changes = defaultdict(int)
        self.events: list[journal.Entry] = []
        self.new_edges: list[tuple[int, int, int]] = []  # parent, child, met
        self.has_left_cascades = False
        self.has_posted_mail = False
        self.has_freed_permits = False
        self.refunded_gates: set[str] = set()
        self.new_sessions: list[tuple[int, str, str]] = []  # job, digest, session
        # Set if the transaction does not hold the lock; see `store/optimistic.py`.
        self.optimistic = tx if isinstance(tx, OptimisticTransaction) else None
        self.stored_buckets: dict[str, Bucket] = {}  # as an optimistic one has read them
        self.opened_lanes: set[int] = set()
        self.log_entry: claim_log.Entry | None = None
        self._rows: dict[int, JobRow] = {}

    # For rules

    @property
    def meta(self) -> Meta:
        return self.raw.meta

    def announce(self, channel: Channel, sender: int = 0) -> None:
        self.raw.announce(channel, sender)

    def act_for(self, token: int) -> None:
        """That worker need not be woken by what follows. Others beside it are, even so."""
        self.raw.sender = token

    def note_due(self, at: int) -> None:
        self.raw.note_due(at)

    def next_revision(self) -> int:
        self.meta.last_revision += 1
        return self.meta.last_revision

    def need_lock(self) -> None:
        """For a rule that is rare, and cannot be checked afterwards or easily done again."""
        self.raw.need_lock()

    def current_notices(self) -> int:
        self.raw.rely_on("notices")
        return self.meta.notices

    async def see_news(self, likely: bool) -> None:
        await self.raw.see_news(likely)

    def later[T](self, compute: Callable[[], T]) -> T:
        return self.raw.later(compute)

    def final(self, ids: Sequence[int]) -> Sequence[int]:
        return self.raw.final(ids)

    async def count_unstarted(self, tasks: Collection[str]) -> Mapping[str, int]:
        return await counts.count_unstarted(self.raw, tasks)

    def require_unstarted(self, most: Mapping[str, int]) -> None:
        counts.require_unstarted(self.raw, most)

    def held_rows(self) -> Iterable[JobRow]:
        return self._rows.values()

    def is_absent(self, token: int) -> bool:
        """Whether that worker of this process cannot show, just now, that it lives."""
        return token in self.raw.absent

    async def reserve_ids(self, count: int) -> Sequence[int]:
        return await self.raw.reserve_ids(count)

    def add(self, row: JobRow) -> None:
        self._rows[row.id] = row

    def discard(self, row: JobRow) -> None:
        """Forget a job that is being deleted."""
        counts.take_out(self.counts, *_counted_as(row.stored))
        del self._rows[row.id]
        row.lane = None

    async def load(self, ids: Iterable[int]) -> list[JobRow]:
        """Those of the jobs that exist. Each job has one `JobRow`, however often it is loaded."""
        rows, ids = self._rows, list(ids)
        if missing := [job_id for job_id in ids if job_id not in rows]:
            for values in await self.fetch_bulk(_SELECT + "id = ANY($1)", missing):
                rows[values[0]] = JobRow.loaded(values)
        return [rows[job_id] for job_id in ids if job_id in rows]

    async def pages(self, ids: Sequence[int]) -> AsyncIterator[list[JobRow]]:
        """As `load`, for any number of jobs. A page's rows must not be changed after its turn."""
        if len(ids) <= PAGE:
            yield await self.load(ids)
            return
        await self.flush()
        known = len(self._rows)
        for start in range(0, len(ids), PAGE):
            yield await self.load(ids[start : start + PAGE])
            await self.flush()
            while len(self._rows) > known:
                self._rows.popitem()

    async def flush(self) -> None:
        """Write what has changed, so that a query sees it."""
        if self._rows:
            rows = self._rows.values()
            if changed := [row for row in rows if row.stored and _has_changed(row)]:
                await self._update(changed)
            if new := [row for row in rows if row.stored is None and row.state]:
                await self._insert(new)
        if self.new_edges:
            edges, self.new_edges = self.new_edges, []
            await bulk.insert_rows(
                self.raw, "asyncq_edges", "parent child met", edges, "DO NOTHING"
            )
        if self.new_sessions:
            pairs, self.new_sessions = self.new_sessions, []
            columns = "job digest session"
            await bulk.insert_rows(self.raw, "asyncq_sessions", columns, pairs, "DO NOTHING")

    async def turn_page(self) -> None:
        """Flush and forget, to bound memory. Rows from before must not be changed any more."""
        await self.flush()
        self._rows.clear()

    async def complete(self) -> None:
        """Write everything, counters and events too, and start afresh. It ends every rule."""
        await self.turn_page()
        if self.counts:
            await counts.add(self.raw, self.counts)
            self.counts.clear()
        if entry := self.log_entry:
            self.log_entry = None
            await claim_log.append(self.raw, entry)
        if self.events:
            events, self.events = self.events, []
            await journal.append(self.raw, events)
        if self.opened_lanes:
            self.opened_lanes.clear()
            self.raw.announce("work", self.raw.sender)

    # For this package

    async def checkpoint(self) -> None:
        self.raw.rely_on("last_move", "folded")
        if self.raw.meta.last_move > self.raw.meta.folded:
            if self.optimistic and self.optimistic.is_retry:
                self.need_lock()  # the worker that writes the log would win every race
            entry, self.log_entry = self.log_entry, None
            await claim_log.checkpoint(self.raw, entry)

    async def select(self, where: str, *params: Any) -> list[JobRow]:
        await self.flush()
        rows = self._rows
        found = await self.fetch_bulk(_SELECT + where, *params)
        for values in found:
            if values[0] not in rows:
                rows[values[0]] = JobRow.loaded(values)
        return [rows[values[0]] for values in found]

    async def fetch(self, sql: str, *params: Any) -> Rows:
        return await (await self._ready_for(sql)).fetch(sql, *params)

    async def fetch_bulk(self, sql: str, *params: Any) -> Rows:
        return await (await self._ready_for(sql)).fetch_bulk(sql, *params)

    async def peek(self, sql: str, *params: Any) -> Rows:
        return await (await self._ready_for(sql)).peek(sql, *params)

    async def write(self, sql: str, *params: Any) -> None:
        await (await self._ready_for(sql)).write(sql, *params)

    async def time(self) -> int:
        return self.now

    async def find_present(self, tokens: Sequence[int]) -> set[int]:
        return await self.raw.find_present(tokens)

    async def _ready_for(self, sql: str) -> Transaction:
        if "asyncq_jobs" in sql:
            await self.checkpoint()
        return self.raw

    async def _update(self, rows: list[JobRow]) -> None:
        before: list[Any] = [row.stored for row in rows]
        after = [StoredValues._make(values_of(row)) for row in rows]
        for row, old, new in zip(rows, before, after, strict=True):
            row.stored = new
            if (was := _counted_as(old)) != (now := _counted_as(new)):
                counts.take_out(self.counts, *was)
                counts.put_in(self.counts, 1, *now)
        columns = {"id": [row.id for row in rows]}
        pairs = zip(FIELDS, zip(*before, strict=True), zip(*after, strict=True), strict=True)
        columns |= {name: list(new) for name, old, new in pairs if old != new}
        separate = []
        for name in TEXTS:
            if texts := {row.id: vars(row).pop(name) for row in rows if name in vars(row)}:
                ids, values = list(texts), list(texts.values())
                if name == "args":
                    await self.raw.write("DELETE FROM asyncq_payloads WHERE id = ANY($1)", ids)
                    values = await self._set_large_aside(ids, values)
                if len(texts) == len(rows):
                    columns[name] = values
                else:
                    separate.append({"id": ids, name: values})
        for changes in (columns, *separate):
            if len(changes) > 1:
                await bulk.update_later(self.raw, "asyncq_jobs", changes)

    async def _insert(self, rows: list[JobRow]) -> None:
        ids: list[int] = []
        args: list[Any] = []
        sizes = []
        for row in rows:
            own_ids, own_args = row.alike or ([row.id], [row.args or ""])
            ids += own_ids
            args += own_args
            sizes.append(len(own_ids))
            counts.put_in(self.counts, len(own_ids), *_counted_as(row))
        args = await self._set_large_aside(ids, args)
        columns = _columns_of(rows, sizes) | {"id": ids, "args": args}
        await bulk.insert(self.raw, "asyncq_jobs", columns)
        for row in rows:
            if row.alike:
                del self._rows[row.id]
            else:
                row.stored = StoredValues._make(values_of(row))
                for name in TEXTS:
                    vars(row).pop(name, None)

    async def _set_large_aside(self, ids: list[int], args: list[Any]) -> list[Any]:
        if max(map(len, args)) <= _LARGE_ARGS:
            return args
        for job_id, text in zip(ids, args, strict=True):
            if len(text) > _LARGE_ARGS:
                await self.raw.write("INSERT INTO asyncq_payloads VALUES ($1, $2)", job_id, text)
        return [None if len(text) > _LARGE_ARGS else text for text in args]


def _columns_of(rows: list[JobRow], sizes: list[int]) -> dict[str, Any]:
    """What was set on any of the new rows, each of which stands for that many jobs."""
    columns: dict[str, Any] = {}
    for row in rows:
        columns |= vars(row)
    for name in ("id", "args", "alike"):
        columns.pop(name, None)
    for name in columns if len(rows) > 1 else ():  # else they hold that one row's values
        values = list(map(attrgetter(name), rows))
        if values.count(values[0]) == len(values):
            columns[name] = values[0]
        elif max(sizes) == 1:
            columns[name] = values
        else:
            columns[name] = [v for v, n in zip(values, sizes, strict=True) for _ in range(n)]
    return columns


def _has_changed(row: JobRow) -> bool:
    return values_of(row) != row.stored or not vars(row).keys().isdisjoint(TEXTS)
