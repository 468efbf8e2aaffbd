"""Prometheus metrics: on the dashboard, on a port, and from `asyncq worker`."""

import signal

import pytest
from prometheus_client import generate_latest

from asyncq import Fail, Queue, Rate, UsageError
from asyncq.metrics import registry_of, serve_metrics
from tests.support.operating import client_of, loopback_client, mounted, parse_metrics, printed_url
from tests.support.stores import sqlite_only
from tests.support.tasks import echo
from tests.support.waiting import drain, result


async def test_depth_waits_outcomes_and_histograms_by_task_alone(queue):
    name = 'a "quoted"\nname\\'

    @queue.task(name=name, rate=Rate(1000, key="customer"))
    async def work(customer: str) -> None:
        if customer == "private-bad":
            raise Fail("no")

    calls = [work("private-1"), work("private-2"), work("private-bad")]
    await queue.enqueue_many(calls, group="private-group", session="private-session")
    await drain(queue)
    await queue.delete(state="succeeded")
    await queue.enqueue(work("private-3"))
    await queue.pause(work)
    async with client_of(mounted(queue)) as client:
        response = await client.get("/ops/metrics")
    assert response.headers["content-type"].startswith("text/plain")
    assert "private" not in response.text
    found = parse_metrics(response.text)
    assert [found["asyncq_jobs", s, name] for s in ("ready", "succeeded", "failed")] == [1, 0, 1]
    assert [found["asyncq_outcomes_total", s, name] for s in ("succeeded", "failed")] == [2, 1]
    assert found["asyncq_oldest_wait_seconds", name] > 0
    assert found["asyncq_task_paused", name] == found["asyncq_store_up",] == 1
    for histogram in ("asyncq_wait_seconds", "asyncq_run_seconds"):
        assert found[f"{histogram}_count", name] == found[f"{histogram}_bucket", "60.0", name] == 3
        assert 0 < found[f"{histogram}_sum", name] < 180


async def test_a_store_that_cannot_be_read_is_reported_as_down(url, caplog):
    async with Queue(url, create=False) as missing:
        text = generate_latest(registry_of(missing)).decode()  # from inside an event loop, too
    assert parse_metrics(text) == {("asyncq_store_up",): 0}
    assert "no asyncq store" in caplog.text


@sqlite_only
async def test_a_port_is_served_for_the_length_of_the_block(queue):
    with serve_metrics(queue, 0) as port:
        async with queue.worker(concurrency=3), loopback_client() as client:
            queue.include(echo)
            await result(await queue.enqueue(echo()))
            found = parse_metrics((await client.get(f"http://127.0.0.1:{port}/metrics")).text)
        assert found["asyncq_slots",] == 3 and found["asyncq_task_workers", "echo"] == 1
        for bad in (port, 70000, "80"):
            with pytest.raises(UsageError, match="etrics"), serve_metrics(queue, bad):
                pass
    with serve_metrics(queue, port) as again:
        assert again == port


@pytest.mark.parametrize("options", [[], ["--processes", "2"]], ids=["alone", "supervised"])
async def test_the_worker_command_serves_metrics(queue, processes, options):
    worker = processes.worker("--metrics-port", "0", *options)
    await result(await queue.enqueue(echo()))
    async with loopback_client() as client:
        response = await client.get(await printed_url(worker))
    assert parse_metrics(response.text)["asyncq_outcomes_total", "succeeded", "echo"] == 1
    worker.send_signal(signal.SIGTERM)
    assert (await worker.succeeds()).count("Metrics are at") == 1
