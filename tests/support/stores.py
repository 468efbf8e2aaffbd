"""Picking one store for a test, and reaching a store from outside the library."""

import contextlib
import sqlite3
from pathlib import Path

import asyncpg
import pytest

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
