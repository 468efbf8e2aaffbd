"""Makes the dumps in this folder: stores that a release filled, and was killed on.

It uses inner names of that release. Run it with the release first on the path, naming its format:

    PYTHONPATH=path/to/release:. python -P tests/released/fill.py 1
"""

import asyncio
import os
import re
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from asyncq import Fail, Queue, Rate, current_job
from asyncq.store.location import locate
from asyncq.store.store import Store
from tests.support.postgres import PostgresServer

BEGAN = 1_600_000_000  # long ago, so that its backoffs are over on any machine


def define_tasks(queue, is_old):
    """The same tasks for both releases. Under the old one, they fail and hang as they are told."""

    async def work(text: str, key: str = "") -> str:
        if is_old and text.startswith("hangs"):
            current_job().progress(0.5)
            await asyncio.Event().wait()
        if is_old and text.startswith(("fails", "draft")):
            raise (Fail if text == "fails" else RuntimeError)("down")
        return text

    options = {"work": {}, "save": {"unique": "key"}, "paced": {"rate": Rate.every(10**10)}}
    return [queue.task(work, name=name, backoff=3600, **its) for name, its in options.items()]


async def fill(url):
    queue, offset = Queue(url), time.time() - BEGAN
    queue.store = Store(locate(url), clock=lambda: int((time.time() - offset) * 10**6))
    work, save, paced = define_tasks(queue, is_old=True)

    async def until(count, **filters):
        while await queue.count(**filters) < count:
            await asyncio.sleep(0.01)

    async with queue.worker():
        await queue.chain([work("fails"), work("skipped")], session="a session", group="team")
        await queue.chain([work("hangs"), work("child"), work("large " + "x" * 5_000)])
        await queue.enqueue_many([paced("first"), paced("held")])
        await queue.enqueue(work("delayed"), delay=3600)
        await queue.enqueue(save("draft", "page"))
        await until(2, state="scheduled")
        await (await queue.enqueue(save("final", "page"))).result()
        await queue.enqueue_many(work(f"bulk {n}") for n in range(400))
        while True:
            await queue.store.write(die_in_mid_drain)


async def die_in_mid_drain(tx):
    if tx.meta.last_move > tx.meta.folded + 50:
        os.kill(os.getpid(), signal.SIGKILL)


def save(name, lines):
    text = re.sub(r'File "[^"]*/', 'File "', "\n".join(lines))  # the folders in tracebacks
    Path(__file__).with_name(name).write_text(text + "\n")


def main(number):
    def fill_and_die(url):
        assert subprocess.run([sys.executable, "-P", __file__, number, url]).returncode < 0

    with tempfile.TemporaryDirectory() as scratch:
        fill_and_die(path := f"{scratch}/jobs.db")
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("UPDATE asyncq_workers SET host = 'host'")
            save(f"sqlite-{number}.sql", connection.iterdump())
    with PostgresServer() as server:
        fill_and_die(url := server.url())
        server._run("psql", url, "-c", "UPDATE asyncq_workers SET host = 'host'")
        options = ["--no-owner", "--rows-per-insert=1000", url]
        dump = subprocess.check_output([server.binaries / "pg_dump", *options], text=True)
        lines = [line for line in dump.splitlines() if line and not line.startswith(("--", "\\"))]
        save(f"postgres-{number}.sql", lines)


if __name__ == "__main__":
    asyncio.run(fill(sys.argv[2])) if sys.argv[2:] else main(sys.argv[1])
