"""Start-up time, and memory and disk space over time."""

import asyncio
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from statistics import median

import asyncpg

from benchmarks import probe
from benchmarks.features import app, kit
from benchmarks.features.app import queue
from benchmarks.features.kit import MILLION, calls, scenario
from benchmarks.processes import ROOT
from benchmarks.timing import BATCH, check_count, show


def python(*arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout


@scenario(only_on="sqlite")
async def import_time(jobs):
    code = "from time import time; t = time(); from asyncq import Queue; print(time() - t)"
    return {"ms": median(float(python("-c", code)) for _ in range(7)) * 1000}


@scenario
async def worker_startup(jobs):
    """From launching the command until its first job starts."""
    seconds = []
    for _ in range(5):
        await kit.enqueue_noop(0)
        began = time.monotonic()
        output = python("-m", "asyncq", "worker", f"{app.__name__}:queue", "--until-empty")
        seconds.append(float(output.partition(f"{probe.PREFIX} first ")[2].split()[0]) - began)
    return {"ms": median(seconds) * 1000}


async def store_bytes():
    """Without the write-ahead log, whose size does not depend on the number of jobs."""
    url = os.environ["ASYNCQ_URL"]
    if not url.startswith("postgresql:"):
        # Not the file's size: some pages may so far be only in the log.
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        with closing(sqlite3.connect(url, timeout=30)) as database:
            return database.execute(query).fetchone()[0]
    connection = await asyncpg.connect(url)
    try:
        return await connection.fetchval("SELECT pg_database_size(current_database())")
    finally:
        await connection.close()


@scenario
async def disk_per_job(jobs):
    empty = await store_bytes()
    await queue.enqueue_many(calls(app.noop, jobs))
    waiting = await store_bytes()
    await kit.drained(jobs)
    return {
        "bytes waiting": (waiting - empty) / jobs,
        "bytes finished": (await store_bytes() - empty) / jobs,
    }


def series(values):
    return " ".join(map(show, values))


@scenario(long=True)
async def soak(jobs):
    """Ten times `jobs`, a tenth of them failing, through one worker."""
    batches, memory = max(min(jobs * 10, MILLION) // BATCH // 10, 1), []
    async with kit.workers(quiet=True, keep=5) as [worker]:
        for _ in range(10):
            for _ in range(batches):
                await queue.enqueue_many(calls(app.tenth_fails, BATCH))
                await kit.until_unfinished(10 * BATCH)
            await kit.until_unfinished()
            memory.append(kit.megabytes(worker.process.pid))
        seconds = time.monotonic() - await worker.next("first")
    total = 10 * batches * BATCH
    check_count("failed jobs", await queue.count(state="failed"), total // 10)
    return {"MB worker after each tenth": series(memory), "jobs": total, "jobs/s": total / seconds}


@scenario(long=True)
async def bloat(jobs):
    """Ten minutes at a steady 1,000 jobs/s, with ten seconds of history."""
    megabytes, began = [], time.monotonic()
    async with kit.workers(keep=10):
        for second in range(1, 601):
            await queue.enqueue_many(calls(app.noop, BATCH))
            await asyncio.sleep(began + second - time.monotonic())
            if second % 60 == 0:
                megabytes.append(await store_bytes() / 1e6)
        behind = await queue.count(unfinished=True)
    return {"MB stored after each minute": series(megabytes), "jobs unfinished at the end": behind}
