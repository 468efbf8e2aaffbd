"""Running `executor="process"` tasks: the child's side."""

import asyncio
import dataclasses
import functools
import importlib
import inspect
import logging
import logging.handlers
import pickle
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Awaitable, Callable
from contextvars import Context
from multiprocessing import spawn
from typing import Any

from asyncq.context import CurrentJob, running_job
from asyncq.errors import describe
from asyncq.limits import Snooze
from asyncq.queue import Queue
from asyncq.tasks import Task
from asyncq.worker import lifeline, repertoire, worker
from asyncq.worker.processes import HEADER, frame

type Send = Callable[..., None]


class _Job(CurrentJob):
    def __init__(self, fields: tuple[Any, ...], send: Send) -> None:
        self.id, self.task, self.attempt, self.group, self.session = fields
        self.resources = None
        self.follow_ups = []
        self._send = send

    def report(self, fraction: float, message: str | None) -> None:
        self._send("progress", fraction, message)


class _LogToWorker(logging.Handler):
    def __init__(self, send: Send) -> None:
        super().__init__()
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        plain = {k: v for k, v in vars(record).items() if isinstance(v, str | int | float)}
        self._send("log", plain | {"msg": self.format(record), "exc_text": None})


def main() -> None:
    lifeline.hold_on()
    worker.forbid_workers()
    repertoire.label_log_records()
    # A service manager signals the whole service. The worker decides when we stop.
    signal.signal(signal.SIGTERM, lambda *_: None)
    connection = socket.socket(fileno=int(sys.argv[1]))
    connection.set_inheritable(False)
    lock = threading.RLock()

    def send(*message: object) -> None:
        with lock:
            connection.sendall(frame(message))

    logging.root.addHandler(_LogToWorker(send))
    incoming = connection.makefile("rb")
    while size := int.from_bytes(incoming.read(HEADER)):
        request = pickle.loads(incoming.read(size))
        try:
            answer = Context().run(_run, request, send) if "job" in request else _prepare(request)
            send("returned", *answer)
        except BaseException as error:
            send("raised", _pickled(error), describe(error), traceback.format_exc())


def _prepare(request: dict[str, Any]) -> tuple[()]:
    logging.root.setLevel(request["log_level"])
    spawn.prepare(request["main"])
    _task(*request["task"])
    return ()


def _run(request: dict[str, Any], send: Send) -> tuple[str | None, list[Any] | None]:
    job = _Job(request["job"], send)
    running_job.set(job)
    signature = _task(*request["task"]).signature
    try:
        value = signature.apply(signature.decode(request["args"], _queue(request["store"])))
        if inspect.isawaitable(value):
            value = asyncio.run(_finish(value))
        return signature.encode_result(value), job.follow_ups
    finally:
        job.follow_ups = None


async def _finish(awaitable: Awaitable[Any]) -> Any:
    return await awaitable


@functools.cache
def _task(module: str, qualname: str, name: str) -> Task[Any, Any]:
    found: Any = functools.reduce(getattr, qualname.split("."), importlib.import_module(module))
    return found if isinstance(found, Task) else Task(found, {"name": name})


_queue = functools.cache(Queue)


def _pickled(error: BaseException) -> bytes:
    if isinstance(error, Snooze) and error.hold:  # a key may be a lambda; the worker has its own
        error = Snooze(error.duration, dataclasses.replace(error.hold, key=None))
    try:
        return pickle.dumps(error)
    except Exception:
        return b""
