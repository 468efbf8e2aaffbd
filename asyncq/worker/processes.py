"""Running `executor="process"` tasks: the worker's side. `child.py` is the other."""

import asyncio
import logging
import pickle
import socket
import sys
from contextlib import suppress
from typing import Any

from asyncq.errors import ProcessDied
from asyncq.scheduling.board import ARGUMENTS
from asyncq.store.location import Location
from asyncq.tasks import Task
from asyncq.worker.lifeline import Child, describe_exit
lazy from asyncq.worker.attempt import Attempt

HEADER = 8


class ChildError(Exception):
    """Stands for an exception in a child process."""


def frame(message: object) -> bytes:
    # Pickle travels only between a worker and its own child. Nothing in the store is pickled.
    data = pickle.dumps(message)
    return len(data).to_bytes(HEADER) + data


class Executor:
    """One child process."""

    def __init__(self, location: Location) -> None:
        self.prepared: set[Task[Any, Any]] = set()
        self._location = location
        self._at_rest = True
        self._socket, theirs = socket.socketpair()
        start = f"import sys; sys.path[:] = {list(map(str, sys.path))!r}; "
        start += "from asyncq.worker.child import main; main()"
        with theirs:
            self._child = Child(["-u", "-c", start, str(theirs.fileno())], [theirs.fileno()])
        self._socket.setblocking(False)

    @property
    def is_usable(self) -> bool:
        """False once it has died, or has been left in the middle of something."""
        return self._at_rest and self._child.process.poll() is None

    async def prepare(self, task: Task[Any, Any]) -> None:
        main = _main_module() if task.fn.__module__ == "__main__" else {}
        await self._ask(task, {"main": main, "log_level": _lowest_log_level()}, None)
        self.prepared.add(task)

    async def run(self, attempt: Attempt) -> str | None:
        job = (attempt.id, attempt.task, attempt.attempt, attempt.group, attempt.session)
        request = {"job": job, "args": attempt.job[ARGUMENTS], "store": self._location.address}
        try:
            result, attempt.follow_ups = await self._ask(attempt.definition, request, attempt)
        except asyncio.CancelledError:
            self._child.kill()  # now, before any hook runs
            raise
        assert result is None or isinstance(result, str)
        return result

    async def _ask(
        self, task: Task[Any, Any], request: dict[str, Any], attempt: Attempt | None
    ) -> list[Any]:
        request["task"] = (task.fn.__module__, task.fn.__qualname__, task.name)
        self._at_rest = False
        try:
            await asyncio.get_running_loop().sock_sendall(self._socket, frame(request))
            while not self._at_rest:
                size = int.from_bytes(await self._receive(HEADER))
                kind, *content = pickle.loads(await self._receive(size))
                if kind == "progress" and attempt:
                    attempt.report(*content)
                elif kind == "log":
                    logger = logging.getLogger(content[0]["name"])
                    if logger.isEnabledFor(content[0]["levelno"]):
                        logger.handle(logging.makeLogRecord(content[0]))
                self._at_rest = kind in ("raised", "returned")
        except ConnectionError:
            process = self._child.process
            for _ in range(100):  # its socket closes a moment before its status is known
                if process.poll() is None:
                    await asyncio.sleep(0.01)
            ending = describe_exit(self._child.kill())
            raise ProcessDied(f"The task's process {process.pid} {ending}.") from None
        if kind == "raised":
            raise _rebuild(*content)
        return list(content)

    async def _receive(self, size: int) -> bytearray:
        data = bytearray()
        while len(data) < size:
            part = await asyncio.get_running_loop().sock_recv(self._socket, size - len(data))
            if not part:
                raise ConnectionError
            data += part
        return data

    def close(self) -> None:
        self._child.kill()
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
