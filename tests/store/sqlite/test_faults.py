"""A SQLite store that is locked, damaged, missing, full or shared."""

import asyncio
import contextlib
import sqlite3
import tempfile
from pathlib import Path

import pytest

from asyncq import Queue, StoreError, StoreUnavailable
from tests.support.stores import sqlite_only, write_lock
from tests.support.tasks import echo
from tests.support.waiting import drain, result

pytestmark = sqlite_only


def sql(path, statement):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


async def test_an_enqueue_waits_for_a_lock_while_the_loop_stays_free(queue, url):
    queue.include(echo)
    await queue.enqueue(echo())
    async with write_lock(url):
        assert await queue.count() == 1
        enqueue = asyncio.ensure_future(queue.enqueue(echo()))
        await asyncio.sleep(0.3)
        assert not enqueue.done()
    await enqueue
    assert await queue.count() == 2


async def test_a_store_that_stays_locked_is_unavailable(queue, url, monkeypatch):
    queue.include(echo)
    await queue.enqueue(echo())
    with monkeypatch.context() as patch:
        patch.setattr("asyncq.store.batching.PATIENCE", 0.2)
        async with write_lock(url):
            with pytest.raises(StoreUnavailable, match=r"jobs\.db"):
                await queue.enqueue(echo("refused"))
    await queue.enqueue(echo())
    assert await queue.count() == 2


async def test_a_worker_started_on_a_locked_store_gets_going(queue, url, monkeypatch):
    queue.include(echo)
    job = await queue.enqueue(echo(1))
    monkeypatch.setattr("asyncq.store.batching.PATIENCE", 0.2)
    async with write_lock(url):
        draining = asyncio.create_task(drain(queue))
        await asyncio.sleep(0.7)
        monkeypatch.undo()
    await draining
    assert await result(job) == 1


async def test_a_file_that_is_no_database_is_named_and_left_alone(queue, url):
    Path(url).write_text("Dear diary,\n" * 500)
    with pytest.raises(StoreError, match=r"jobs\.db"):
        await queue.count()
    assert Path(url).read_text() == "Dear diary,\n" * 500


async def test_a_missing_folder_is_named_and_may_be_made_later(queue, url):
    Path(url).parent.rmdir()
    with pytest.raises(StoreError, match=r"jobs\.db"):
        await queue.count()
    Path(url).parent.mkdir()
    assert await queue.count() == 0


async def test_a_read_only_folder_is_named(processes):
    script = """
        asyncio.run(queue.count())  # loads every module while they can still be read
        if os.geteuid() == 0:
            os.setuid(65534)  # root may write anywhere
        try:
            asyncio.run(asyncq.Queue(sys.argv[1]).count())
        except asyncq.StoreError as error:
            print(error)
    """
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o555)
        assert folder in await processes.script(script, f"{folder}/jobs.db").succeeds()


async def test_a_full_disk_refuses_new_jobs_and_loses_none(queue, processes, url):
    script = """
        import resource

        queue.sync.enqueue(echo())
        original = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, original[1]))
        stored = 1
        try:
            for _ in range(100):
                queue.sync.enqueue(echo("x" * 100_000))
                stored += 1
        except asyncq.StoreError as error:
            assert "jobs.db" in str(error), error
        else:
            sys.exit("the disk never filled")
        resource.setrlimit(resource.RLIMIT_FSIZE, original)
        queue.sync.enqueue(echo())
        print(stored + 1)
    """
    stored = (await processes.script(script).succeeds()).split()[-1]
    assert await queue.count() == int(stored)
    assert sql(url, "PRAGMA integrity_check") == [("ok",)]


async def test_many_processes_create_one_store(queue, processes, journal):
    script = """
        import time

        journal.write("ready")
        while not journal.is_open("go"):
            time.sleep(0.001)
        for n in range(10):
            fresh = asyncq.Queue(os.environ["ASYNCQ_URL"] + (str(n) if n else ""))
            fresh.include(echo)
            fresh.sync.enqueue(echo())
    """
    started = [processes.script(script) for _ in range(6)]
    await journal.has("ready", count=6)
    journal.open("go")
    for process in started:
        await process.succeeds()
    assert await queue.count() == 6


async def test_the_file_may_be_the_applications_own_database(queue, url):
    sql(url, "CREATE TABLE jobs AS SELECT 'plumber' AS title")
    sql(url, "PRAGMA user_version = 42")
    queue.include(echo)
    job = await queue.enqueue(echo(1))
    await drain(queue)
    assert await result(job) == 1
    assert sql(url, "SELECT * FROM jobs") + sql(url, "PRAGMA user_version") == [("plumber",), (42,)]


async def test_a_path_longer_than_a_socket_address_works(url):
    folder = Path(url).parent / ("deep" * 50)
    folder.mkdir()
    async with Queue(folder / "jobs.db") as queue, Queue(folder / "jobs.db") as producer:
        queue.include(echo)
        producer.include(echo)
        async with queue.worker():
            assert await result(await producer.enqueue(echo(1))) == 1


async def test_closing_does_not_fail_an_enqueue_that_waits_for_the_lock(queue, url):
    await queue.count()
    async with write_lock(url):
        enqueueing = asyncio.create_task(queue.enqueue(echo()))
        await asyncio.sleep(0)
        await queue.close()
    assert (await enqueueing).id == 1
