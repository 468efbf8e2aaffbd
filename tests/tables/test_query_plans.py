"""The statements on the hot paths must use indexes, however stale the statistics are."""

import asyncio
import contextlib
import json
import re
import sqlite3

import pytest

from asyncq import Rate, Signal, current_job
from asyncq.store.optimistic import OptimisticTransaction
from asyncq.store.postgres.expressions import WRITER_SETTINGS, set_all
from asyncq.store.postgres.sessions import PostgresTransaction
from asyncq.store.sqlite.dialect import translate
from asyncq.store.sqlite.sessions import SqliteTransaction
from tests.support.stores import is_postgres, postgres_connection

LARGE = (
    "jobs|edges|sessions|lanes|rates|journal|receipts|payloads|failures|history|signals|successions"
)


@pytest.fixture
def statements(monkeypatch):
    """Each statement that a transaction runs, with one set of its parameters."""
    seen = {}

    def recording(method):
        async def record(self, sql, *params, **options):
            seen.setdefault(sql, params)
            return await method(self, sql, *params, **options)

        return record

    for kind in (SqliteTransaction, PostgresTransaction):
        for name in ("fetch", "fetch_bulk", "execute", "write"):
            monkeypatch.setattr(kind, name, recording(getattr(kind, name)))
    add_step = OptimisticTransaction._add

    def record_step(self, step):
        seen.setdefault(step.sql, step.params)
        add_step(self, step)

    monkeypatch.setattr(OptimisticTransaction, "_add", record_step)
    for name in ("peek", "write"):
        monkeypatch.setattr(
            OptimisticTransaction, name, recording(getattr(OptimisticTransaction, name))
        )
    return seen


async def use_everything(queue, box, runs):
    plain, twin = runs.task("plain"), runs.task("twin", unique=True, failures=1, backoff=1)
    paced = runs.task("paced", rate=Rate(10, key="key"), concurrency=2)
    for batch in range(3):
        await queue.enqueue_many(plain(n) for n in range(200))
        await queue.enqueue_many((paced(n, str(batch)) for n in range(2)), session="s", group="g")
        await queue.chain([twin(batch), plain(), twin(batch)], delay=1)
    first, _ = await queue.chain([plain(), plain()])
    await first.cancel()
    await first.retry()
    await use_workflows(queue, box, plain)
    await box.advance(8 * 86400)


async def use_workflows(queue, box, plain):
    go = Signal("go")

    @queue.workflow(concurrency=2, unique=True)
    async def flow(goes_on: bool) -> None:
        await asyncio.wait([asyncio.create_task(asyncio.sleep(1)), asyncio.create_task(plain())])
        await (await queue.enqueue(plain())).result()
        await current_job().wait(go, timeout=60)
        if goes_on:
            current_job().then(flow(False))

    job = await queue.enqueue(flow(True))
    await box.advance(100)
    await job.retry()
    await job.send(go, idempotency_key="k")


def sqlite_scans(url, sql, params):
    sql, params = translate(sql, params)
    aliases = re.findall(rf"asyncq_(?:{LARGE}) (\w)\b", sql)
    with contextlib.closing(sqlite3.connect(url)) as connection:
        steps = [row[3] for row in connection.execute(f"EXPLAIN QUERY PLAN {sql}", params)]
    scan = rf"SCAN (asyncq_({LARGE})|{'|'.join(aliases) or '-'})\b(?!.*asyncq_jobs_(due|wake))"
    return [step for step in steps if re.match(scan, step)]


async def postgres_scans(connection, sql, params):
    def walk(node):
        if re.fullmatch(f"asyncq_({LARGE})", node.get("Relation Name", "")) and (
            "Scan" in node["Node Type"]
            and "Index Cond" not in node
            and node.get("Index Name") not in ("asyncq_jobs_due", "asyncq_jobs_wake")
        ):
            yield f"{node['Node Type']} on {node['Relation Name']}"
        for child in node.get("Plans", ()):
            yield from walk(child)

    await connection.execute(f"DEALLOCATE ALL; PREPARE hot AS {sql}")
    values = f"({', '.join(['NULL'] * len(params))})" if params else ""
    plan = await connection.fetchval(f"EXPLAIN (FORMAT JSON) EXECUTE hot{values}")
    return list(walk(json.loads(plan)[0]["Plan"]))


def assert_none(scans):
    found = [f"{steps}: {sql}" for sql, steps in scans.items() if steps]
    assert not found, "\n".join(found)


async def test_no_rule_scans_a_large_table(queue, box, runs, url, statements):
    await use_everything(queue, box, runs)
    assert len(statements) > 40
    if not is_postgres(url):
        scans = {sql: sqlite_scans(url, sql, params) for sql, params in statements.items()}
        assert_none(scans)
        return
    for statistics in ("SELECT 1", "VACUUM ANALYZE"):  # none at all, and those of empty tables
        async with postgres_connection(url, statement_cache_size=0) as connection:
            await connection.execute(statistics)
            await connection.execute(set_all(WRITER_SETTINGS, "SESSION"))
            scans = {sql: await postgres_scans(connection, sql, p) for sql, p in statements.items()}
        assert_none(scans)
