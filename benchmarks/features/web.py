"""Inside a web app: events, sessions, and what an enqueue adds to a request."""

import asyncio
import random
import time
from functools import partial
from statistics import median

import uvicorn
from fastapi import FastAPI

from benchmarks import timing
from benchmarks.features import app, kit
from benchmarks.features.app import queue
from benchmarks.features.kit import register, scenario
from benchmarks.processes import MeasurementFailed, background, start
from tests.support.postgres import free_port


async def events(jobs, listeners):
    """From a handler's return until a listener in another process hears of it."""
    heard = asyncio.Queue()

    async def listen(session):
        async for event in queue.events(session=session):
            if event.state == "succeeded":
                heard.put_nowait(time.monotonic_ns())

    async def sample(worker):
        sent = time.monotonic_ns()
        await kit.enqueue_stamp(sent, session=random.choice(sessions))
        return (await heard.get() - sent) / 1e6 - await worker.next("delay") * 1000

    sessions = [f"session {index}" for index in range(listeners)]
    async with background(*map(listen, sessions)), kit.workers() as [worker]:
        await asyncio.sleep(1)  # Nothing tells when a listener has subscribed.
        return kit.spread("to hear", await timing.idle_samples(partial(sample, worker), 200))


register("events-1", partial(events, listeners=1))
register("events-1000", partial(events, listeners=1000))


@scenario
async def session_unheard(jobs):
    await queue.enqueue_many(kit.calls(app.noop, jobs), session="nobody listens")
    return await kit.drained(jobs)


async def serve(port):
    site = FastAPI()

    @site.post("/plain", status_code=204)
    async def plain():
        pass

    @site.post("/enqueue", status_code=204)
    async def enqueue():
        await kit.enqueue_noop(0)

    config = uvicorn.Config(site, host="127.0.0.1", port=port, log_level="warning")
    await uvicorn.Server(config).serve()


async def load(port, path, connections, seconds):
    """Each request's milliseconds. A real HTTP client would be slower than the server."""
    times, deadline = [], time.monotonic() + seconds

    async def client():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while (began := time.monotonic()) < deadline:
            writer.write(f"POST {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            answer = await reader.readuntil(b"\r\n\r\n")
            times.append((time.monotonic() - began) * 1000)
            if not answer.startswith(b"HTTP/1.1 204"):
                raise MeasurementFailed(f"{path} answered {answer!r}")
        writer.close()

    await asyncio.gather(*(client() for _ in range(connections)))
    return times


async def requests(jobs, connections):
    async def answers():
        try:
            return await load(port, "/enqueue", 1, 0.2)
        except ConnectionRefusedError:
            return False

    port, seconds = free_port(), 2
    async with start(serve, port=port):
        await timing.until(answers)
        plain = await load(port, "/plain", connections, seconds)
        enqueueing = await load(port, "/enqueue", connections, seconds)
    return {
        "ms added at the median": median(enqueueing) - median(plain),
        "requests/s with an enqueue": len(enqueueing) / seconds,
        "without": len(plain) / seconds,
    }


register("fastapi-1", partial(requests, connections=1))
register("fastapi-100", partial(requests, connections=100))
