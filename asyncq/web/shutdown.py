"""Noticing that uvicorn is shutting down.

It waits for open responses, without limit, before it tells the application, and ASGI has no
earlier notice. Signal handlers would miss a server in a thread, or one that is stopped by its
request limit. So this finds the server among the event loop's tasks, and watches its sockets.
"""

import asyncio
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from starlette.types import Scope

_CHECK_EVERY = 0.1
_PATIENCE = 1  # seconds for a client to read the end of its response


class _Watch:
    """One timer for all the open responses of an event loop."""

    def __init__(self) -> None:
        self.responses: dict[Callable[[], None], Scope] = {}
        self._servers = list(_running_servers())
        self._check()

    def stop(self) -> None:
        self._timer.cancel()

    def _check(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(_CHECK_EVERY, self._check)
        if all(socket.is_serving() for server in self._servers for socket in server.servers):
            return
        for end in self.responses:
            end()
        # Middleware may copy a request's scope, but the copies share its `state`.
        ours = {id(scope["state"]) for scope in self.responses.values() if "state" in scope}
        for server in self._servers:
            connections = server.server_state.connections
            for connection in connections:
                if id((getattr(connection, "scope", None) or {}).get("state")) in ours:
                    asyncio.get_running_loop().call_later(_PATIENCE, _cut, connection, connections)


def _cut(connection: Any, still_open: set[Any]) -> None:
    """A connection whose client has stopped reading never closes by itself."""
    if connection in still_open:
        connection.transport.abort()


_watches: dict[asyncio.AbstractEventLoop, _Watch] = {}


@contextmanager
def on_shutdown(scope: Scope, end: Callable[[], None]) -> Iterator[None]:
    """Within the block, call `end` once the server has stopped taking connections."""
    loop = asyncio.get_running_loop()
    watch = _watches[loop] = _watches.get(loop) or _Watch()
    watch.responses[end] = scope
    try:
        yield
    finally:
        del watch.responses[end]
        if not watch.responses:
            _watches.pop(loop).stop()


def _running_servers() -> Iterator[Any]:
    uvicorn = sys.modules.get("uvicorn")
    if uvicorn is None:
        return
    for task in asyncio.all_tasks():
        coroutine: Any = task.get_coro()
        while frame := getattr(coroutine, "cr_frame", None):
            owner = frame.f_locals.get("self") if frame.f_code.co_name == "serve" else None
            if isinstance(owner, uvicorn.Server) and hasattr(owner, "servers"):
                yield owner
            coroutine = coroutine.cr_await
