"""A URL that names several hosts leads to the writable one."""

import asyncio
import socket

import pytest

from asyncq import Queue, StoreUnavailable
from asyncq.store.location import locate
from asyncq.store.postgres.connections import connect
from tests.support.command_line import CommandLine
from tests.support.handlers import Gate
from tests.support.network import Proxy
from tests.support.postgres import free_port
from tests.support.servers import OwnServer, has_workers
from tests.support.standby import Standby
from tests.support.tasks import echo
from tests.support.waiting import drain, outcome, reaches, result, until

# Tests of the order of hosts lengthen it, so that a slow machine does not run out of it.
HEAD_START = "asyncq.store.postgres.hosts._HEAD_START"


@pytest.fixture(scope="module")
def primary():
    with OwnServer() as server:
        asyncio.run(count(server.url()))
        yield server


@pytest.fixture(scope="module")
def standby(primary):
    with Standby(primary) as server:
        yield server


@pytest.fixture
def silent():
    """A host that accepts connections, and says nothing."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


def url_of(*ports):
    return f"postgresql://postgres@{','.join(f'127.0.0.1:{port}' for port in ports)}/postgres"


async def count(url):
    async with Queue(url) as queue:
        return await queue.count()


async def port_reached(url):
    connection = await connect(locate(url))
    try:
        return await connection.fetchval("SELECT inet_server_port()")
    finally:
        await connection.close()


@pytest.mark.parametrize(
    ("form", "variables"),
    [
        ("127.0.0.1:{0},127.0.0.1:{1}/postgres", {}),
        ("/postgres?host=127.0.0.1,127.0.0.1&port={0},{1}", {}),
        ("/postgres?host=127.0.0.1:{1}&host=127.0.0.1:{0}", {}),
        ("/postgres", {"PGHOST": "127.0.0.1,127.0.0.1", "PGPORT": "{0},{1}"}),
    ],
)
async def test_a_standby_is_passed_over(primary, standby, form, variables, monkeypatch):
    monkeypatch.setattr("asyncq.store.batching.PATIENCE", 5)
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(standby.port, primary.port))
    async with Queue(f"postgresql://postgres@{form.format(standby.port, primary.port)}") as queue:
        queue.include(echo)
        job = await queue.enqueue(echo(1))
        async with queue.worker():
            assert await result(job) == 1
            monkeypatch.undo()
            await has_workers(primary.url(), 1)


@pytest.mark.parametrize("wanted", ["any", "standby", "read-only", "prefer-standby", "primary"])
async def test_target_session_attrs_is_obeyed(primary, standby, wanted, monkeypatch):
    monkeypatch.setattr(HEAD_START, 5)
    ports = [standby.port, primary.port]
    if wanted not in ("any", "primary"):
        ports.reverse()
    url = f"{url_of(*ports)}?target_session_attrs={wanted}"
    assert await port_reached(url) == (primary if wanted == "primary" else standby).port


async def test_a_standby_can_be_read_only_if_it_is_named_alone(standby, monkeypatch):
    monkeypatch.setattr("asyncq.store.batching.PATIENCE", 0)
    await CommandLine(standby.url())("status")
    with pytest.raises(StoreUnavailable):
        await count(url_of(standby.port, free_port()))


async def test_a_silent_host_is_tried_only_once(primary, silent, monkeypatch):
    url = url_of(silent.getsockname()[1], primary.port)
    assert await port_reached(url) == primary.port
    monkeypatch.setattr(HEAD_START, 5)
    async with Queue(url) as queue:
        queue.include(echo)
        await queue.enqueue(echo(1))
        await drain(queue)
    silent.setblocking(False)
    silent.accept()[0].close()
    with pytest.raises(BlockingIOError):
        silent.accept()


async def test_a_host_that_is_down_does_not_hide_one_that_is_out_of_reach(silent, monkeypatch):
    monkeypatch.setattr("asyncq.store.postgres.connections._CONNECT_TIMEOUT", 0.7)
    with pytest.raises(TimeoutError):  # a refusal would let a worker keep its jobs
        await port_reached(url_of(free_port(), silent.getsockname()[1]))


async def test_a_running_job_outlasts_a_failover_beside_a_silent_host(silent):
    with OwnServer() as old, Standby(old) as new:
        url = url_of(silent.getsockname()[1], new.port, old.port)
        async with Queue(url) as queue:
            gate = Gate(queue)
            job = await queue.enqueue(gate.task()())
            async with queue.worker():
                await reaches(job, "running")
                await asyncio.to_thread(old.stop)  # which sends the standby all that it has
                await asyncio.to_thread(new.promote)
                await has_workers(new.url(), 1)
                gate.open(0)
                await result(job)
            assert await outcome(job) == ("succeeded", 1)
        assert await port_reached(url) == new.port


async def test_a_worker_whose_one_host_becomes_a_standby_gives_up_its_jobs(
    primary, standby, monkeypatch
):
    monkeypatch.setattr("asyncq.store.postgres.presence.GIVE_UP_AFTER", 1)
    started, stopped = asyncio.Event(), asyncio.Event()
    async with Proxy(primary.url()) as proxy, Queue(proxy.url) as queue:

        @queue.task
        async def hold() -> None:
            started.set()
            try:
                await asyncio.Event().wait()
            finally:
                stopped.set()

        job = await queue.enqueue(hold())
        async with queue.worker(grace=0):
            await started.wait()
            await lead_to(proxy, standby)
            await until(stopped.is_set)
            await lead_to(proxy, primary)
            await job.cancel()
            await reaches(job, "cancelled")


async def lead_to(proxy, server):
    proxy.close()
    proxy._target = server.url()
    await proxy.open()
