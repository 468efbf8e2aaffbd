"""Connections that stay open, and come back when they drop."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from time import monotonic
from typing import Any

import asyncpg

from asyncq.store import private_files
from asyncq.store.location import Location
from asyncq.store.postgres.connections import KEEPALIVES, Connection, connect
from asyncq.store.postgres.expressions import FOLLOW_EVENTS, set_all

log = logging.getLogger("asyncq")

_RETRY_EVERY = 0.2
_TICK = 0.5
# A stalled process leaves its session idle, which a provider's timeout must not end.
_NO_IDLE_TIMEOUT = (
    "SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'idle_session_timeout'"
)
_SESSION = "SELECT pg_is_in_recovery(), host(inet_client_addr()), inet_client_port()"


class _Tap(asyncio.Protocol):
    """Listens in for signs that the server is going down. Between queries, asyncpg drops them."""

    def __init__(self, inner: asyncio.Protocol, on_farewell: Callable[[], None]) -> None:
        self.direct = False  # no proxy stands between the two sockets
        self.closed = asyncio.Event()
        self._inner, self._on_farewell = inner, on_farewell

    def data_received(self, data: bytes) -> None:
        # An error's or a warning's state field: shutdown, or crash of another server process.
        if b"\0C57P01\0" in data or b"\0C57P02\0" in data:
            self._on_farewell()
        self._inner.data_received(data)

    def eof_received(self) -> None:
        # A killed server says nothing, but its kernel closes in good order. A firewall resets.
        if self.direct:
            self._on_farewell()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()
        self._inner.connection_lost(exc)


class LastingConnection:
    """A connection that is set up again whenever it drops, or stops answering."""

    pulse: float  # seconds between two questions to the server
    silence: float  # seconds to wait for an answer

    def __init__(self, location: Location) -> None:
        self.on_farewell: Callable[[], None] = lambda: None
        self._location = location
        self._connection: Connection | None = None
        self._keeper: asyncio.Task[None] | None = None
        self._descriptor = -1

    async def open(self) -> None:
        await self._connect()
        self._keeper = asyncio.create_task(self._keep())

    async def close(self) -> None:
        if self._keeper:
            self._keeper.cancel()
            await asyncio.wait([self._keeper])
        self._drop()

    async def _connect(self) -> None:
        try:
            self._connection = connection = await connect(self._location, statement_cache_size=0)
            # asyncpg has no public way to its socket.
            transport = connection._transport  # type: ignore[attr-defined]
            if connection.is_closed() or transport.is_closing():
                raise ConnectionResetError("the server closed the connection")
            self._tap = _Tap(transport.get_protocol(), self.on_farewell)
            transport.set_protocol(self._tap)
            self._descriptor = transport.get_extra_info("socket").fileno()
            private_files.descriptors.add(self._descriptor)
            connection.add_termination_listener(self._forget)
            own_address = transport.get_extra_info("sockname")[:2]
            await self._ask(connection.execute(set_all(KEEPALIVES, "SESSION") + _NO_IDLE_TIMEOUT))
            standby, *client = await self._ask(connection.fetchrow(_SESSION))
            if standby:  # it would grant a lock that nobody on the primary can see
                raise asyncpg.TargetServerAttributeNotMatched("its server is a standby")
            self._tap.direct = tuple(client) == own_address
            await self._ask(self._set_up(connection))
        except BaseException:
            self._drop()
            raise

    def _forget(self, connection: object = None) -> None:
        if connection in (None, self._connection):
            private_files.descriptors.discard(self._descriptor)
            self._descriptor = -1

    def _drop(self) -> None:
        self._forget()
        if self._connection:
            self._connection.terminate()
        self._connection = None

    async def _keep(self) -> None:
        asked_at = 0.0
        while True:
            try:
                if self._connection is None:
                    asked_at = monotonic()
                    await self._connect()
                assert self._connection
                self._heard(asked_at)
                with suppress(TimeoutError):
                    async with asyncio.timeout(self.pulse):
                        await self._tap.closed.wait()
                asked_at = monotonic()
                await self._ask(self._connection.execute("SELECT 1"))
            except Exception as error:
                log.debug("A connection to %s is down: %s", self._location.name, error)
                self._drop()
                self._lost(error)
                await asyncio.sleep(_RETRY_EVERY)

    async def _ask(self, question: Awaitable[Any]) -> Any:
        """Count the wait in ticks, so that a stall of this process counts as only one."""
        task = asyncio.ensure_future(question)
        try:
            for _ in range(round(self.silence / _TICK)):
                if (await asyncio.wait([task], timeout=_TICK))[0]:
                    return task.result()
            raise TimeoutError("the server has stopped answering")
        finally:
            if not task.done():
                self._drop()
                await asyncio.gather(task, return_exceptions=True)
            elif not task.cancelled():
                task.exception()  # or, if we were cancelled just then, asyncio would log it

    async def _set_up(self, connection: Connection) -> None:
        raise NotImplementedError

    def _heard(self, asked_at: float) -> None:
        """The server has just answered a question of that time."""

    def _lost(self, error: Exception) -> None:
        """The connection broke, or a try to make a new one failed."""


class Listener(LastingConnection):
    pulse = silence = 10.0

    def __init__(self, location: Location, channel: str, token: int, wake: Callable[[], None]):
        super().__init__(location)
        self._channel, self._token, self._wake = channel, str(token), wake

    async def _set_up(self, connection: Connection) -> None:
        if self._channel == "events":
            await connection.execute(FOLLOW_EVENTS)
        await connection.add_listener(f"asyncq_{self._channel}", self._on_notify)
        self._wake()  # for whatever was missed

    def _on_notify(self, _connection: object, _pid: int, _channel: str, sender: object) -> None:
        if sender != self._token:
            self._wake()
