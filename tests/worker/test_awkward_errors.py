"""Exceptions that are hard to print, change or pickle, or that come from a task in the handler."""

import asyncio
import sys
import threading
from dataclasses import dataclass

import anyio
import pytest

from asyncq import Fail, Snooze, task
from tests.support.executors import everywhere, task_in
from tests.support.waiting import drain, states


class BadNotes(Exception):
    @property
    def __notes__(self):
        raise SystemExit("no notes")


class HttpError(Exception):
    def __init__(self, status, reason="unknown"):
        super().__init__(f"{status} {reason}")
        self.status = status


class Locked(Exception):
    def __init__(self, text):
        super().__init__(text)
        self.lock = threading.Lock()


@dataclass(frozen=True)
class Frozen(Exception):
    code: int


ERRORS = {
    "BadNotes: odd": lambda: BadNotes("odd"),
    "ModuleNotFoundError: gone": lambda: ModuleNotFoundError("gone", name=5),
    "HttpError: 503 busy": lambda: HttpError(503, "busy"),
    "Locked: held": lambda: Locked("held"),
    "Frozen: 7": lambda: Frozen(7),
    "Local: made here": lambda: type(
        "Local", (KeyError, ValueError), {"__str__": lambda _: "made here"}
    )(),
    "FileNotFoundError: [Errno 2] No: 'a'": lambda: FileNotFoundError(2, "No", "a"),
}


def raise_awkwardly(case: str):
    raise ERRORS[case]()


@everywhere
@pytest.mark.parametrize("hooked", [False, True])
async def test_the_job_fails_with_the_real_class_and_message(queue, where, hooked):
    seen = []

    async def watch():
        try:
            yield
        except HttpError as error:
            seen.append(error.status)
            raise

    if hooked:
        queue.around_job(watch)
    jobs = await queue.enqueue_many(map(task_in(queue, where, raise_awkwardly), ERRORS))
    await drain(queue, concurrency=1)
    assert [(await job.info()).error for job in jobs] == list(ERRORS)
    assert set(await states(*jobs)) == {"failed"}
    assert all(["raise_awkwardly" in (await job.failures())[0].traceback for job in jobs])
    assert seen == [503] * hooked


async def throw(error):
    raise error


async def raise_in_group(case: str):
    errors = {"snooze": Snooze(3600), "fail": Fail("no use"), "error": KeyError("lost")}
    async with asyncio.TaskGroup() as outer:
        for name in case.split():
            outer.create_task(nested(errors[name]))


async def nested(error):
    async with anyio.create_task_group() as inner:
        inner.start_soon(throw, error)


@everywhere
async def test_snooze_and_fail_count_from_inside_a_task_group(queue, box, where):
    work = task_in(queue, where, raise_in_group, retries=5, backoff=60)
    jobs = await queue.enqueue_many(map(work, ["snooze", "fail", "fail error", "snooze error"]))
    await box.run()
    infos = [await job.info() for job in jobs]
    assert [(info.state, info.attempts) for info in infos] == [
        *(("scheduled", 0), ("failed", 1), ("failed", 1), ("scheduled", 1))
    ]
    assert infos[1].error == "Fail: no use"


async def test_they_count_in_place_and_for_hooks(queue, box):
    seen = []

    @queue.around_job
    async def watch():
        async with asyncio.TaskGroup():  # it wraps the exception once more
            try:
                yield
            except Snooze:
                seen.append("snooze")
                raise

    work = queue.task(raise_in_group)
    job = await queue.enqueue(work("snooze"))
    await box.run()
    assert seen == ["snooze"] and (await job.info()).attempts == 0
    with pytest.raises(Fail):
        await task(raise_in_group)("fail")


async def exit_in_subtask(case: str):
    async def leave():
        sys.exit(3)

    if case == "gather":
        await asyncio.gather(leave(), asyncio.sleep(0))
    elif case == "thread":
        await asyncio.create_task(asyncio.to_thread(sys.exit, 3))
    elif case == "anyio":
        async with anyio.create_task_group() as group:
            group.start_soon(leave)
    elif case == "group":
        async with asyncio.TaskGroup() as group:
            group.create_task(leave(), eager_start=True)


@pytest.mark.parametrize("where", ["loop", "process"])
async def test_an_exit_in_a_task_that_the_handler_started_is_a_failure(queue, where):
    work = task_in(queue, where, exit_in_subtask)
    *jobs, healthy = await queue.enqueue_many(map(work, ["gather", "thread", "anyio", "group", ""]))
    await drain(queue, concurrency=1)
    for job in jobs:
        assert "SystemExit: 3" in (await job.info()).error
    assert await states(healthy) == ["succeeded"]


async def test_the_applications_task_factory_is_kept(queue):
    loop = asyncio.get_running_loop()
    loop.set_task_factory(asyncio.eager_task_factory)
    work = task_in(queue, "loop", exit_in_subtask)
    jobs = await queue.enqueue_many([work("gather"), work("")])
    await drain(queue)
    assert await states(*jobs) == ["failed", "succeeded"]
    assert loop.get_task_factory() is asyncio.eager_task_factory
