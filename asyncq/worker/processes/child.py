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
from collections.abc import Awaitable, Callable
from contextlib import contextmanager
from datetime import datetime
from typing import Any
lazy from multiprocessing import spawn

from asyncq.store import private_files
from asyncq.store.interface import system_clock
from asyncq.tasks.batches import ItemSignature
from asyncq.tasks.current_job import CurrentJob, running_job
from asyncq.tasks.importing import Address
from asyncq.tasks.signature import Handler, Signature
from asyncq.tasks.task import handler_of
from asyncq.values.drafts import AttemptRef
from asyncq.values.limits import Rate
from asyncq.values.times import to_datetime
from asyncq.worker import subtasks, thread_pools
from asyncq.worker.hooks import call_within
from asyncq.worker.host import Host
from asyncq.worker.log_labels import label_log_records
from asyncq.worker.processes import descendants, lifeline, portable_errors
from asyncq.worker.processes.messages import HEADER, Prepare, Run, frame

is_task_process = False


class _Channel:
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
    def __init__(self, request: Run, channel: _Channel, host: Host) -> None:
        self.id, self.task, self.attempt = request.ref.job, request.task, request.attempt
        self.group, self.session = request.group, request.session
        self.resources = None
        self.follow_ups = []
        self._request, self._channel, self._host = request, channel, host

    @property
    def snoozes(self) -> int:
        return self._request.snoozes

    @property
    def created_at(self) -> datetime:
        return self._request.created_at

    @property
    def now(self) -> datetime:
        clock = self._host.store.clock
        return to_datetime(clock() if clock else system_clock() + self._request.clock_offset)

    @property
    def store_name(self) -> str:
        return self._request.location.name

    @property
    def attempt_ref(self) -> AttemptRef | None:
        return None if self.follow_ups is None else self._request.ref

    def report(self, fraction: float, message: str | None) -> None:
        if self.follow_ups is not None:
            self._channel.send("progress", fraction, message)

    def settle(self, rate: Rate, amount: float) -> None:
        self._channel.send("spent", portable_errors.without_keys(rate), amount)


class _LogToWorker(logging.Handler):
    def __init__(self, channel: _Channel) -> None:
        super().__init__()
        self._channel = channel

    def emit(self, record: logging.LogRecord) -> None:
        plain = {k: v for k, v in vars(record).items() if isinstance(v, str | int | float)}
        if self._channel.is_forked:
            print(self.format(record), file=sys.stderr)
        self._channel.send("log", plain | {"msg": self.format(record), "exc_text": None})

    def take_over(self, level: int) -> None:
        """The worker has the application's handlers too, and would write each line again."""
        for logger in logging.root.manager.loggerDict.values():
            if isinstance(logger, logging.Logger):
                logger.handlers, logger.propagate, logger.disabled = [], True, False
        logging.root.handlers = [self]
        logging.root.setLevel(level)


def main(open_host: Callable[[str], Host]) -> None:
    global is_task_process
    is_task_process, open_host = True, functools.cache(open_host)
    lifeline.hold_on()
    label_log_records()
    thread_pools.pass_job_on()
    # A service manager signals the whole service. The worker decides when we stop.
    signal.signal(signal.SIGTERM, lambda *_: None)
    channel = _Channel(int(sys.argv[1]))
    # One loop for life, since a client that a module keeps is bound to the first that it meets.
    loop = asyncio.new_event_loop()
    with descendants.looked_after(loop, own_group=False), subtasks.containing_exits(loop):
        while request := channel.receive():
            _serve(request, channel, loop, open_host)


def _serve(
    request: Prepare | Run,
    channel: _Channel,
    loop: asyncio.AbstractEventLoop,
    open_host: Callable[[str], Host],
) -> None:
    try:
        if isinstance(request, Prepare):
            _prepare(request, channel)
            answer: tuple[Any, ...] = ()
        else:
            host = open_host(request.location.address)
            answer = contextvars.Context().run(_run, request, channel, loop, host)
        if channel.is_forked:
            descendants.exit_fork(None)
        channel.send("returned", *answer)
    except BaseException as error:
        if channel.is_forked:
            descendants.exit_fork(error)
        channel.send("raised", portable_errors.pack(error))


def _prepare(request: Prepare, channel: _Channel) -> None:
    to_worker = _LogToWorker(channel)
    to_worker.take_over(request.log_level)
    for set_up in request.setup:
        set_up(channel.send)
    spawn.prepare(request.main)
    for address in request.addresses:
        _load(address)
    to_worker.take_over(request.log_level)


def _run(
    request: Run, channel: _Channel, loop: asyncio.AbstractEventLoop, host: Host
) -> tuple[Any, ...]:
    job = _Job(request, channel, host)
    running_job.set(job)
    signature = _handler(request.task, request.address, request.is_batch)
    values = signature.decode(request.arguments, host)

    def call() -> Any:
        if inspect.isawaitable(value := signature.apply(values)):
            value = loop.run_until_complete(asyncio.Task(_finish(value), loop=loop))
        result = signature.encode_result(value, job.store_name)
        if isinstance(result, list):
            return [portable_errors.pack(x) if isinstance(x, BaseException) else x for x in result]
        return result

    try:
        hooks = [contextmanager(_load(address)) for address in request.hooks]
        return call_within(hooks, call), job.follow_ups
    finally:
        job.follow_ups = None


async def _finish(awaitable: Awaitable[Any]) -> Any:
    return await awaitable


@functools.cache
def _handler(task: str, address: Address, is_batch: bool) -> Handler:
    return handler_of((ItemSignature if is_batch else Signature)(task, _load(address), {}))


_load = functools.cache(Address.load)
