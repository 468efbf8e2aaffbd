"""Handlers that block the event loop or hog the GIL."""

import ctypes
import threading
import time

import pytest

from asyncq.store.gil import brake
from tests.support.stores import sqlite_only, store_of
from tests.support.waiting import DEADLINE, drain, results, until


def spin_until(done):
    deadline = time.monotonic() + DEADLINE
    while not done() and time.monotonic() < deadline:
        pass


@pytest.mark.parametrize("wait", [lambda: time.sleep(0.01), lambda: None], ids=["sleep", "compute"])
async def test_a_warning_names_the_task_that_blocks_the_loop(queue, caplog, wait):
    @queue.task
    async def render() -> None:
        spin_until(lambda: wait() or caplog.records)

    await queue.enqueue(render())
    await drain(queue)
    assert "Task 'render' has blocked the event loop" in caplog.text


async def test_a_warning_names_the_task_that_holds_the_gil(queue, caplog):
    @queue.task
    def crunch() -> None:
        spin_until(lambda: caplog.records)

    @queue.task
    def idle() -> None:
        spin_until(lambda: time.sleep(0.05) or caplog.records)

    await queue.enqueue_many([idle(), crunch()])
    await drain(queue)
    assert "Task 'crunch' has held the GIL" in caplog.text and "idle" not in caplog.text


@sqlite_only
async def test_one_long_call_in_c_is_noticed_too(queue, caplog):
    @queue.task
    async def stall() -> None:
        ctypes.PyDLL(None).sleep(1)  # PyDLL keeps the GIL for the whole call

    async with queue.worker():
        await results(await queue.enqueue(stall()))
        await until(lambda: "Task 'stall' has blocked the event loop" in caplog.text)


async def test_hogging_handlers_stand_still_during_a_transaction(queue, monkeypatch):
    monkeypatch.setattr("asyncq.store.gil._LONGEST_PAUSE", DEADLINE)
    stop, turns = threading.Event(), [0]

    @queue.task
    def crunch() -> None:
        while not stop.is_set():
            turns[0] += 1

    async def turns_during(tx):
        time.sleep(0.01)  # for the handler to reach its next call
        before = turns[0]
        time.sleep(0.02)
        return turns[0] - before

    async def stands_still():
        return (
            turns[0] and await store_of(queue).write(turns_during) == 0 and brake.needed_from == 0
        )

    await queue.enqueue(crunch())
    async with queue.worker():
        try:
            await until(stands_still)
            paused_at = turns[0]
            await until(lambda: turns[0] > paused_at)
        finally:
            stop.set()
