"""Running `executor="process"` tasks: the child's side."""

import asyncio
import contextvars
import functools
import inspect
import logging
import os
import pickle
import signal
import socket
import sys
import threading
from collections.abc import Awaitable
from contextlib import contextmanager
from datetime import datetime
from multiprocessing import spawn
from typing import Any

from asyncq.context import CurrentJob, running_job
from asyncq.drafts import AttemptRef
from asyncq.importing import Address
from asyncq.payloads import Signature
from asyncq.queue import Queue
from asyncq.store import private_files
from asyncq.store.interface import system_clock
from asyncq.times import to_datetime
from asyncq.worker import descendants, lifeline, portable_errors, repertoire, subtasks, worker
from asyncq.worker.hooks import call_within
from asyncq.worker.processes import HEADER, Prepare, Run, frame


class _Line:
    """To the worker. A process that a handler forks has none."""

    def __init__(self, descriptor: int) -> None:
        self._socket = socket.socket(fileno=descriptor)
        self._socket.set_inheritable(False)
        private_files.descriptors.add(descriptor)
        self._incoming = self._socket.makefile("rb")
        self._lock = threading.RLock()
        self._pid = os.getpid()

    @property
    def is_forked(self) -> bool:
        return os.getpid() != self._pid

    def receive(self) -> Any:
        size = int.from_bytes(self._incoming.read(HEADER))
        return pickle.loads(self._incoming.read(size)) if size else None

    def send(self, *message: object) -> None:
        if not self.is_forked:
            with self._lock:
                self._socket.sendall(frame(message))


class _Job(CurrentJob):
    def __init__(self, request: Run, line: _Line) -> None:
        self.id, self.task, self.attempt = request.ref.job, request.task, request.attempt
        self.group, self.session = request.group, request.session
        self.resources = None
        self.follow_ups = []
        self._request, self._line = request, line

    @property
    def snoozes(self) -> int:
        return self._request.snoozes

    @property
    def created_at(self) -> datetime:
        return self._request.created_at

    @property
    def now(self) -> datetime:
        clock = _queue(self._request.location.address).store.clock
        return to_datetime(clock() if clock else system_clock() + self._request.clock_offset)

    @property
    def store_name(self) -> str:
        return self._request.location.name

    @property
    def attempt_ref(self) -> AttemptRef | None:
        return None if self.follow_ups is None else self._request.ref

    def report(self, fraction: float, message: str | None) -> None:
        if self.follow_ups is not None:
            self._line.send("progress", fraction, message)


class _LogToWorker(logging.Handler):
    def __init__(self, line: _Line) -> None:
        super().__init__()
        self._line = line

    def emit(self, record: logging.LogRecord) -> None:
        plain = {k: v for k, v in vars(record).items() if isinstance(v, str | int | float)}
        if self._line.is_forked:
            print(self.format(record), file=sys.stderr)
        self._line.send("log", plain | {"msg": self.format(record), "exc_text": None})

    def take_over(self, level: int) -> None:
        """The worker has the application's handlers too, and would write each line again."""
        for logger in logging.root.manager.loggerDict.values():
            if isinstance(logger, logging.Logger):
                logger.handlers, logger.propagate, logger.disabled = [], True, False
        logging.root.handlers = [self]
        logging.root.setLevel(level)


def main() -> None:
    lifeline.hold_on()
    worker.forbid_workers()
    repertoire.label_log_records()
    # A service manager signals the whole service. The worker decides when we stop.
    signal.signal(signal.SIGTERM, lambda *_: None)
    line = _Line(int(sys.argv[1]))
    # One loop for life, since a client that a module keeps is bound to the first that it meets.
    loop = asyncio.new_event_loop()
    with descendants.looked_after(loop, own_group=False), subtasks.containing_exits(loop):
        while request := line.receive():
            _serve(request, line, loop)


def _serve(request: Prepare | Run, line: _Line, loop: asyncio.AbstractEventLoop) -> None:
    try:
        if isinstance(request, Prepare):
            _prepare(request, line)
            answer: tuple[Any, ...] = ()
        else:
            answer = contextvars.Context().run(_run, request, line, loop)
        if line.is_forked:
            descendants.exit_fork(None)
        line.send("returned", *answer)
    except BaseException as error:
        if line.is_forked:
            descendants.exit_fork(error)
        line.send("raised", portable_errors.pack(error))


def _prepare(request: Prepare, line: _Line) -> None:
    to_worker = _LogToWorker(line)
    to_worker.take_over(request.log_level)
    for step in request.setup_steps:
        step(line.send)
    spawn.prepare(request.main)
    for address in request.addresses:
        _load(address)
    to_worker.take_over(request.log_level)


def _run(request: Run, line: _Line, loop: asyncio.AbstractEventLoop) -> tuple[Any, ...]:
    job = _Job(request, line)
    running_job.set(job)
    signature = _signature(request.task, request.address)
    values = signature.decode(request.arguments, _queue(request.location.address))

    def call() -> str | None:
        if inspect.isawaitable(value := signature.apply(values)):
            value = loop.run_until_complete(asyncio.Task(_finish(value), loop=loop))
        return signature.encode_result(value, job.store_name)

    try:
        hooks = [contextmanager(_load(address)) for address in request.hooks]
        return call_within(hooks, call), job.follow_ups
    finally:
        job.follow_ups = None


async def _finish(awaitable: Awaitable[Any]) -> Any:
    return await awaitable


@functools.cache
def _signature(task: str, address: Address) -> Signature:
    return Signature(task, _load(address), {})


_load = functools.cache(Address.load)
_queue = functools.cache(Queue)
