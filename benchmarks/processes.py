"""Running a measurement in a fresh interpreter, and workers in processes of their own."""

import asyncio
import json
import multiprocessing
import os
import sys
import traceback
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path
from subprocess import PIPE

import uvloop

from benchmarks import probe

ROOT = Path(__file__).parent.parent


class MeasurementFailed(Exception):
    """A measurement gave no figure that can be trusted."""


def isolated(function, *arguments, timeout: float):
    """Await `function` in a new process, so that it inherits no other's heap or threads."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_run, function, arguments, timeout).result()


def _run(function, arguments, timeout):
    try:
        return uvloop.run(asyncio.wait_for(function(*arguments), timeout))
    except Exception:
        # As text, because not every library's exceptions survive pickling.
        raise MeasurementFailed(traceback.format_exc()) from None


class Child:
    """A running process, and what its probe has reported."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self.process = process
        self.reports: dict[str, asyncio.Queue[float]] = defaultdict(asyncio.Queue)

    async def next(self, kind: str) -> float:
        return await self.reports[kind].get()

    def so_far(self, kind: str) -> list[float]:
        reports = self.reports[kind]
        return [reports.get_nowait() for _ in range(reports.qsize())]

    async def cpu_seconds(self) -> float:
        self.process.stdin.write(b"\n")
        return await self.next("cpu")

    async def listen(self) -> None:
        async for line in self.process.stdout:
            match line.decode().split():
                case [probe.PREFIX, kind, value]:
                    self.reports[kind].put_nowait(float(value))
        raise MeasurementFailed(f"A child process exited with {await self.process.wait()}.")


@asynccontextmanager
async def start(function, *, count: int = 1, environment=None, **arguments):
    """Run an async function in `count` processes, which begin together once all have loaded."""
    name = f"{function.__module__}:{function.__name__}"
    command = [sys.executable, "-m", "benchmarks.child", name, json.dumps(arguments)]
    options = {"stdin": PIPE, "stdout": PIPE, "cwd": ROOT, "env": os.environ | (environment or {})}
    children = []
    try:
        for _ in range(count):
            children.append(Child(await asyncio.create_subprocess_exec(*command, **options)))
        async with background(*(child.listen() for child in children)):
            for child in children:
                await child.next("ready")
            for child in children:
                child.process.stdin.write(b"\n")
            yield children
    finally:
        for child in children:
            if child.process.returncode is None:
                child.process.kill()
            await child.process.wait()


@asynccontextmanager
async def background(*coroutines):
    """Run coroutines until the block ends. If one fails, so does the block."""
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(coroutine) for coroutine in coroutines]
        yield
        for task in tasks:
            task.cancel()
