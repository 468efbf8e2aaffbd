"""`asyncq backup` and `asyncq copy`, and the methods behind them."""

import asyncio
import re
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from asyncq import Queue, Rate, StoreError
from asyncq.store import schema
from asyncq.store.postgres import database as postgres
from asyncq.tables import bulk, copying
from tests import conftest
from tests.support import tasks
from tests.support.command_line import CommandLine
from tests.support.stores import postgres_only, sqlite_only, store_of
from tests.support.tasks import echo, gated, gated_once, unique_echo
from tests.support.waiting import drain, outcome, result, results, state, until

TEXT = 'zoë "quoted" \\ \u2028 \N{SNOWMAN} \'; -- $1'


@pytest.fixture
def cli(url):
    return CommandLine(url)


@pytest.fixture(params=["sqlite", "postgres"], ids=["to sqlite", "to postgres"])
async def target_url(request, tmp_path):
    (tmp_path / "target").mkdir()
    async for url in conftest.url.__wrapped__(request, tmp_path / "target"):
        yield url


@pytest.fixture
async def target(target_url):
    async with Queue(target_url) as target:
        target.include(tasks)
        yield target


async def contents(queue):
    """Every table's rows, read without the code under test."""
    return {
        table: sorted(map(tuple, await store_of(queue).read(rows, table)), key=repr)
        for table in schema.TABLES
    }


async def rows(reader, table):
    return await reader.fetch(f"SELECT * FROM {table}")


async def fill(queue):
    """Give a queue jobs in most states, with failures, sessions, limits and a pause."""
    queue.include(tasks)

    @queue.task(retries=4, backoff=0, rate=Rate(1000, key="text"))
    async def broken(text: str) -> None:
        raise RuntimeError(text)

    await queue.chain([echo(TEXT), broken(TEXT), echo()], group=TEXT, session="cookie")
    await queue.enqueue_many([echo("x" * 5000), echo(2**62), broken("7")])
    await drain(queue)
    await queue.end_session("over")
    await queue.pause("nap")
    await queue.enqueue(echo(), delay=3600, priority=-(2**62))


async def test_a_copy_has_every_row_and_goes_on_working(cli, url, queue, target, monkeypatch):
    monkeypatch.setattr(copying, "_MOST_ROWS", 3)  # so that pages end inside one job's failures
    await fill(queue)
    parent, child = await queue.chain([echo("parent"), echo("child")])
    twin = await queue.enqueue(unique_echo({}, set()))
    gone = await queue.enqueue(echo())
    await gone.cancel()
    await gone.delete()
    before = await contents(queue)

    assert "Copied 10 jobs" in await cli("copy", url, store_of(target).location.address)
    assert await contents(target) == await contents(queue) == before
    assert await target.jobs() == await queue.jobs()
    assert (await target.enqueue(unique_echo({}, set()))).id == twin.id
    new = await target.enqueue(echo("new"), after=child.id)
    assert new.id > gone.id
    await drain(target)
    copies = [target.job(job.id) for job in (parent, child, new)]
    assert await results(*copies) == ["parent", "child", "new"]
    assert await state(parent) == "ready"


def test_no_table_is_forgotten():
    created = set(re.findall(r"CREATE TABLE (\w+)", "".join(schema.MIGRATIONS)))
    of_workers = {"asyncq_workers", "asyncq_waits", "asyncq_mail", "asyncq_commits"}
    assert created - set(schema.TABLES) == {"asyncq_meta", *of_workers}


async def test_an_empty_queue_can_be_copied(queue, target):
    assert await queue.copy_to(target) == 0
    assert (await target.enqueue(echo())).id == 1


async def test_a_live_worker_is_refused_and_a_dead_one_recovered(
    cli, url, queue, processes, journal, tmp_path, monkeypatch
):
    monkeypatch.setattr(postgres, "TAKE_OVER_AFTER", 2.0)
    again, once = await queue.enqueue_many([gated(journal, "a"), gated_once(journal, "b")])
    worker = processes.worker()
    await journal.has("start", count=2)
    path = tmp_path / "copy.db"
    assert f"live worker (process {worker.pid}" in await cli.error("copy", url, path)
    assert not path.exists()
    worker.kill()

    async def copies():
        return (await cli.run("copy", url, path)).exit_code == 0

    await until(copies)  # the server takes a moment to notice
    async with Queue(path) as copy:
        assert await outcome(copy.job(again.id)) == ("ready", 0)
        assert await state(copy.job(once.id)) == "failed"
        assert await copy.count(state="running") == 0


