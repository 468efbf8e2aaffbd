"""Optimistic transactions that are overtaken, or come late, at particular moments."""

import asyncio
import time
from contextlib import closing
from functools import partial

import pytest

from asyncq import Queue, Rate, Snooze, current_job
from asyncq.store.postgres.database import PostgresDatabase
from asyncq.store.postgres.optimistic import Session
from asyncq.tables import claims
from tests.model.catalog import SECOND
from tests.model.lockstep import Lockstep
from tests.model.reference import Options
from tests.support.network import with_parts
from tests.support.stores import postgres_only, query
from tests.support.tasks import echo
from tests.support.waiting import results, until

pytestmark = postgres_only


@pytest.fixture
def run(url):
    lockstep = Lockstep(url)
    with closing(lockstep.system):
        yield lockstep


def add(run, task, count=1, **options):
    return [run.enqueue("enqueue", [(task, 0)], Options(**options))[0] for _ in range(count)]


def test_a_lane_that_was_refilled_during_a_conflict_follows_the_claim_log(run, monkeypatch):
    run.join(0)
    run.join(0)
    first, second = run.workers
    [gone] = add(run, "plain")
    run.poll(first)
    run.change("cancel", gone)
    add(run, "other")
    monkeypatch.setattr(claims, "STREAK", 0)

    def overtake():
        add(run, "plain", 3)
        second.slots = 2
        run.poll(second)

    first.slots = 3
    with run.system.interrupted(overtake):
        claimed = first.poll()
    first.slots = len(first.attempts) + 1
    claimed += first.poll()
    assert (set(second.attempts), [job.id for job in claimed]) == ({2, 3}, [4])


def test_a_fast_drain_does_not_lose_race_after_race_to_new_lanes(run, monkeypatch):
    run.join(1)
    [worker] = run.workers
    first, second, third = add(run, "plain", 3)
    run.poll(worker)
    run.poll(worker, [first])
    worker.end_attempt(second, "succeeded")
    monkeypatch.setattr(claims, "STREAK", 2)
    imports = [partial(add, run, "other", group=str(n), priority=-1) for n in range(8)]
    with run.system.interrupted(*imports) as tries:
        claimed = worker.poll()
    assert ([job.id for job in claimed], len(tries)) == ([third.id], 3)


def test_a_worker_rests_after_it_has_dropped_two_versions_of_a_lane(run):
    run.join(0)
    [worker] = run.workers
    [job] = add(run, "plain")
    run.poll(worker)
    run.change("cancel", job)

    def renew():
        run.change("retry", job)
        run.change("cancel", job)
        run.set_paused(("task", "other"), False)

    worker.slots = 5
    with run.system.interrupted(renew, lambda: add(run, "plain")):
        claimed = worker.poll()
    for _ in range(3):
        claimed += worker.poll()
    assert len(claimed) == 1
    assert worker.wake_at > run.model.now


def test_a_flood_that_falls_due_does_not_start_before_a_more_urgent_job(run):
    run.join(1)
    run.enqueue("enqueue_many", [("plain", 0)] * 1_100, Options(delay=SECOND))
    [urgent] = add(run, "other", delay=2 * SECOND, priority=9)
    run.model.now += 2 * SECOND
    run.poll(run.workers[0])
    assert list(run.workers[0].attempts) == [urgent.id]


async def test_a_read_that_fails_after_the_jobs_were_read_passes_no_rate(new_queue, monkeypatch):
    starts, go_on, failed = [], asyncio.Event(), []

    async def paced(key: int):
        starts.append(key)

    async def block():
        await go_on.wait()

    busy, other = new_queue(), new_queue()
    task = [each.task(rate=Rate.every(3600, key="key"))(paced) for each in (other, busy)][-1]
    blocker = await busy.enqueue(busy.task(block)())
    read = Session.query

    async def read_or_fail(session, sql, *args):
        if "asyncq_rates" in sql and go_on.is_set() and not failed:
            failed.append(sql)
            raise ConnectionResetError
        return await read(session, sql, *args)

    monkeypatch.setattr(Session, "query", read_or_fail)
    async with busy.worker(concurrency=1) as worker:
        await until(lambda: busy.count(state="running"))
        jobs = await busy.enqueue_many([task(1), task(1)])
        await until(lambda: worker.loop._dispatcher.claimer.gates.by_name)
        async with other.worker():
            await results(jobs[0])
        go_on.set()
        await results(blocker)
        await results(await busy.enqueue(task(2)))
    assert failed
    assert starts == [1, 2]


async def test_a_stalled_transaction_is_not_taken_for_a_step_of_the_clock(
    new_queue, url, monkeypatch
):
    rate, stalled, go_on = Rate.every(3600, name="slow"), asyncio.Event(), []
    late, prompt = new_queue(), new_queue()
    for each in (late, prompt):
        await each.enqueue(echo())
    loop, read = asyncio.get_running_loop(), Session.query

    async def read_late(session, sql, *args):
        if "asyncq_rates" in sql and not stalled.is_set():
            loop.call_soon_threadsafe(stalled.set)
            await until(lambda: go_on)
        return await read(session, sql, *args)

    monkeypatch.setattr(Session, "query", read_late)
    waiting = asyncio.create_task(late.acquire(rate))
    await stalled.wait()
    began = time.monotonic()
    await until(lambda: time.monotonic() > began + 1.1)
    await prompt.acquire(rate)
    booked = await query(url, "SELECT full_at FROM asyncq_rates")
    go_on.append(True)
    await late.enqueue(echo())
    waiting.cancel()
    assert await query(url, "SELECT full_at FROM asyncq_rates") == booked


async def test_a_hold_and_the_claim_after_it_share_one_commit(queue, box, monkeypatch):
    rate = Rate(100, burst=100)

    @queue.task(rate=rate)
    async def call(n: int):
        if not current_job().snoozes:
            raise Snooze(1, hold=rate)

    await queue.enqueue_many(map(call, range(30)))
    monkeypatch.setattr(PostgresDatabase, "begin", lambda _: pytest.fail("It took the lock."))
    await box.advance(60)
    assert await queue.count(state="succeeded") == 30


@pytest.mark.parametrize("loss", ["REVOKE EXECUTE ON {} FROM PUBLIC", "DROP {}"])
async def test_a_role_that_cannot_use_the_procedure_takes_the_lock(queue, url, caplog, loss):
    await queue.enqueue(echo())
    role = f"role_{url.rpartition('_')[2]}"
    for statement in (
        f"CREATE ROLE {role} LOGIN",
        f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {role}",
        f"GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO {role}",
        "REVOKE CREATE ON SCHEMA public FROM PUBLIC",
        loss.format("PROCEDURE asyncq_commit"),
    ):
        await query(url, statement)
    async with Queue(with_parts(url, user=role)) as limited:
        for _ in range(3):
            await limited.enqueue(echo())
    assert await queue.count() == 4
    assert caplog.text.count("will hold the store's lock") == 1
