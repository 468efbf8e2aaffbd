"""`asyncq enqueue`."""

import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, date, datetime
from types import ModuleType

import pytest

from tests.support.command_line import CommandLine
from tests.support.processes import ROOT
from tests.support.stores import sqlite_only
from tests.support.waiting import drain, result

LINES = '{"to": "zoë"}\n{"to": "a\u2028b", "day": "2030-01-31"}\n'
ARGUMENTS = [{"to": "zoë"}, {"to": "a\u2028b", "day": "2030-01-31"}]
FROM_INPUT = ("enqueue", "myapp:queue", "mail", "--from", "-")


@pytest.fixture
def cli(url, queue, monkeypatch):
    """The command, with the test's queue as myapp:queue."""

    @queue.task(unique=True, max_waiting=5)
    async def mail(to: str = "all", day: date | None = None) -> int | None:
        return day and day.year

    app = ModuleType("myapp")
    app.queue = queue
    monkeypatch.setitem(sys.modules, "myapp", app)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    return CommandLine(url)


async def stored(queue):
    return [info.args for info in reversed(await queue.jobs())]


async def test_the_handler_gets_the_arguments_in_its_own_types(cli, queue):
    arguments = json.dumps(ARGUMENTS[1])
    assert await cli("enqueue", "myapp:queue", "mail", "--args", arguments) == "Enqueued job 1.\n"
    await drain(queue)
    assert await result(queue.job(1)) == 2030


async def test_options_reach_the_jobs(cli, queue):
    await cli("enqueue", "myapp:queue", "mail", "--at", "2100-01-01T01:00+01:00")
    await cli(*FROM_INPUT, "--after", 1, "--group", "acme", "--priority", -3, input='{"to": "a"}')
    await cli(*FROM_INPUT, "--delay", "2h", input='{"to": "b"}')
    delayed, child, first = await queue.jobs()
    assert first.run_at == datetime(2100, 1, 1, tzinfo=UTC)
    assert (child.state, child.group, child.priority) == ("waiting", "acme", -3)
    assert (delayed.run_at - delayed.created_at).total_seconds() == 7200


@sqlite_only
@pytest.mark.parametrize(
    "data",
    [
        LINES.encode(),
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.replace("\n", "\r\n").encode(),
        ("\n" + LINES.replace("\n", "\n \t\n")).encode(),
        LINES.rstrip().encode(),
    ],
    ids=["plain", "bom", "utf-16", "crlf", "blank lines", "no last newline"],
)
async def test_the_way_a_file_was_saved_changes_nothing(cli, queue, tmp_path, data):
    (tmp_path / "mails.jsonl").write_bytes(data)
    assert await cli(*FROM_INPUT[:-1], tmp_path / "mails.jsonl") == "Enqueued 2 jobs.\n"
    assert await stored(queue) == ARGUMENTS


@sqlite_only
@pytest.mark.parametrize(
    ("line", "named"),
    [
        (b'{"to": "a",}', "not valid JSON"),
        (b'["a"]', "not a JSON object"),
        (b'{"day": "tomorrow"}', "day"),
        (b'{"cc": "a"}', "cc"),
        (b'{"to": "a", "to": "b"}', "twice"),
        (b'{"to": "zo\xeb"}', "UTF-8"),
        (b"[" * 100_000, "Recursion"),
    ],
    ids=lambda value: value[:20],
)
async def test_a_bad_line_is_named_and_nothing_is_enqueued(cli, queue, line, named):
    error = await cli.error(*FROM_INPUT, input=f"{LINES}\n".encode("utf-8-sig") + line + b"\n{}")
    assert "line 4 " in error and named in error
    assert await stored(queue) == []


async def test_twins_merge_and_a_full_queue_takes_none(cli, queue):
    assert await cli(*FROM_INPUT, input="") == "Enqueued 0 jobs.\n"
    assert (
        await cli(*FROM_INPUT, input=LINES * 2) == "Enqueued 2 jobs; 2 lines merged into twins.\n"
    )
    too_many = "".join(f'{{"to": "{n}"}}\n' for n in range(4))
    assert "max_waiting" in await cli.error(*FROM_INPUT, input=too_many)
    assert await stored(queue) == ARGUMENTS


@sqlite_only
@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["mial"], "did you mean 'mail'"),
        (["mail", "--args", "{'to': 'a'}"], "--args is not valid JSON"),
        (["mail", "--args", ""], "--args is not valid JSON"),
        (["mail", "--args", "{}", "--from", "-"], "not both"),
        (["mail", "--from", "missing.jsonl"], "missing.jsonl"),
        (["mail", "--at", "2030-01-31T09:00"], "zone"),
        (["mail", "--after", 9], "no job 9"),
        (["mail", "--url", "other.db"], "names its own store"),
    ],
)
async def test_a_mistake_gets_one_line(cli, queue, options, named):
    assert named in await cli.error("enqueue", "myapp:queue", *options)
    assert await stored(queue) == []


@sqlite_only
async def test_a_terminal_shows_progress_and_url_chooses_the_store(queue, url, tmp_path):
    screen, terminal = pty.openpty()
    command = ["enqueue", "tests.support.app:queue", "echo", "--from", "-", "--url", url]
    environment = {"ASYNCQ_URL": str(tmp_path / "other.db"), "TERM": "xterm"}
    with subprocess.Popen(
        [sys.executable, "-m", "asyncq", *command],
        env=os.environ | environment | {"ASYNCQ_TEST_JOURNAL": str(tmp_path)},
        cwd=ROOT,
        stdin=subprocess.PIPE,
        stdout=terminal,
        stderr=terminal,
    ) as process:
        os.close(terminal)
        process.stdin.write(b'{"value": 1}\n' * 100)
        process.stdin.close()
        shown = b""
        with open(screen, "rb", buffering=0) as reading, suppress(OSError):  # EIO on Linux
            while chunk := reading.read(4096):
                shown += chunk
    assert b"100%" in shown and b"Enqueued 100 jobs." in shown
    assert await queue.count(task="echo") == 100


@sqlite_only
async def test_a_task_that_runs_as_a_user_takes_a_session(cli, queue):
    queue.task(name="export", as_user=True)(queue.tasks["mail"].fn)
    assert "--session" in await cli.error("enqueue", "myapp:queue", "export")
    await cli("enqueue", "myapp:queue", "export", "--session", "s3cret")
    assert await queue.count(session="s3cret") == 1


@sqlite_only
async def test_a_bad_line_ends_the_process_with_one_line(processes, tmp_path):
    lines = tmp_path / "lines.jsonl"
    lines.write_text('{"value": 1}\nnot JSON\n{"value": 3}\n')
    command = ("enqueue", "tests.support.app:queue", "echo", "--from", str(lines))
    process = processes.python("-m", "asyncq", *command)
    assert await process.exit_code() == 1
    (message,) = process.output.splitlines()
    assert "line 2 is not valid JSON" in message
