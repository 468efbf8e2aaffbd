"""The commands that list, show and change jobs, and what all commands have in common."""

import json
import os
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from asyncq import JobInfo, current_job
from tests.support.command_line import CommandLine
from tests.support.postgres import free_port
from tests.support.stores import is_postgres, postgres_connection, sqlite_only
from tests.support.waiting import drain, state, states

SESSION = "cookie-5f2c9e"
HOSTILE = "\x1b]0;title\x07\x9b2J\r\u202e[bold]:smile:"


@pytest.fixture
def cli(url):
    return CommandLine(url)


@pytest.fixture
def work(queue):
    @queue.task(retries=1, backoff=0)
    async def work(text: str = "", fail: bool = False) -> str:
        current_job().progress(0.5, text or None)
        if fail:
            raise RuntimeError(f"{text} broke in {current_job().session}")
        return text

    return work


@pytest.fixture
async def family(queue, work):
    """A job that succeeded, its child that failed, and its grandchild that was skipped."""
    jobs = await queue.chain([work("first"), work("second", fail=True), work("third")])
    await drain(queue)
    return jobs


async def listed(cli, *options):
    return [job["id"] for job in json.loads(await cli("jobs", "--json", *options))]


async def test_jobs_filters_and_pages(cli, queue, work, family):
    await queue.enqueue(work(), group="acme", session=SESSION, delay=3600)
    assert await listed(cli) == [4, 3, 2, 1]
    assert await listed(cli, "--state", "failed", "--state", "skipped") == [3, 2]
    for option in (["--group", "acme"], ["--session", SESSION], ["--unfinished"]):
        assert await listed(cli, *option) == [4]
    assert await listed(cli, "--task", "other") == []
    assert await listed(cli, "--task", "work", "--limit", 2, "--before", 4) == [3, 2]
    page = await cli.run("jobs", "--limit", 3)
    _, later, _, failed = page.stdout.splitlines()
    assert later.split()[:5] == ["4", "work", "scheduled", "0", "acme"] and "scheduled for" in later
    assert "RuntimeError: second broke" in failed
    assert "--before 2" in page.stderr


async def test_json_is_the_job_info(cli, family):
    infos = [await job.info() for job in reversed(family)]
    assert [JobInfo(**job) for job in json.loads(await cli("jobs", "--json"))] == infos
    assert JobInfo.model_validate_json(await cli("show", 2, "--json")) == infos[1]


async def test_show_tells_the_whole_story(cli, queue, work, family):
    shown = await cli("show", 2)
    assert '{"text": "second", "fail": true}' in shown
    assert "Parents\n  1  work  succeeded" in shown and "Children\n  3  work  skipped" in shown
    assert "Attempt 1 failed" in shown and "Attempt 2 failed" in shown
    assert shown.count("Traceback (most recent call last)") == 2
    assert 'Result     "first"' in await cli("show", 1)
    parent = await queue.enqueue(work())
    await queue.enqueue_many([work() for _ in range(60)], after=parent)
    assert "waiting for job 4" in await cli("show", 5)
    assert "54  work  waiting\n  and more" in await cli("show", 4)


async def test_no_output_has_a_session_id_or_a_control_code(cli, queue, work):
    await queue.enqueue(work(HOSTILE, fail=True), session=SESSION, group=HOSTILE)
    await drain(queue)
    for command in (
        *(["jobs"], ["jobs", "--json"], ["jobs", "--session", SESSION]),
        *(["show", 1], ["show", 1, "--json"], ["pause", HOSTILE]),
    ):
        output = (await cli.run(*command)).output
        assert "[bold]:smile:" in output
        assert SESSION not in output and output.replace("\n", "").isprintable()
    assert await cli("delete", "--session", SESSION, input="y\n") == (
        "Delete 1 job? [y/N]: y\nDeleted 1 job.\n"
    )


async def test_changes_by_id(cli, family):
    assert "retry its parents first" in await cli.error("retry", 3)
    assert "it is succeeded" in await cli.error("retry", 1)
    assert "still needs it" in await cli.error("delete", 2)
    assert "no job 99" in await cli.error("retry", 2, 99)
    assert await states(*family) == ["succeeded", "failed", "skipped"]
    assert await cli("retry", 3, 2) == "Retried job 2.\nRetried job 3.\n"
    assert "it is ready" in await cli.error("delete", 2)
    assert await cli("cancel", 2, 3) == "Cancelled job 3.\nCancelled job 2.\n"
    assert await states(*family) == ["succeeded", "cancelled", "cancelled"]
    await cli("delete", 1, 2, 3)
    assert await listed(cli) == []


