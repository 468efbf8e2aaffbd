"""Enqueueing inside the caller's transaction, with connection=."""

import asyncio
import contextlib
import logging

import aiosqlite
import pytest
from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine

from asyncq import AsyncqError, JobNotFound, Rate, StoreError
from tests.support.handlers import about
from tests.support.stores import (
    driver_transaction,
    is_postgres,
    postgres_only,
    sqlite_only,
    write_lock,
)
from tests.support.tasks import echo
from tests.support.waiting import drain, reaches, result, results, state


@contextlib.asynccontextmanager
async def sqlalchemy_transaction(url, commit, connect):
    postgres = f"postgresql+asyncpg:{url.partition(':')[2]}"
    engine = create_async_engine(postgres if is_postgres(url) else f"sqlite+aiosqlite:///{url}")
    try:
        async with connect(engine) as connection:
            yield connection
            await (connection.commit() if commit else connection.rollback())
    finally:
        await engine.dispose()


TRANSACTIONS = {
    "driver": driver_transaction,
    "AsyncSession": lambda *args: sqlalchemy_transaction(*args, AsyncSession),
    "AsyncConnection": lambda *args: sqlalchemy_transaction(*args, lambda engine: engine.connect()),
}
every_kind = pytest.mark.parametrize("kind", TRANSACTIONS)


@every_kind
async def test_a_job_exists_once_its_transaction_commits(queue, url, kind):
    queue.include(echo)
    async with queue.worker():
        async with TRANSACTIONS[kind](url, True) as connection:
            job = await queue.enqueue(echo(1), connection=connection)
            batch = await queue.enqueue_many([echo(2), echo(3)], connection=connection)
            with pytest.raises(JobNotFound):
                await job.info()
            assert await queue.count() == 0
        assert await results(job, *batch) == [1, 2, 3]


@every_kind
async def test_a_rollback_leaves_no_job_even_as_the_first_statement(queue, url, kind):
    queue.include(echo)
    async with TRANSACTIONS[kind](url, False) as connection:
        gone = await queue.enqueue(echo("gone"), connection=connection)
    assert await queue.count() == 0
    other = await queue.enqueue(echo("other"))  # SQLite may give it the same id
    for action in (gone.info, gone.cancel, lambda: result(gone)):
        with pytest.raises(JobNotFound):
            await action()
    with pytest.raises(JobNotFound):
        await queue.enqueue(echo(), after=gone)
    assert await state(other) == "ready"


@pytest.mark.parametrize("commit", [True, False])
async def test_the_job_shares_the_fate_of_the_callers_rows(queue, url, commit):
    queue.include(echo)
    session = TRANSACTIONS["AsyncSession"]
    async with session(url, True) as connection:
        await connection.execute(text("CREATE TABLE jobs (id integer)"))
    async with session(url, commit) as connection:
        await connection.execute(text("INSERT INTO jobs VALUES (1)"))
        await queue.enqueue(echo(), connection=connection)
    async with session(url, False) as connection:
        rows = await connection.scalar(text("SELECT count(*) FROM jobs"))
    assert rows == await queue.count() == int(commit)


async def test_a_handle_follows_a_later_merge(queue, url, box, runs):
    work = runs.task(unique="key")
    first = await queue.enqueue(work("old"), delay=10)
    async with driver_transaction(url, True) as connection:
        second = await queue.enqueue(work("new"), delay=10, session="s", connection=connection)
        child = await queue.enqueue(
            runs.task("child")("child"), after=second, connection=connection
        )
    await box.advance(20)
    assert runs.labels == ["new", "child"]
    handles = [first, second, queue.job(second.id, session="s"), child]
    assert await results(*handles) == ["new", "new", "new", "child"]


