"""A type checker sees argument and result types through to the job."""

import subprocess
import sys

from tests.support.processes import ROOT

# Strict mypy reports an ignore that is not needed, so each one asserts an error on its line.
SNIPPET = """
from datetime import UTC, datetime, timedelta
from typing import assert_type

import asyncq
from asyncq import Call, Job, JobInfo, Ordered, Queue, Rate

queue = Queue()

@queue.task
async def bare(n: int) -> str:
    return str(n)

@queue.task(retries=1, rate=Rate(1, key=lambda n: n % 2))
async def with_options(n: int) -> float:
    return n

@queue.task
def plain(n: int) -> bytes:
    return bytes(n)

@asyncq.task(unique=True)
def loose(parent: Job[str]) -> list[int]:
    return []

approval, ping = asyncq.Signal("approval", bool | None), asyncq.Signal("ping")

@queue.workflow(timeout=60)
async def flow(n: int) -> str:
    job = asyncq.current_job()
    assert_type(await job.wait(approval, timeout=1), bool | None)
    assert_type(await job.wait(ping), None)
    assert_type(await plain(n), bytes)
    return await bare(n)

async def signal() -> None:
    job = await queue.enqueue(flow(1))
    assert_type(job, Job[str])
    assert_type(await job.send(approval, True), bool)
    await job.send(ping)
    await job.send(approval, "yes")  # type: ignore[misc]
    await job.send(asyncq.Signal("n", int))  # type: ignore[arg-type]
    queue.workflow(retries=1)  # type: ignore[call-overload]

@queue.batch(size=10, wait=timedelta(seconds=1), key=lambda docs: len(docs), retries=1)
async def index(docs: list[str]) -> list[int | Exception]:
    return []

@queue.batch()
def index_plainly(docs: list[str]) -> list[int | ValueError]:
    return []

@asyncq.batch()
async def measure(docs: list[str]) -> list[float]:
    return []

@queue.batch()
async def store(docs: list[str]) -> None: ...

@queue.batch()
def store_plainly(docs: list[str]) -> None: ...

@queue.batch()
async def store_some(docs: list[str]) -> list[Exception | None] | None: ...

@queue.batch()
def count_some(docs: list[str]) -> list[int | Exception] | None: ...

@queue.task(ordered=Ordered("n", name="line", halt=False), expires=60, keep=timedelta(days=1))
async def in_order(n: int) -> int:
    return n

async def steer() -> None:
    assert_type(index("doc"), Call[int])
    assert_type(index_plainly("doc"), Call[int])
    assert_type(measure("doc"), Call[float])
    assert_type(store("doc"), Call[None])
    assert_type(store_plainly("doc"), Call[None])
    assert_type(store_some("doc"), Call[None])
    assert_type(count_some("doc"), Call[int | None])
    assert_type(await queue.enqueue(index("doc"), expires=60, idempotency_key="a"), Job[int])
    assert_type(await queue.chain([in_order(1)], expires=datetime.now(UTC)), list[Job[int]])
    await index(["doc"])  # type: ignore[arg-type]
    await queue.enqueue(in_order(1), idempotency_key=7)  # type: ignore[arg-type]
    await queue.enqueue(in_order(1), expires="soon")  # type: ignore[arg-type]

async def main() -> None:
    assert_type(bare(1), Call[str])
    assert_type(await bare(1), str)
    assert_type(await plain(1), bytes)
    job = await queue.enqueue(bare(1))
    assert_type(job, Job[str])
    assert_type(await job.result(), str)
    assert_type(await job.info(), JobInfo)
    assert_type(await queue.enqueue(loose(job), after=job, delay=1), Job[list[int]])
    assert_type(await queue.enqueue_many(with_options(n) for n in range(2)), list[Job[float]])
    assert_type(await queue.chain([plain(1), plain(2)]), list[Job[bytes]])
    assert_type(queue.sync.enqueue(plain(1)), Job[bytes])
    wider: tuple[Call[object], Job[object]] = (bare(1), job)
    await bare("one")  # type: ignore[arg-type]
    await with_options()  # type: ignore[call-arg]
    await queue.enqueue(bare)  # type: ignore[arg-type]
"""


def test_mypy_follows_the_types(tmp_path):
    snippet = tmp_path / "snippet.py"
    snippet.write_text(SNIPPET)
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", snippet]
    checked = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr
