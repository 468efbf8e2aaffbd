"""Open event responses do not hold up uvicorn's shutdown."""

import asyncio
import signal
import socket

import pytest
from uvicorn import Config, Server

from tests.support.postgres import free_port
from tests.support.site import client_of, listening, make_site
from tests.support.stores import sqlite_only
from tests.support.tasks import echo
from tests.support.waiting import until

IN_A_THREAD = """
import signal, threading, uvicorn
from tests.support.site import make_site

server = uvicorn.Server(uvicorn.Config(make_site(), port=int(sys.argv[1])))
signal.signal(signal.SIGTERM, lambda *_: setattr(server, "should_exit", True))
thread = threading.Thread(target=server.run)
thread.start()
while thread.is_alive():
    thread.join(0.05)
"""


@pytest.fixture
def port():
    return str(free_port())


@pytest.fixture
def uvicorn(processes, port):
    command = ("-m", "uvicorn", "--factory", "tests.support.site:make_site", "--port", port)
    return lambda *options: processes.python(*command, *options)


async def ends_cleanly(server, port, stop):
    await until(lambda: "Uvicorn running" in server.output or server.poll() is not None)
    url = f"http://127.0.0.1:{port}"
    async with listening(url, "ann") as ann, listening(url, "bob") as bob:
        if stop:
            server.send_signal(stop)
        else:
            async with client_of(url) as client:
                await client.get("/events")
        await server.exit_code()
        assert await ann.rest() == await bob.rest() == []  # a cut connection would raise
    assert "Application shutdown complete" in server.output
    assert "ERROR" not in server.output and "Traceback" not in server.output


@pytest.mark.parametrize(("stop", "loop"), [(signal.SIGTERM, "asyncio"), (signal.SIGINT, "uvloop")])
async def test_on_a_signal(uvicorn, port, stop, loop):
    await ends_cleanly(uvicorn("--loop", loop), port, stop)


@sqlite_only
async def test_at_the_request_limit(uvicorn, port):
    await ends_cleanly(uvicorn("--limit-max-requests", "1"), port, None)


@sqlite_only
async def test_in_a_thread(processes, port):
    await ends_cleanly(processes.script(IN_A_THREAD, port), port, signal.SIGTERM)


@sqlite_only
@pytest.mark.parametrize("endings", [400, 3000], ids=["buffered", "blocked in a write"])
async def test_with_a_client_that_has_stopped_reading(queue, caplog, endings):
    queue.include(echo)
    await queue.enqueue_many([echo() for _ in range(endings)], session="ann")
    await queue.cancel(session="ann")
    server = Server(Config(make_site(queue), ws="none", log_config=None))
    connections = server.server_state.connections
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.socket() as client:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        client.connect(listener.getsockname())
        client.send(b"GET /events?since=0-0 HTTP/1.1\r\nHost: x\r\nCookie: session=ann\r\n\r\n")
        serving = asyncio.create_task(server.serve([listener]))
        await until(lambda: any(c.transport.get_write_buffer_size() for c in connections))
        server.should_exit = True
        await until(serving.done)
    assert "ERROR" not in caplog.text
