"""Workflows whose workers die, or stop."""

import signal

import pytest

from tests.support import tasks
from tests.support.stores import sqlite_only
from tests.support.waiting import outcome, result, state


async def test_a_workflow_goes_on_after_its_worker_is_killed(queue, processes, journal):
    job = await queue.enqueue(tasks.around_gate(journal))
    victim = processes.worker()
    await journal.has("start", "step")
    victim.kill()
    await victim.exit_code()
    journal.open("step")
    rescuer = await processes.ready_worker()
    assert await result(job) == rescuer.pid
    assert await outcome(job) == ("succeeded", 1)
    assert journal.events("before") == journal.events("after") == ["note"]


async def test_a_stopping_worker_stores_the_step_that_ends_within_its_grace(
    queue, processes, journal
):
    job = await queue.enqueue(tasks.around_gate(journal))
    first = processes.worker("--grace", "60")
    await journal.has("start", "step")
    first.send_signal(signal.SIGTERM)
    journal.open("step")
    await first.succeeds()
    await processes.worker("--until-empty").succeeds()
    assert await result(job) == first.pid
    assert journal.events("step") == ["start", "end"]


@sqlite_only  # each recovery takes seconds on PostgreSQL
@pytest.mark.parametrize(
    ("killer", "ending"), [(tasks.deadly_body, "failed"), (tasks.deadly_step, "succeeded")]
)
async def test_only_what_kills_the_worker_is_blamed(queue, processes, journal, killer, ending):
    job, healthy = await queue.enqueue_many([killer(journal), tasks.around_gate(journal)])
    journal.open("step")
    exit_codes = []
    while 0 not in exit_codes and len(exit_codes) < 8:
        exit_codes.append(await processes.worker("--until-empty").exit_code())
    info = await job.info()
    assert (info.state, await state(healthy)) == (ending, "succeeded")
    assert "crashed 5 times" in (info.error or info.result)
