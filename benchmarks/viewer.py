"""Somebody who looks at the dashboard."""

import asyncio

import httpx

from asyncq import Queue
from asyncq.web import dashboard
from benchmarks import probe
from benchmarks.features.kit import seconds_for

REFRESH = 2.0  # seconds, as in the dashboard's script


def visitor(observer: Queue) -> httpx.AsyncClient:
    async def check(response: httpx.Response) -> None:
        response.raise_for_status()

    transport = httpx.ASGITransport(dashboard(observer, authorize=lambda request: True))
    hooks = {"response": [check]}
    return httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1", event_hooks=hooks)


async def keep_open() -> None:
    """The server's side of an open overview. The browser would be on another machine."""
    async with visitor(Queue(create=False)) as client:
        while True:
            probe.report("refresh", await seconds_for(client.get("/")))
            await asyncio.sleep(REFRESH)
