"""Reading and writing through SQLite connections."""

import sqlite3
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

import aiosqlite
from pydantic_core import from_json

from asyncq.store.interface import Clock, Reader, Rows, Transaction
from asyncq.store.sqlite.dialect import packed, translate
from asyncq.store.sqlite.side_files import SideFolder

# A file has no identity that survives a move and not a restore. Backups are marked instead.
ORIGIN = "file"

_packed_queries: dict[str, str] = {}


class SqliteReader(Reader):
    """Reads on aiosqlite's thread, so that a long query never delays a commit."""

    dialect = "sqlite"
    origin_sql = f"'{ORIGIN}'"

    def __init__(self, connection: aiosqlite.Connection, clock: Clock, folder: SideFolder) -> None:
        self.connection = connection
        self._folder = folder
        self._clock = clock

    async def fetch(self, sql: str, *params: Any) -> Rows:
        return list(await self.connection.execute_fetchall(*translate(sql, params)))

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[None]:
        await self.fetch("BEGIN")
        try:
            yield
        finally:
            await self.connection.rollback()

    async def column(self, sql: str, *params: Any) -> list[Any]:
        whole = f"WITH one(c) AS ({sql}) SELECT json_group_array(c) FROM one"
        values: list[Any] = from_json(await self.value(whole, *params))
        return values

    async def find_present(self, tokens: Sequence[int]) -> set[int]:
        return {token for token in tokens if self._folder.is_present(token)}

    async def time(self) -> int:
        return self._clock()


class SqliteTransaction(Transaction):
    """Runs straight on the store's thread: a hop for each statement would prolong the lock."""

    dialect = "sqlite"

    def __init__(self, connection: sqlite3.Connection, meta: Sequence[Any], now: int) -> None:
        super().__init__(meta, now, ORIGIN)
        self._run = connection.execute

    async def fetch(self, sql: str, *params: Any) -> Rows:
        return self._run(*translate(sql, params)).fetchall()

    async def fetch_bulk(self, sql: str, *params: Any) -> Rows:
        sql, values = translate(sql, params)
        if sql not in _packed_queries:
            width = len(self._run(f"SELECT * FROM ({sql}) LIMIT 0", values).description)
            _packed_queries[sql] = packed(sql, width)
        rows: Rows = from_json(self._run(_packed_queries[sql], values).fetchall()[0][0])
        return rows

    async def execute(self, sql: str, *params: Any, expect: int) -> int:
        self.changed = True
        return self._run(*translate(sql, params)).rowcount

    async def write(self, sql: str, *params: Any) -> None:
        self.changed = True
        self._run(*translate(sql, params))

    async def reserve_ids(self, count: int) -> Sequence[int]:
        self.meta.last_job += count
        return range(self.meta.last_job - count + 1, self.meta.last_job + 1)
