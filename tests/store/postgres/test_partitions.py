"""Workers that lose a PostgreSQL server which others still reach, and workers that only stall."""

import signal
import time

import pytest

from asyncq.lifecycle import crash_recovery
from asyncq.store.postgres import presence
from asyncq.store.postgres.connections import KEEPALIVES
from asyncq.worker import upkeep
from tests.support.fleet import Fleet
from tests.support.network import CLAIM, Proxy, own_network, with_parts
from tests.support.servers import PRESENT, OwnServer, has_workers, sql
from tests.support.stores import postgres_only, store_of
from tests.support.tasks import echo, gated
from tests.support.waiting import outcome, result, results, until


def test_the_waits_add_up_to_what_is_promised():
    take_over = presence.TAKE_OVER_AFTER + 2 * upkeep._LOOK_EVERY
    idle, interval, count, unacknowledged_ms = map(int, KEEPALIVES.values())
    assert take_over < 10
    assert max(idle + interval * count, unacknowledged_ms / 1000) + take_over < 60
    noticed = presence.Presence.pulse + presence.Presence.silence
    assert noticed < presence.GIVE_UP_AFTER <= presence.TAKE_OVER_AFTER - 2


async def are_handed_over(fleet, jobs):
    for name in jobs:
        await fleet.has(name, "rescuer starts")
        assert fleet.history[name] == [f"{name} starts", f"{name} ends", "rescuer starts"]


async def all_work_again(fleet, url, jobs, count):
    await has_workers(url, count)
    fleet.release.set()
    assert await results(*jobs.values()) == ["rescuer"] * len(jobs)
    assert {await outcome(job) for job in jobs.values()} == {("succeeded", 1)}

    async def all_have_joined():
        return await sql(url, "SELECT count(*) FROM asyncq_workers") == count

    await until(all_have_joined)


async def cut_by_firewall(server, firewall, hosts):
    url = server.url()
    async with Fleet() as fleet:
        queue = fleet.queue(url)
        jobs = {
            name: await fleet.busy_worker(with_parts(url, host=host), name, queue)
            for name, host in hosts.items()
        }
        await fleet.worker(url, "rescuer")
        firewall(f"ip daddr {hosts['dropped']} drop")
        firewall(f"ip saddr {hosts['dropped']} drop")
        firewall(f"ip daddr {hosts['rejected']} tcp flags & rst == 0 reject with tcp reset")
        firewall(f"ip saddr {hosts['rejected']} tcp flags & rst == 0 reject with tcp reset")
        await are_handed_over(fleet, jobs)
        firewall()
        await all_work_again(fleet, url, jobs, 3)


async def test_a_partitioned_worker_stops_before_another_takes_over(monkeypatch):
    # The server gives up on a silent machine after 2 s, in place of 30.
    for name, value in zip(list(KEEPALIVES), ("1", "1", "1", "2000"), strict=True):
        monkeypatch.setitem(KEEPALIVES, name, value)
    for module in ("database", "optimistic"):
        monkeypatch.setattr(f"asyncq.store.postgres.{module}.NO_ANSWER", 3)
    hosts = {"dropped": "127.0.0.2", "rejected": "127.0.0.3"}
    with own_network() as firewall, OwnServer(listen=hosts.values()) as server:
        await cut_by_firewall(server, firewall, hosts)


@postgres_only
async def test_a_worker_behind_a_failed_proxy_stops_before_another_takes_over(url):
    async with Proxy(url) as closed, Proxy(url) as mute, Proxy(url) as late, Fleet() as fleet:
        queue = fleet.queue(url)
        jobs = {
            "closed": await fleet.busy_worker(closed.url, "closed", queue),
            "mute": await fleet.busy_worker(mute.url, "mute", queue),
        }
        # This one learns that its claim was stored only after the rescuer has taken the job.
        job = await queue.enqueue(fleet.hold("late"))
        claimed = late.break_at_commit(delivered=True, containing=CLAIM, then=late.close)
        await fleet.worker(late.url, "late")
        await until(claimed.done)
        closed.close()
        mute.mute()
        await fleet.worker(url, "rescuer")
        await are_handed_over(fleet, jobs)
        await fleet.has("late", "rescuer starts")
        for proxy in (closed, mute, late):
            proxy.close()
            await proxy.open()
        await has_workers(url, 4)
        await until(lambda: sql(url, "SELECT count(*) = 4 FROM asyncq_workers"))
        assert fleet.history["late"] == ["rescuer starts"]
        await all_work_again(fleet, url, jobs | {"late": job}, 4)


