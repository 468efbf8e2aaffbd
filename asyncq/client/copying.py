"""Backing a store up, and moving a stopped queue into an empty store of either kind.

During a move the source's write lock is held, so its tables agree with each other, and the target
takes them in one transaction. Each transaction runs on its own store's thread.
"""

import asyncio
import os
from functools import partial
from typing import Any

from asyncq.lifecycle import crash_recovery
from asyncq.store.interface import Database, Reader, Rows
from asyncq.store.sqlite.backup import write_backup
from asyncq.tables import copying, workers
from asyncq.tables.job_store import JobStore
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.tables.workers import WorkerRow
from asyncq.values.errors import UsageError

_LOOK_EVERY = 0.25


async def back_up(store: JobStore, path: str | os.PathLike[str]) -> None:
    if not store.location.is_file:
        raise UsageError(
            f"The store {store.name} is not an SQLite file; back it up with pg_dump, "
            "or stop its workers and copy it into one."
        )
    await store.open()
    await asyncio.to_thread(write_backup, store.location.address, path)


async def copy(source: JobStore, target: JobStore) -> int:
    if _place(source) == _place(target):
        raise UsageError(f"The store {source.name} cannot be copied into itself; name another.")
    dead = await source.on_engine(partial(_wait_until_dead, source))
    await target.read(_require_empty, target.name)
    for token in dead:
        await source.write(crash_recovery.recover, token)
    transfer = _Transfer(source, target)
    try:
        return await source.write(transfer.send)
    finally:
        transfer.wanted = False


def _place(store: JobStore) -> str:
    return os.path.realpath(store.name) if store.location.is_file else store.location.address


async def _wait_until_dead(store: JobStore, database: Database) -> list[int]:
    """The tokens of the workers left behind. One that is only reconnecting gets time to show."""

    async def look(reader: Reader) -> tuple[list[int], list[int]]:
        rows = await workers.read_all(reader)
        tokens = [row.token for row in rows]
        present = await reader.find_present(tokens)
        _require_no_worker([row for row in rows if row.token in present], store.name)
        return tokens, await database.find_dead(tokens)

    while True:
        tokens, dead = await store.read(look)
        if len(dead) == len(tokens):
            return dead
        await asyncio.sleep(_LOOK_EVERY)


def _require_no_worker(rows: list[WorkerRow], store: str) -> None:
    for row in rows:
        raise UsageError(
            f"The store {store} has a live worker (process {row.pid} on {row.host}); "
            "stop every worker, then copy."
        )


async def _require_empty(reader: Reader, store: str) -> None:
    if table := await copying.find_table_with_rows(reader):
        raise UsageError(
            f"The store {store} is not empty ({table} has rows); "
            "copy into a new file or a new database."
        )


class _SourceFailed(Exception):
    """Carries the source's error past the target, which would take it for one of its own."""


class _SourceReader(Reader):
    """The source's transaction, for use from the target's thread."""

    def __init__(self, work: UnitOfWork) -> None:
        self.dialect, self.meta = work.dialect, work.meta
        self._work = work
        self._loop = asyncio.get_running_loop()

    async def fetch(self, sql: str, *params: Any) -> Rows:
        fetching = asyncio.run_coroutine_threadsafe(self._work.fetch(sql, *params), self._loop)
        try:
            return await asyncio.wrap_future(fetching)
        except Exception as error:
            raise _SourceFailed(error) from None

    async def time(self) -> int:
        return self._work.now


class _Transfer:
    def __init__(self, source: JobStore, target: JobStore) -> None:
        self.wanted = True  # a transaction does not notice that its caller was cancelled
        self._source, self._target = source, target
        self._copied: int | None = None

    async def send(self, work: UnitOfWork) -> int:
        if self._copied is None:  # this may be tried again after the target has committed
            await copying.allow_idling(work)
            _require_no_worker(await workers.read_all(work), self._source.name)
            try:
                self._copied = await self._target.write(self._receive, _SourceReader(work))
            except _SourceFailed as failure:
                raise failure.args[0] from None
        return self._copied

    async def _receive(self, work: UnitOfWork, source: _SourceReader) -> int:
        await _require_empty(work, self._target.name)
        await copying.allow_idling(work)
        jobs = await copying.copy_tables(source, work, self._stop_if_unwanted)
        await copying.copy_meta(source, source.meta, work)
        return jobs

    def _stop_if_unwanted(self) -> None:
        if not self.wanted:
            raise UsageError("The copy was cancelled.")
