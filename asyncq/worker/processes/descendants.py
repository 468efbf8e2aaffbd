"""The processes that handlers start.

They go into a process group of their own. So Ctrl-C, which a terminal sends to the worker's whole
group, does not cut their jobs short, and a keeper in that group can end them all when the worker's
process ends. Python has no hook for a new process, so the functions that start one are wrapped.
"""

import asyncio
import functools
import os
import select
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import Context
from typing import Any, NoReturn
lazy from multiprocessing import util

from asyncq.store import private_files
from asyncq.tasks.current_job import running_job

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
# It forks, and so is no child of ours: a handler may wait for all of those.
_KEEP = """
import os, signal
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if not os.fork():
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)
"""
_BEFORE_STDIN = 3  # of Popen's arguments; the rest are as a rule given by name


class _Keeper:
    def __init__(self) -> None:
        self._pid = self._pipe = 0

    def group(self) -> int:
        with starting:
            if not self._is_alive():
                self._start()
            return self._pid

    def _is_alive(self) -> bool:
        poller = select.poll()
        poller.register(self._pipe, select.POLLERR)  # for a pipe that nobody reads
        return bool(self._pid) and not poller.poll(0)

    def _start(self) -> None:
        if self._pid:
            private_files.descriptors.discard(self._pipe)
            os.close(self._pipe)
        theirs, self._pipe = os.pipe()
        private_files.descriptors.add(self._pipe)
        try:
            command = [sys.executable, "-I", "-S", "-c", _KEEP]
            self._pid = Context().run(_detached, command, stdin=theirs, process_group=0)
        finally:
            os.close(theirs)
        with suppress(ChildProcessError):  # a handler has collected it
            os.waitpid(self._pid, 0)


_keeper = _Keeper()
_workers: list[bool] = []  # for each that runs here, whether its handlers need the group
_forking = threading.local()
# Whoever starts a program waits for a pipe to close, which a fork meanwhile would keep open.
starting = threading.RLock()


@contextmanager
def looked_after(loop: asyncio.AbstractEventLoop, own_group: bool = True) -> Iterator[None]:
    """A process that has a session to itself needs no other group."""
    _wrap_starters()
    if not isinstance(loop, asyncio.BaseEventLoop):  # uvloop does not use Popen
        for name in {"subprocess_exec", "subprocess_shell"} - vars(loop).keys():
            setattr(loop, name, functools.partial(_start_by_fork, getattr(loop, name)))
    _workers.append(own_group)
    try:
        yield
    finally:
        with suppress(ValueError):  # this is a forked child
            _workers.remove(own_group)


def was_stopped_by_signal(error: BaseException) -> bool:
    """A service manager signals every process of a service, whatever its group."""
    statuses = [status for number in _STOP_SIGNALS for status in (-number, 128 + number)]
    return isinstance(error, subprocess.CalledProcessError) and error.returncode in statuses


def exit_fork(error: BaseException | None) -> NoReturn:
    """For a forked child that has left its handler, and would go on as a second worker."""
    status = error.code if isinstance(error, SystemExit) else error
    with suppress(BaseException):
        if error and not isinstance(status, int | None):
            traceback.print_exception(error)
        sys.stdout.flush()
    os._exit(status if isinstance(status, int) else int(status is not None))


def _group() -> int | None:
    return _keeper.group() if running_job.get() and any(_workers) else None


async def _start_by_fork(start: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
    """Given a function to run in the child, uvloop forks, and the hooks below place the child."""
    if _wants_group(options):
        options["preexec_fn"] = int
    with starting:
        loop = asyncio.get_running_loop()
        started = asyncio.Task(start(*args, **options), loop=loop, eager_start=True)
    return await started


def _wants_group(options: dict[str, Any]) -> bool:
    """Leave alone a child that the caller places itself. Keep the others from the terminal."""
    placed = options.get("start_new_session") or options.get("preexec_fn")
    if placed or options.get("process_group") is not None or not _group():
        return False
    if options.get("stdin") is None and os.isatty(0):  # reading there would suspend it
        options["stdin"] = subprocess.DEVNULL
    return True


def _detached(command: Sequence[Any], **options: Any) -> int:
    process = subprocess.Popen(command, **options)
    process.returncode = 0  # the caller collects it
    return process.pid


@functools.cache
def _wrap_starters() -> None:
    popen, system, spawn = subprocess.Popen.__init__, os.system, util.spawnv_passfds

    @functools.wraps(popen)
    def popen_in_group(self: Any, /, *args: Any, **options: Any) -> None:
        if len(args) <= _BEFORE_STDIN and _wants_group(options):
            options["process_group"] = _group()
        with starting:
            popen(self, *args, **options)

    @functools.wraps(system)
    def system_in_group(command: Any) -> int:
        if _group() is None:
            return system(command)
        return os.waitpid(_detached(os.fsdecode(command), shell=True, close_fds=False), 0)[1]

    def spawn_in_group(path: Any, args: Sequence[Any], passfds: Sequence[int]) -> int:
        # The resource tracker must outlive the others, to clean up after them.
        if "resource_tracker" in str(args[-1]) or _group() is None:
            return spawn(path, args, passfds)
        return _detached(args, executable=path, pass_fds=passfds)

    def posix_spawn_in_group(original: Callable[..., int], /, *args: Any, **options: Any) -> int:
        if not options.keys() & {"setpgroup", "setsid"} and (group := _group()):
            options["setpgroup"] = group
        return original(*args, **options)

    replacements: list[tuple[object, str, Callable[..., Any]]] = [
        (subprocess.Popen, "__init__", popen_in_group),
        (os, "system", system_in_group),
        (os, "posix_spawn", functools.partial(posix_spawn_in_group, os.posix_spawn)),
        (os, "posix_spawnp", functools.partial(posix_spawn_in_group, os.posix_spawnp)),
        (util, "spawnv_passfds", spawn_in_group),
    ]
    for owner, name, replacement in replacements:
        setattr(owner, name, replacement)


def _before_fork() -> None:
    starting.acquire()
    _forking.mask = _forking.group = None
    if _workers:
        _forking.group = _group()
        # Until the child has its own handlers, a signal for it would be passed to the worker.
        _forking.mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)


def _after_fork_in_parent() -> None:
    starting.release()
    if _forking.mask is not None:
        signal.pthread_sigmask(signal.SIG_SETMASK, _forking.mask)


def _after_fork_in_child() -> None:
    global _keeper
    _keeper = _Keeper()
    _workers.clear()
    starting.release()
    if _forking.mask is not None:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if _forking.group:
            with suppress(OSError):  # it has a session of its own already
                os.setpgid(0, _forking.group)
        signal.pthread_sigmask(signal.SIG_SETMASK, _forking.mask)


os.register_at_fork(
    before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child
)
