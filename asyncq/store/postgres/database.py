"""Opening a PostgreSQL store, and beginning and ending its transactions."""

import asyncio
import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Never

import asyncpg

from asyncq.store import schema
from asyncq.store.interface import (
    META_COLUMNS,
    Channel,
    Clock,
    Closable,
    CommitInDoubt,
    Conflict,
    Database,
    Reader,
    Transaction,
    meta_values,
    only_row,
)
from asyncq.store.location import Location
from asyncq.store.postgres import connections, procedure
from asyncq.store.postgres.calls import Statements
from asyncq.store.postgres.connections import KEEPALIVES, NO_ANSWER, Connection
from asyncq.store.postgres.expressions import (
    LOCK_SPACE,
    LOCK_TIMEOUT,
    NOBODY_FOLLOWS_EVENTS,
    ORIGIN,
    PLANNER_SETTINGS,
    SERVER_TIME,
    SYNC_THE_COMMIT,
    WRITER_SETTINGS,
    set_all,
)
from asyncq.store.postgres.listening import LastingConnection, Listener
from asyncq.store.postgres.optimistic import (
    Committer,
    PostgresOptimisticTransaction,
    Session,
)
from asyncq.store.postgres.presence import TAKE_OVER_AFTER, Presence
from asyncq.store.postgres.server_clock import local_time
from asyncq.store.postgres.sessions import PostgresReader, PostgresTransaction, no_timeouts
from asyncq.values.errors import StoreError, StoreFull, StoreUnavailable
from asyncq.values.times import HOUR

