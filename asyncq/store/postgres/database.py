"""Opening a PostgreSQL store, and running transactions under its one advisory lock."""

import asyncio
import math
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import asyncpg

from asyncq.store import schema
from asyncq.store.interface import (
    META_COLUMNS,
    Channel,
    Clock,
    Closable,
    CommitInDoubt,
    Database,
    Reader,
    Transaction,
    Watermark,
    only_row,
)
from asyncq.store.location import Location
from asyncq.store.postgres import connections
from asyncq.store.postgres.connections import KEEPALIVES, Connection
from asyncq.store.postgres.listening import NOBODY_FOLLOWS_EVENTS, LastingConnection, Listener
from asyncq.store.postgres.presence import TAKE_OVER_AFTER, Presence
from asyncq.store.postgres.sessions import (
    ORIGIN,
    PLANNER_SETTINGS,
    SERVER_TIME,
    SYNC_THE_COMMIT,
    WRITER_SETTINGS,
    PostgresReader,
    PostgresTransaction,
    no_timeouts,
    set_all,
)
from asyncq.values.errors import StoreError, StoreFull, StoreUnavailable
from asyncq.values.times import HOUR

_NO_ANSWER = 20.0  # seconds after which a silent connection counts as broken
_LOCK = "SELECT pg_advisory_xact_lock(1634957667, {key})"
_MOST_IDLE = 5.0  # seconds, so that a frozen process cannot keep the lock from everyone else
_MOST_LEEWAY = 256
_IDLE_TIMEOUT = "idle_in_transaction_session_timeout"
_LOCKING = {"lock_timeout": "1s", _IDLE_TIMEOUT: f"{_MOST_IDLE}s"}
# The schema that holds the store, or else would: its lock's key, and whether the store is there.
# A query, not to_regclass(): that may answer from a cache that predates our wait for the lock.
_FIND_STORE = """
    SELECT hashtext(name), tablename IS NOT NULL AS found
    FROM unnest(current_schemas(false)) WITH ORDINALITY AS path (name, place)
    LEFT JOIN pg_tables ON schemaname = name AND tablename = 'asyncq_meta'
    ORDER BY found DESC, place LIMIT 1
"""
_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED; "
_READ_META = f"SELECT {META_COLUMNS}, {SERVER_TIME}, {ORIGIN}, {{sync}} FROM asyncq_meta"
# Some tools copy tables without their sequences. `skip_ids` makes up for the new one's start.
_LACKS_SEQUENCE = "SELECT to_regclass('asyncq_job_ids') IS NULL"
# The rows do not fit in that much memory, so the server must write them to its disk.
_FILL_A_FILE = "SET LOCAL work_mem = '64kB'; SELECT count(*) FROM generate_series(1, 20000)"
_GONE = ("3D000", "42P01")  # no such database, no such table
_FORGET_OLD_COMMITS = f"""
    DELETE FROM asyncq_commits WHERE writer IN (
        SELECT writer FROM asyncq_commits
        WHERE at < {SERVER_TIME} - {24 * HOUR} FOR UPDATE SKIP LOCKED
    )
"""
_NOTE_COMMIT = (
    "INSERT INTO asyncq_commits VALUES ($1, $2, $3) "
    "ON CONFLICT (writer) DO UPDATE SET serial = excluded.serial, at = excluded.at"
)


class _Together:
    def __init__(self, *parts: LastingConnection) -> None:
        self._parts = parts

    async def open(self) -> Closable:
        try:
            for part in self._parts:
                await part.open()
        except BaseException:
            await self.close()
            raise
        return self

    async def close(self) -> None:
        for part in self._parts:
            await part.close()


