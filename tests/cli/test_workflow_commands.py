"""`asyncq send`, and what `show`, `jobs` and `retry` do for workflows."""

import asyncio
import json
import sys

import pytest

from asyncq import Fail, Signal, current_job
from tests.support.command_line import CommandLine
from tests.support.waiting import drain, result

note = Signal("note", str)
APP = """
from datetime import date
from asyncq import Queue, Signal
queue, day = Queue(), Signal("day", date)
"""


@pytest.fixture
def cli(url):
    return CommandLine(url)


@pytest.fixture
async def job(queue):
    @queue.task
    async def check(text: str) -> str:
        if text == "bad":
            raise Fail("It is bad.")
        return text

    @queue.workflow
    async def review() -> str:
        await asyncio.gather(*(check(str(n)) for n in range(60)))
        return await check(await current_job().wait(note, timeout=3600))

    job = await queue.enqueue(review())
    await drain(queue)
    return job


async def test_show_prints_the_history_and_what_it_waits_for(cli, job):
    shown = await cli("show", job.id)
    assert "Reason     waiting for signal 'note' until" in shown
    assert shown.splitlines()[-2].split()[:5] == ["60", "signal", "note", "waiting", "until"]
    assert (shown.count(" step "), "11 earlier" in shown) == (49, True)
    assert (await cli("show", job.id, "--all")).count(" step ") == 60
    history = json.loads(await cli("show", job.id, "--json"))["history"]
    steps = json.loads(await cli("jobs", "--workflow", job.id, "--json"))
    assert [step["id"] for step in reversed(steps)] == [entry["job_id"] for entry in history[:60]]
    assert f"Workflow   {job.id}" in await cli("show", steps[0]["id"])


async def test_send_and_retry_from_a_step(cli, queue, job):
    assert "waits only for: note" in await cli("send", job.id, "\x1bnot", '"good"')
    assert "not valid JSON" in await cli.error("send", job.id, "note", "bad")
    assert "no job 999" in await cli.error("send", 999, "note")
    assert await cli("send", job.id, "note", '"bad"') == f"Sent note to workflow {job.id}.\n"
    await drain(queue)
    assert "has finished" in await cli.error("send", job.id, "note", '"good"')
    assert "one workflow" in await cli.error("retry", "--state", "failed", "--from-step", 0)
    assert "only 62 entries" in await cli.error("retry", job.id, "--from-step", 63)
    await cli("retry", job.id, "--from-step", 60)
    assert len(await job.history()) == 60


async def test_send_can_check_against_the_application(cli, queue, job, tmp_path, monkeypatch):
    (tmp_path / "signals_app.py").write_text(APP)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setitem(sys.modules, "signals_app", None)
    monkeypatch.delitem(sys.modules, "signals_app")
    app = ("--app", "signals_app:queue")
    assert "no signal 'dya'" in await cli.error("send", job.id, "dya", *app)
    assert "valid date" in await cli.error("send", job.id, "day", '"soon"', *app)
    await cli("send", job.id, "day", '"2030-01-31"', *app)
    await cli("send", job.id, "note", '"good"')
    await drain(queue)
    assert await result(job) == "good"
