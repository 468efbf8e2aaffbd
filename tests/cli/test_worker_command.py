"""`asyncq worker`, and a worker inside uvicorn: starting and stopping."""

import asyncio
import os
import signal

import pytest

from tests.support.postgres import free_port
from tests.support.processes import is_alive
from tests.support.stores import sqlite_only
from tests.support.tasks import echo, gated, gated_offload, gated_once, gated_thread, nap, note
from tests.support.waiting import outcome, reaches, results, state, states, until


async def test_until_empty_runs_the_tasks_that_match_and_exits(queue, processes, journal):
    jobs = await queue.enqueue_many([nap(0), note(journal, "a"), echo()])
    await processes.worker("--tasks", "n*", "--until-empty").succeeds()
    assert await states(*jobs) == ["succeeded", "succeeded", "ready"]
    assert journal.events("worker") == ["up", "down"]


@sqlite_only
async def test_the_app_is_imported_from_the_current_folder(queue, processes, tmp_path):
    (tmp_path / "myapp.py").write_text("from tests.support.app import queue as jobs\n")
    job = await queue.enqueue(echo())
    # -P keeps the folder off sys.path, as it is for the installed command.
    command = ["-P", "-m", "asyncq", "worker", "myapp:jobs", "--until-empty"]
    await processes.python(*command, cwd=tmp_path).succeeds()
    assert await state(job) == "succeeded"


@sqlite_only
@pytest.mark.parametrize(
    ("app", "options", "named"),
    [
        ("nowhere:queue", [], "nowhere"),
        ("tests.support.app:nothing", [], "nothing"),
        ("tests.support.app:journal", [], "Queue"),
        ("tests.support.app:queue", ["--concurrency", "0"], "concurrency"),
    ],
)
async def test_a_bad_command_line_gets_a_plain_error(processes, app, options, named):
    worker = processes.worker(*options, app=app)
    assert await worker.exit_code() != 0
    assert named in worker.output and "Traceback" not in worker.output


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
async def test_a_signal_puts_unfinished_jobs_back(queue, processes, journal, stop):
    again, once = await queue.enqueue_many([gated(journal, "a"), gated_once(journal, "b")])
    worker = processes.worker("--grace", "0.1")
    await journal.has("start", count=2)
    worker.send_signal(stop)
    await worker.succeeds()
    assert [await outcome(again), await state(once)] == [("ready", 0), "failed"]
    assert journal.events("a") == ["start", "end"]
    assert journal.events("worker") == ["up", "down"]


async def test_jobs_may_finish_in_the_grace_until_a_second_signal(queue, processes, journal):
    quick, slow = await queue.enqueue_many([gated(journal, "quick"), gated(journal, "slow")])
    worker = processes.worker("--grace", "10m", "--concurrency", "2")
    await journal.has("start", count=2)
    worker.send_signal(signal.SIGTERM)
    journal.open("quick")
    await reaches(quick, "succeeded")
    assert worker.poll() is None
    worker.send_signal(signal.SIGINT)
    await worker.succeeds()
    assert await outcome(slow) == ("ready", 0)


@sqlite_only
async def test_a_stuck_thread_does_not_keep_the_command_alive(queue, processes, journal):
    job = await queue.enqueue(gated_thread(journal, "a"))
    worker = processes.worker("--grace", "0")
    await journal.has("start")
    worker.send_signal(signal.SIGTERM)
    await worker.succeeds()
    journal.open("a")
    await processes.worker("--until-empty").succeeds()
    assert await outcome(job) == ("succeeded", 1)


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to the parent", "to the group"])
async def test_processes_share_the_work_and_stop_together(queue, processes, journal, send):
    await queue.enqueue_many(gated(journal, label) for label in "abc")
    parent = processes.worker("--processes", "2", "--concurrency", "1", "--grace", "0.1")
    children = await journal.has("start", count=2)
    send(parent.pid, signal.SIGINT)
    await parent.succeeds()
    assert len(set(children)) == 2 and not any(map(is_alive, children))
    assert await queue.count(state="ready") == 3


@sqlite_only
async def test_processes_end_when_the_queue_is_empty(queue, processes):
    jobs = await queue.enqueue_many(echo(n) for n in range(20))
    await processes.worker("--processes", "2", "--until-empty").succeeds()
    assert await queue.count(unfinished=True) == 0
    assert await results(*jobs) == list(range(20))


@sqlite_only
async def test_processes_do_not_outlive_a_killed_parent(processes, journal):
    parent = processes.worker("--processes", "2")
    children = await journal.has("up", count=2)
    parent.kill()
    await until(lambda: not any(map(is_alive, children)))


async def test_ctrl_c_stops_uvicorn_and_its_worker(queue, processes, journal):
    job = await queue.enqueue(gated(journal, "a"))
    server = processes.script(f"""
        import fastapi, uvicorn
        uvicorn.run(fastapi.FastAPI(lifespan=queue.lifespan), host="127.0.0.1", port={free_port()})
    """)
    await journal.has("start")
    await until(lambda: "Uvicorn running" in server.output)
    server.send_signal(signal.SIGINT)
    await until(lambda: "Waiting for application shutdown" in server.output)
    journal.open("a")
    assert "Application shutdown complete" in await server.succeeds()
    assert await outcome(job) == ("succeeded", 1)


@sqlite_only
async def test_signalling_the_supervisor_and_its_child_keeps_the_grace(queue, processes, journal):
    job = await queue.enqueue(gated(journal, "a"))
    parent = processes.worker("--processes", "1", "--grace", "60")
    (child,) = await journal.has("start", "a")
    os.kill(child, signal.SIGTERM)
    await until(lambda: "Stopping" in parent.output)
    parent.send_signal(signal.SIGTERM)
    await asyncio.sleep(0.3)  # time for the mistake to show
    journal.open("a")
    await parent.succeeds()
    assert await outcome(job) == ("succeeded", 1)


@sqlite_only
async def test_a_handlers_own_thread_does_not_hold_up_the_exit(queue, processes, journal):
    job = await queue.enqueue(gated_offload(journal, "a"))
    worker = processes.worker("--grace", "0")
    await journal.has("start", "a")
    worker.send_signal(signal.SIGTERM)
    await worker.succeeds()
    assert await outcome(job) == ("ready", 0)
