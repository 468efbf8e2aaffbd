"""The site's own tables. They share one SQLite file with the queue."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import aiosqlite

PATH = Path("cms.db").absolute()

_TABLES = """
CREATE TABLE IF NOT EXISTS sessions (id TEXT PRIMARY KEY, user TEXT, signed_in INTEGER);
CREATE TABLE IF NOT EXISTS pages (
    id INTEGER PRIMARY KEY, author TEXT, title TEXT, body TEXT, UNIQUE (author, title));
CREATE TABLE IF NOT EXISTS reviews (
    page INTEGER PRIMARY KEY, workflow INTEGER, author TEXT, title TEXT, body TEXT);
CREATE TABLE IF NOT EXISTS published (page INTEGER PRIMARY KEY, title TEXT, body TEXT);
CREATE TABLE IF NOT EXISTS words (word TEXT, page INTEGER, PRIMARY KEY (word, page));
CREATE TABLE IF NOT EXISTS files (name TEXT PRIMARY KEY, content TEXT);
"""


@asynccontextmanager
async def transaction() -> AsyncIterator[aiosqlite.Connection]:
    """Commits at the end of the block, unless it raises."""
    async with aiosqlite.connect(PATH, timeout=30) as db:
        db.row_factory = aiosqlite.Row
        await db.execute("PRAGMA wal_autocheckpoint=0")  # the queue checkpoints, in a safe way
        yield db
        await db.commit()


async def query(sql: str, *params: object) -> list[aiosqlite.Row]:
    async with transaction() as db:
        return list(await db.execute_fetchall(sql, params))


async def create_tables() -> None:
    async with transaction() as db:
        await db.executescript(f"BEGIN IMMEDIATE; {_TABLES}")


async def signed_in_user(session: str | None) -> str | None:
    rows = await query("SELECT user FROM sessions WHERE id = ? AND signed_in", session)
    return rows[0]["user"] if rows else None
