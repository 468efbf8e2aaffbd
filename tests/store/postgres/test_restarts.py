"""A PostgreSQL server that restarts or crashes, and connections that drop."""

import asyncio
import contextlib

import pytest

from asyncq import StoreError, StoreUnavailable
from asyncq.store.postgres.presence import TAKE_OVER_AFTER
from benchmarks.relay import Relay
from tests.support.fleet import Fleet
from tests.support.network import CLAIM, Proxy
from tests.support.servers import PRESENT, OwnServer, has_workers, pgbouncer, sql
from tests.support.stores import postgres_only
from tests.support.tasks import echo
from tests.support.waiting import DEADLINE, outcome, result, results, until


async def live_through_outages(server, how):
    async with Fleet() as fleet:
        url, queue = server.url(), fleet.queue(server.url())
        routes = {"direct": url}
        if how == "kill":  # only a direct connection, with TLS or not, can tell this from a cut
            routes["plain"] = f"{url}?sslmode=disable"
        else:
            routes["socket"] = server.socket_url
        if how == "fast":  # a crash resets its connections, and a proxy may drop the last words
            routes["proxy"] = f"{fleet.enter_context(Relay(url, 0)).url}?sslmode=disable"
        held = [await fleet.busy_worker(route, name, queue) for name, route in routes.items()]
        await fleet.worker(url, "rival")  # ready to take those jobs over
        await has_workers(url, len(routes) + 1)
        workers = "SELECT array_agg(id ORDER BY id) FROM asyncq_workers"
        await result(await queue.enqueue(echo()))
        joined = await sql(url, workers)

        async def ending(events):
            async with contextlib.aclosing(events):
                return (await anext(events)).state

        async def all_listen():
            idle = "state = 'idle' AND query LIKE 'LISTEN%asyncq_work%'"
            return await sql(url, f"SELECT count(*) FROM pg_stat_activity WHERE {idle}") > len(held)

        async def follow():
            return await asyncio.gather(result(held[0]), ending(queue.events(job=held[0])))

        followers, flowing = [asyncio.create_task(follow())], []
        for seconds in (0, TAKE_OVER_AFTER + 1):
            flowing += await queue.enqueue_many(echo(len(flowing) + n) for n in range(50))
            await (server.kill() if how == "kill" else asyncio.to_thread(server.stop, how))
            followers.append(asyncio.create_task(follow()))
            await asyncio.sleep(seconds)
            await asyncio.to_thread(server.start)
            await has_workers(url, len(routes) + 1)
            # A server that is killed in mid-query resets its connection, as a firewall would.
            await until(all_listen)

        assert await results(*flowing) == list(range(100))
        assert {info.attempts for info in await queue.jobs(limit=200)} == {1}
        assert await sql(url, workers) == joined
        assert fleet.history == {name: [f"{name} starts"] for name in routes}
        fleet.release.set()
        assert await results(*held) == list(routes)
        async with asyncio.timeout(DEADLINE):
            assert await asyncio.gather(*followers) == [["direct", "succeeded"]] * 3


async def stop_in_time_behind_a_pooler(server):
    """PgBouncer turns clients away for a while after its server is back, when others can act."""
    url = await asyncio.to_thread(server.new_database)
    async with pgbouncer(url, "session") as pooled, Fleet() as fleet:
        await fleet.busy_worker(pooled, "pooled", fleet.queue(url))
        await fleet.worker(url, "rival")
        await asyncio.to_thread(server.stop)
        await asyncio.sleep(1)
        await asyncio.to_thread(server.start)
        await until(lambda: len(fleet.history["pooled"]) > 1)
        assert fleet.history["pooled"][:2] == ["pooled starts", "pooled ends"]


async def test_restarts_and_crashes_lose_nothing_and_rerun_nothing(monkeypatch):
    monkeypatch.setattr("asyncq.store.batching.PATIENCE", TAKE_OVER_AFTER - 1)
    ways = ["fast", "immediate", "kill"]
    with contextlib.ExitStack() as stack:
        *servers, pooled = (stack.enter_context(OwnServer(tls=n == 2)) for n in range(4))
        # Side by side, because each waits for longer than it takes to be given up for dead.
        runs = [
            *map(live_through_outages, servers, ways, strict=False),
            stop_in_time_behind_a_pooler(pooled),
        ]
        endings = await asyncio.gather(*runs, return_exceptions=True)
    for how, error in zip([*ways, "fast, behind a pooler"], endings, strict=True):
        if error:
            error.add_note(f"The server was stopped by: {how}")
            raise error


