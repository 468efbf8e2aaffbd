"""Running `executor="process"` tasks: the worker's side. `child.py` is the other."""

from __future__ import annotations

import asyncio
import logging
import pickle
import socket
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from asyncq.errors import ProcessDied
from asyncq.scheduling.board import ARGUMENTS
from asyncq.store.location import Location
from asyncq.worker.lifeline import Child, describe_exit

if TYPE_CHECKING:
    from asyncq.worker.attempt import Attempt

HEADER = 8


class ChildError(Exception):
    """Stands for an exception in a child process."""


def frame(message: object) -> bytes:
    # Pickle travels only between a worker and its own child. Nothing in the store is pickled.
    data = pickle.dumps(message)
    return len(data).to_bytes(HEADER) + data


class Processes:
    """Children are started as they are needed, and reused until one has to be killed."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._idle: list[_Executor] = []

    async def run(self, attempt: Attempt) -> str | None:
        while self._idle and self._idle[-1].child.process.poll() is not None:
            self._idle.pop().close()
        executor = self._idle.pop() if self._idle else _Executor()
        try:
            result, error = await executor.run(attempt, self._location)
        except BaseException:
            executor.close()
            raise
        self._idle.append(executor)
        if error:
            raise error
        return result

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


class _Executor:
    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        start = f"import sys; sys.path[:] = {list(map(str, sys.path))!r}; "
        start += "from asyncq.worker.child import main; main()"
        with theirs:
            self.child = Child(["-u", "-c", start, str(theirs.fileno())], [theirs.fileno()])
        self._socket.setblocking(False)

    async def run(
        self, attempt: Attempt, location: Location
    ) -> tuple[str | None, BaseException | None]:
        fn = attempt.definition.fn
        request = {
            "function": (fn.__module__, fn.__qualname__),
            "main": _main_module() if fn.__module__ == "__main__" else {},
            "job": (attempt.id, attempt.task, attempt.attempt, attempt.group, attempt.session),
            "args": attempt.job[ARGUMENTS],
            "store": location.address,
            "log_level": _lowest_log_level(),
        }
        try:
            await asyncio.get_running_loop().sock_sendall(self._socket, frame(request))
            while True:
                size = int.from_bytes(await self._receive(HEADER))
                kind, *content = pickle.loads(await self._receive(size))
                if kind == "progress":
                    attempt.report(*content)
                elif kind == "log":
                    logger = logging.getLogger(content[0]["name"])
                    if logger.isEnabledFor(content[0]["levelno"]):
                        logger.handle(logging.makeLogRecord(content[0]))
                elif kind == "raised":
                    return None, _rebuild(*content)
                else:
                    attempt.follow_ups = content[1]
                    return content[0], None
        except ConnectionError:
            process = self.child.process
            for _ in range(100):  # its socket closes a moment before its status is known
                if process.poll() is None:
                    await asyncio.sleep(0.01)
            ending = describe_exit(self.child.kill())
            raise ProcessDied(f"The task's process {process.pid} {ending}.") from None

    async def _receive(self, size: int) -> bytearray:
        data = bytearray()
        while len(data) < size:
            part = await asyncio.get_running_loop().sock_recv(self._socket, size - len(data))
            if not part:
                raise ConnectionError
            data += part
        return data

    def close(self) -> None:
        self.child.kill()
        self._socket.close()


def _rebuild(pickled: bytes, description: str, trace: str) -> BaseException:
    error: BaseException = ChildError(description)
    with suppress(Exception):  # many exception classes do not survive pickling
        error = pickle.loads(pickled)
    error.__cause__ = ChildError(f"In the task's process:\n{trace}")
    return error


def _main_module() -> dict[str, Any]:
    main = sys.modules["__main__"]
    if main.__spec__:
        return {"init_main_from_name": main.__spec__.name, "sys_argv": sys.argv}
    return {"init_main_from_path": main.__file__, "sys_argv": sys.argv}


def _lowest_log_level() -> int:
    loggers = list(logging.root.manager.loggerDict.values())
    return min(logging.root.level, *(getattr(x, "level", 0) or logging.CRITICAL for x in loggers))
