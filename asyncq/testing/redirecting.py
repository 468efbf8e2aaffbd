"""Pointing a queue at the sandbox's store and clock, in the test's process and in its children."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from asyncq.client.client import Client, on_new_client
from asyncq.client.permits import Permits, Sleep
from asyncq.store.interface import Clock
from asyncq.store.location import Location
from asyncq.tables.job_store import JobStore
from asyncq.testing.virtual_clock import shared_time


def redirect(client: Client, location: Location, clock: Clock, sleep: Sleep) -> None:
    client.store = JobStore(location, durable=False, clock=clock)
    client.permits = Permits(sleep, in_line=False)


class RedirectInChild:
    """A task's process imports the application anew, so its queue needs redirecting too."""

    def __init__(self, client: Client, location: Location, clock: Path) -> None:
        self._addresses = (client.store.location.address, location.address)
        self._made_at = client.made_at
        self._location, self._clock = location, clock

    def __call__(self, tell_worker: Callable[..., None]) -> None:
        time = shared_time(self._clock)

        async def sleep(microseconds: int) -> None:
            until = time[0] + microseconds
            tell_worker("sleep", microseconds)
            while time[0] < until:
                await asyncio.sleep(0.001)

        def adopt(client: Client) -> None:
            # A test may have changed the folder or the variable that the URL comes from.
            if client.store.location.address in self._addresses or client.made_at == self._made_at:
                redirect(client, self._location, lambda: time[0], sleep)

        on_new_client.append(adopt)
