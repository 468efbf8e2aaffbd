"""The commands that steer a running queue, and what `asyncq status` shows of that."""

import json
import sys
from datetime import UTC, datetime, timedelta
from types import ModuleType

import pytest

from asyncq import Concurrency, Fail, Rate
from tests.support.command_line import CommandLine
from tests.support.stores import sqlite_only
from tests.support.waiting import drain, states

HOSTILE = "[bold]a\x1b[2J\x9b\nb"
SET = ("schedules", "set", "myapp:queue")


@pytest.fixture
def work(queue):
    @queue.task(
        rate=Rate(1000, burst=1000, name="llm", key="n"), concurrency=Concurrency(9, name="pool")
    )
    async def work(n: int = 0) -> None:
        if n < 0:
            raise Fail(f"{n} is negative")

    return work


@pytest.fixture
async def cli(url, queue, work, monkeypatch):
    """The command, with the test's queue as myapp:queue, on a store where a worker has run."""
    app = ModuleType("myapp")
    app.queue = queue
    monkeypatch.setitem(sys.modules, "myapp", app)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    await drain(queue)
    return CommandLine(url)


async def settings(queue):
    return sorted(each.summary for each in (await queue.overview()).settings)


async def test_limit_resizes_and_lifts(cli, queue):
    said = await cli("limit", "llm", "--rate", "500000/60s", "--burst", 7, "--key", 3)
    assert said == "Set llm for key 3 to 500000 per 60 s, burst 7.\n"
    assert await cli("limit", "pool", "--concurrency", 4) == "Set pool to 4 at once.\n"
    expected = [
        "the concurrency 'pool' is set to 4 at once",
        "the rate 'llm' for key '3' is set to 500000 per 60 s, burst 7",
    ]
    assert await settings(queue) == expected
    assert set(expected) < set((await cli("status")).splitlines())
    await cli("limit", "llm", "--lift", "--key", 3)
    await cli("limit", "pool", "--lift")
    assert await settings(queue) == []
    assert "llm, pool" in await cli.error("limit", "lmm", "--lift")
    assert "is a Rate" in await cli.error("limit", "llm", "--concurrency", 1)


async def test_throttle_and_weight(cli, queue, work):
    await queue.enqueue(work(), group="acme")
    said = await cli("throttle", "--group", "acme", "--rate", "5/m", "--concurrency", 2)
    assert said == "Throttled group acme to 5 per 60 s and 2 at once.\n"
    assert await cli("weight", 2.5, "--task", "work") == "Set the weight of task work to 2.5.\n"
    assert await settings(queue) == [
        "group 'acme' is throttled to 2 at once",
        "group 'acme' is throttled to 5 per 60 s",
        "task 'work' has weight 2.5",
    ]
    await cli("throttle", "--group", "acme")
    await cli("weight", 1, "--task", "work")
    assert await settings(queue) == []
    assert "check its spelling" in await cli("weight", 2, "--group", "acne")


async def test_a_group_or_the_queue_is_paused(cli, queue, work):
    job = await queue.enqueue(work(), group="acme")
    assert await cli("pause", "--group", "acme") == "Paused group acme, with 1 job to do.\n"
    await cli("pause", "--all")
    assert "resume --all" in await cli("status")
    await cli("check", "--max-wait", 0)
    await cli("resume", "--all")
    assert "resume --all" not in await cli("status")
    assert "group 'acme' is paused" in (await job.info()).reason
    await cli("resume", "--group", "acme")
    assert "paused" not in (await job.info()).reason


async def test_a_schedule_is_set_listed_run_paused_and_deleted(cli, queue):
    assert await cli("schedules") == "There are no schedules.\n"
    timing = ("--cron", "0 8 * * *", "--timezone", "Asia/Tokyo")
    await cli(*SET, "daily", "work", "--args", '{"n": 7}', *timing, "--group", "g", "--expires", 60)
    [listed] = json.loads(await cli("schedules", "--json"))
    assert (listed["args"], listed["group"], listed["stored"]) == ({"n": 7}, "g", True)
    assert "23:00:00 UTC" in await cli("schedules")
    said = await cli("schedules", "run", "daily")
    assert await cli("schedules", "run", "daily") == said
    [info] = await queue.jobs()
    assert said == f"Schedule daily runs as job {info.id}.\n" and info.expires_at
    await cli("pause", "--schedule", "daily")
    [row] = [line for line in (await cli("status")).splitlines() if line.startswith("daily")]
    assert row.split()[-3:] == ["store", str(info.id), "paused"]
    await cli("resume", "--schedule", "daily")
    assert "paused" not in await cli("schedules")
    await cli("schedules", "delete", "daily")
    for command in (("schedules", "delete"), ("schedules", "run"), ("pause", "--schedule")):
        assert "no schedule 'daily'" in await cli.error(*command, "daily")


