"""OpenTelemetry spans, and the labels on log records."""

import json
import logging

import pytest

from tests.support.stores import sqlite_only
from tests.support.waiting import drain

log = logging.getLogger("application")


async def test_a_trace_runs_from_the_request_into_each_attempt(processes):
    program = processes.python("-m", "tests.support.traced")
    assert await program.exit_code() == 0
    assert "secret-session" not in program.output
    spans = json.loads(program.output.splitlines()[-1])
    by_id = {span["context"]["span_id"]: span for span in spans}

    def named(name):
        return [span for span in spans if span["name"] == name]

    def ancestors(span):
        parent = by_id.get(span["parent_id"])
        return [parent["name"], *ancestors(parent)] if parent else []

    [send], [failed, passed] = named("send flaky"), named("process flaky")
    assert ancestors(failed) == ancestors(passed) == ["send flaky", "request"]
    assert (send["kind"], passed["kind"]) == ("SpanKind.PRODUCER", "SpanKind.CONSUMER")
    assert passed["attributes"] == {
        "messaging.system": "asyncq",
        "messaging.operation.name": "process",
        "messaging.operation.type": "process",
        "messaging.destination.name": "flaky",
        "messaging.message.id": "2",
        "asyncq.attempt": 2,
    }
    assert [span["status"]["status_code"] for span in (failed, passed)] == ["ERROR", "UNSET"]
    assert failed["attributes"]["error.type"] == "ValueError"

    # A follow-up stays in the trace, and so do a thread's own spans.
    assert ancestors(*named("inside"))[0] == "process threaded"
    assert ancestors(*named("inside"))[-3:] == ["process flaky", "send flaky", "request"]

    [batch], attempts = named("send sleepy"), named("process sleepy")
    assert batch["attributes"]["messaging.batch.message_count"] == 2
    assert [span["status"]["status_code"] for span in attempts] == ["UNSET"] * 3  # one snoozed
    assert all(ancestors(span) == ["send sleepy", "batch"] for span in attempts)

    assert ancestors(*named("process plain")) == []

    assert ancestors(*named("process step")) == ["phase", "process flow", "send flow"]
    assert named("process flow")[-1]["attributes"]["error.type"] == "ValueError"


@sqlite_only
@pytest.mark.parametrize(
    "imports", ["", "import opentelemetry.trace"], ids=["unused", "no provider"]
)
async def test_tracing_is_off_until_somebody_listens(processes, imports):
    output = await processes.script(f"""
        {imports}
        before = set(sys.modules)
        async def main():
            async with queue:
                await queue.enqueue(echo())
                await queue.worker().run(until_empty=True)
        asyncio.run(main())
        from asyncq.tasks import tracing
        print(tracing.is_tracing(), [m for m in set(sys.modules) - before if "opentelemetry" in m])
    """).succeeds()
    assert output == "False []\n"


async def test_log_records_carry_the_jobs_id_and_task(queue, caplog):
    @queue.task(retries=0)
    async def failing() -> None:
        log.warning("async")
        raise ValueError

    @queue.task
    def threaded() -> None:
        log.warning("thread")

    first, second = await queue.enqueue_many([failing(), threaded()])
    await drain(queue)
    log.warning("outside")
    labels = {r.getMessage().split()[0]: (r.asyncq_job_id, r.asyncq_task) for r in caplog.records}
    assert labels["async"] == labels["Job"] == (first.id, "failing")
    assert labels["thread"] == (second.id, "threaded")
    assert labels["outside"] == (None, None)


@sqlite_only
async def test_log_records_in_a_tasks_own_process_carry_them_too(processes, tmp_path):
    (tmp_path / "logged.py").write_text("""
import logging
from asyncq import Queue

queue = Queue()

@queue.task(executor="process")
def crunch() -> list[object]:
    record = logging.getLogger("app").makeRecord("app", logging.INFO, "", 0, "", (), None)
    return [getattr(record, name, None) for name in ("asyncq_job_id", "asyncq_task")]
""")
    source = """
import asyncio
from logged import crunch, queue

async def main():
    async with queue, queue.worker():
        print(await (await queue.enqueue(crunch())).result())

asyncio.run(main())
"""
    assert await processes.python("-c", source, cwd=tmp_path).succeeds() == "[1, 'crunch']\n"
