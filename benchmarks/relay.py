"""A TCP relay on loopback that delays all that passes, as the link between two zones would."""

import asyncio
import selectors
import threading
from collections import deque
from urllib.parse import urlsplit

ROUND_TRIP = 0.0023


class Relay:
    """For the length of its `with` block, `port` and `url` lead to the server at `target`."""

    def __init__(self, target: str, round_trip: float = ROUND_TRIP) -> None:
        self._target = urlsplit(target)
        self._delay = round_trip / 2
        # The default selector rounds its timeouts up to whole milliseconds.
        self._loop = asyncio.SelectorEventLoop(selectors.SelectSelector())
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._ends: set[_End] = set()
        self._in_flight: deque[tuple[float, _End, bytes]] = deque()
        self._stalled_until = 0.0

    def __enter__(self):
        listening = self._loop.create_server(self._accept, "127.0.0.1", 0, backlog=500)
        self._thread.start()
        self._server = asyncio.run_coroutine_threadsafe(listening, self._loop).result()
        self.port = self._server.sockets[0].getsockname()[1]
        user = self._target.netloc.rpartition("@")[0]
        self.url = self._target._replace(netloc=f"{user}@127.0.0.1:{self.port}").geturl()
        return self

    def __exit__(self, *_) -> None:
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def cut(self) -> None:
        """End every connection, and lose what is on its way."""
        self._loop.call_soon_threadsafe(self._cut)

    def stall(self, seconds: float) -> None:
        """Deliver nothing for that long."""
        self._stalled_until = self._loop.time() + seconds

    def _accept(self):
        client, server = _End(self), _End(self)
        client.other, server.other = server, client
        server.connecting = self._loop.create_task(self._connect(server))
        return client

    async def _connect(self, server) -> None:
        try:
            host, port = self._target.hostname, self._target.port
            await self._loop.create_connection(lambda: server, host, port)
        except OSError:
            server.connection_lost(None)

    def _carry(self, to, data: bytes) -> None:
        self._in_flight.append((self._loop.time() + self._delay, to, data))
        if len(self._in_flight) == 1:
            self._deliver()

    def _deliver(self) -> None:
        while self._in_flight:
            due, to, data = self._in_flight[0]
            if (due := max(due, self._stalled_until)) > self._loop.time():
                self._loop.call_at(due, self._deliver)
                return
            self._in_flight.popleft()
            to.pass_on(data)

    def _cut(self) -> None:
        for end in list(self._ends):
            end.transport.abort()

    async def _close(self) -> None:
        self._server.close()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})
        while self._ends:
            self._cut()
            await asyncio.sleep(0)


class _End(asyncio.Protocol):
    """The relay's connection to a client, or to the server on that client's behalf."""

    def __init__(self, relay: Relay) -> None:
        self._relay = relay
        self._early: list[bytes] = []
        self.transport = self.other = self.connecting = None

    def connection_made(self, transport) -> None:
        self.transport = transport
        self._relay._ends.add(self)
        for data in self._early:
            self.pass_on(data)

    def data_received(self, data: bytes) -> None:
        self._relay._carry(self.other, data)

    def connection_lost(self, error) -> None:
        self._relay._ends.discard(self)
        self._relay._carry(self.other, b"")

    def pass_on(self, data: bytes) -> None:
        """No bytes mean that the other end has closed."""
        if self.transport is None:
            self._early.append(data)
        elif not data:
            self.transport.close()
        elif not self.transport.is_closing():
            self.transport.write(data)
