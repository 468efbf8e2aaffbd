"""The WAL stays short, by checkpoints that cannot overlap a commit."""

import contextlib
import os
import sqlite3

import pytest

from tests.support.stores import sqlite_only
from tests.support.tasks import echo
from tests.support.waiting import until

pytestmark = sqlite_only

LIMIT = 2**19
LARGE = "x" * 50_000


@pytest.fixture
def producers(new_queue, monkeypatch):
    monkeypatch.setattr("asyncq.store.sqlite.database._WAL_LIMIT", LIMIT)
    queues = [new_queue(durable=False), new_queue(durable=False)]
    for queue in queues:
        queue.include(echo)
    return queues


async def wal_sizes(producers, url, jobs):
    sizes = []
    for n in range(jobs):
        await producers[n % 2].enqueue(echo(LARGE))
        sizes.append(os.path.getsize(f"{url}-wal"))
    return sizes


async def test_producers_alone_keep_the_wal_short(producers, url):
    assert max(await wal_sizes(producers, url, 100)) < 2 * LIMIT
    assert await producers[0].count() == 100


async def test_the_wal_shrinks_again_after_a_long_reader(producers, url):
    await producers[0].enqueue(echo())
    with contextlib.closing(sqlite3.connect(url)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM asyncq_meta").fetchall()
        assert max(await wal_sizes(producers, url, 50)) > 4 * LIMIT
    assert (await wal_sizes(producers, url, 10))[-1] < 2 * LIMIT


async def test_every_checkpoint_runs_under_the_write_lock(producers, url, monkeypatch):
    connect, was_locked = sqlite3.connect, []

    def on_statement(sql):
        if "wal_checkpoint" in sql:
            with contextlib.closing(connect(url, timeout=0)) as rival:
                try:
                    rival.execute("BEGIN IMMEDIATE")
                    was_locked.append(False)
                except sqlite3.OperationalError as error:
                    was_locked.append(error.sqlite_errorcode == sqlite3.SQLITE_BUSY)

    def traced(*args, **options):
        connection = connect(*args, **options)
        connection.set_trace_callback(on_statement)
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    await wal_sizes(producers, url, 30)
    assert was_locked and all(was_locked)


async def test_sqlite_runs_no_checkpoint_of_its_own(producers, url, monkeypatch):
    monkeypatch.setattr("asyncq.store.sqlite.database._WAL_LIMIT", 2**30)
    await producers[0].count()
    size = os.path.getsize(url)
    assert max(await wal_sizes(producers, url, 100)) > 1100 * 4096  # its own start at 1,000 pages
    assert os.path.getsize(url) == size


async def test_it_shrinks_when_only_the_application_writes(producers, url):
    await producers[0].enqueue(echo())
    with contextlib.closing(sqlite3.connect(url, isolation_level=None)) as connection:
        connection.execute("PRAGMA wal_autocheckpoint = 0")
        connection.execute("CREATE TABLE pages AS SELECT zeroblob(?)", [10 * LIMIT])
        await until(lambda: os.path.getsize(f"{url}-wal") <= LIMIT)
