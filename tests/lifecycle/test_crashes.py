"""Workers that die, and workers that only look dead."""

import asyncio
import shutil
import signal
from pathlib import Path

import pytest

from asyncq.lifecycle import crash_recovery
from tests.support import tasks
from tests.support.operating import silence_workers
from tests.support.stores import is_postgres, postgres_only, sever_workers, sqlite_only, store_of
from tests.support.tasks import echo, gated, gated_loop, gated_once, gated_twin, nap, note
from tests.support.waiting import outcome, reaches, result, results, states


def longer_than_recovery(url):
    """The seconds within which a dead worker's job would have started again."""
    return 11 if is_postgres(url) else 3


async def test_the_jobs_of_a_killed_worker_are_settled(queue, processes, journal):
    # One test for all kinds of job, because each recovery takes seconds on PostgreSQL.
    plain, twin, once, cancelled = await queue.enqueue_many(
        [
            gated(journal, "plain"),
            gated_twin(journal, "twin"),
            gated_once(journal, "once"),
            gated(journal, "cancelled"),
        ]
    )
    child = await queue.enqueue(echo(), after=once)
    victim = processes.worker()
    await journal.has("start", count=4)
    waiting_twin = await queue.enqueue(gated_twin(journal, "twin"))
    victim.kill()
    await victim.exit_code()
    await cancelled.cancel()
    rescuer = await processes.ready_worker()
    journal.open("plain", "twin", "once", "cancelled")

    assert await results(plain, twin, waiting_twin) == [rescuer.pid] * 3
    assert await outcome(plain) == ("succeeded", 1)
    assert (await reaches(once, "failed")).error
    await reaches(cancelled, "cancelled")
    assert await states(child) == ["skipped"]
    assert journal.events("once") == journal.events("cancelled") == ["start"]
    (notice,) = await queue.jobs(task="note_ending")
    assert await result(queue.job(notice.id)) == "failed"


@pytest.mark.timeout(240)
async def test_a_job_that_kills_its_worker_fails_alone(queue, processes, journal):
    killer, *healthy = await queue.enqueue_many([tasks.kill_worker(journal), nap(0.3), nap(0.3)])
    child = await queue.enqueue(echo(), after=killer)
    exit_codes = []
    while 0 not in exit_codes and len(exit_codes) < 6:
        exit_codes.append(await processes.worker("--until-empty").exit_code())
    assert exit_codes[-1] == 0 and set(exit_codes[:-1]) == {-signal.SIGKILL}
    assert await states(killer, child, *healthy) == ["failed", "skipped", "succeeded", "succeeded"]
    assert 2 <= len(journal.pids("start", "killer")) <= 5


async def test_a_busy_or_stopping_worker_is_not_taken_for_dead(queue, processes, journal, url):
    seconds = longer_than_recovery(url)
    calls = {
        "gated_loop": gated_loop(journal, "blocked"),
        "gated": gated(journal, "stopping"),
        "hold_gil": tasks.hold_gil(journal, seconds),
    }
    workers = {name: processes.worker("--tasks", name, "--grace", "100") for name in calls}
    blocked, stopping = await queue.enqueue_many([calls["gated_loop"], calls["gated"]])
    await journal.has("start", count=2)
    workers["gated"].send_signal(signal.SIGTERM)
    holding = await queue.enqueue(calls["hold_gil"])
    await journal.has("start", count=3)

    async with queue.worker():  # ready to take all three over, and not held up by them
        assert await result(await queue.enqueue(echo(1))) == 1
        await asyncio.sleep(seconds)
        journal.open("blocked", "stopping")
        assert await results(blocked, stopping, holding) == [w.pid for w in workers.values()]
    assert len(journal.pids("start")) == 3
    await workers["gated"].succeeds()


@postgres_only  # on SQLite, a process that lives is never taken for dead
async def test_a_superseded_attempt_cannot_write(queue, processes, journal, url):
    job = await queue.enqueue(gated_loop(journal, "a"))
    late = processes.worker()
    await journal.has("start")
    late.send_signal(signal.SIGSTOP)
    await queue.close()
    await sever_workers(url)
    journal.open("a")
    rescuer = processes.worker()
    assert await result(job) == rescuer.pid
    ending = await job.info()

    late.send_signal(signal.SIGCONT)
    await journal.has("end", "a", count=2)
    late.send_signal(signal.SIGTERM)
    assert await late.exit_code() == 0
    assert await job.info() == ending
    assert [await queue.count(task=note), await queue.count(task="note_ending")] == [1, 1]


@sqlite_only
async def test_a_forked_child_does_not_keep_a_dead_worker_alive(queue, processes, journal):
    job = await queue.enqueue(gated(journal, "a"))
    parent = processes.script("""
        import time

        async def main():
            async with queue.worker():
                await journal.has("start")
                if os.fork() == 0:
                    time.sleep(100)
                os._exit(0)

        asyncio.run(main())
    """)
    await parent.exit_code()
    journal.open("a")
    rescuer = processes.worker()
    assert await result(job) == rescuer.pid


async def test_two_kills_from_outside_do_not_make_jobs_run_one_at_a_time(queue, gate):
    async def take_for_dead(tx):
        await crash_recovery.leave(
            tx, await tx.value("SELECT token FROM asyncq_workers"), [], {}, "crashed"
        )

    await queue.enqueue_many(map(gate.task(), range(5)))
    async with queue.worker(grace=0):
        for kills in (1, 2):
            await gate.has_started(5 * kills)
            await store_of(queue).write(take_for_dead)
        await gate.has_started(15)


@sqlite_only
@pytest.mark.parametrize("state", ["blocked", "frozen"])
async def test_deleting_the_side_folder_causes_no_overlap(queue, processes, journal, url, state):
    job = await queue.enqueue(gated_loop(journal, "a"))
    first = processes.worker()
    await journal.has("start")
    if state == "frozen":
        await silence_workers(queue, first)
    await queue.close()
    for folder in filter(Path.is_dir, list(Path(url).parent.iterdir())):
        shutil.rmtree(folder, ignore_errors=True)
    async with queue.worker():
        await results(await queue.enqueue(echo(), delay=1.2))  # time for two looks at the others
        first.send_signal(signal.SIGCONT)
        journal.open("a")
        assert await result(job) == first.pid
    assert journal.events("a") == ["start", "end"]