_LOCK = f"SELECT pg_advisory_xact_lock({LOCK_SPACE}, {{key}})"
_MOST_STATEMENTS = 2_000  # prepared on one connection
_MOST_IDLE = 5.0  # seconds, so that a frozen process cannot keep the lock from everyone else
_MOST_LEEWAY = 256
_IDLE_TIMEOUT = "idle_in_transaction_session_timeout"
_LOCKING = LOCK_TIMEOUT | {_IDLE_TIMEOUT: f"{_MOST_IDLE}s"}
# The schema that holds the store, or else would: its lock's key, and whether the store is there.
# A query, not to_regclass(): that may answer from a cache that predates our wait for the lock.
_FIND_STORE = """
    SELECT hashtext(name), tablename IS NOT NULL AS found
    FROM unnest(current_schemas(false)) WITH ORDINALITY AS path (name, place)
    LEFT JOIN pg_tables ON schemaname = name AND tablename = 'asyncq_meta'
    ORDER BY found DESC, place LIMIT 1
"""
_ISOLATION = {"default_transaction_isolation": "read committed"}
_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED; "
_READ_META = f"SELECT {META_COLUMNS}, {SERVER_TIME}, {ORIGIN}, {{sync}} FROM asyncq_meta"
_SET_ORIGIN = f"UPDATE asyncq_meta SET origin = coalesce(origin, {ORIGIN})"
_FIND_MISSING = f"SELECT to_regclass('asyncq_job_ids') IS NULL, {procedure.IS_MISSING}"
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
# If that commit has not come yet, a higher serial makes sure that it never will.
_SETTLE_DOUBT = """
    INSERT INTO asyncq_commits AS note VALUES ($1, $2::bigint + 1, $3)
    ON CONFLICT (writer) DO UPDATE SET serial = CASE note.serial WHEN $2 THEN $2 ELSE $2 + 1 END
    RETURNING serial, job_ids, numbers
"""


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
    survives_fork = can_be_optimistic = True

    def __init__(self, location: Location, durable: bool, create: bool, clock: Clock | None):
        self._location, self._create, self._clock = location, create, clock
        self._settings = WRITER_SETTINGS | _LOCKING | _ISOLATION
        if not durable:
            self._settings["synchronous_commit"] = "off"
        self._read_meta = _READ_META.format(sync=SYNC_THE_COMMIT if durable else "NULL")
        self._committer = Committer(durable, clock)
        self.watermark = self._committer.watermark
        self._absent: set[int] = set()
        self._opening = asyncio.Lock()
        self._proxied: bool | None = None  # unknown until the store is open
        self._writer: Session | None = None
        self._reader: PostgresReader | None = None
        self._tx: PostgresTransaction | PostgresOptimisticTransaction | None = None
        self._in_doubt: Transaction | None = None
        self._began_at = math.inf
        self._leeway = 1  # times the usual timeouts
        self._missing_since: dict[int, float] = {}
        self._last_look = 0.0

    async def reader(self) -> Reader:
        if self._reader is None or self._reader.connection.is_closed():
            self._missing_since.clear()  # the server may have restarted: give everyone time
            connection = await self._connect(PLANNER_SETTINGS)
            self._reader = PostgresReader(connection, bool(self._proxied), self._clock)
        return self._reader

    async def begin(self) -> Transaction:
        session = await self._open_writer()
        connection, session.meta, self._tx = session.connection, None, None
        settings = ""
        if session.proxied:
            settings = set_all(self._settings | no_timeouts(connection), "LOCAL")
        if self._leeway > 1:
            settings += set_all({_IDLE_TIMEOUT: f"{_MOST_IDLE * self._leeway}s"}, "LOCAL")
        await connection.execute(_BEGIN + settings + _LOCK.format(key=self._committer.lock_key))
        asked_at = local_time()
        *meta, now, origin, _ = only_row(await connection.fetch(self._read_meta))
        session.server_clock.set(now, asked_at)
        schema.check_format(meta[0], self._location.name)
        now = self._clock() if self._clock else now
        self._tx = tx = PostgresTransaction(connection, meta, now, origin)
        if tx.meta.origin != origin or self._committer.needs_lock:
            await _make_what_is_missing(connection, self._committer)
            tx.origin, self._committer.needs_lock = await tx.value(f"SELECT {ORIGIN}"), False
        tx.absent, tx.timeout = self._absent, NO_ANSWER * self._leeway
        self._began_at = time.monotonic()
        return tx

    async def begin_optimistic(self, is_retry: bool, is_shared: bool) -> Transaction:
        session, self._tx = await self._open_writer(), None
        self._tx = await PostgresOptimisticTransaction.begin(session, self._committer, is_retry)
        self._tx.absent = self._absent
        if not (is_retry or session.proxied or self._clock):
            self._tx.should_append = self._tx.crowding.is_crowded(self._tx.now)
        if is_shared and self._tx.should_append:
            raise Conflict  # so that each operation gets a transaction of its own
        return self._tx

    async def commit(self) -> None:
        tx = self._tx
        assert self._writer and tx
        self._committer.serial += tx.changed
        if isinstance(tx, PostgresTransaction):
            await self._commit_locked(tx, self._writer.connection)
            self._writer.meta = meta_values(tx.meta)
            self._leeway, self._began_at = 1, math.inf
            return
        try:
            await tx.commit()
        except Exception as error:
            if tx.may_be_stored:
                self._doubt(tx, self.explain(error) or error)
            raise

    async def _commit_locked(self, tx: PostgresTransaction, connection: Connection) -> None:
        if tx.changed:
            await tx.write(_NOTE_COMMIT, self._committer.identity, self._committer.serial, tx.now)
            if await tx.send(NOBODY_FOLLOWS_EVENTS):
                tx.news.discard(("events", 0))
        notify = "".join(f"NOTIFY asyncq_{channel}, '{sender}'; " for channel, sender in tx.news)
        try:
            await connection.execute(notify + "COMMIT")
        except Exception as error:
            connection.terminate()
            if tx.changed and isinstance(explained := self.explain(error), StoreUnavailable):
                self._doubt(tx, explained)
            raise

    def _doubt(self, tx: Transaction, error: Exception) -> Never:
        self._in_doubt = tx
        raise CommitInDoubt(*error.args) from None

    async def was_committed(self) -> bool:
        locked = await self.begin()  # so the old transaction is over, or has yet to arrive
        assert self._writer and isinstance(locked, PostgresTransaction)
        [(serial, job_ids, answers)] = await locked.fetch(
            _SETTLE_DOUBT, self._committer.identity, self._committer.serial, locked.now
        )
        if serial == self._committer.serial and isinstance(
            self._in_doubt, PostgresOptimisticTransaction
        ):
            await self._in_doubt.recall(locked, job_ids, answers)
            self._in_doubt.meta = locked.meta
        await self._writer.connection.execute("COMMIT")  # it also syncs what came before
        self._began_at = math.inf
        committed: bool = serial == self._committer.serial
        self._committer.serial += 1
        return committed

    async def rollback(self) -> None:
        if time.monotonic() - self._began_at > _MOST_IDLE * self._leeway:
            # It may have been cut off only for its size, and must not meet that fate for ever.
            self._leeway = min(self._leeway * 4, _MOST_LEEWAY)
        self._began_at = math.inf
        if self._writer:
            connection = self._writer.connection
            try:
                if connection.is_in_transaction() or not self._tx:
                    await asyncio.wait_for(connection.execute("ROLLBACK"), 1)
                if connection.get_settings().default_transaction_read_only == "on":
                    connection.terminate()  # it was demoted, and another host may take writes
            except Exception:
                connection.terminate()

    async def _open_writer(self) -> Session:
        if self._writer and len(self._writer.statements) > _MOST_STATEMENTS:
            self._writer.connection.terminate()
        if self._writer is None or self._writer.connection.is_closed():
            connection = await self._connect(self._settings)
            proxied = bool(self._proxied)
            self._writer = Session(connection, proxied, Statements(can_prepare=not proxied))
        return self._writer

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
        opened = [each.connection for each in (self._writer, self._reader) if each]
        self._writer = self._reader = self._proxied = None
        for connection in opened:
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
            command_timeout=NO_ANSWER,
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
            self._location, command_timeout=NO_ANSWER, statement_cache_size=0
        )
        try:
            proxied = await connections.is_proxied(connection)
            settings = _LOCKING | KEEPALIVES | no_timeouts(connection)
            await connection.execute(_BEGIN + set_all(settings, "LOCAL"))
            self._committer.lock_key, found = await _find_store(connection, name)
            if schema.needs_migration(found, name, self._create):
                await connection.execute(_LOCK.format(key=self._committer.lock_key))
                _, found = await _find_store(connection, name)
                schema.check_format(found, name)
                await schema.migrate(partial(connection.execute, timeout=3600), "postgres", found)
                await _make_what_is_missing(connection, self._committer)
                await connection.execute(_SET_ORIGIN)
            # A process that only inspects must not need to write.
            if self._create and await connection.fetchval("SHOW transaction_read_only") == "off":
                await connection.execute(_FORGET_OLD_COMMITS)
            await connection.execute("COMMIT")
            await connection.close(timeout=1)
        finally:
            connection.terminate()
        return proxied


async def _make_what_is_missing(connection: Connection, committer: Committer) -> None:
    """Some tools copy only tables. `skip_ids` makes up for a new sequence's start."""
    lacks_sequence, lacks_procedure = only_row(await connection.fetch(_FIND_MISSING))
    if lacks_sequence:
        await connection.execute("CREATE SEQUENCE asyncq_job_ids")
    if lacks_procedure:
        try:
            await connection.execute(f"SAVEPOINT optional; {procedure.CREATE}")
        except asyncpg.InsufficientPrivilegeError as error:
            await connection.execute("ROLLBACK TO optional")
            committer.give_up_calling(error)


async def _find_store(connection: Connection, name: str) -> tuple[int, int]:
    """The key of the store's lock, and its format."""
    if (row := await connection.fetchrow(_FIND_STORE)) is None:
        raise StoreError(
            f"The store {name} has no schema on its search_path; "
            "create the schema, and grant the role USAGE on it."
        )
    key, found = row
    return key, await connection.fetchval("SELECT format FROM asyncq_meta") if found else 0
