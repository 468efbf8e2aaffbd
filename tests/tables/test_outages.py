"""Thousands of failures with one cause, and a disk that fills up."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from asyncq import Queue, StoreError
from tests.support.command_line import CommandLine
from tests.support.stores import is_postgres, query, sqlite_only
from tests.support.tasks import echo
from tests.support.waiting import drain

JOBS = 100


def call_service(order, depth=12):
    """A different line in each frame, as in an HTTP client's traceback."""
    scope = {}
    lines = [f"def f{n}(): f{n + 1}()" for n in range(depth)]
    exec(compile("\n".join(lines), "/a/long/path/to/a/library" * 8, "exec"), scope)
    try:
        scope["f0"]()
    except NameError as error:
        raise ConnectionError(f"Order {order} could not be sent.") from error


async def size_of(url):
    if is_postgres(url):
        await query(url, "VACUUM FULL asyncq_jobs, asyncq_failures, asyncq_texts")
        sizes = (f"pg_total_relation_size('asyncq_{t}')" for t in ("jobs", "failures", "texts"))
        return (await query(url, f"SELECT {' + '.join(sizes)}"))[0]
    return os.path.getsize(url)


async def test_a_cause_is_stored_and_logged_in_full_once(queue, url, caplog):
    @queue.task(backoff=0)
    async def send(order: int) -> None:
        call_service(order)

    jobs = await queue.enqueue_many(map(send, range(JOBS)))
    await drain(queue, concurrency=100)
    failures = await jobs[7].failures()
    assert len(failures) == 11 and len(failures[-1].traceback) > 2_500
    assert failures[-1].traceback.endswith("ConnectionError: Order 7 could not be sent.\n")
    await queue.close()
    assert await size_of(url) / JOBS < 8_000 and len(caplog.text) / JOBS < 8_000
    assert caplog.text.count("in f11") == 2  # for the first retry, and for the first ending
    assert sum(bool(record.exc_info) for record in caplog.records) == 1 + JOBS

    assert await queue.delete(state="failed") == JOBS
    assert await query(url, "SELECT id FROM asyncq_texts") == []


@sqlite_only
async def test_the_file_shrinks_when_jobs_are_deleted(queue, url):
    await queue.enqueue_many(echo("x" * 3_000) for _ in range(3_000))
    await queue.cancel(task=echo)
    assert os.path.getsize(url) > 5e6
    await queue.prune(keep=0)
    assert sum(map(os.path.getsize, (url, f"{url}-wal"))) < 1e6


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=12m", "tmpfs", disk]).returncode:
        pytest.skip("Mounting a small file system takes root.")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize("filled_by", ["jobs", "another file"])
@pytest.mark.parametrize("command", ["delete --state=cancelled --yes", "prune --keep=0"])
async def test_jobs_can_be_deleted_from_a_full_disk(small_disk, filled_by, command):
    url = str(small_disk / "jobs.db")
    async with Queue(url) as queue:
        await queue.enqueue_many(echo("x" * 1_000) for _ in range(2_000))
        await queue.cancel(task=echo)
        with suppress(StoreError):
            while filled_by == "jobs":
                await queue.enqueue_many(echo("x" * 1_000) for _ in range(20))
    with suppress(OSError):
        Path(small_disk, "ballast").write_bytes(bytes(12 * 2**20))
    asyncq = CommandLine(url)
    assert "full" in await asyncq.error("check")
    assert "2000" in (await asyncq(*command.split())).replace(",", "")
    async with Queue(url) as queue:
        await queue.enqueue(echo())
