"""Servers that could lose commits, and stores that have: a lagging standby, a restored backup."""

import asyncio
import sqlite3
import subprocess
from contextlib import closing

import pytest

from asyncq import JobNotFound, Queue
from tests.support.fleet import Fleet
from tests.support.postgres import PostgresServer, find_binaries, find_version
from tests.support.standby import Standby
from tests.support.stores import driver_transaction, is_postgres, postgres_only, query, sqlite_only
from tests.support.tasks import echo
from tests.support.waiting import DEADLINE, drain, result, until

needs_a_server = pytest.mark.skipif(not find_binaries(), reason="It starts PostgreSQL servers.")


async def enqueue_in_transaction(queue, url, call):
    async with driver_transaction(url, True) as connection:
        return await queue.enqueue(call, connection=connection)


@needs_a_server
async def test_a_database_that_does_not_sync_its_commits_loses_no_job():
    with PostgresServer(durable=False) as server:
        await query(server.url(), "ALTER SYSTEM SET wal_writer_delay = '10s'")
        await query(server.url(), "ALTER DATABASE postgres SET synchronous_commit = off")
        await query(server.url(), "SELECT pg_reload_conf()")
        async with Queue(server.url()) as queue:
            for enqueue in (
                queue.enqueue,
                lambda c: enqueue_in_transaction(queue, server.url(), c),
            ):
                before = await queue.count()
                for n in range(20):
                    await enqueue(echo(n))
                server.stop("immediate")
                server.start()
                assert await queue.count() == before + 20


async def check_that_all_go_on(url, fall_behind, go_back):
    """What is stored between `fall_behind` and `go_back` is lost, under running processes."""
    async with Fleet() as fleet:
        producer = fleet.queue(url)
        kept = await producer.enqueue(fleet.hold("kept"))
        await fleet.worker(url, "worker")
        await fleet.has("kept", "worker starts")
        await fall_behind()
        lost = await producer.enqueue_many([fleet.hold("lost"), *map(echo, range(20))])
        await result(lost[-1])
        waiting = asyncio.ensure_future(lost[0].result())
        events = producer.events(since=await producer.cursor())
        event = asyncio.ensure_future(anext(events))
        await go_back()

        with pytest.raises(JobNotFound):
            await asyncio.wait_for(waiting, DEADLINE)
        await fleet.has("lost", "worker ends")
        fresh = await producer.enqueue_many(echo("fresh") for _ in range(30))
        assert fresh[0].id > lost[-1].id and await result(fresh[-1]) == "fresh"
        with pytest.raises(JobNotFound):
            await lost[-1].result()
        assert await asyncio.wait_for(event, DEADLINE)
        await events.aclose()
        fleet.release.set()
        assert await result(kept) == "worker"
        assert fleet.history["kept"][1::2] == ["worker ends"] * (len(fleet.history["kept"]) // 2)


@needs_a_server
async def test_all_go_on_when_a_standby_that_lags_takes_over():
    with PostgresServer(durable=False) as primary, Standby(primary) as standby:
        url = f"postgresql://postgres@127.0.0.1:{primary.port},127.0.0.1:{standby.port}/postgres"

        async def fall_behind():
            [position] = await query(primary.url(), "SELECT pg_current_wal_lsn()::text")
            caught_up = f"SELECT 1 WHERE pg_last_wal_replay_lsn() >= '{position}'"
            await until(lambda: query(standby.url(), caught_up))
            standby.stop()

        async def go_back():
            primary.stop("immediate")
            await asyncio.to_thread(standby.start)
            await asyncio.to_thread(standby.promote)

        await check_that_all_go_on(url, fall_behind, go_back)


def run_tool(program, *arguments):
    return asyncio.to_thread(subprocess.run, [find_binaries() / program, *arguments], check=True)


def copy_pages(source, target):
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


async def test_all_go_on_when_a_backup_is_restored(url, tmp_path):
    backup = tmp_path / "backup"
    if is_postgres(url):
        restoring = ["--clean", "--single-transaction", f"--dbname={url}", backup]

        async def restore():  # it may lose a deadlock to a worker
            while subprocess.run([find_binaries() / "pg_restore", *restoring]).returncode:
                await asyncio.sleep(0)

        await check_that_all_go_on(
            url, lambda: run_tool("pg_dump", "-Fc", "-f", backup, url), restore
        )
    else:
        await check_that_all_go_on(
            url,
            lambda: asyncio.to_thread(copy_pages, url, backup),
            lambda: asyncio.to_thread(copy_pages, backup, url),
        )


@sqlite_only
@pytest.mark.parametrize("in_transaction", [False, True])
async def test_a_backup_that_is_opened_elsewhere_reuses_no_id(queue, tmp_path, in_transaction):
    await queue.backup(path := str(tmp_path / "backup.db"))
    later = await queue.enqueue(echo())
    async with Queue(path) as restored:
        enqueue = enqueue_in_transaction if in_transaction else lambda q, _, call: q.enqueue(call)
        assert (await enqueue(restored, path, echo())).id > later.id


@postgres_only
@pytest.mark.parametrize("damage", ["DROP SEQUENCE {}", "SELECT setval('{}', 1, false)"])
@pytest.mark.parametrize("in_transaction", [False, True])
async def test_tables_without_their_sequence_reuse_no_id(new_queue, url, damage, in_transaction):
    async with new_queue() as queue:
        queue.include(echo)
        old = await queue.enqueue_many(map(echo, range(3)))
        await drain(queue)
        await queue.prune(keep=0)
    await query(url, damage.format("asyncq_job_ids"))
    enqueue = enqueue_in_transaction if in_transaction else lambda q, _, call: q.enqueue(call)
    assert (await enqueue(new_queue(), url, echo())).id > old[-1].id


async def test_a_short_transaction_timeout_does_not_stop_a_large_change():
    if not (binaries := find_version(17)):
        pytest.skip("Set ASYNCQ_TEST_NEW_POSTGRES to the folder of PostgreSQL 17 or later.")
    with PostgresServer(durable=False, binaries=binaries) as server:
        await query(server.url(), "ALTER DATABASE postgres SET transaction_timeout = '100ms'")
        async with Queue(server.url()) as queue:
            queue.include(echo)
            parent = await queue.enqueue(echo())
            await queue.enqueue_many((echo() for _ in range(10_000)), after=parent, delay=3600)
            await drain(queue)
            assert await queue.count(state="scheduled") == 10_000
