"""A thread that notices handlers that block the event loop or hog the GIL, and names their task."""

import asyncio
import logging
import math
import os
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sized
from contextlib import contextmanager, suppress
from functools import partial
from time import monotonic

from asyncq.store.gil import brake
from asyncq.tasks.current_job import running_job

log = logging.getLogger("asyncq")

TOO_LONG = 0.5  # seconds for which a handler may hold up others before a warning
_TICK = 0.1
_LATE = 0.003  # a free GIL is had sooner, and one that is fought over only after 5 ms
_STARVED = 0.05
_REMEMBER = 1.0
_WARN_EVERY = 600.0
_BLOCKS = (
    "Task %r has blocked the event loop for %.1f s, and with it all other jobs and requests "
    "there. Make it a plain `def`, or await asyncio.to_thread() for the slow part."
)
_HOGS = (
    "Task %r has held the GIL for %.1f s, which slows all else in this process. "
    'Give it executor="process".'
)


class Watch:
    """One worker's event loop."""

    def __init__(self, attempts: Sized) -> None:
        self.attempts = attempts
        self.slow_task: str | None = None  # of the last long attempt to end on the loop
        self.clock = _cpu_clock()
        self._loop = asyncio.get_running_loop()
        self._asked_at: float | None = None

    def begin(self) -> None:
        """Say that attempts are starting."""
        if not _watchdog.needed.is_set():
            _watchdog.needed_at = monotonic()
            _watchdog.needed.set()

    def blocked_for(self, now: float) -> float:
        if (asked_at := self._asked_at) is not None:
            return now - asked_at
        if self.attempts:
            self._asked_at = now
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(setattr, self, "_asked_at", None)
        return 0

    def task_on_loop(self) -> str | None:
        current = asyncio.current_task(self._loop)
        job = current.get_context().get(running_job) if current else None
        return job.task if job else None


class _Watchdog:
    def __init__(self) -> None:
        self.watches: list[Watch] = []
        self.thread_tasks: dict[int, str] = {}  # what each thread runs or last ran, by its clock
        self.needed = threading.Event()  # while it is not set, the thread costs nothing
        self.needed_at = 0.0
        self._lock = threading.Lock()
        self._running = False
        self._used: dict[int, float] = {}
        self._hogged_for = self._hogged_at = self._process_time = 0.0
        self._warned_at: dict[str, float] = {}

    def add(self, watch: Watch) -> None:
        with self._lock:
            self.watches.append(watch)
            self._warned_at = {}
            self._used[watch.clock] = time.clock_gettime(watch.clock)
            if not self._running:
                self._running, brake.is_in_handler = True, running_job.get
                self._process_time = time.process_time()
                self.needed.clear()
                run = partial(self._run, monotonic())
                threading.Thread(target=run, name="asyncq watchdog", daemon=True).start()

    def _run(self, began: float) -> None:
        """Each span begins where the last ended, since a handler may take the GIL at any point."""
        while watches := self._watched():
            busy = any(watch.attempts for watch in watches)
            if not (busy or self.needed.is_set()):
                brake.needed_from = math.inf
                self.needed.wait()
                began, busy = self.needed_at, True  # a handler may have held the GIL since then
            self.needed.clear()
            # If this thread is kept from running, transactions must not wait for its word.
            starved_at = began + _TICK + _STARVED if busy else math.inf
            brake.needed_from = 0 if began - self._hogged_at < _REMEMBER else starved_at
            time.sleep(max(began + _TICK - monotonic(), 0))
            span = monotonic() - began
            began += span
            self._look(self.watches.copy(), span)  # a worker may have begun meanwhile

    def _watched(self) -> list[Watch]:
        with self._lock:
            if not self.watches:
                self._running, brake.needed_from = False, math.inf
            return self.watches.copy()

    def _look(self, watches: list[Watch], span: float) -> None:
        now, late = monotonic(), span - _TICK
        on_loops = [
            (w, w.task_on_loop(), w.blocked_for(now), self._microseconds_used(w.clock))
            for w in watches
        ]
        before, self._process_time = self._process_time, time.process_time()
        most = max(0.7 * (self._process_time - before), 0.2 * span)
        by_task: Counter[str] = Counter()
        for clock, task in self.thread_tasks.copy().items():
            by_task[task] += self._microseconds_used(clock)
        if late > _LATE and by_task.total() / 1e6 > most:
            self._note_hog(now)
            self._hogged_for += span
            self._warn(_HOGS, by_task.most_common(1)[0][0], self._hogged_for, now)
            return
        self._hogged_for = max(self._hogged_for - span, 0) if by_task else 0
        for watch, running, blocked, used in on_loops:
            # One long call in C may end, and its job too, before this thread gets to look.
            if culprit := running or watch.slow_task:
                if used / 1e6 > most and late > (_LATE if blocked else _STARVED):
                    self._note_hog(now)
                self._warn(_BLOCKS, culprit, max(blocked, late), now)
            watch.slow_task = None

    def _note_hog(self, now: float) -> None:
        self._hogged_at, brake.needed_from = now, 0
        brake.engage()

    def _microseconds_used(self, clock: int) -> int:
        try:
            used = time.clock_gettime(clock)
        except OSError:  # its thread has ended
            self.thread_tasks.pop(clock, None)
            self._used.pop(clock, None)
            return 0
        before, self._used[clock] = self._used.get(clock, 0.0), used
        return int((used - before) * 1e6)

    def _warn(self, message: str, task: str, seconds: float, now: float) -> None:
        if seconds >= TOO_LONG and now - self._warned_at.get(task, -math.inf) > _WARN_EVERY:
            self._warned_at[task] = now
            log.warning(message, task, seconds)


_watchdog = _Watchdog()
os.register_at_fork(after_in_child=lambda: vars(_watchdog).update(vars(_Watchdog())))


@contextmanager
def watching(watch: Watch) -> Iterator[None]:
    _watchdog.add(watch)
    try:
        yield
    finally:
        with suppress(ValueError):  # this is a forked child
            _watchdog.watches.remove(watch)
        watch.begin()  # so that the thread sees that it may end


def note_thread(task: str) -> None:
    """Say that the calling thread now runs that task."""
    _watchdog.thread_tasks[_cpu_clock()] = task


def _cpu_clock() -> int:
    if hasattr(time, "pthread_getcpuclockid"):
        return time.pthread_getcpuclockid(threading.get_ident())
    return time.CLOCK_PROCESS_CPUTIME_ID  # macOS has none for another thread