async def test_a_change_by_filter_states_its_count_and_asks(cli, queue, work, family):
    waiting = await queue.enqueue_many([work(), work()])
    for answer in ("n\n", ""):
        declined = await cli.run("cancel", "--task", "work", input=answer)
        assert declined.exit_code != 0 and "Cancel 2 jobs?" in declined.output
    assert await states(*waiting) == ["ready", "ready"]
    assert "Cancelled 2 jobs." in await cli("cancel", "--task", "work", input="y\n")
    assert await cli("cancel", "--task", "work") == "Cancelled 0 jobs.\n"
    assert "Left 1 job" in await cli("delete", "--state", "failed", "--yes")
    assert await cli("retry", "--task", "work", "--yes") == "Retried 4 jobs.\n"
    assert await cli("delete", "--task", "work", "--unfinished", "-y") == "Deleted 0 jobs.\n"


async def test_pause_and_resume(cli, queue, work):
    job = await queue.enqueue(work())
    assert await cli("pause", "work") == "Paused work, with 1 job to do.\n"
    await drain(queue)
    assert "paused" in (await job.info()).reason
    await cli("resume", "work")
    await drain(queue)
    assert await state(job) == "succeeded"
    assert "check its spelling" in await cli("pause", "wrok")


async def test_prune_spares_recent_and_failed_jobs(cli, queue, work):
    await queue.enqueue_many([work(), work(fail=True)])
    await drain(queue)
    assert await cli("prune") == await cli("prune", "--keep", "1h") == "Pruned 0 jobs.\n"
    assert await cli("prune", "--keep", "0") == "Pruned 1 job.\n"
    assert await listed(cli) == [2]


@sqlite_only
@pytest.mark.parametrize(
    ("command", "named"),
    [
        (["show", "seven"], "seven"),
        (["show", 2**63], "range"),
        (["jobs", "--state", "fialed"], "failed"),
        (["jobs", "--sate", "failed"], "--state"),
        (["delete"], "filter"),
        (["delete", 1, "--task", "work"], "either"),
        (["delete", "--group", "", "--yes"], "empty"),
        (["delete", "--state", "done", "--yes"], "succeeded"),
        (["prune", "--keep", "a week"], "7d"),
        (["prune", "--keep", "-1"], "keep"),
        (["jobs", "--url", "mysql://host/db"], "postgresql://"),
        (["--url", "other.db", "worker", "app:queue"], "$ASYNCQ_URL"),
    ],
)
async def test_a_mistake_gets_one_line(cli, family, command, named):
    assert named in await cli.error(*command)
    assert await listed(cli) == [3, 2, 1]


async def test_the_url_may_come_before_or_after_the_command(url, family, tmp_path):
    cli = CommandLine(str(tmp_path / "elsewhere.db"))
    assert await cli("--url", url, "show", 1) == await cli("show", 1, "--url", url)


async def test_no_command_creates_the_store(cli, url, tmp_path):
    for command in (["jobs"], ["show", 1], ["retry", 1], ["pause", "work"], ["prune"]):
        assert "no asyncq store" in await cli.error(*command)
    if is_postgres(url):
        async with postgres_connection(url) as connection:
            assert await connection.fetch("SELECT * FROM pg_stat_user_tables") == []
    else:
        assert list((tmp_path / "store").iterdir()) == []


async def test_an_unreachable_server_is_named_without_its_password():
    url = f"postgresql://me:hunter2@127.0.0.1:{free_port()}/jobs"
    error = await CommandLine(url).error("jobs")
    assert f"127.0.0.1:{urlsplit(url).port}/jobs" in error and "hunter2" not in error


@sqlite_only
@pytest.mark.parametrize("command", [["jobs"], ["show", "2"], ["--help"]])
def test_a_closed_pipe_is_no_error(url, family, command):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing) as pipe:
        arguments = [sys.executable, "-m", "asyncq", "--url", url, *command]
        ended = subprocess.run(arguments, stdout=pipe, stderr=subprocess.PIPE)
    assert (ended.returncode, ended.stderr) == (0, b"")


@sqlite_only
async def test_text_that_the_locale_lacks_is_escaped(queue, work, processes):
    await queue.enqueue(work("日本"))
    processes.environment["PYTHONIOENCODING"] = "latin-1"
    assert r"\u65e5\u672c" in await processes.python("-m", "asyncq", "jobs").succeeds()


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "asyncq", "--help"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.split()[-1] for line in log.splitlines()}
    assert "click" in imported
    assert not imported & {"pydantic", "rich", "asyncio", "asyncpg", "starlette"}
