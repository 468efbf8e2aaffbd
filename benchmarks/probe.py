"""The handlers that every queue runs, and how a child process reports to its parent.

Times are `time.monotonic()`, which all processes on one machine share.
"""

import asyncio
import itertools
import os
import time
from functools import cache

PREFIX = "probe"
ADDRESS = "someone@example.org"
NAP = 0.01

_starts = itertools.count(1)
expected_starts = 0


def report(kind: str, value: float) -> None:
    # One write, so that lines from several threads never mix.
    os.write(1, f"{PREFIX} {kind} {value}\n".encode())


def count_start() -> None:
    starts = next(_starts)
    if starts == 1:
        report("first", time.monotonic())
    if starts == expected_starts:
        report("last", time.monotonic())


def report_delay(sent_ns: int) -> None:
    report("delay", (time.monotonic_ns() - sent_ns) / 1e9)


async def noop(number: int, to: str) -> None:
    count_start()


async def nap(number: int, to: str) -> None:
    count_start()
    await asyncio.sleep(NAP)


async def stamp(number: int, to: str) -> None:
    """`number` is `time.monotonic_ns()` from just before the enqueue."""
    report_delay(number)


HANDLERS = {"noop": noop, "nap": nap, "stamp": stamp}


@cache
def report_workflow() -> None:
    """Every workflow calls this as it begins, and only the first reports."""
    report("workflow", time.monotonic())


def report_waiting() -> None:
    report("waiting", time.monotonic())


def blocking_step(number: int) -> int:
    count_start()
    return number


async def step(number: int) -> int:
    count_start()
    return number