@pytest.fixture
async def proxy(url):
    async with Proxy(url) as proxy:
        yield proxy


@pytest.fixture
async def fleet(proxy):
    async with Fleet() as fleet:
        yield fleet


@postgres_only
@pytest.mark.parametrize("delivered", [True, False])
async def test_a_connection_lost_during_commit_stores_each_job_once(fleet, proxy, delivered):
    queue = fleet.queue(proxy.url)
    await queue.enqueue(echo(0))
    broken = proxy.break_at_commit(delivered=delivered)
    jobs = await asyncio.gather(*(queue.enqueue(echo(n)) for n in (1, 2, 3)))
    assert broken.done()
    assert [(await job.info()).args["value"] for job in jobs] == [1, 2, 3]
    assert await queue.count() == 4


@postgres_only
@pytest.mark.parametrize("delivered", [True, False])
async def test_a_claim_and_an_ending_in_doubt_each_count_once(fleet, proxy, url, delivered):
    queue = fleet.queue(url)
    job = await queue.enqueue(fleet.hold("a"))
    claim = proxy.break_at_commit(delivered=delivered, containing=CLAIM)
    await fleet.worker(proxy.url, "worker")
    await fleet.has("a", "worker starts")
    ending = proxy.break_at_commit(delivered=delivered, containing=b'"worker"')
    fleet.release.set()
    assert await result(job) == "worker"
    assert await result(await queue.enqueue(echo(1))) == 1
    assert claim.done() and ending.done()
    assert fleet.history["a"] == ["worker starts", "worker ends"]
    assert await outcome(job) == ("succeeded", 1)
    assert await queue.count(state="succeeded") == 2


@postgres_only
async def test_an_enqueue_that_stays_in_doubt_says_so(fleet, proxy, monkeypatch):
    queue = fleet.queue(proxy.url)
    await queue.enqueue(echo())
    proxy.break_at_commit(delivered=True, then=proxy.close)
    with monkeypatch.context() as patch:
        patch.setattr("asyncq.store.batching.PATIENCE", 0)
        with pytest.raises(StoreError, match="may be stored"):
            await queue.enqueue(echo())
        with pytest.raises(StoreUnavailable) as caught:
            await queue.enqueue(echo())
    assert "may be stored" not in str(caught.value)
    await proxy.open()
    assert await queue.count() == 2


@postgres_only
async def test_dropped_listeners_and_presence_come_back(fleet, url, monkeypatch):
    # Without the slow checks, only a wake-up can start a job or report its ending.
    monkeypatch.setattr("asyncq.worker.upkeep._LOOK_EVERY", 3600)
    monkeypatch.setattr("asyncq.client.events._CHECK_EVERY", 3600)
    monkeypatch.setattr("asyncq.worker.loop.PERIOD", 3600 * 10**6)
    monkeypatch.setattr("asyncq.store.postgres.listening.Listener.pulse", 3600)
    listening = (
        "FROM pg_stat_activity WHERE datname = current_database() "
        "AND state = 'idle' AND query LIKE 'LISTEN%'"
    )

    async def both_listen_anew():
        return len(set(await sql(url, f"SELECT array_agg(pid) {listening}") or ()) - dropped) == 2

    queue, dropped = fleet.queue(url), set()
    await fleet.worker(url, "worker")
    held = await queue.enqueue(fleet.hold("a"))
    waiting = asyncio.create_task(result(held))
    await fleet.has("a", "worker starts")
    for n in range(2):
        await until(both_listen_anew)
        pids = await sql(url, f"SELECT ARRAY(SELECT pid {listening} UNION SELECT pid {PRESENT})")
        dropped.update(pids)
        await sql(url, f"SELECT count(pg_terminate_backend(pid)) FROM unnest(ARRAY{pids}) pid")
        assert await result(await queue.enqueue(echo(n))) == n  # announced while nobody listened
    await until(both_listen_anew)
    await has_workers(url, 1)
    fleet.release.set()
    assert await waiting == "worker"
    assert fleet.history["a"] == ["worker starts", "worker ends"]
