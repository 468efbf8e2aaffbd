"""`connection=`: enqueueing inside the application's own transaction."""

import os
import secrets
import sys
import weakref
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple

lazy from sqlalchemy import text

from asyncq.context import running_attempt
from asyncq.drafts import Submission
from asyncq.errors import AsyncqError, AttemptStopped, StoreError, UsageError
from asyncq.scheduling.notices import find_stopped
from asyncq.scheduling.packing import pack
from asyncq.store import continuity, schema
from asyncq.store.interface import Meta, Reader
from asyncq.store.store import Store
lazy from asyncq.store.postgres.sessions import RESERVE_IDS, SYNC_THE_COMMIT

_INSERT = "INSERT INTO asyncq_inbox VALUES ($1, $2, $3)"
_COUNT_ON = "UPDATE asyncq_meta SET last_job = last_job + $1 RETURNING *"
_WHEREABOUTS = """SELECT concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()),
    current_database(), CAST(to_regclass('asyncq_inbox') AS oid))"""
_own_whereabouts: weakref.WeakKeyDictionary[Store, str] = weakref.WeakKeyDictionary()


class _Unlogged(str):
    """Drivers put their parameters in logs and errors, and a submission may hold a session id."""

    def __repr__(self) -> str:
        return "<a job>"


class _Borrowed(NamedTuple):
    dialect: str
    run: Callable[..., Awaitable[Sequence[Any]]]
    driver: Any


async def enqueue_on(
    connection: object, store: Store, submission: Submission
) -> tuple[Sequence[int], str]:
    """Leave the submission in the inbox. Give its ids, and the token that its handles need."""
    try:
        borrowed = await _borrow(connection)
        if borrowed.dialect != ("sqlite" if store.location.is_file else "postgresql"):
            raise _elsewhere(store)
        if attempt := running_attempt(store.name):
            for stopped in await store.read(find_stopped, [attempt]):
                raise AttemptStopped(stopped.job)
        reserve = _reserve_on_sqlite if store.location.is_file else _reserve_on_postgres
        ids = await reserve(borrowed, store, len(submission.drafts))
        token = secrets.token_hex(8)
        if (options := submission.options).delay:
            now = await store.time()
            submission = submission._replace(options=options._replace(enqueued_at=now))
        await borrowed.run(_INSERT, ids[0], token, _Unlogged(pack(submission, ids)))
    except AsyncqError:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise StoreError(
            f"The enqueue on your connection to {store.name} failed: {cause}"
        ) from error
    return ids, token


async def _reserve_on_sqlite(borrowed: _Borrowed, store: Store, count: int) -> Sequence[int]:
    run = borrowed.run
    path = (await run("PRAGMA database_list"))[0][2]
    if not path or os.path.realpath(path) != os.path.realpath(store.location.address):
        raise _elsewhere(store)
    # Write first: after a read, SQLite would refuse a busy lock at once instead of waiting for it.
    # The caller's write takes that one lock anyway, so the counter is no extra obstacle.
    try:
        [row] = await run(_COUNT_ON, count)
    except Exception as error:
        if "no such table" not in str(error):
            raise
        if borrowed.driver.in_transaction:  # it may hold the write lock, so it must do the work
            await schema.migrate(run, "sqlite", 0)
        else:
            await store.open()
        [row] = await run(_COUNT_ON, count)
    if schema.needs_migration(found := row[0], store.name, create=True):
        await schema.migrate(run, "sqlite", found)
        [row] = await run(_COUNT_ON, 0)
    if (meta := Meta(*row)).origin == "backup":  # restored, and not written to since
        [row] = await run(_COUNT_ON, continuity.most_lost(meta.clock, await store.time()) + count)
        meta = Meta(*row)
    return range(meta.last_job - count + 1, meta.last_job + 1)


async def _reserve_on_postgres(borrowed: _Borrowed, store: Store, count: int) -> Sequence[int]:
    if store not in _own_whereabouts:
        await store.open()
    theirs = (await borrowed.run(_WHEREABOUTS))[0][0]
    if _own_whereabouts.get(store) != theirs:  # the server may have restarted since we asked
        _own_whereabouts[store] = await store.read(Reader.value, _WHEREABOUTS)
        if _own_whereabouts[store] != theirs:
            raise _elsewhere(store)
    syncing = f"SELECT ({{}}), {SYNC_THE_COMMIT}" if store.durable else "{}"
    while True:
        meta = await store.look()
        sql = syncing.format(RESERVE_IDS.format(count=count, offset=meta.id_offset))
        ids: list[int] = (await borrowed.run(sql))[0][0]
        if ids[0] > meta.last_job:
            return ids
        await store.write(lambda tx: tx.reserve_ids(1))  # it notices that the sequence was set back


def _elsewhere(store: Store) -> UsageError:
    return UsageError(
        f"connection= must be connected to the queue's own database, {store.name}, but it leads "
        "to another database or schema. Use one database for both, or enqueue after the commit."
    )


def _is(thing: object, module: str, *classes: str) -> bool:
    """An isinstance() that imports nothing: whoever has such an object has imported its module."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(thing, tuple(getattr(loaded, c) for c in classes))


async def _borrow(connection: Any) -> _Borrowed:
    if _is(connection, "sqlalchemy.ext.asyncio", "AsyncSession", "async_scoped_session"):
        connection = await connection.connection()

    async def on_aiosqlite(sql: str, *params: Any) -> Sequence[Any]:
        async with connection.cursor() as cursor:
            cursor.row_factory = None
            await cursor.execute(sql.replace("$", "?"), params)
            return list(await cursor.fetchall())

    async def on_sqlalchemy(sql: str, *params: Any) -> Sequence[Any]:
        named = {f"p{n}": value for n, value in enumerate(params, 1)}
        result = await connection.execute(text(sql.replace("$", ":p")), named)
        return list(result) if result.returns_rows else []

    if _is(connection, "aiosqlite", "Connection"):
        return _Borrowed("sqlite", on_aiosqlite, connection)
    if _is(connection, "asyncpg", "Connection"):
        return _Borrowed("postgresql", connection.fetch, connection)
    if _is(connection, "sqlalchemy.ext.asyncio", "AsyncConnection"):
        driver = (await connection.get_raw_connection()).driver_connection
        return _Borrowed(connection.dialect.name, on_sqlalchemy, driver)
    raise UsageError(
        "connection= takes an aiosqlite or asyncpg connection, or SQLAlchemy's AsyncSession or "
        f"AsyncConnection, but got {type(connection).__module__}.{type(connection).__name__}."
    )