class PostgresDatabase(Database):
    survives_fork = True

    def __init__(self, location: Location, durable: bool, create: bool, clock: Clock | None):
        self._location, self._create, self._clock = location, create, clock
        self._settings = WRITER_SETTINGS | _LOCKING
        if not durable:
            self._settings["synchronous_commit"] = "off"
        self._read_meta = _READ_META.format(sync=SYNC_THE_COMMIT if durable else "NULL")
        self.watermark = Watermark()
        self._lock = ""
        self._absent: set[int] = set()
        self._opening = asyncio.Lock()
        self._proxied: bool | None = None  # unknown until the store is open
        self._writer: Connection | None = None
        self._reader: PostgresReader | None = None
        self._tx: PostgresTransaction | None = None
        self._began_at = math.inf
        self._leeway = 1  # times the usual timeouts
        self._identity = secrets.randbits(62)
        self._serial = 0
        self._missing_since: dict[int, float] = {}
        self._last_look = 0.0

    async def reader(self) -> Reader:
        if self._reader is None or self._reader.connection.is_closed():
            self._missing_since.clear()  # the server may have restarted: give everyone time
            connection = await self._connect(PLANNER_SETTINGS)
            self._reader = PostgresReader(connection, bool(self._proxied), self._clock)
        return self._reader

    async def begin(self) -> Transaction:
        if self._writer is None or self._writer.is_closed():
            self._writer = await self._connect(self._settings)
        settings = ""
        if self._proxied:
            settings = set_all(self._settings | no_timeouts(self._writer), "LOCAL")
        if self._leeway > 1:
            settings += set_all({_IDLE_TIMEOUT: f"{_MOST_IDLE * self._leeway}s"}, "LOCAL")
        await self._writer.execute(_BEGIN + settings + self._lock)
        *meta, now, origin, _ = only_row(await self._writer.fetch(self._read_meta))
        schema.check_format(meta[0], self._location.name)
        now = self._clock() if self._clock else now
        self._tx = PostgresTransaction(self._writer, meta, now, origin)
        if self._tx.meta.origin != origin and await self._tx.value(_LACKS_SEQUENCE):
            await self._writer.execute("CREATE SEQUENCE asyncq_job_ids")
            self._tx.origin = await self._tx.value(f"SELECT {ORIGIN}")
        self._tx.absent, self._tx.timeout = self._absent, _NO_ANSWER * self._leeway
        self._began_at = time.monotonic()
        return self._tx

    async def commit(self) -> None:
        tx = self._tx
        assert self._writer and tx
        if tx.changed:
            self._serial += 1
            await tx.write(_NOTE_COMMIT, self._identity, self._serial, tx.now)
            if await tx.send(NOBODY_FOLLOWS_EVENTS):
                tx.news.discard(("events", 0))
        notify = "".join(f"NOTIFY asyncq_{channel}, '{sender}'; " for channel, sender in tx.news)
        try:
            await self._writer.execute(notify + "COMMIT")
        except Exception as error:
            self._writer.terminate()
            explained = self.explain(error)
            if tx.changed and isinstance(explained, StoreUnavailable):
                raise CommitInDoubt(*explained.args) from None
            raise
        self._leeway, self._began_at = 1, math.inf

    async def was_committed(self) -> bool:
        tx = await self.begin()  # with the lock in hand, the old transaction is surely over
        sql = "SELECT serial FROM asyncq_commits WHERE writer = $1"
        serial: int | None = await tx.value(sql, self._identity)
        await self.rollback()
        return serial == self._serial

    async def rollback(self) -> None:
        if time.monotonic() - self._began_at > _MOST_IDLE * self._leeway:
            # It may have been cut off only for its size, and must not meet that fate for ever.
            self._leeway = min(self._leeway * 4, _MOST_LEEWAY)
        self._began_at = math.inf
        if self._writer:
            try:
                await asyncio.wait_for(self._writer.execute("ROLLBACK"), 1)
                if self._writer.get_settings().default_transaction_read_only == "on":
                    self._writer.terminate()  # it was demoted, and another host may take writes
            except Exception:
                self._writer.terminate()

    def explain(self, error: Exception) -> StoreError | None:
        state, store = getattr(error, "sqlstate", None), f"The store {self._location.name}"
        if state in _GONE and self._proxied is not None:  # it was there when we opened it
            return StoreUnavailable(f"{store} is being restored, or was dropped ({error}).")
        if state == "53100":
            return StoreFull(f"{store} cannot grow because its server's disk is full; free some.")
        return connections.explain(error, self._location)

    async def check_room(self) -> None:
        await self.reader()
        assert self._reader
        with suppress(asyncpg.ConfigurationLimitExceededError):  # the role may write no such file
            async with self._reader.snapshot():
                await self._reader.connection.execute(_FILL_A_FILE)

    async def disconnect(self) -> None:
        opened = (self._writer, self._reader.connection if self._reader else None)
        self._writer = self._reader = self._proxied = None
        for connection in filter(None, opened):
            with suppress(Exception):  # on failure, asyncpg aborts the connection itself
                await connection.close(timeout=1)

    async def listen(self, channel: Channel, token: int, wake: Callable[[], None]) -> Closable:
        if await connections.pools_transactions(self._location):
            return _Together()  # LISTEN cannot work there; the slow check stands in
        return await _Together(Listener(self._location, channel, token, wake)).open()

    async def attend(
        self, token: int, wake: Callable[[], None], cut_off: Callable[[], None]
    ) -> Closable:
        if await connections.pools_transactions(self._location):
            raise StoreError(
                f"The store {self._location.name} is behind a pooler in transaction mode, such as "
                "PgBouncer, where a worker cannot hold the session lock that shows it is alive; "
                "give workers a direct or session-mode URL."
            )
        # Two connections, because unread notifications would choke a stalled process's socket.
        presence = Presence(self._location, token, self._absent, wake, cut_off)
        listener = Listener(self._location, "work", token, wake)
        listener.on_farewell = presence.on_farewell  # either may be the only one to hear it
        return await _Together(presence, listener).open()

    async def find_dead(self, tokens: Sequence[int]) -> list[int]:
        missing = set(tokens) - await (await self.reader()).find_present(tokens)
        now = time.monotonic()
        watched = self._missing_since if now - self._last_look < TAKE_OVER_AFTER / 2 else {}
        self._missing_since = {token: watched.get(token, now) for token in missing}
        self._last_look = now
        return [t for t, since in self._missing_since.items() if now - since >= TAKE_OVER_AFTER]

    async def _connect(self, settings: dict[str, str]) -> Connection:
        async with self._opening:
            if self._proxied is None:
                self._proxied = await self._open()
            proxied = self._proxied
        # Behind a pooler nothing may outlast a transaction: no setting, no prepared statement.
        connection = await connections.connect(
            self._location,
            command_timeout=_NO_ANSWER,
            statement_cache_size=0 if proxied else 512,
            max_cacheable_statement_size=0,
            max_cached_statement_lifetime=0,
        )
        try:
            if not proxied:
                settings = settings | KEEPALIVES | no_timeouts(connection)
                await connection.execute(set_all(settings, "SESSION"))
        except BaseException:
            connection.terminate()
            raise
        return connection

    async def _open(self) -> bool:
        """Check and migrate the store, and tell whether a pooler stands in between."""
        name = self._location.name
        connection = await connections.connect(
            self._location, command_timeout=_NO_ANSWER, statement_cache_size=0
        )
        try:
            proxied = await connections.is_proxied(connection)
            settings = _LOCKING | KEEPALIVES | no_timeouts(connection)
            await connection.execute(_BEGIN + set_all(settings, "LOCAL"))
            key, found = await _find_store(connection, name)
            self._lock = _LOCK.format(key=key)
            if schema.needs_migration(found, name, self._create):
                await connection.execute(self._lock)
                _, found = await _find_store(connection, name)
                schema.check_format(found, name)
                await schema.migrate(partial(connection.execute, timeout=3600), "postgres", found)
            # A process that only inspects must not need to write.
            if self._create and await connection.fetchval("SHOW transaction_read_only") == "off":
                await connection.execute(_FORGET_OLD_COMMITS)
            await connection.execute("COMMIT")
            await connection.close(timeout=1)
        finally:
            connection.terminate()
        return proxied


async def _find_store(connection: Connection, name: str) -> tuple[int, int]:
    """The key of the store's lock, and its format."""
    if (row := await connection.fetchrow(_FIND_STORE)) is None:
        raise StoreError(
            f"The store {name} has no schema on its search_path; "
            "create the schema, and grant the role USAGE on it."
        )
    key, found = row
    return key, await connection.fetchval("SELECT format FROM asyncq_meta") if found else 0
