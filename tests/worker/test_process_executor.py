"""Tasks with executor="process"."""

import signal
from datetime import date

from tests.support.processes import is_alive
from tests.support.tasks import echo, endless_process, gated_process, next_day, troubled_process
from tests.support.waiting import outcome, reaches, result, state, until


async def test_a_job_runs_in_a_child_with_its_types_and_context(queue, processes):
    job = await queue.enqueue(next_day(date(2030, 1, 31)))
    worker = processes.worker("--until-empty")
    assert "printed by the child" in await worker.succeeds()
    day, job_id, pid = await result(job)
    assert (day, job_id) == (date(2030, 2, 1), job.id)
    assert pid != worker.pid
    assert [info.result for info in await queue.jobs(task=echo)] == ["follow-up"]


async def test_trouble_in_the_child_ends_only_its_own_attempt(queue, processes):
    troubles = ["raise", "fail", "die", "snooze"]
    raised, failed, died, snoozed = await queue.enqueue_many(map(troubled_process, troubles))
    worker = processes.worker("--concurrency", "1")
    assert "lost" in (await reaches(raised, "failed")).error
    assert "no use" in (await reaches(failed, "failed")).error
    assert (await reaches(died, "failed")).error
    await reaches(snoozed, "scheduled")
    assert await outcome(snoozed) == ("scheduled", 0)
    assert await result(await queue.enqueue(echo(1))) == 1
    assert worker.poll() is None


async def test_the_child_is_killed_on_cancel_and_on_timeout(queue, processes, journal):
    cancelled, timed_out = await queue.enqueue_many(
        [gated_process(journal, "a"), endless_process(journal)]
    )
    processes.worker()
    await journal.has("start", "a")
    await cancelled.cancel()
    await reaches(cancelled, "cancelled")
    assert "time" in (await reaches(timed_out, "failed")).error.lower()
    assert not any(map(is_alive, journal.pids("start")))


async def test_the_child_is_killed_at_shutdown_and_its_job_put_back(queue, processes, journal):
    job = await queue.enqueue(gated_process(journal, "a"))
    worker = processes.worker("--grace", "0")
    (child,) = await journal.has("start")
    worker.send_signal(signal.SIGTERM)
    await worker.succeeds()
    assert not is_alive(child)
    assert await outcome(job) == ("ready", 0)


async def test_the_child_does_not_outlive_a_killed_worker(queue, processes, journal):
    job = await queue.enqueue(gated_process(journal, "a"))
    worker = processes.worker()
    (child,) = await journal.has("start")
    worker.kill()
    await until(lambda: not is_alive(child))
    assert await state(job) != "succeeded"
