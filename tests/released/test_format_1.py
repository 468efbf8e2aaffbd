"""A store that the first release filled, and was killed on, opens whole."""

import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from asyncq import Queue
from tests.released.fill import define_tasks
from tests.store.test_migrations import shape
from tests.support.stores import is_postgres, postgres_connection, query
from tests.support.waiting import until


async def load(url):
    dump = Path(__file__).with_name("postgres-1.sql" if is_postgres(url) else "sqlite-1.sql")
    if is_postgres(url):
        async with postgres_connection(url) as connection:
            await connection.execute(dump.read_text())
    else:
        with closing(sqlite3.connect(url)) as connection:
            connection.executescript(dump.read_text())


async def test_every_job_is_there_and_goes_on(new_queue, url, monkeypatch):
    monkeypatch.setattr("asyncq.store.postgres.database.TAKE_OVER_AFTER", 1.2)
    await load(url)
    assert await query(url, "SELECT 1 FROM asyncq_meta WHERE format = 1 AND last_move > folded")
    queue: Queue = new_queue(keep=timedelta(days=36_500))
    work, _, _ = define_tasks(queue, is_old=False)
    before = await queue.jobs(limit=1_000)
    jobs = {info.args["text"]: queue.job(info.id) for info in before}
    assert len(jobs) == await queue.count() == 410
    assert (await jobs["hangs"].info()).state == "running"
    [failure] = await jobs["fails"].failures()
    assert failure.error == "Fail: down" and "Traceback" in failure.traceback
    assert await queue.count(session="a session", group="team") == 2

    assert await queue.retry(state="failed") == 1
    async with queue.worker():
        assert (await queue.enqueue(work("new"))).id > before[0].id
        await until(lambda: only_one_is_left(queue))
    assert "rate" in (await jobs.pop("held").info()).reason
    results = {text: await job.result() for text, job in jobs.items()}
    assert results == {text: text for text in jobs} | {"draft": "final"}
    assert {info.attempts for info in await queue.jobs(limit=400, task="work")} == {1}


async def only_one_is_left(queue):
    return await queue.count(unfinished=True) == 1


async def test_its_tables_become_those_of_a_new_store(new_queue, url):
    async with new_queue() as queue:
        await queue.count()
    fresh = await shape(url)
    if is_postgres(url):
        await query(url, "DROP SCHEMA public CASCADE")
        await query(url, "CREATE SCHEMA public")
    else:
        Path(url).unlink()
    await load(url)
    await new_queue().count()
    assert await shape(url) == fresh
