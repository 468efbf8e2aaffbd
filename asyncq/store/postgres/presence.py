"""The connections that stay open: one that listens for wake-ups, one that shows a worker lives.

A worker holds an advisory lock on a connection of its own. The server drops the lock when the
process dies, or when the machine stops answering TCP keepalives. Neither depends on Python
running, so a handler may hold the GIL for as long as it likes.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from asyncq.store import private_files
from asyncq.store.location import Location
from asyncq.store.postgres.connections import Connection, connect, says_server_is_stopping
from asyncq.store.postgres.sessions import set_all

log = logging.getLogger("asyncq")

# Others take a worker's jobs over once its lock has been missing for TAKE_OVER_AFTER seconds.
# The worker gives them up sooner. On a silent network it notices after _SILENCE, and the server
# keeps the lock for 30 s, so the order holds there too.
TAKE_OVER_AFTER = 7.0
GIVE_UP_AFTER = 4.5
_SILENCE = 12

_SESSION = {
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "4",
    "tcp_user_timeout": "30000",
    "statement_timeout": "0",
}


class Standing:
    """A connection that is set up again whenever it drops."""

    def __init__(self, location: Location) -> None:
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
            self._connection = connection = await connect(self._location)
            # asyncpg has no public way to its socket.
            transport = connection._transport  # type: ignore[attr-defined]
            self._descriptor = transport.get_extra_info("socket").fileno()
            private_files.descriptors.add(self._descriptor)
            connection.add_termination_listener(self._forget)
            await _unless_silent(self._set_up(connection), connection)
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
        while True:
            try:
                if self._connection is None:
                    await self._connect()
                assert self._connection
                await self._watch(self._connection)
            except Exception as error:
                self._drop()
                self._lost(error)
                await asyncio.sleep(0.2)

    async def _set_up(self, connection: Connection) -> None:
        raise NotImplementedError

    async def _watch(self, connection: Connection) -> None:
        raise NotImplementedError

    def _lost(self, error: Exception) -> None:
        log.debug("A connection to %s is down: %r", self._location.name, error)


class Listener(Standing):
    def __init__(self, location: Location, channel: str, token: int, wake: Callable[[], None]):
        super().__init__(location)
        self._channel, self._token, self._wake = channel, str(token), wake
        self._dropped = asyncio.Event()

    async def _set_up(self, connection: Connection) -> None:
        self._dropped = dropped = asyncio.Event()
        connection.add_termination_listener(lambda _: dropped.set())
        await connection.add_listener(f"asyncq_{self._channel}", self._on_notify)
        self._wake()  # for whatever was missed

    def _on_notify(self, _connection: object, _pid: int, _channel: str, sender: object) -> None:
        if sender != self._token:
            self._wake()

    async def _watch(self, connection: Connection) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._dropped.wait(), 10)
        await _unless_silent(connection.execute("SELECT 1"), connection)


class Presence(Standing):
    def __init__(self, location: Location, token: int, cut_off: Callable[[], None]) -> None:
        super().__init__(location)
        self._token, self._cut_off = token, cut_off
        self._server_is_down = False
        self._give_up: asyncio.TimerHandle | None = None

    async def close(self) -> None:
        await super().close()
        self._reprieve()

    async def _set_up(self, connection: Connection) -> None:
        connection.add_log_listener(self._on_warning)
        # Shared, because after a network fault the server may still hold it for the old session.
        lock = f"SELECT pg_advisory_lock_shared({self._token})"
        await connection.execute(set_all(_SESSION, "SESSION") + lock)
        self._server_is_down = False
        self._reprieve()

    def _on_warning(self, _connection: object, warning: object) -> None:
        self._server_is_down |= says_server_is_stopping(warning)

    async def _watch(self, connection: Connection) -> None:
        # With a query always in flight, asyncpg passes on the server's last words.
        await _unless_silent(connection.execute("SELECT pg_sleep(1)"), connection)

    def _lost(self, error: Exception) -> None:
        super()._lost(error)
        self._server_is_down |= says_server_is_stopping(error)
        refused = isinstance(error, ConnectionError) or "Connect call failed" in str(error)
        if says_server_is_stopping(error) or (self._server_is_down and refused):
            # Nobody can take jobs over from a server that is down. If the next try to connect
            # hangs, though, that is no longer known, so the countdown only starts afresh.
            self._reprieve()
        if self._give_up is None:
            self._give_up = asyncio.get_running_loop().call_later(GIVE_UP_AFTER, self._cut_off)

    def _reprieve(self) -> None:
        if self._give_up:
            self._give_up.cancel()
        self._give_up = None


async def _unless_silent(work: Awaitable[Any], connection: Connection) -> None:
    """Count the wait in separate seconds, so that a stall of this process counts as only one."""
    task = asyncio.ensure_future(work)
    try:
        for _ in range(_SILENCE):
            if (await asyncio.wait([task], timeout=1))[0]:
                task.result()
                return
        raise TimeoutError("the server has stopped answering")
    finally:
        if not task.done():
            connection.terminate()
            await asyncio.gather(task, return_exceptions=True)
