"""A PostgreSQL store behind a pooler, beside other stores, and made by many at once."""

import asyncio
import contextlib

import asyncpg
import pytest

from asyncq import StoreError, UsageError
from tests.support.fleet import Fleet
from tests.support.network import with_parts
from tests.support.servers import has_workers, pgbouncer, sql
from tests.support.stores import postgres_connection, postgres_only, store_of
from tests.support.tasks import echo
from tests.support.waiting import DEADLINE, drain, result, results, state, until

pytestmark = postgres_only


@pytest.mark.parametrize("mode", ["transaction", "session"])
async def test_producers_work_through_a_pooler(url, mode):
    async with pgbouncer(url, mode) as pooled, Fleet() as fleet, asyncio.timeout(DEADLINE):
        producers = [fleet.queue(pooled) for _ in range(3)]

        async def produce(queue):
            return await results(*[await queue.enqueue(echo(n)) for n in range(10)])

        queue = producers[0]
        first = await queue.enqueue(echo("first"))  # creates the store through the pooler
        async with contextlib.aclosing(queue.events(job=first)) as events:
            await queue.enqueue(echo())  # in line behind the start of the events
            await fleet.worker(url, "worker")
            assert (await anext(events)).state == "succeeded"
        assert await asyncio.gather(*map(produce, producers)) == [list(range(10))] * 3

        connection = await asyncpg.connect(pooled, statement_cache_size=0)
        fleet.push_async_callback(connection.close)
        async with connection.transaction():
            job = await queue.enqueue(echo("own"), connection=connection)
        assert await result(job) == "own"
        assert await queue.count() == 33
        # The pool's sessions are the application's too, and must carry none of our settings.
        assert await connection.execute("SELECT WHERE current_setting('enable_seqscan')::bool") == (
            "SELECT 1"
        )


async def test_a_worker_refuses_a_pooler_in_transaction_mode(url, processes):
    async with pgbouncer(url, "transaction") as pooled, Fleet() as fleet:
        queue = fleet.queue(pooled)
        job = await queue.enqueue(echo())
        with pytest.raises(StoreError, match=r"transaction mode.*direct or session-mode URL"):
            await drain(queue)
        processes.environment["ASYNCQ_URL"] = pooled
        command = processes.worker()
        assert await command.exit_code() == 1
        assert "transaction mode" in command.output and "Traceback" not in command.output
        assert await state(job) == "ready"


async def test_a_worker_runs_through_a_pooler_in_session_mode(url, processes):
    async with pgbouncer(url, "session") as pooled, Fleet() as fleet:
        processes.environment["ASYNCQ_URL"] = pooled
        worker = processes.worker()
        assert await result(await fleet.queue(pooled).enqueue(echo(1))) == 1
        await has_workers(url, 1)
        worker.kill()
        await has_workers(url, 0)  # the pooler does not keep a dead worker's lock


async def test_two_schemas_hold_two_queues(url):
    for statement in ("CREATE SCHEMA a", "CREATE SCHEMA b", "CREATE TABLE jobs (title text)"):
        await sql(url, statement)
    async with Fleet() as fleet:
        a = fleet.queue(with_parts(url, query="search_path=a"))
        b = fleet.queue(with_parts(url, query="options=-c%20search_path%3Db"))
        in_a, in_b = await a.enqueue(echo("a")), await b.enqueue(echo("b"))
        assert in_a.id == in_b.id and in_a != in_b
        await drain(a)
        assert (await result(in_a), await state(in_b)) == ("a", "ready")
        async with postgres_connection(with_parts(url, query="search_path=a")) as connection:
            with pytest.raises(UsageError, match="schema"):
                await b.enqueue(echo(), connection=connection)
        await drain(b)
        assert await result(in_b) == "b"
    strays = """
        SELECT array_agg(relname::text) FROM pg_class
        WHERE relnamespace::regnamespace::text = 'public'
            OR relnamespace::regnamespace::text IN ('a', 'b') AND relname NOT LIKE 'asyncq%'
    """
    assert await sql(url, strays) == ["jobs"]


async def test_different_search_paths_to_one_store_share_its_write_lock(url):
    await sql(url, "CREATE SCHEMA own")

    async def held_lock(tx):
        sql = "SELECT objid FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()"
        return await tx.column(sql)

    async with Fleet() as fleet:
        plain = fleet.queue(url)
        longer = fleet.queue(with_parts(url, query="search_path=own,public"))
        await plain.enqueue(echo())
        assert await longer.count() == 1
        assert (
            await store_of(plain).write(held_lock) == await store_of(longer).write(held_lock) != []
        )


async def test_many_processes_create_one_store(queue, processes, journal):
    script = """
        import time
        import asyncq.store.postgres.database

        journal.write("ready")
        while not journal.is_open("go"):
            time.sleep(0.005)
        queue.sync.enqueue(echo())
    """
    started = [processes.script(script) for _ in range(5)]
    await journal.has("ready", count=5)
    journal.open("go")
    for process in started:
        await process.succeeds()
    assert await queue.count() == 5


async def test_endings_are_notified_only_while_somebody_follows_events(queue, url, monkeypatch):
    monkeypatch.setattr(
        "asyncq.client.events._CHECK_EVERY", 3600
    )  # only a NOTIFY can bring the news
    queue.include(echo)
    heard = asyncio.Queue()
    async with postgres_connection(url) as spy:
        await spy.add_listener("asyncq_events", lambda *notice: heard.put_nowait(notice[-1]))
        await queue.enqueue(echo())
        await drain(queue)
        await spy.execute("NOTIFY asyncq_events, 'marker'")
        assert await heard.get() == "marker"

    job = await queue.enqueue(echo(1))
    waiting = asyncio.create_task(result(job))
    sessions = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database()"
    await until(lambda: sql(url, f"{sessions} AND query LIKE 'LISTEN%events%'"))
    await drain(queue)
    assert await waiting == 1
