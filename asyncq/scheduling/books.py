"""The jobs that one operation is working on, and the bookkeeping that follows from its changes.

Rules change `Row`s as plain objects. The books find what changed, write it in bulk, and keep the
counters and the journal in step, so that no rule has to remember to.
"""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Sequence
from operator import attrgetter
from typing import Any

from asyncq.info import FINISHED
from asyncq.scheduling import journal, moves
from asyncq.scheduling.rows import FIELDS, TEXTS, Row, counters, values_of
from asyncq.store import bulk
from asyncq.store.interface import Transaction
from asyncq.store.schema import TASK_KEY

PAGE = 5_000  # jobs that are held as rows at one time

_SELECT = f"SELECT {', '.join(FIELDS)} FROM asyncq_jobs WHERE "
_LARGE_ARGS = 4_000
_ADD_UP = f"({TASK_KEY}, name) DO UPDATE SET n = asyncq_counts.n + excluded.n"


class Books:
    def __init__(self, tx: Transaction) -> None:
        self.tx = tx
        self.now = tx.now
        self.counts: defaultdict[tuple[str, str], int] = defaultdict(int)
        self.entries: list[journal.Entry] = []
        self.edges: list[tuple[int, int]] = []  # parent, child
        self.sessions: list[tuple[int, str, str]] = []  # job, digest, session
        self.sender = 0  # the token of the worker at work, which need not wake itself
        self.opened_lanes: set[int] = set()
        self.move: moves.Move | None = None
        self._rows: dict[int, Row] = {}

    def add(self, row: Row) -> None:
        self._rows[row.id] = row

    def discard(self, row: Row) -> None:
        """Forget a job that is being deleted."""
        assert row.stored
        self.uncount(*row.stored[1:5])
        del self._rows[row.id]

    async def fold(self) -> None:
        if self.tx.meta.last_move > self.tx.meta.folded:
            move, self.move = self.move, None
            await moves.fold(self.tx, move)

    async def load(self, ids: Iterable[int]) -> list[Row]:
        """Those of the jobs that exist. Each job has one `Row`, however often it is loaded."""
        rows, ids = self._rows, list(ids)
        if missing := [job_id for job_id in ids if job_id not in rows]:
            await self.fold()
            for values in await self.tx.fetch_bulk(_SELECT + "id = ANY($1)", missing):
                rows[values[0]] = Row.loaded(values)
        return [rows[job_id] for job_id in ids if job_id in rows]

    async def pages(self, ids: Sequence[int]) -> AsyncIterator[list[Row]]:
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

    async def select(self, where: str, *params: Any) -> list[Row]:
        await self.flush()
        await self.fold()
        rows = self._rows
        found = await self.tx.fetch_bulk(_SELECT + where, *params)
        for values in found:
            if values[0] not in rows:
                rows[values[0]] = Row.loaded(values)
        return [rows[values[0]] for values in found]

    async def flush(self) -> None:
        """Write what has changed, so that a query sees it."""
        if self._rows:
            rows = self._rows.values()
            if changed := [row for row in rows if row.stored and _has_changed(row)]:
                await self._update(changed)
            if new := [row for row in rows if row.stored is None and row.state]:
                await self._insert(new)
        if self.edges:
            edges, self.edges = self.edges, []
            await bulk.insert_rows(self.tx, "asyncq_edges", "parent child", edges, "DO NOTHING")
        if self.sessions:
            pairs, self.sessions = self.sessions, []
            await bulk.insert_rows(
                self.tx, "asyncq_sessions", "job digest session", pairs, "DO NOTHING"
            )

    async def turn_page(self) -> None:
        """Flush and forget, to bound memory. Rows from before must not be changed any more."""
        await self.flush()
        self._rows.clear()

    async def close(self) -> None:
        await self.flush()
        if counts := [(*key, n) for key, n in self.counts.items() if n]:
            await bulk.insert_rows(self.tx, "asyncq_counts", "task name n", counts, _ADD_UP)
        if self.move:
            await moves.append(self.tx, self.move)
        if self.entries:
            await journal.append(self.tx, self.entries)
        if self.opened_lanes:
            self.tx.announce("work", self.sender)

    def uncount(self, task: str, state: str, worker: int | None, started_at: int | None) -> None:
        for name in counters(state, worker, started_at):
            self.counts[task, name] -= 1
        if state in FINISHED:
            self.counts[task, f"was {state}"] += 1  # so that totals outlive the jobs

    def _count(self, row: Row, n: int) -> None:
        for name in counters(row.state, row.worker, row.started_at):
            self.counts[row.task, name] += n

    async def _update(self, rows: list[Row]) -> None:
        before: list[Any] = [row.stored for row in rows]
        after = list(map(values_of, rows))
        for row, old, new in zip(rows, before, after, strict=True):
            row.stored = new
            if old[1:5] != new[1:5]:
                self.uncount(*old[1:5])
                self._count(row, 1)
        columns = {"id": [row.id for row in rows]}
        pairs = zip(FIELDS, zip(*before, strict=True), zip(*after, strict=True), strict=True)
        columns |= {name: list(new) for name, old, new in pairs if old != new}
        separate = []
        for name in TEXTS:
            if texts := {row.id: vars(row).pop(name) for row in rows if name in vars(row)}:
                ids, values = list(texts), list(texts.values())
                if name == "args":
                    await self.tx.write("DELETE FROM asyncq_payloads WHERE id = ANY($1)", ids)
                    values = await self._set_large_aside(ids, values)
                if len(texts) == len(rows):
                    columns[name] = values
                else:
                    separate.append({"id": ids, name: values})
        for changes in (columns, *separate):
            if len(changes) > 1:
                await bulk.update_later(self.tx, "asyncq_jobs", changes)

    async def _insert(self, rows: list[Row]) -> None:
        ids: list[int] = []
        args: list[Any] = []
        sizes = []
        for row in rows:
            own_ids, own_args = row.alike or ([row.id], [row.args or ""])
            ids += own_ids
            args += own_args
            sizes.append(len(own_ids))
            self._count(row, len(own_ids))
        args = await self._set_large_aside(ids, args)
        columns = vars(rows[0]).copy() if len(rows) == 1 else _columns_of(rows, sizes)
        columns.pop("alike", None)
        if len(ids) == 1:
            columns["args"] = args[0]
            await bulk.insert_rows(self.tx, "asyncq_jobs", " ".join(columns), [[*columns.values()]])
        else:
            await bulk.insert(self.tx, "asyncq_jobs", columns | {"id": ids, "args": args})
        for row in rows:
            if row.alike:
                del self._rows[row.id]
            else:
                row.stored = values_of(row)
                for name in TEXTS:
                    vars(row).pop(name, None)

    async def _set_large_aside(self, ids: list[int], args: list[Any]) -> list[Any]:
        if max(map(len, args)) <= _LARGE_ARGS:
            return args
        for job_id, text in zip(ids, args, strict=True):
            if len(text) > _LARGE_ARGS:
                await self.tx.write("INSERT INTO asyncq_payloads VALUES ($1, $2)", job_id, text)
        return [None if len(text) > _LARGE_ARGS else text for text in args]


def _columns_of(rows: list[Row], sizes: list[int]) -> dict[str, Any]:
    """What was set on any of the new rows, each of which stands for that many jobs."""
    columns: dict[str, Any] = {"id": None, "args": None}
    for name in sorted(set().union(*map(vars, rows)) - {"id", "args", "alike"}):
        values = list(map(attrgetter(name), rows))
        if values.count(values[0]) == len(values):
            columns[name] = values[0]
        elif max(sizes) == 1:
            columns[name] = values
        else:
            columns[name] = [v for v, n in zip(values, sizes, strict=True) for _ in range(n)]
    return columns


def _has_changed(row: Row) -> bool:
    return values_of(row) != row.stored or not vars(row).keys().isdisjoint(TEXTS)
