"""Showing that a worker lives, and giving its jobs up in time when it cannot.

A worker holds an advisory lock on a connection of its own. The server drops the lock when the
process dies, or when the machine stops answering TCP keepalives. Neither depends on Python
running, so a handler may hold the GIL for as long as it likes.
"""

import asyncio
import errno
from collections.abc import Callable
from time import monotonic

import asyncpg

from asyncq.store.location import Location
from asyncq.store.postgres.connections import Connection, is_proxied
from asyncq.store.postgres.listening import LastingConnection

# Others take a worker's jobs over once its lock has been missing for TAKE_OVER_AFTER seconds.
# The worker gives them up GIVE_UP_AFTER seconds after it last knew them to be safe. Silence is no
# excuse to wait longer: the server may have seen the connection break at once.
TAKE_OVER_AFTER = 7.0
GIVE_UP_AFTER = 5.0


class Presence(LastingConnection):
    pulse = 0.5
    silence = 2.0

    def __init__(
        self,
        location: Location,
        token: int,
        absent: set[int],
        wake: Callable[[], None],
        cut_off: Callable[[], None],
    ) -> None:
        super().__init__(location)
        self.on_farewell = self._note_farewell
        self._token, self._absent, self._wake, self._cut_off = token, absent, wake, cut_off
        self._loop = asyncio.get_running_loop()
        self._server_left = self._pooled = False
        self._farewell_at = 0.0
        self._safe_at = self._loop.time()
        self._give_up: asyncio.TimerHandle | None = None

    async def close(self) -> None:
        await super().close()
        self._reprieve()
        self._absent.discard(self._token)

    async def _set_up(self, connection: Connection) -> None:
        # Shared, because after a network fault the server may still hold it for the old session.
        await connection.execute(f"SELECT pg_advisory_lock_shared({self._token})")
        self._pooled = await is_proxied(connection)

    def _note_farewell(self) -> None:
        self._server_left, self._farewell_at = True, monotonic()

    def _heard(self, asked_at: float) -> None:
        # The answer and the server's last words may have come together.
        self._server_left &= self._farewell_at >= asked_at
        self._reprieve()
        if self._token in self._absent:
            self._absent.remove(self._token)
            self._wake()

    def _lost(self, error: Exception) -> None:
        self._absent.add(self._token)
        restarting = isinstance(error, asyncpg.CannotConnectNowError)
        self._server_left |= restarting
        down = restarting or (self._server_left and _nobody_is_there(error))
        if down and not self._pooled:  # a pooler goes on refusing after its server is back
            # Nobody can take jobs over from a server that is down. If the next try to connect
            # hangs, though, that is no longer known, so the countdown only starts afresh.
            self._reprieve()
        if self._give_up is None:
            # After a stall of this process, leave time for one try to connect.
            at = max(self._safe_at + GIVE_UP_AFTER, self._loop.time() + self.pulse)
            self._give_up = self._loop.call_at(at, self._cut_off)

    def _reprieve(self) -> None:
        self._safe_at = self._loop.time()
        if self._give_up:
            self._give_up.cancel()
        self._give_up = None


def _nobody_is_there(error: Exception) -> bool:
    """Whether the port refuses, the Unix socket is gone, or a proxy hangs up at once."""
    return (
        isinstance(error, ConnectionError | FileNotFoundError | asyncpg.ConnectionDoesNotExistError)
        # asyncio reports a name with several addresses in one plain OSError.
        or f"[Errno {errno.ECONNREFUSED}]" in str(error)
    )
