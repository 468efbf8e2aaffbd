"""Running `executor="process"` tasks: the worker's side. `child.py` is the other."""

import asyncio
import logging
import pickle
import socket
import sys
from typing import Any

from asyncq.tasks.importing import Address
from asyncq.tasks.registry import PlainHook
from asyncq.tasks.task import Task
from asyncq.values.errors import ProcessDied
from asyncq.worker.attempt import Attempt
from asyncq.worker.host import Host
from asyncq.worker.processes import descendants, portable_errors
from asyncq.worker.processes.lifeline import Child, describe_exit
from asyncq.worker.processes.messages import HEADER, Prepare, Run, frame
from asyncq.worker.processes.portable_errors import Portable

# A handler there may need handles to jobs, so the child is given the way to open a queue.
_START = """
import sys; sys.path[:] = {!r}
from asyncq.client.queue import open_client
from asyncq.worker.processes.child import main
main(open_client)
"""


class Executor:
    """One child process."""

    def __init__(self, host: Host) -> None:
        self.prepared: set[Task[Any, Any]] = set()
        self._host = host
        self._at_rest = True
        self._sleeps: list[asyncio.Future[None]] = []
        start = _START.format(list(map(str, sys.path)))
        with descendants.starting:
            self._socket, theirs = socket.socketpair()
            with theirs:
                self._child = Child(["-u", "-c", start, str(theirs.fileno())], [theirs.fileno()])
        self._socket.setblocking(False)

    @property
    def is_usable(self) -> bool:
        """False once it has died, or has been left in the middle of something."""
        return self._at_rest and self._child.process.poll() is None

    async def prepare(self, task: Task[Any, Any], hooks: list[PlainHook]) -> None:
        addresses = _addresses(task, *hooks)
        main = _main_module() if any(each.needs_main for each in addresses) else {}
        setup = [] if self.prepared else self._host.child_setup
        await self._ask(Prepare(addresses, main, _lowest_log_level(), setup), None)
        self.prepared.add(task)

    async def run(self, attempt: Attempt, hooks: list[PlainHook]) -> Any:
        address, *of_hooks = _addresses(attempt.definition, *hooks)
        assert attempt.attempt_ref
        request = Run(
            *(address, of_hooks, self._host.store.location, attempt.worker.clock_offset),
            *(attempt.job.args, attempt.attempt_ref, attempt.task, attempt.attempt),
            *(attempt.snoozes, attempt.created_at, attempt.group, attempt.session),
            is_batch=bool(attempt.definition.batch),
        )
        try:
            result, attempt.follow_ups = await self._ask(request, attempt)
        except asyncio.CancelledError:
            self._child.kill()  # now, before any hook runs
            raise
        finally:
            while self._sleeps:
                self._sleeps.pop().cancel()
        if isinstance(result, list):
            return [portable_errors.unpack(x) if isinstance(x, Portable) else x for x in result]
        return result

    async def _ask(self, request: Prepare | Run, attempt: Attempt | None) -> list[Any]:
        self._at_rest = False
        try:
            await asyncio.get_running_loop().sock_sendall(self._socket, frame(request))
            while not self._at_rest:
                size = int.from_bytes(await self._receive(HEADER))
                kind, *content = pickle.loads(await self._receive(size))
                if kind == "progress" and attempt:
                    attempt.report(*content)
                elif kind == "spent" and attempt:
                    attempt.settle(*content)
                elif kind == "sleep":  # the sandbox moves its clock only while handlers sleep on it
                    self._sleeps.append(asyncio.ensure_future(self._host.sleep(*content)))
                elif kind == "log":
                    record = logging.makeLogRecord(*content)
                    if (logger := logging.getLogger(record.name)).isEnabledFor(record.levelno):
                        logger.handle(record)
                self._at_rest = kind in ("raised", "returned")
        except ConnectionError:
            process = self._child.process
            for _ in range(100):  # its socket closes a moment before its status is known
                if process.poll() is None:
                    await asyncio.sleep(0.01)
            ending = describe_exit(self._child.kill())
            raise ProcessDied(f"The task's process {process.pid} {ending}.") from None
        if kind == "raised":
            raise portable_errors.unpack(*content)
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


def _addresses(*functions: Task[Any, Any] | PlainHook) -> list[Address]:
    return [function.address for function in functions if function.address]


def _main_module() -> dict[str, Any]:
    main = sys.modules["__main__"]
    if main.__spec__:
        return {"init_main_from_name": main.__spec__.name, "sys_argv": sys.argv}
    return {"init_main_from_path": main.__file__, "sys_argv": sys.argv}


def _lowest_log_level() -> int:
    loggers = list(logging.root.manager.loggerDict.values())
    return min(logging.root.level, *(getattr(x, "level", 0) or logging.CRITICAL for x in loggers))
