"""Reading and writing through PostgreSQL connections."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from asyncq.store.interface import Clock, Reader, Rows, Transaction
from asyncq.store.postgres.connections import Connection

SERVER_TIME = "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint"
RESERVE_IDS = "SELECT array_agg(nextval('asyncq_job_ids')) FROM generate_series(1, {count})"
_LOCK_HOLDERS = """
    SELECT (classid::bigint << 32) | objid::bigint FROM pg_locks
    WHERE locktype = 'advisory' AND objsubid = 1 AND granted
"""

# A queue's tables go from empty to millions of rows between two ANALYZEs. Every statement is
# written for an index, so rule out the plans that would suit only the stale statistics.
PLANNER_SETTINGS = {
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "enable_hashjoin": "off",
    "enable_mergejoin": "off",
    "enable_material": "off",
    "plan_cache_mode": "force_generic_plan",
    "jit": "off",
}
# Statistics of an empty table would also make it read the whole of a covering index.
WRITER_SETTINGS = PLANNER_SETTINGS | {"enable_indexonlyscan": "off"}


def set_all(settings: dict[str, str], scope: str) -> str:
    return "".join(f"SET {scope} {name} = '{value}'; " for name, value in settings.items())


class _Session(Reader):
    dialect = "postgres"

    async def find_present(self, tokens: Sequence[int]) -> set[int]:
        return set(tokens).intersection(await self.column(_LOCK_HOLDERS)) if tokens else set()


class PostgresReader(_Session):
    def __init__(self, connection: Connection, proxied: bool, clock: Clock | None) -> None:
        self.connection = connection
        self._proxied = proxied
        self._clock = clock

    async def fetch(self, sql: str, *params: Any) -> Rows:
        try:
            if self._proxied:
                await self.connection.execute(f"BEGIN; {set_all(PLANNER_SETTINGS, 'LOCAL')}")
            rows = await self.connection.fetch(sql, *params)
            if self._proxied:
                await self.connection.execute("COMMIT")
        except BaseException:
            self.connection.terminate()
            raise
        return rows

    async def time(self) -> int:
        return self._clock() if self._clock else int(await self.value(f"SELECT {SERVER_TIME}"))


class PostgresTransaction(_Session, Transaction):
    """Sends writes to different tables as one statement, to save round trips under the lock."""

    def __init__(self, connection: Connection, meta: Sequence[int], now: int) -> None:
        super().__init__(meta, now)
        self.changed = False
        self.timeout: float | None = None  # for each statement
        self._connection = connection
        self._unsent: dict[str, tuple[str, tuple[Any, ...]]] = {}

    async def fetch(self, sql: str, *params: Any) -> Rows:
        if self._unsent:
            await self.send()
        return await self._connection.fetch(sql, *params, timeout=self.timeout)

    async def execute(self, sql: str, *params: Any) -> int:
        if self._unsent:
            await self.send()
        self.changed = True
        status = await self._connection.execute(sql, *params, timeout=self.timeout)
        return int(status.rpartition(" ")[2])

    async def write(self, sql: str, *params: Any) -> None:
        table = _table(sql)
        if table in self._unsent:  # the parts of one statement cannot see each other's changes
            await self.send()
        self.changed = True
        self._unsent[table] = (sql, params)

    async def reserve_ids(self, count: int) -> Sequence[int]:
        # A sequence, because an application's own transaction must draw ids without the lock.
        ids: list[int] = await self.value(RESERVE_IDS.format(count="$1"), count)
        self.meta.last_job = ids[-1]  # by this, a worker knows that others need the lock too
        return ids

    async def send(self, select: str = "1") -> Any:
        """Send the writes, and give the value of an expression that rides along."""
        writes, self._unsent = self._unsent.values(), {}
        sql = _combine(tuple((sql, len(params)) for sql, params in writes), select)
        values = [value for _, params in writes for value in params]
        return (await self._connection.fetch(sql, *values, timeout=self.timeout))[0][0]


@lru_cache(2048)
def _table(sql: str) -> str:
    return str(re.findall(r"asyncq_\w+", sql)[0])


@lru_cache(2048)
def _combine(writes: tuple[tuple[str, int], ...], select: str) -> str:
    parts: list[str] = []
    offset = 0
    for sql, count in writes:
        pieces = re.split(r"(?<=\$)(\d+)", sql)
        pieces[1::2] = [str(int(n) + offset) for n in pieces[1::2]]
        parts.append(f"w{len(parts)} AS ({''.join(pieces)})")
        offset += count
    return f"WITH {', '.join(parts)} SELECT {select}" if parts else f"SELECT {select}"
