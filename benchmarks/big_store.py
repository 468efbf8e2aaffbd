"""A store as it might look after a busy week.

A fifth of its jobs are enqueued in the ordinary way, and held. The rest have ended, and are
written with SQL, because running them would take longer than all the measurements together.
"""

import asyncio

from asyncq.client.queue import client_of
from asyncq.reports.meter import PERIOD
from asyncq.tables import bulk
from asyncq.values.times import HOUR
from benchmarks import probe
from benchmarks.features import app
from benchmarks.features.app import queue
from benchmarks.features.kit import calls, drained
from benchmarks.timing import check_count

TASKS = [f"task-{n}" for n in range(20)]
BIG_GROUP = "big"  # it has a quarter of the ended jobs; another quarter are in small groups
_AT_ONCE = 100_000
_ENDED = """
    INSERT INTO asyncq_jobs (id, task, state, grp, attempts, created_at, run_at, finished_at, args)
    SELECT v.id, $2, $3,
        CASE v.id % 4 WHEN 0 THEN $4 WHEN 1 THEN 'tenant-' || (v.id / 4 % $5) END,
        1, $6, $6, $6, '{"number":' || v.id || ',"to":"someone@example.org"}'
    FROM unnest($1::bigint[]) AS v(id)
"""


async def fill(jobs: int) -> None:
    groups = jobs // 500
    await queue.enqueue_many(app.throttled_by_key(n, f"key-{n}") for n in range(groups))
    await drained(groups)  # which closes that many keys of a rate
    await queue.pause(app.nap)
    await queue.pause(app.stamp)
    parents = await queue.enqueue_many(calls(app.stamp, groups))
    child = await queue.enqueue(app.stamp(0, probe.ADDRESS), after=parents)
    await queue.enqueue_many(calls(app.stamp, groups), after=child)
    await asyncio.gather(
        *(queue.enqueue_many(calls(app.stamp, 20), group=f"tenant-{n}") for n in range(groups))
    )
    await _in_batches(jobs // 10)
    await _in_batches(jobs // 5 - await queue.count(), delay=7 * 86400)
    # The ended jobs come last, so that no held job is found by looking at the newest few.
    while missing := jobs - await queue.count():
        await client_of(queue).store.write(_add_ended, min(missing, _AT_ONCE), groups)
    await client_of(queue).store.write(_add_activity)
    stored = await client_of(queue).store.read(
        lambda r: r.value("SELECT count(*) FROM asyncq_jobs")
    )
    check_count("rows of jobs", stored, jobs)


async def _in_batches(jobs: int, **options) -> None:
    for start in range(0, jobs, _AT_ONCE):
        await queue.enqueue_many(calls(app.nap, min(_AT_ONCE, jobs - start)), **options)


async def _add_ended(work, jobs: int, groups: int) -> None:
    ids = list(await work.reserve_ids(jobs))
    share = -(-jobs // len(TASKS))
    for n, task in enumerate(TASKS):
        own = ids[n * share : (n + 1) * share]
        for state, chosen in (("failed", own[: share // 100]), ("succeeded", own[share // 100 :])):
            await work.execute(_ENDED, chosen, task, state, BIG_GROUP, groups, work.now)
            work.counts[task, state] += len(chosen)


async def _add_activity(work) -> None:
    end = work.now // PERIOD * PERIOD
    rows = [
        (at, task, name, 10)
        for at in range(end - 3 * HOUR, end, PERIOD)
        for task in TASKS
        for name in ("started", "ended", "errors", "wait sum", "backlog")
    ]
    await bulk.insert(work, "asyncq_activity", bulk.by_column("at task name n", rows))
