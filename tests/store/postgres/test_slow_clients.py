"""A client that is slow, frozen or far away delays only itself."""

import asyncio
from collections import Counter

import pytest

from asyncq import Concurrency, QueueFull, Rate, current_job
from asyncq.store.postgres.database import PostgresDatabase
from asyncq.store.postgres.optimistic import Session
from tests.support.fleet import Fleet
from tests.support.network import Proxy
from tests.support.servers import pgbouncer
from tests.support.stores import postgres_only, query
from tests.support.tasks import echo
from tests.support.waiting import result, results, until

pytestmark = postgres_only

LOCKS = "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND classid = 1634957667"


@pytest.fixture
def trips(monkeypatch):
    """Counts the transactions that take the lock from the client, and the others' reads."""
    counts = Counter()

    def count(owner, name):
        original = getattr(owner, name)

        async def counted(*args, **options):
            counts[name] += 1
            return await original(*args, **options)

        monkeypatch.setattr(owner, name, counted)

    count(PostgresDatabase, "begin")
    count(Session, "query")
    return counts


async def test_an_upload_that_stalls_halfway_holds_nobody_up(url):
    async with Proxy(url) as proxy, Fleet() as fleet:
        slow, quick = fleet.queue(proxy.url), fleet.queue(url)
        await slow.enqueue(echo(0))
        await fleet.worker(url, "worker")
        stalled, go_on = proxy.stall_after(3_000_000)
        upload = asyncio.create_task(slow.enqueue(echo("x" * 6_000_000)))
        await stalled
        assert await result(await quick.enqueue(echo(1))) == 1
        assert not upload.done()
        go_on.set()
        assert len(await result(await upload)) == 6_000_000


async def test_a_commit_that_arrives_after_it_was_given_up_is_refused(url):
    async with Proxy(url) as proxy, Fleet() as fleet:
        queue = fleet.queue(proxy.url)
        await queue.enqueue(echo(0))
        deliver = proxy.hold_back_commit()
        await queue.enqueue(echo(1))  # it finds that the first try was not stored, and tries again
        await deliver()
        assert await query(url, "SELECT count(*) FROM asyncq_jobs") == [2]


@pytest.mark.parametrize("mode", [None, "session", "transaction"])
async def test_an_enqueue_needs_no_read_and_no_lock(url, trips, mode):
    async with Fleet() as fleet:
        queue = fleet.queue(await fleet.enter_async_context(pgbouncer(url, mode)) if mode else url)

        @queue.task(unique=True, rate=Rate(1, key="n"))
        async def twin(n: int): ...

        for n in range(3):
            await queue.enqueue(twin(n))
        trips.clear()
        await queue.enqueue(twin(3), delay=5, group="g", session="s")
        await queue.enqueue_many([twin(4), twin(5), echo('{"a\\", %L $1}')])
        await queue.chain([echo(1), echo(2)])
        assert not trips
        assert await queue.count() == 9
        assert (await queue.jobs(task="echo"))[-1].args == {"value": '{"a\\", %L $1}'}


async def test_common_work_never_takes_the_lock_from_the_client(queue, url, trips):
    told = []

    @queue.task
    async def tell(info: object):
        told.append(info)

    @queue.task(
        rate=Rate.every(3600, key="n"), concurrency=Concurrency(1, key="n"), max_waiting=100
    )
    async def limited(n: int):
        current_job().progress(0.5)
        current_job().then(flaky(n))

    @queue.task(unique=True, backoff=0.01, on_finished=tell)
    async def flaky(n: int):
        if current_job().attempt == 1:
            raise ConnectionError

    async with queue.worker():
        jobs = await queue.chain(limited(n) for n in range(5))
        jobs += await queue.enqueue_many((limited(n) for n in range(5, 20)), after=jobs[0])
        parent = await queue.enqueue(limited(0), delay=60)
        await queue.enqueue(limited(1), after=parent)
        await parent.cancel()
        await parent.retry()
        await results(*jobs)
        await until(lambda: len(told) == 20)
    assert trips["query"] and not trips["begin"]
    assert not await query(url, LOCKS)


async def test_producers_that_race_never_pass_max_waiting(new_queue):
    async def bounded(): ...

    async def produce(queue):
        task = queue.task(max_waiting=25)(bounded)
        for stored in range(100):
            try:
                await queue.enqueue(task())
            except QueueFull:
                return stored

    assert sum(await asyncio.gather(*(produce(new_queue()) for _ in range(4)))) == 25


async def test_a_lost_procedure_is_made_anew(queue, url):
    await queue.enqueue(echo(0))
    await query(url, "DROP PROCEDURE asyncq_commit")
    await queue.enqueue(echo(1))
    assert await query(url, "SELECT to_regproc('asyncq_commit') IS NOT NULL") == [True]
    assert await queue.count() == 2
