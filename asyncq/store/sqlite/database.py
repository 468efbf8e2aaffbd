"""Opening an SQLite store, taking its write lock fairly, and keeping its WAL short."""

import asyncio
import os
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, closing, suppress
from urllib.parse import quote

import aiosqlite

from asyncq.store import schema
from asyncq.store.interface import (
    META_COLUMNS,
    Channel,
    Clock,
    Database,
    Reader,
    Transaction,
    Watermark,
    only_row,
    system_clock,
)
from asyncq.store.location import Location
from asyncq.store.sqlite import disk_space
from asyncq.store.sqlite.sessions import SqliteReader, SqliteTransaction
from asyncq.store.sqlite.side_files import Attendance, Pipe, SideFolder
from asyncq.store.sqlite.turnstile import Turnstile
from asyncq.values.errors import StoreError, StoreFull, StoreUnavailable

# Below the size at which an application's own connection would start an automatic checkpoint.
_WAL_LIMIT = 3 * 1024 * 1024
_ROOM_TO_OPEN = 128 * 1024  # for the WAL and its index
_OLDEST_SQLITE = (3, 35)
_READ_META = f"SELECT {META_COLUMNS} FROM asyncq_meta"
_BUSY = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL)
_FULL = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_ADVICE = {
    sqlite3.SQLITE_NOTADB: "is not an SQLite database; point the queue at another file",
    sqlite3.SQLITE_CORRUPT: "is damaged; restore it from a backup",
    sqlite3.SQLITE_FULL: "cannot grow because the disk is full; delete jobs or free some space",
    sqlite3.SQLITE_IOERR: "cannot be read or written; check whether the disk is full or failing",
    sqlite3.SQLITE_READONLY: "is read-only; allow writing to the file and to its folder",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened; it must be a file in an existing, writable folder",
}


