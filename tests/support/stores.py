"""Picking one store for a test, and reaching a store from outside the library."""

import contextlib
import sqlite3
from pathlib import Path

import aiosqlite
import asyncpg
import pytest

from asyncq.client.queue import client_of

sqlite_only = pytest.mark.parametrize("url", ["sqlite"], indirect=True)
postgres_only = pytest.mark.parametrize("url", ["postgres"], indirect=True)


def is_postgres(url):
    return url.startswith("postgres")


@contextlib.asynccontextmanager
async def postgres_connection(url, **options):
    connection = await asyncpg.connect(url, **options)
    try:
        yield connection
    finally:
        await connection.close()


@contextlib.asynccontextmanager
async def write_lock(url):
    """Keep every other connection from writing to the store."""
    if not is_postgres(url):
        with contextlib.closing(sqlite3.connect(url, timeout=30)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield
        return
    async with postgres_connection(url) as connection:
        tables = await connection.fetchval(
            "SELECT string_agg(relid::regclass::text, ', ') FROM pg_stat_user_tables"
        )
        while True:
            # NOWAIT, because queueing for several tables can deadlock with a worker.
            with contextlib.suppress(asyncpg.LockNotAvailableError):
                await connection.execute(f"BEGIN; LOCK {tables} IN EXCLUSIVE MODE NOWAIT")
                break
            await connection.execute("ROLLBACK")
        yield


async def sever_workers(url):
    """Take away what shows that workers live, and what wakes them: connections or side files."""
    if is_postgres(url):
        async with postgres_connection(url) as connection:
            await connection.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                " WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )
        return
    for path in Path(url).parent.rglob("*"):
        if not path.is_dir() and str(path) not in (url, f"{url}-wal", f"{url}-shm"):
            path.unlink(missing_ok=True)


@contextlib.asynccontextmanager
async def driver_transaction(url, commit):
    if is_postgres(url):
        async with postgres_connection(url) as connection:
            transaction = connection.transaction()
            await transaction.start()
            yield connection
            await (transaction.commit() if commit else transaction.rollback())
    else:
        async with aiosqlite.connect(url) as connection:
            yield connection
            await (connection.commit() if commit else connection.rollback())


async def query(url, statement):
    if is_postgres(url):
        async with postgres_connection(url) as connection:
            return [row[0] for row in await connection.fetch(statement)]
    with contextlib.closing(sqlite3.connect(url, isolation_level=None)) as connection:
        return [row[0] for row in connection.execute(statement)]


def store_of(queue):
    """For tests that must reach behind the public names."""
    return client_of(queue).store