async def test_dependencies_and_limits_apply_except_max_waiting(queue, url, box, runs):
    work = runs.task(rate=Rate.every(10), max_waiting=1)
    parent = await queue.enqueue(runs.task("parent")(), delay=5)
    async with driver_transaction(url, True) as connection:
        await queue.chain((work(n) for n in range(3)), after=parent, connection=connection)
    await box.advance(60)
    assert (runs.labels[1:], runs.times("work")) == ([0, 1, 2], about([5, 15, 25]))


async def test_an_unknown_parent_fails_the_job(queue, url):
    queue.include(echo)
    async with driver_transaction(url, True) as connection:
        job = await queue.enqueue(echo(), after=404, connection=connection)
    await drain(queue)
    assert "404" in (await reaches(job, "failed")).error


async def test_a_job_can_be_cancelled_or_expired_before_any_worker_has_seen_it(queue, url, runs):
    work = runs.task(as_user=True)
    async with driver_transaction(url, True) as connection:
        jobs = [await queue.enqueue(work(), session=s, connection=connection) for s in "ab"]
    assert await jobs[0].cancel() is True
    await queue.end_session("b")
    await runs.box.run()
    assert [await state(job) for job in jobs] == ["cancelled", "expired"]


@postgres_only
async def test_an_open_transaction_holds_nobody_up(queue, url):
    work = queue.task(name="work", unique=True, rate=Rate(100))(lambda: "done")
    async with queue.worker():
        async with driver_transaction(url, True) as connection:
            slow = await queue.enqueue(work(), connection=connection)
            assert await result(await queue.enqueue(work())) == "done"
        assert await result(slow) == "done"


@sqlite_only
async def test_a_connection_to_another_database_is_refused(queue, tmp_path):
    queue.include(echo)
    async with aiosqlite.connect(tmp_path / "other.db") as connection:
        with pytest.raises(AsyncqError):
            await queue.enqueue(echo(), connection=connection)


@sqlite_only
async def test_a_first_statement_waits_for_the_lock(queue, url):
    await queue.count()
    async with aiosqlite.connect(url, timeout=30) as connection:
        await connection.execute("BEGIN")
        async with write_lock(url):
            enqueueing = asyncio.create_task(queue.enqueue(echo(), connection=connection))
            assert not (await asyncio.wait([enqueueing], timeout=0.2))[0]
        await enqueueing
        await connection.commit()
    assert await queue.count() == 1


@sqlite_only
async def test_a_handle_never_waits_for_its_own_transaction(queue, url):
    async with aiosqlite.connect(url) as connection:
        await connection.execute("CREATE TABLE pages (id)")
        for _ in ("the store is new", "an earlier job is still in the inbox"):
            await connection.execute("INSERT INTO pages VALUES (1)")
            job = await queue.enqueue(echo(), connection=connection)
            with pytest.raises(JobNotFound):
                await job.info()
            await connection.commit()
    assert await queue.count() == 2


@sqlite_only
@every_kind
async def test_a_drivers_logs_and_errors_show_no_session(queue, url, kind, caplog):
    caplog.set_level(logging.DEBUG)
    await queue.count()
    async with aiosqlite.connect(url) as connection:
        await connection.execute("DROP TABLE asyncq_inbox")
    async with TRANSACTIONS[kind](url, False) as connection:
        with pytest.raises(StoreError, match="asyncq_inbox") as raised:
            await queue.enqueue(echo(), session="credential", connection=connection)
    assert "credential" not in f"{caplog.text} {raised.value} {raised.value.__cause__}"


async def test_a_later_enqueue_brings_the_newer_arguments(queue, url, box, runs):
    work = runs.task(unique="key")
    async with driver_transaction(url, True) as connection:
        await queue.enqueue(work("old"), connection=connection)
    await queue.enqueue(work("new"))
    await box.run()
    assert runs.labels == ["new"]


async def test_a_delay_counts_from_the_enqueue(queue, url, box, runs):
    async with driver_transaction(url, True) as connection:
        await queue.enqueue(runs.task()(), delay=10, connection=connection)
        box._clock.now += 4_000_000  # the transaction takes its time
    await box.advance(20)
    assert runs.times() == about([10])