class SqliteDatabase(Database):
    survives_fork = False
    needs_tidying = True

    def __init__(self, location: Location, durable: bool, create: bool, clock: Clock | None):
        self._name = location.name
        self._path = os.path.realpath(location.address)
        self._uri = f"file:{quote(os.fsencode(self._path))}?mode={'rwc' if create else 'rw'}"
        self._durable, self._create = durable, create
        self._clock = clock or system_clock
        self._folder = SideFolder(self._path)
        self._opening = asyncio.Lock()
        self._open: tuple[sqlite3.Connection, Turnstile] | None = None
        self._wal = -1
        self._reader: SqliteReader | None = None
        self._tx: Transaction | None = None
        self._pipes: list[Pipe] = []
        self._checkpoint_above = _WAL_LIMIT
        self._saw_long_wal = self._must_checkpoint = self._shrinking = False
        self._tidied_wal = 0
        self._reserve = disk_space.Reserve(self._folder)
        self._reserved_for = 0  # the size of the WAL
        self.watermark = Watermark()

    async def reader(self) -> Reader:
        if self._reader is None:
            await self._connection()
            connection = await aiosqlite.connect(
                self._uri, uri=True, timeout=1, isolation_level=None
            )
            self._reader = SqliteReader(connection, self._clock, self._folder)
        return self._reader

    async def may_have(self, token: str) -> bool:
        if self._open:
            return True
        # Opening a new store takes the write lock, which the asker's transaction may hold.
        with closing(self._connect()) as connection:
            connection.execute("PRAGMA busy_timeout = 1000")
            if not _format(connection):
                return False
            in_inbox = connection.execute("SELECT 1 FROM asyncq_inbox WHERE token = ?", [token])
            is_wal = connection.execute("PRAGMA journal_mode").fetchall() == [("wal",)]
            return bool(in_inbox.fetchall()) or is_wal

    async def begin(self) -> Transaction:
        connection = await self._begin()
        meta = only_row(connection.execute(_READ_META).fetchall())
        schema.check_format(meta[0], self._name)
        self._tx = SqliteTransaction(connection, meta, self._clock())
        return self._tx

    async def commit(self) -> None:
        assert self._open and self._tx
        news = self._tx.news
        # A worker needs the write lock to look, so it can wake while this commit is syncing.
        is_early = not self._tx.is_read_without_lock
        if for_workers := {item for item in news if item[0] == "work" and is_early}:
            self._folder.ring(for_workers)
        self._open[0].execute("COMMIT")
        self._open[1].leave()
        if len(news) > len(for_workers):
            self._folder.ring(news - for_workers)

    async def rollback(self) -> None:
        if self._open:
            with suppress(sqlite3.Error):
                self._open[0].rollback()

    def explain(self, error: Exception) -> StoreError | None:
        code = _primary_code(error)
        if code in _BUSY:
            return StoreUnavailable(
                f"The store {self._name} is locked by another write transaction. If that is the "
                "caller's own, enqueue inside it with connection=."
            )
        if code in _ADVICE:
            kind = StoreFull if code in _FULL else StoreError
            return kind(f"The store {self._name} {_ADVICE[code]} ({error}).")
        if isinstance(error, OSError | sqlite3.Error):
            return StoreError(f"The store {self._name} cannot be used: {error}.")
        return None

    async def disconnect(self) -> None:
        reader, self._reader = self._reader, None
        if reader:
            await reader.connection.close()
        if self._open:
            os.close(self._wal)
            for opened in self._open:
                opened.close()
        self._open = None

    async def check_room(self) -> None:
        disk_space.check_room(self._folder.parent)

    def release_reserve(self) -> None:
        self._reserve.release()
        self._must_checkpoint = True  # the WAL then starts over, in the room that it has

    async def compact(self) -> bool:
        connection, _ = await self._connection()
        if not (self._shrinking or disk_space.is_worth_shrinking(connection, self._folder.parent)):
            return False
        self._shrinking = False
        if disk_space.can_shrink(connection):
            async with self._transaction():
                more = disk_space.shrink(connection)
            if more:
                self._shrinking = True
                return True
        else:
            disk_space.rewrite(connection)
        await self._empty_wal()
        return False

    async def tidy(self) -> None:
        """An application that shares the file may fill the WAL while the queue writes nothing."""
        if self._open and _WAL_LIMIT < (size := self._wal_size()) != self._tidied_wal:
            if self._tx is None:
                await self._empty_wal()
                self._tidied_wal = size  # a long reader may have kept it from shrinking
            self._tx = None

    async def listen(self, channel: Channel, token: int, wake: Callable[[], None]) -> Pipe:
        await self._connection()
        return self._look_after(Pipe(self._folder, f"{channel}-{token}", wake))

    async def attend(self, token: int, wake: Callable[[], None], cut_off: object) -> Pipe:
        await self._connection()
        return self._look_after(Attendance(self._folder, token, wake))

    def _look_after(self, pipe: Pipe) -> Pipe:
        self._pipes = [pipe, *(other for other in self._pipes if not other.closed)]
        return pipe

    async def find_dead(self, tokens: Sequence[int]) -> list[int]:
        for pipe in self._pipes:
            if not pipe.closed:
                pipe.mend()
        return list(set(tokens) - await (await self.reader()).find_present(tokens))

    async def _begin(self) -> sqlite3.Connection:
        connection, turnstile = self._open or await self._connection()
        await self._lock(connection, turnstile)
        size = self._wal_size()
        if size > self._reserved_for:
            self._keep_reserve(connection, size)
        # Whoever writes most finds it too long twice in a row, and spares the others the work.
        seen_before, self._saw_long_wal = self._saw_long_wal, size > self._checkpoint_above
        if size <= _WAL_LIMIT:
            self._checkpoint_above = _WAL_LIMIT
        if self._must_checkpoint or (self._saw_long_wal and (seen_before or size > 2 * _WAL_LIMIT)):
            self._saw_long_wal = self._must_checkpoint = False
            self._checkpoint(connection, size)
            connection.execute("ROLLBACK")  # only a new transaction can restart the WAL
            await self._lock(connection, turnstile)
        return connection

    @asynccontextmanager
    async def _transaction(self) -> AsyncIterator[sqlite3.Connection]:
        try:
            connection = await self._begin()
            yield connection
            connection.execute("COMMIT")
        finally:
            await self.rollback()

    async def _empty_wal(self) -> None:
        """A WAL is cut back by the first commit after a checkpoint, so make one."""
        connection, _ = await self._connection()
        self._must_checkpoint = True
        connection.execute("PRAGMA journal_size_limit = 0")
        try:
            async with self._transaction():
                connection.execute("UPDATE asyncq_meta SET clock = clock + 1")
        finally:
            connection.execute(f"PRAGMA journal_size_limit = {_WAL_LIMIT}")
        self._keep_reserve(connection, self._wal_size())

    def _wal_size(self) -> int:
        # Not stat(): asking for a file's times makes Linux renew them at the next write, and
        # that makes the commit half as dear again.
        return os.lseek(self._wal, 0, os.SEEK_END)

    def _keep_reserve(self, connection: sqlite3.Connection, wal_size: int) -> None:
        self._reserved_for = wal_size + _ROOM_TO_OPEN
        self._reserve.keep(disk_space.size_of(connection))

    async def _connection(self) -> tuple[sqlite3.Connection, Turnstile]:
        async with self._opening:
            if self._open is None:
                try:
                    self._open = await self._open_file()
                except (sqlite3.Error, OSError) as error:
                    if _primary_code(error) not in _FULL:
                        raise
                    self._reserve.release(_ROOM_TO_OPEN)
                    self._open = await self._open_file()
            return self._open

    async def _open_file(self) -> tuple[sqlite3.Connection, Turnstile]:
        connection = self._connect()
        try:
            turnstile = await self._prepare(connection)
            # Safe to open and close, unlike the file itself: SQLite locks no part of it.
            self._wal = os.open(self._path + "-wal", os.O_RDONLY)
        except BaseException:
            connection.close()
            raise
        self._reserved_for = -1
        return connection, turnstile

    def _connect(self) -> sqlite3.Connection:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise StoreError(
                f"The store {self._name} needs SQLite 3.35, but this Python has "
                f"{sqlite3.sqlite_version}; use a newer build of Python."
            )
        if not self._create and not os.path.exists(self._path):
            raise schema.no_store(self._name)
        return sqlite3.connect(
            self._uri, uri=True, timeout=0, isolation_level=None, cached_statements=512
        )

    async def _prepare(self, connection: sqlite3.Connection) -> Turnstile:
        async def execute(sql: str) -> None:
            connection.execute(sql).fetchall()

        # Look before changing anything: a foreign or newer file must stay as it is.
        outdated = schema.needs_migration(found := _format(connection), self._name, self._create)
        if not disk_space.size_of(connection):
            disk_space.allow_shrinking(connection)
        if connection.execute("PRAGMA journal_mode = WAL").fetchall() != [("wal",)]:
            raise StoreError(f"The store {self._name} cannot use WAL; put it on a local disk.")
        for pragma in (
            f"synchronous = {'FULL' if self._durable else 'NORMAL'}",
            f"fullfsync = {int(self._durable)}",  # on macOS, a plain fsync is not durable
            "wal_autocheckpoint = 0",
            f"journal_size_limit = {_WAL_LIMIT}",
            "temp_store = MEMORY",
            "cache_size = -8192",
            "secure_delete = FAST",
        ):
            await execute(f"PRAGMA {pragma}")
        turnstile = Turnstile(self._folder)
        watermark = self._folder.share("watermark", 16)
        if not found:
            watermark.write(bytes(16))  # it is left over from a store that was deleted
        self.watermark = Watermark(memoryview(watermark).cast("q"))
        if outdated:
            await self._lock(connection, turnstile)
            await schema.migrate(execute, "sqlite", _format(connection))
            await execute("COMMIT")
        await execute(_READ_META)  # if the file has only now changed to WAL, this creates the log
        return turnstile

    async def _lock(self, connection: sqlite3.Connection, turnstile: Turnstile) -> None:
        since = time.monotonic()
        place = since - turnstile.head_start
        while True:
            if is_next := turnstile.is_my_turn(place) or self.interrupted:
                try:
                    connection.execute("BEGIN IMMEDIATE")
                except sqlite3.OperationalError as error:
                    gave_up = self.interrupted or time.monotonic() - since > 1
                    if gave_up or _primary_code(error) not in _BUSY:
                        raise
                    turnstile.sign(place)
                else:
                    turnstile.enter()
                    return
            waited = time.monotonic() - since
            if is_next and waited < 0.05:
                time.sleep(0.00005 + waited / 50)  # the event loop's timers are too coarse for this
                await asyncio.sleep(0)
            else:
                await asyncio.sleep(0.001)

    def _checkpoint(self, connection: sqlite3.Connection, wal_size: int) -> None:
        """Copy the WAL into the file while we hold the write lock.

        Before SQLite 3.51.3, a checkpoint that overlaps another process's commit can corrupt the
        file. SQLite's automatic ones can overlap; these cannot.
        """
        growth = disk_space.size_of(connection) - os.path.getsize(self._path)
        if growth > disk_space.free_space(self._folder.parent):
            return  # it would fail, having taken the last room in which to delete jobs
        with closing(self._connect()) as second:
            second.execute("PRAGMA checkpoint_fullfsync = 1")
            _, frames, copied = second.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()[0]
        # A long reader holds the WAL open. Try again when it has grown, not at each commit.
        held_open = wal_size > 2 * _WAL_LIMIT and copied < frames
        self._keep_reserve(connection, wal_size)
        self._checkpoint_above = wal_size + _WAL_LIMIT // 8 if held_open else _WAL_LIMIT


def _primary_code(error: Exception) -> int:
    if disk_space.is_full(error):
        return sqlite3.SQLITE_FULL
    code: int = getattr(error, "sqlite_errorcode", 0)
    return code & 0xFF


def _format(connection: sqlite3.Connection) -> int:
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'asyncq_meta'").fetchall():
        return 0
    return int(connection.execute("SELECT format FROM asyncq_meta").fetchall()[0][0])
