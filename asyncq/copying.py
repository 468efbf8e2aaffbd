"""Moving a stopped queue into an empty store of either kind.

The source's write lock is held throughout, so its tables agree with each other, and the target
takes them in one transaction. Each transaction runs on its own store's thread.
"""

import asyncio
import dataclasses
import os
from functools import partial
from typing import Any

from asyncq.errors import UsageError
from asyncq.scheduling import workers
from asyncq.store import bulk, schema, tables
from asyncq.store.interface import Database, Reader, Rows, Transaction
from asyncq.store.store import Store

_LOOK_EVERY = 0.25
_WORKERS = "SELECT token, pid, host FROM asyncq_workers"


async def copy(source: Store, target: Store) -> int:
    if _place(source) == _place(target):
        raise UsageError(f"The store {source.name} cannot be copied into itself; name another.")
    dead = await source.on_engine(partial(_wait_until_dead, source))
    await target.read(_require_empty, target.name)
    for token in dead:
        await source.write(workers.recover, token)
    transfer = _Transfer(source, target)
    try:
        return await source.write(transfer.send)
    finally:
        transfer.wanted = False


def _place(store: Store) -> str:
    return os.path.realpath(store.name) if store.location.is_file else store.location.address


async def _wait_until_dead(store: Store, database: Database) -> list[int]:
    """The tokens of the workers left behind. One that is only reconnecting gets time to show."""

    async def look(reader: Reader) -> tuple[list[int], list[int]]:
        rows = await reader.fetch(_WORKERS)
        tokens = [row[0] for row in rows]
        present = await reader.find_present(tokens)
        _require_no_worker([row for row in rows if row[0] in present], store.name)
        return tokens, await database.find_dead(tokens)

    while True:
        tokens, dead = await store.read(look)
        if len(dead) == len(tokens):
            return dead
        await asyncio.sleep(_LOOK_EVERY)


def _require_no_worker(rows: Rows, store: str) -> None:
    for _, pid, host in rows:
        raise UsageError(
            f"The store {store} has a live worker (process {pid} on {host}); "
            "stop every worker, then copy."
        )


async def _require_empty(reader: Reader, store: str) -> None:
    for table in (*schema.TABLES, "asyncq_workers"):
        if await reader.value(f"SELECT 1 FROM {table} LIMIT 1"):
            raise UsageError(
                f"The store {store} is not empty ({table} has rows); "
                "copy into a new file or a new database."
            )


class _SourceFailed(Exception):
    """Carries the source's error past the target, which would take it for one of its own."""


class _Lent(Reader):
    """The source's transaction, for use from the target's thread."""

    def __init__(self, tx: Transaction) -> None:
        self.dialect, self.meta = tx.dialect, tx.meta
        self._tx = tx
        self._loop = asyncio.get_running_loop()

    async def fetch(self, sql: str, *params: Any) -> Rows:
        fetching = asyncio.run_coroutine_threadsafe(self._tx.fetch(sql, *params), self._loop)
        try:
            return await asyncio.wrap_future(fetching)
        except Exception as error:
            raise _SourceFailed(error) from None

    async def time(self) -> int:
        return self._tx.now


class _Transfer:
    def __init__(self, source: Store, target: Store) -> None:
        self.wanted = True  # a transaction does not notice that its caller was cancelled
        self._source, self._target = source, target
        self._copied: int | None = None

    async def send(self, tx: Transaction) -> int:
        if self._copied is None:  # this may be tried again after the target has committed
            _require_no_worker(await tx.fetch(_WORKERS), self._source.name)
            await _allow_idling(tx)
            try:
                self._copied = await self._target.write(self._receive, _Lent(tx))
            except _SourceFailed as failure:
                raise failure.args[0] from None
        return self._copied

    async def _receive(self, tx: Transaction, source: _Lent) -> int:
        await _require_empty(tx, self._target.name)
        await _allow_idling(tx)
        jobs = 0
        for table in schema.TABLES:
            async for page in tables.pages(source, table):
                if not self.wanted:
                    raise UsageError("The copy was cancelled.")
                await bulk.insert(tx, table, page)
                jobs += len(page["id"]) if table == "asyncq_jobs" else 0
        await _copy_meta(source, tx)
        await _continue_ids(source, tx)
        return jobs


async def _allow_idling(tx: Transaction) -> None:
    if tx.dialect == "postgres":  # each side waits while the other works
        await tx.fetch("SET LOCAL idle_in_transaction_session_timeout = '10min'")


async def _copy_meta(source: _Lent, tx: Transaction) -> None:
    for column in await tables.columns_of(source, "asyncq_meta"):
        value = await source.value(f"SELECT {column.name} FROM asyncq_meta")
        await tx.write(f"UPDATE asyncq_meta SET {column.name} = $1", value)
    # The transaction writes its own view back.
    tx.meta = dataclasses.replace(source.meta, origin=tx.origin, id_offset=0)


async def _continue_ids(source: _Lent, tx: Transaction) -> None:
    """Ids of jobs that are long gone must not come up again either."""
    highest = source.meta.last_job
    if source.dialect == "postgres":
        drawn = await source.value("SELECT last_value FROM asyncq_job_ids WHERE is_called")
        highest = max(highest, (drawn or 0) + source.meta.id_offset)
    tx.meta.last_job = highest
    if tx.dialect == "postgres" and highest:
        await tx.fetch("SELECT setval('asyncq_job_ids', $1)", highest)