async def test_reschedule(cli, queue, work):
    job, ended = await queue.enqueue_many([work(), work()], delay=3600, priority=3)
    await ended.cancel()
    await cli.error("reschedule", job.id, 999, "--delay", 0)
    assert await states(job) == ["scheduled"]
    await cli("reschedule", job.id, "--at", "2100-01-01T00:00Z", "--priority", 0)
    info = await job.info()
    assert (info.run_at, info.priority) == (datetime(2100, 1, 1, tzinfo=UTC), 0)
    assert "it is cancelled" in await cli.error("reschedule", job.id, ended.id, "--delay", 0)
    assert await states(job) == ["ready"]


async def test_enqueue_takes_an_expiry_and_a_key(cli, queue):
    enqueue = ("enqueue", "myapp:queue", "work")
    once = (*enqueue, "--idempotency-key", "k", "--expires", "2100-01-01T00:00Z")
    assert await cli(*once) == await cli(*once)
    await cli.error(*once, "--args", '{"n": 1}')
    await cli(*enqueue, "--expires", "1h")
    brief, keyed = await queue.jobs()
    assert abs(brief.expires_at - brief.created_at - timedelta(hours=1)) < timedelta(seconds=5)
    assert "Expires    2100-01-01 00:00:00 UTC" in await cli("show", keyed.id)


async def test_filters_by_arguments_error_key_and_time(cli, queue, work):
    async def found(*filters):
        return [job["args"]["n"] for job in json.loads(await cli("jobs", "--json", *filters))]

    await queue.enqueue_many([work(-1), work(-2)])
    await queue.enqueue(work(3), idempotency_key="k")
    await drain(queue)
    assert await found("--args", '{"n": -2}') == [-2]
    assert await found("--error", "-1 is") == [-1]
    assert await found("--idempotency-key", "k") == [3]
    between = ("--created-after", "1h", "--created-before", "2100-01-01T00:00Z")
    assert await found(*between) == [3, -2, -1]
    assert await found("--created-before", "1h") == []
    assert await cli("retry", "--error", "negative", "-y") == "Retried 2 jobs.\n"
    assert await cli("cancel", "--args", '{"n": -1}', "-y") == "Cancelled 1 job.\n"
    assert await cli("delete", "--idempotency-key", "k", "-y") == "Deleted 1 job.\n"


async def test_status_leaves_out_limits_that_a_deploy_has_removed(cli, queue, work, new_queue):
    old = queue.task(name="retired", rate=Rate(5, name="gone"))(lambda: None)
    await queue.enqueue_many([old(), work()])
    await drain(queue)
    await queue.enqueue(old())
    await queue.set_limit("gone", Rate(6))
    await queue.set_limit("pool", Concurrency(6))
    later = new_queue()
    later.task(name="work", rate=Rate(70, name="llm"))(lambda n=0: None)
    async with later.worker():
        output = await cli("status")
    assert "'llm' (70 per 1 s)" in output
    assert "'gone'" not in output and "'pool'" not in output


@sqlite_only
async def test_a_mistake_gets_one_line_that_names_the_fix(cli, queue):
    for command, fix in [
        (("limit", "llm"), "one of --rate"),
        (("limit", "llm", "--rate", "5/s", "--lift"), "one of --rate"),
        *((("limit", "llm", "--rate", bad), "5/s") for bad in ("5", "0/s", "5/0", "nan/s", "5/x")),
        (("throttle", "--task", "work", "--burst", 5), "needs a --rate"),
        (("throttle", "--rate", "5/s"), "--task or --group"),
        (("weight", 2, "--task", "a", "--group", "b"), "--task or --group"),
        (("weight", 0, "--task", "work"), "above 0"),
        (("pause",), "--all"),
        (("resume", "work", "--all"), "--all"),
        (("reschedule", 1), "--delay"),
        (("reschedule", 1, "--delay", 0, "--at", "2100-01-01T00:00Z"), "not both"),
        ((*SET, "s", "work"), "--cron or --every"),
        ((*SET, "s", "wrok", "--every", 5), "did you mean 'work'"),
        ((*SET, "s", "work", "--cron", "soon"), "five fields"),
        ((*SET, "s", "work", "--every", 5, "--expires", "1e300"), "expires"),
        ((*SET, "s", "work", "--every", 5, "--args", "[]"), "not set: --args"),
        (("enqueue", "myapp:queue", "work", "--expires", "soon"), "12h"),
        *((("delete", "--args", bad), "JSON object") for bad in ("{}", "7", "{")),
        (("jobs", "--created-after", "2030-01-01"), "zone"),
        (("jobs", "--created-after", "1e30"), "too long ago"),
    ]:
        assert fix in await cli.error(*command), command
    assert (await settings(queue), await queue.schedules()) == ([], [])


@sqlite_only
async def test_names_stay_text(cli):
    for command in [
        ("limit", "llm", "--rate", "5/s", "--key", HOSTILE),
        ("throttle", "--group", HOSTILE, "--concurrency", 1),
        ("weight", 2, "--task", HOSTILE),
        ("pause", "--group", HOSTILE),
        (*SET, HOSTILE, "work", "--every", "1h", "--group", HOSTILE),
        ("schedules", "run", HOSTILE),
        ("schedules",),
        ("status",),
        ("schedules", "delete", HOSTILE),
    ]:
        output = await cli(*command)
        assert "[bold]a" in output and "\x1b" not in output and "\x9b" not in output, command
