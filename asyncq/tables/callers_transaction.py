"""The statements that run on the application's own connection, inside its transaction."""

import os
import weakref
from collections.abc import Sequence

from asyncq.store import continuity, schema
from asyncq.store.borrowed import Borrowed
from asyncq.store.interface import Meta, Reader
from asyncq.tables.job_store import JobStore
from asyncq.values.checks import MAX_INTEGER
from asyncq.values.errors import UsageError
lazy from asyncq.store.postgres.expressions import SYNC_THE_COMMIT
lazy from asyncq.store.postgres.sessions import RESERVE_IDS

_COUNT_ON = "UPDATE asyncq_meta SET last_job = last_job + $1 RETURNING *"
_WHEREABOUTS = """SELECT concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()),
    current_database(), CAST(to_regclass('asyncq_inbox') AS oid))"""
_own_whereabouts: weakref.WeakKeyDictionary[JobStore, str] = weakref.WeakKeyDictionary()


class _Unlogged(str):
    """Drivers put their parameters in logs and errors, and a submission may hold a session id."""

    def __repr__(self) -> str:
        return "<a job>"


async def reserve_ids(borrowed: Borrowed, store: JobStore, count: int) -> Sequence[int]:
    """It refuses a connection that leads anywhere but to the store."""
    if borrowed.dialect != ("sqlite" if store.location.is_file else "postgresql"):
        raise _elsewhere(store)
    reserve = _reserve_on_sqlite if store.location.is_file else _reserve_on_postgres
    return await reserve(borrowed, store, count)


async def add_to_inbox(borrowed: Borrowed, first_id: int, token: str, text: str) -> None:
    sql = "INSERT INTO asyncq_inbox VALUES ($1, $2, $3)"
    await borrowed.run(sql, first_id, token, _Unlogged(text))


async def may_hold(borrowed: Borrowed, job: int) -> bool:
    """Whether the inbox, as this transaction sees it, may have that job."""
    sql = "SELECT 1 FROM asyncq_inbox WHERE id <= $1 LIMIT 1"
    return 0 < job <= MAX_INTEGER and bool(await borrowed.run(sql, job))


async def _reserve_on_sqlite(borrowed: Borrowed, store: JobStore, count: int) -> Sequence[int]:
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


async def _reserve_on_postgres(borrowed: Borrowed, store: JobStore, count: int) -> Sequence[int]:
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
        await store.write(lambda work: work.reserve_ids(1))  # it sees that the sequence went back


def _elsewhere(store: JobStore) -> UsageError:
    return UsageError(
        f"connection= must be connected to the queue's own database, {store.name}, but it leads "
        "to another database or schema. Use one database for both, or enqueue after the commit."
    )
