"""A site with the events endpoint, and a client for it."""

import contextlib
import json

import httpx
from fastapi import FastAPI

from asyncq import Queue
from asyncq.web import events_endpoint
from tests.support.waiting import DEADLINE


def from_cookie(request):
    return request.cookies.get("session")


def make_site(queue=None, session=from_cookie, **options):
    """Without a queue, as under `uvicorn --factory`, it has a worker on $ASYNCQ_URL."""
    own = queue or Queue()
    app = FastAPI(lifespan=None if queue else own.lifespan)
    app.add_route("/events", events_endpoint(own, session=session, **options))
    return app


def client_of(url, session=None):
    cookies = {} if session is None else {"session": session}
    options = {"timeout": DEADLINE, "trust_env": False, "verify": False}  # plain HTTP on loopback
    return httpx.AsyncClient(base_url=url, cookies=cookies, **options)


class Listener:
    def __init__(self, response):
        self.response, self.last_id = response, None
        self._lines = response.aiter_lines()

    async def message(self):
        """The fields up to the next blank line, or None at a clean end of the response."""
        fields = {}
        async for line in self._lines:
            if not line:
                self.last_id = fields.get("id", self.last_id)
                return fields
            name, _, value = line.partition(": ")
            fields[name] = value

    async def event(self):
        while "data" not in (message := await self.message()):
            pass
        return json.loads(message["data"])

    async def rest(self):
        return [line async for line in self._lines]


@contextlib.asynccontextmanager
async def listening(url, session, /, last_id=None, **params):
    headers = {} if last_id is None else {"last-event-id": last_id}
    async with (
        client_of(url, session) as client,
        client.stream("GET", "/events", headers=headers, params=params) as response,
    ):
        assert response.status_code == 200
        listener = Listener(response)
        await listener.message()
        yield listener