async def test_a_worker_that_cannot_show_that_it_lives_takes_no_jobs(monkeypatch):
    monkeypatch.setattr(presence, "GIVE_UP_AFTER", 0)
    async with Fleet() as fleet:
        url = fleet.enter_context(OwnServer()).url()
        await sql(url, "CREATE ROLE limited LOGIN SUPERUSER PASSWORD 'limited'")
        queue = fleet.queue(url)
        job = await fleet.busy_worker(with_parts(url, user="limited:limited"), "worker", queue)
        await sql(url, "ALTER ROLE limited NOLOGIN")  # its other connections stay
        await sql(url, f"SELECT pg_terminate_backend(pid) {PRESENT}")
        await until(lambda: queue.count(state="ready"))  # put back, and not claimed in that step
        assert fleet.history["worker"] == ["worker starts", "worker ends"]
        await sql(url, "ALTER ROLE limited LOGIN")
        fleet.release.set()
        assert await result(job) == "worker"


@postgres_only
async def test_a_worker_that_is_back_just_in_time_keeps_its_jobs(url):
    async with Fleet() as fleet:
        queue = fleet.queue(url)
        job = await fleet.busy_worker(url, "worker", queue)
        token = await sql(url, "SELECT token FROM asyncq_workers")
        assert await store_of(queue).write(crash_recovery.recover, token) == 0
        assert await outcome(job) == ("running", 1)


@postgres_only
async def test_the_gil_held_in_mid_transaction_stalls_nobody_for_long(
    queue, processes, journal, url
):
    if await sql(url, "SELECT 1 FROM pg_settings WHERE name = 'idle_session_timeout'"):
        url_with_timeout = with_parts(url, query="idle_session_timeout=500")
        processes.environment["ASYNCQ_URL"] = url_with_timeout
    job = await queue.enqueue(gated(journal, "a"))
    stalled = processes.script("""
        import ctypes, signal
        from asyncq.store.postgres import database

        database._LOCKING["idle_in_transaction_session_timeout"] = "1s"

        async def hold_gil_and_lock(tx):
            if not journal.pids("stall"):
                journal.write("stall")
                ctypes.PyDLL(None).sigwait(mask, ctypes.byref(ctypes.c_int()))

        mask = ctypes.create_string_buffer(128)
        ctypes.CDLL(None).sigaddset(mask, signal.SIGUSR1)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

        async def main():
            async with queue.worker(tasks="gated"):
                await journal.has("start")
                await store_of(queue).write(hold_gil_and_lock)

        asyncio.run(main())
    """)
    await journal.has("stall")
    async with queue.worker():
        assert await result(await queue.enqueue(echo(1))) == 1
        await has_workers(url, 2)
        stalled.send_signal(signal.SIGUSR1)
        journal.open("a")
        assert await result(job) == stalled.pid
    await stalled.succeeds()
    assert journal.events("a") == ["start", "end"]


@postgres_only
@pytest.mark.parametrize("days", [-1, 1])
async def test_the_servers_clock_decides(queue, processes, days):
    script = """
        import time

        real, skew = time.time, int(sys.argv[1]) * 86400
        time.time, time.time_ns = lambda: real() + skew, lambda: int((real() + skew) * 1e9)

        async def main():
            await queue.enqueue(echo("later"), delay=3600)
            soon = await queue.enqueue(echo("soon"), delay=0.1)
            async with queue.worker():
                await soon.result()

        asyncio.run(main())
    """
    await processes.script(script, str(days)).succeeds()
    soon, later = await queue.jobs()
    assert (soon.state, later.state) == ("succeeded", "scheduled")
    for stamp in (later.created_at, soon.started_at, soon.finished_at):
        assert abs(stamp.timestamp() - time.time()) < 600
