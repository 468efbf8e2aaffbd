"""Reading and writing through PostgreSQL connections."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from asyncq.store import continuity
from asyncq.store.combining import combine, tables_in
from asyncq.store.interface import Clock, Reader, Rows, Transaction
from asyncq.store.postgres.connections import Connection
from asyncq.store.postgres.expressions import ORIGIN, PLANNER_SETTINGS, SERVER_TIME, set_all

RESERVE_IDS = (
    "SELECT array_agg(nextval('asyncq_job_ids') + {offset}) FROM generate_series(1, {count})"
)
_LOCK_HOLDERS = """
    SELECT (classid::bigint << 32) | objid::bigint FROM pg_locks
    WHERE locktype = 'advisory' AND objsubid = 1 AND granted
"""


def no_timeouts(connection: Connection) -> dict[str, str]:
    """The server's limits on time would cut a large change off at each try. We have our own."""
    since_17 = {"transaction_timeout": "0"} if connection.get_server_version().major >= 17 else {}
    return {"statement_timeout": "0"} | since_17


class _Session(Reader):
    dialect = "postgres"
    origin_sql = ORIGIN

    async def find_present(self, tokens: Sequence[int]) -> set[int]:
        return set(tokens).intersection(await self.column(_LOCK_HOLDERS)) if tokens else set()


class PostgresReader(_Session):
    def __init__(self, connection: Connection, proxied: bool, clock: Clock | None) -> None:
        self.connection = connection
        self._clock = clock
        settings = PLANNER_SETTINGS | no_timeouts(connection) if proxied else {}
        self._begin = f"BEGIN ISOLATION LEVEL REPEATABLE READ; {set_all(settings, 'LOCAL')}"
        self._needs_begin = proxied  # behind a pooler, settings last for one transaction

    async def fetch(self, sql: str, *params: Any) -> Rows:
        if self._needs_begin:
            async with self.snapshot():
                return await self.fetch(sql, *params)
        try:
            return await self.connection.fetch(sql, *params)
        except BaseException:
            self.connection.terminate()
            raise

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[None]:
        needed, self._needs_begin = self._needs_begin, False
        try:
            await self.connection.execute(self._begin)
            try:
                yield
            finally:
                if not self.connection.is_closed():
                    await self.connection.execute("ROLLBACK")
        finally:
            self._needs_begin = needed
            if not self.connection.is_closed() and self.connection.is_in_transaction():
                self.connection.terminate()

    async def time(self) -> int:
        return self._clock() if self._clock else int(await self.value(f"SELECT {SERVER_TIME}"))


class PostgresTransaction(_Session, Transaction):
    """Sends writes to different tables as one statement, to save round trips under the lock."""

    def __init__(self, connection: Connection, meta: Sequence[Any], now: int, origin: str) -> None:
        super().__init__(meta, now, origin)
        self.timeout: float | None = None  # for each statement
        self._connection = connection
        self._unsent: dict[str, tuple[str, tuple[Any, ...]]] = {}

    async def fetch(self, sql: str, *params: Any) -> Rows:
        if self._unsent:
            await self.send()
        return await self._connection.fetch(sql, *params, timeout=self.timeout)

    async def execute(self, sql: str, *params: Any, expect: int) -> int:
        if self._unsent:
            await self.send()
        self.changed = True
        status = await self._connection.execute(sql, *params, timeout=self.timeout)
        return int(status.rpartition(" ")[2])

    async def write(self, sql: str, *params: Any) -> None:
        table = tables_in(sql)[0]
        if table in self._unsent:  # the parts of one statement cannot see each other's changes
            await self.send()
        self.changed = True
        self._unsent[table] = (sql, params)

    async def reserve_ids(self, count: int) -> Sequence[int]:
        # A sequence, because an application's own transaction must draw ids without the lock.
        meta, sql = self.meta, RESERVE_IDS.format(count="$1", offset="$2")
        ids: list[int] = await self.value(sql, count, meta.id_offset)
        if ids[0] <= meta.last_job:  # the sequence was set back
            await continuity.begin_epoch(self, continuity.most_lost(meta.clock, self.now))
            ids = await self.value(sql, count, meta.id_offset)
        meta.last_job = ids[-1]  # by this, a worker knows that others need the lock too
        return ids

    def was_only_restarted(self) -> bool:
        files, _, *recovery = self.origin.split()
        return not recovery and files == (self.meta.origin or "").partition(" ")[0]

    async def skip_ids(self, count: int, at_least_after: int) -> None:
        # By an offset, because setval() takes a privilege that an application's role may lack.
        drawn = await self.value("SELECT nextval('asyncq_job_ids')")
        await super().skip_ids(count, max(at_least_after, drawn + self.meta.id_offset))
        self.meta.id_offset = self.meta.last_job - drawn

    async def send(self, select: str = "1") -> Any:
        """Send the writes, and give the value of an expression that rides along."""
        writes, self._unsent = self._unsent.values(), {}
        sql = combine(tuple((sql, len(params)) for sql, params in writes), select)
        values = [value for _, params in writes for value in params]
        return (await self._connection.fetch(sql, *values, timeout=self.timeout))[0][0]
