"""Stores of an older format, and of a newer one."""

import asyncio
from pathlib import Path

import pytest

from asyncq import StoreError
from asyncq.store import schema
from tests.support.stores import is_postgres, query
from tests.support.tasks import echo
from tests.support.waiting import drain, result

CURRENT = len(schema.MIGRATIONS)
# None of these statements can run twice unnoticed.
NEXT = """
ALTER TABLE asyncq_jobs ADD COLUMN colour {text};
CREATE INDEX asyncq_jobs_colour ON asyncq_jobs (colour{by_id});
-- A comment; with a semicolon.
CREATE TABLE asyncq_paints (id {id});
INSERT INTO asyncq_paints VALUES (1);
"""
POSTGRES_SHAPE = """
    SELECT concat_ws(' ', table_name, ordinal_position, column_name, data_type, collation_name,
        is_nullable, column_default)
    FROM information_schema.columns WHERE table_schema = 'public'
    UNION SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' ORDER BY 1
"""


async def shape(url):
    in_sqlite = "SELECT sql FROM sqlite_master ORDER BY name"
    described = await query(url, POSTGRES_SHAPE if is_postgres(url) else in_sqlite)
    return described, await query(url, "SELECT format FROM asyncq_meta")


@pytest.fixture
def release(monkeypatch):
    """Adds a migration, as a later asyncq would."""
    return lambda script: monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, script])


@pytest.fixture
async def job(queue):
    """A job in a closed store of today's format."""
    queue.include(echo)
    async with queue:
        return await queue.enqueue(echo(1))


async def test_a_migrated_store_keeps_its_jobs_and_equals_a_fresh_one(queue, url, job, release):
    release(NEXT)
    async with queue:
        await drain(queue)
        assert await result(job) == 1
    migrated = await shape(url)
    assert "asyncq_jobs_colour" in str(migrated) and migrated[1] == [CURRENT + 1]

    if is_postgres(url):
        await query(url, "DROP SCHEMA public CASCADE")
        await query(url, "CREATE SCHEMA public")
    else:
        Path(url).unlink()
    assert await queue.count() == 0
    assert await shape(url) == migrated


async def test_a_migration_is_safe_to_race(new_queue, url, job, release):
    release(NEXT)
    assert await asyncio.gather(*(new_queue().count() for _ in range(6))) == [1] * 6
    assert await query(url, "SELECT id FROM asyncq_paints") == [1]


async def test_a_migration_that_fails_changes_nothing(queue, url, job, release):
    before = await shape(url)
    release(NEXT + "INSERT INTO asyncq_paints VALUES (1);")
    with pytest.raises(StoreError, match=r"(?i)unique"):
        await queue.count()
    assert await shape(url) == before


async def test_a_newer_format_is_refused_and_left_untouched(queue, url, job):
    await query(url, "UPDATE asyncq_meta SET format = format + 1")

    async def contents():
        if not is_postgres(url):
            return Path(url).read_bytes()
        tables = await query(url, "SELECT relname FROM pg_stat_user_tables ORDER BY 1")
        return [await query(url, f"SELECT (xmin, t)::text FROM {name} t") for name in tables]

    before = await contents()
    for use in (queue.count, lambda: queue.enqueue(echo()), job.result, lambda: drain(queue)):
        with pytest.raises(StoreError, match=f"format {CURRENT + 1}.*Upgrade asyncq"):
            await use()
    await queue.close()
    assert await contents() == before


async def test_an_open_queue_stops_writing_once_the_format_moves_on(queue, url, job):
    await queue.enqueue(echo())
    await query(url, "UPDATE asyncq_meta SET format = format + 1")
    with pytest.raises(StoreError, match="Upgrade asyncq"):
        await queue.enqueue(echo())
    assert await query(url, "SELECT count(*) FROM asyncq_jobs") == [2]
