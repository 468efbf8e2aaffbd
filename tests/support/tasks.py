"""Tasks that other processes can import. Most write what they do in a journal."""

import asyncio
import ctypes
import os
import signal
import time
from datetime import date, timedelta
from typing import Any

import asyncq
from asyncq import Fail, JobInfo, Rate, Snooze, current_job
from tests.support.journal import Journal

PARTS = Rate(100, cost=lambda numbers: numbers)


@asyncq.task
async def echo(value: Any = None) -> Any:
    return value


@asyncq.task(unique=True)
async def unique_echo(value: dict[str, Any], tags: set[str]) -> dict[str, Any]:
    return value


@asyncq.task
async def note(journal: Journal, label: str) -> None:
    journal.write("note", label)


@asyncq.task
async def note_ending(info: JobInfo) -> str:
    return info.state


async def wait_at_gate(journal: Journal, label: str) -> int:
    journal.write("start", label)
    current_job().progress(0.5, "at the gate")
    try:
        while not journal.is_open(label):
            await asyncio.sleep(0.02)
    finally:
        journal.write("end", label)
    return os.getpid()


gated = asyncq.task(name="gated")(wait_at_gate)
gated_twin = asyncq.task(name="gated_twin", unique=True)(wait_at_gate)
gated_once = asyncq.task(name="gated_once", rerun=False, on_finished=note_ending)(wait_at_gate)


def block_at_gate(journal, label):
    journal.write("start", label)
    while not journal.is_open(label):
        time.sleep(0.02)
    journal.write("end", label)
    return os.getpid()


@asyncq.task
def gated_thread(journal: Journal, label: str) -> int:
    return block_at_gate(journal, label)


@asyncq.task
async def gated_offload(journal: Journal, label: str) -> int:
    return await asyncio.to_thread(block_at_gate, journal, label)


@asyncq.task(on_finished=note_ending)
async def gated_loop(journal: Journal, label: str) -> int:
    """Blocks the event loop, so it returns as soon as it can, whatever has happened meanwhile."""
    current_job().then(note(journal, f"after {label}"))
    return block_at_gate(journal, label)


@asyncq.task
async def hold_gil(journal: Journal, seconds: int) -> int:
    journal.write("start", "gil")
    ctypes.PyDLL(None).sleep(seconds)  # PyDLL keeps the GIL for the whole call
    journal.write("end", "gil")
    return os.getpid()


@asyncq.task
async def nap(seconds: float) -> None:
    await asyncio.sleep(seconds)


@asyncq.task(concurrency=1)
async def exclusive(journal: Journal) -> None:
    journal.write("start", "exclusive")
    await asyncio.sleep(0.005)
    journal.write("end", "exclusive")


@asyncq.task
async def kill_worker(journal: Journal) -> None:
    journal.write("start", "killer")
    await asyncio.sleep(0.05)  # lets the jobs beside it start
    os.kill(os.getpid(), signal.SIGKILL)


@asyncq.workflow
async def around_gate(journal: Journal) -> int:
    await note(journal, "before")
    pid = await gated(journal, "step")
    await note(journal, "after")
    return pid


@asyncq.workflow
async def deadly_body(journal: Journal) -> None:
    await note(journal, "last words")
    os.kill(os.getpid(), signal.SIGKILL)


@asyncq.workflow
async def deadly_step(journal: Journal) -> str:
    try:
        await kill_worker(journal)
    except asyncq.JobFailed as error:
        return error.info.error or ""
    return "it lived"


@asyncq.task(executor="process")
def gated_process(journal: Journal, label: str) -> int:
    return block_at_gate(journal, label)


@asyncq.task(executor="process", timeout=1, retries=0)
def endless_process(journal: Journal) -> int:
    return block_at_gate(journal, "endless")


@asyncq.task(executor="process")
def next_day(day: date) -> tuple[date, int, int]:
    print("printed by the child", flush=True)
    current_job().progress(0.5, "half")
    current_job().then(echo("follow-up"))
    return day + timedelta(days=1), current_job().id, os.getpid()


@asyncq.task(executor="process", retries=0)
def troubled_process(trouble: str) -> None:
    if trouble == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    raise {"raise": KeyError("lost"), "fail": Fail("no use"), "snooze": Snooze(3600)}[trouble]


@asyncq.batch(size=3, executor="process", rate=PARTS)
def halve_all(numbers: list[int]) -> list[int | Fail]:
    current_job().spent(PARTS, 1)
    return [Fail(f"{n} is odd") if n % 2 else n // 2 for n in numbers]
