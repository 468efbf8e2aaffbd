"""`asyncq status` and `asyncq check`."""

import asyncio
import json
import os
import pty
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner

import asyncq.testing
from asyncq import Overview, Rate
from asyncq.cli import main
from tests.support.operating import silence_workers
from tests.support.stores import sqlite_only
from tests.support.tasks import echo, gated
from tests.support.waiting import DEADLINE, drain, until


@pytest.fixture
def cli(url):
    def run(*arguments):
        command = [*arguments, "--url", url]
        return asyncio.to_thread(CliRunner().invoke, main, command, catch_exceptions=False)

    return run


def row(output, first):
    return next(line.split() for line in output.splitlines() if line.startswith(first))


async def test_status_shows_counts_waits_limits_and_pauses(queue, cli):
    @queue.task(rate=Rate.every(3600, burst=7))
    async def mail() -> None: ...

    await queue.enqueue_many(mail() for _ in range(6))
    await drain(queue)
    await queue.pause(mail)
    await queue.enqueue_many(mail() for _ in range(1200))
    output = (await cli("status")).stdout
    assert row(output, "Task")[1:5] == ["Ready", "Running", "Succeeded", "Failed"]
    assert row(output, "mail")[1:5] == ["1,200", "0", "6", "0"]
    assert row(output, "mail")[-3:] in (["ms", "0.1", "paused"], ["s", "0.1", "paused"])
    assert "1 per 3600 s, burst 7" in output and "6 of 7 spent" in output
    assert "No worker is running" in output
    overview = Overview.model_validate_json((await cli("status", "--json")).stdout)
    assert overview.count("ready") == 1200


@sqlite_only
@pytest.mark.parametrize("command", ["status", "status --json", "check --max-wait 0"])
async def test_a_tasks_name_stays_text(queue, cli, command):
    @queue.task(name="[bold]a\x1b[2J\x9b\n" + "z" * 300)
    async def odd() -> None: ...

    await queue.enqueue(odd())
    output = (await cli(*command.split())).output
    assert "[bold]a\\" in output and "z" * 300 in output
    assert "\x1b" not in output and "\x9b" not in output


@pytest.mark.parametrize("command", ["status", "check", "dashboard"])
async def test_a_missing_store_is_an_error_and_is_not_created(processes, command):
    for _ in range(2):
        process = processes.python("-m", "asyncq", command)
        assert await process.exit_code() == 1
        [line] = process.output.splitlines()
        assert "no asyncq store" in line


async def test_both_commands_mark_a_worker_that_stopped_answering(queue, cli, processes, journal):
    await queue.enqueue(gated(journal, "a"))
    worker = processes.worker()
    await journal.has("start")
    healthy = await cli("check", "--min-workers", "1")
    assert (healthy.exit_code, healthy.stdout) == (0, "OK: 1 worker, 0 jobs ready.\n")
    await silence_workers(queue, worker)
    lines = (await cli("status")).stdout.splitlines()
    assert any(f" {worker.pid} " in line and "not answering" in line for line in lines)
    sick = await cli("check")
    assert sick.exit_code == 1 and f"pid {worker.pid}" in sick.stderr


async def test_check_fails_on_too_few_workers_or_a_long_wait(queue, cli):
    queue.include(echo)
    await queue.enqueue(echo())
    assert (await cli("check", "--max-wait", "1h")).exit_code == 0
    for option, value in (("--min-workers", "1"), ("--max-wait", "0")):
        failed = await cli("check", option, value)
        assert failed.exit_code == 1 and option in failed.stderr


async def test_check_fails_on_stranded_jobs_unless_they_are_paused(queue, cli, url):
    queue.include(echo)
    async with asyncq.testing.sandbox(queue, datetime.now(UTC) - timedelta(hours=2), url=url):
        await queue.enqueue(echo())
    failed = await cli("check")
    assert failed.exit_code == 1 and "2 h, and no live worker" in failed.stderr
    await queue.pause(echo)
    assert (await cli("check")).exit_code == 0


@sqlite_only
async def test_watch_follows_the_store_until_ctrl_c(queue, processes):
    await queue.enqueue(echo())
    watcher = processes.python("-m", "asyncq", "status", "--watch", "--json")

    def ready():
        readings = map(json.loads, watcher.output.split("\n")[:-1])
        return [reading["tasks"][0]["counts"]["ready"] for reading in readings]

    await until(lambda: 1 in ready())
    await queue.enqueue(echo())
    await until(lambda: 2 in ready())
    watcher.send_signal(signal.SIGINT)
    await watcher.succeeds()


@sqlite_only
async def test_watch_redraws_a_terminal_and_gives_the_cursor_back(queue, url):
    await queue.pause("mail")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "asyncq", "status", "--watch", "--url", url]
    with subprocess.Popen(command, stdout=theirs, env=os.environ | {"TERM": "xterm"}) as watcher:
        try:
            seen = b""
            while seen.count(b"paused") < 2:
                seen += os.read(ours, 4096)
            assert b"\x1b[2K" in seen  # erases a line
            watcher.send_signal(signal.SIGINT)
            while b"\x1b[?25h" not in seen:
                seen += os.read(ours, 4096)
            assert watcher.wait(DEADLINE) == 0
        finally:
            watcher.kill()
            os.close(ours)
            os.close(theirs)
