"""Handlers that start processes."""

import os
import signal

import pytest

from asyncq import task
from tests.support.processes import is_alive
from tests.support.stores import sqlite_only
from tests.support.waiting import outcome, reaches, results, until

APP = "tests.support.spawning:queue"
WAYS = ["run", "system", "posix_spawn", "fork", "spawn", "forkserver"]


def call(name, *args):
    async def stand_in(how: str = "") -> int: ...

    return task(stand_in, name=name)(*args)


@pytest.mark.parametrize("where", ["on_loop", "in_thread", "in_process"])
async def test_pools_and_forks_leave_the_worker_unharmed(queue, processes, where):
    ways = ["os reap", "fork pool", "forkserver pool", "fork executor", "os exit", "os return"]
    worker = processes.worker("--concurrency=1", app=APP)
    jobs = await queue.enqueue_many(call(where, how) for how in ways)
    assert await results(*jobs) == [7] * len(ways)
    assert "Stopping" not in worker.output
    worker.terminate()
    await worker.succeeds()


async def start_children(queue, processes, journal, *options):
    jobs = await queue.enqueue_many(
        [*(call("wait_for_child", w) for w in WAYS), call("await_child")]
    )
    worker = processes.worker(*options, app=APP)
    return worker, jobs, await journal.has("start", count=len(jobs))


async def test_ctrl_c_gives_jobs_that_wait_for_a_child_their_grace(queue, processes, journal):
    worker, jobs, _ = await start_children(queue, processes, journal, "--grace=60")
    os.killpg(worker.pid, signal.SIGINT)  # as a terminal does
    await until(lambda: "Stopping" in worker.output)
    journal.open(*WAYS, "async")
    await worker.succeeds()
    assert [await outcome(job) for job in jobs] == [("succeeded", 1)] * len(jobs)


@sqlite_only
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
async def test_no_descendant_outlives_the_worker(queue, processes, journal, number):
    worker, _, children = await start_children(queue, processes, journal, "--grace=0")
    worker.send_signal(number)
    await worker.exit_code()
    await until(lambda: not any(map(is_alive, children)))


async def test_a_signal_to_the_whole_service_costs_no_attempt(queue, processes, journal):
    job = await queue.enqueue(call("wait_for_child", "run"))
    worker = processes.worker("--grace=60", app=APP)
    [child] = await journal.has("start")
    worker.terminate()
    await until(lambda: "Stopping" in worker.output)
    os.kill(child, signal.SIGTERM)
    await worker.succeeds()
    assert (await reaches(job, "ready")).attempts == 0