async def test_a_target_in_use_is_refused(cli, url, queue, target, target_url):
    await queue.enqueue(echo("source"))
    await target.enqueue(echo("target"))
    before = await contents(target)
    assert "not empty" in await cli.error("copy", url, target_url)
    assert "into itself" in await cli.error("copy", url, url)
    assert await contents(target) == before


async def test_a_missing_source_creates_nothing(cli, url, tmp_path):
    assert "no asyncq store" in await cli.error("copy", url, tmp_path / "copy.db")
    assert not (tmp_path / "copy.db").exists()


async def test_a_copy_that_fails_midway_leaves_nothing(queue, target):
    await fill(queue)
    rename = "ALTER TABLE asyncq_receipts RENAME COLUMN {} TO {}"

    async def alter(tx, *names):
        await tx.fetch(rename.format(*names))

    await store_of(queue).write(bulk.insert, "asyncq_receipts", {"id": 1, "token": "t", "job": 1})
    await store_of(target).write(alter, "token", "other")
    with pytest.raises(StoreError, match="token"):
        await queue.copy_to(target)
    assert not any((await contents(target)).values())
    await store_of(target).write(alter, "other", "token")
    assert await queue.copy_to(target) == 7


async def test_a_cancelled_copy_leaves_nothing(queue, target, monkeypatch):
    await queue.enqueue_many(echo(n) for n in range(5))
    monkeypatch.setattr(copying, "_MOST_ROWS", 1)
    begun, cancelled, insert = threading.Event(), threading.Event(), bulk.insert

    async def insert_and_wait(*arguments):
        await insert(*arguments)
        begun.set()
        await until(cancelled.is_set)

    monkeypatch.setattr(bulk, "insert", insert_and_wait)
    running = asyncio.create_task(queue.copy_to(target))
    await until(begun.is_set)
    running.cancel()
    await asyncio.wait([running])
    cancelled.set()
    await queue.close()
    assert not any((await contents(target)).values())


async def test_pages_are_bounded_in_size(queue, monkeypatch):
    monkeypatch.setattr(copying, "_MOST_CHARACTERS", 25_000)
    await queue.enqueue_many(echo("x" * size) for size in (10_000, 10_000, 10_000, 50_000, 10_000))

    async def page_ids(reader):
        return [page["id"] async for page in copying.pages(reader, "asyncq_payloads")]

    assert await store_of(queue).read(page_ids) == [[1, 2], [3], [4], [5]]


@sqlite_only
async def test_a_backup_taken_mid_run_can_finish_the_work(cli, queue, processes, journal, tmp_path):
    running = await queue.enqueue(gated(journal, "a"))
    await queue.enqueue_many(echo(n) for n in range(3000))
    processes.worker()
    await journal.has("start")
    (folder := tmp_path / "backups").mkdir()
    await cli("backup", path := folder / "what? 100%.db")
    assert list(folder.iterdir()) == [path] and path.stat().st_mode & 0o077 == 0
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    journal.open("a")
    await result(running)
    async with Queue(path) as restored:
        restored.include(tasks)
        assert await state(restored.job(running.id)) == "running"
        await drain(restored, concurrency=100)
        assert await restored.count(state="succeeded") == await restored.count() == 3001


@sqlite_only
async def test_a_backup_replaces_nothing(cli, url, queue, tmp_path):
    assert "no asyncq store" in await cli.error("backup", tmp_path / "backup.db")
    job = await queue.enqueue(echo())
    for taken in (url, tmp_path):
        assert "exists" in await cli.error("backup", taken)
    assert "writable folder" in await cli.error("backup", tmp_path / "nowhere/backup.db")
    assert await state(job) == "ready"
    assert list(tmp_path.iterdir()) == [Path(url).parent]


@postgres_only
async def test_a_backup_of_postgres_points_to_pg_dump(cli, queue, tmp_path):
    await queue.enqueue(echo())
    assert "pg_dump" in await cli.error("backup", tmp_path / "backup.db")
