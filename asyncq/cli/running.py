"""A worker as the whole job of a process: its logging, its signals and its exit."""

import asyncio
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Coroutine
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from typing import Any, NamedTuple

lazy import uvloop

from asyncq import Queue, Task, UsageError
from asyncq.cli.common import check_store
from asyncq.cli.hard_stop import end_threads_and_put_back
from asyncq.cli.loading import load_queue
from asyncq.cli.logs import show_logs
from asyncq.cli.supervisor import DRAINED, supervise
from asyncq.client.queue import client_of
from asyncq.worker import task_selection
from asyncq.worker.processes import lifeline
lazy from asyncq.metrics import serve_metrics

log = logging.getLogger("asyncq")


class Options(NamedTuple):
    target: str
    concurrency: int
    processes: int | None
    tasks: tuple[str, ...]
    grace: float
    until_empty: bool
    reload: bool
    metrics_port: int | None
    metrics_host: str

    def for_child(self) -> list[str]:
        """The arguments for Python to run one plain worker."""
        options = [f"--concurrency={self.concurrency}", f"--grace={self.grace}"]
        options += [f"--tasks={pattern}" for pattern in self.tasks]
        options += ["--until-empty"] * self.until_empty
        return ["-m", "asyncq", "worker", *options, "--", self.target]


def serve(options: Options) -> None:
    if options.reload and options.until_empty:
        raise UsageError("--reload waits for changes and --until-empty exits, so choose one.")
    if options.reload and not find_spec("watchfiles"):
        raise UsageError("--reload needs watchfiles: pip install 'asyncq[reload]'.")
    supervised = lifeline.hold_on()
    queue = load_queue(options.target)
    show_logs()
    chosen = task_selection.chooser(options.tasks or None)(client_of(queue).registry)
    if not supervised:
        asyncio.run(_check_store(queue))
    with ExitStack() as stack:
        if options.metrics_port is not None:
            host = options.metrics_host
            port = stack.enter_context(serve_metrics(queue, options.metrics_port, host))
            log.info("Metrics are at http://%s:%d/metrics", host, port)
        if (options.processes or options.reload) and not supervised:
            count = options.processes or 1
            if not supervise(options.for_child(), count, options.until_empty, options.reload):
                raise UsageError("The workers keep failing at their start; see their errors above.")
        else:
            _work(queue, chosen, options, supervised)


def _work(queue: Queue, chosen: list[Task[Any, Any]], options: Options, supervised: bool) -> None:
    concurrency, grace = options.concurrency, options.grace
    worker = queue.worker(concurrency, options.tasks or None, grace)

    def on_signal(number: int) -> None:
        # A service manager may signal us as well as our supervisor, which passes the signal on.
        if not (supervised and number == signal.SIGTERM and worker.loop.stopping):
            log.info("Stopping. Running jobs get up to %g s; another signal ends the wait.", grace)
            worker.stop()

    async def work() -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, on_signal, number)
        _log_start(queue, chosen, concurrency)
        gc.freeze()  # what was imported is here to stay, so collections need not walk it
        async with queue:
            await worker.run(options.until_empty)
        log.info("Stopped.")
        if worker.loop.cut_jobs_short:  # their threads, if any, would keep Python from exiting
            sys.stdout.flush()
            if worker.loop.slots.attempts:
                signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM))
                end_threads_and_put_back(
                    client_of(queue).store.location, worker.loop.registration.token
                )
            if any(not thread.daemon for thread in threading.enumerate()[1:]):
                os._exit(0)

    _runner()(work())
    if supervised and not worker.loop.stopping:
        sys.exit(DRAINED)


def _runner() -> Callable[[Coroutine[Any, Any, None]], None]:
    with suppress(ImportError):
        return uvloop.run
    return asyncio.run


async def _check_store(queue: Queue) -> None:
    """A worker waits for a store for ever, so catch a wrong URL before it starts."""
    async with queue:
        await check_store(queue)


def _log_start(queue: Queue, tasks: list[Task[Any, Any]], concurrency: int) -> None:
    log.info("Worker started on %s with %d slots.", client_of(queue).store.name, concurrency)
    for task in tasks:
        limits = "; ".join(limit.label for limit in client_of(queue).registry.all_limits(task))
        log.info("Task %s%s", task.name, f", limited by {limits}" if limits else "")
    for schedule in client_of(queue).registry.schedules.values():
        log.info("Schedule %s: %s", schedule.task, schedule.timing.text)
    if not tasks:
        log.warning("The queue has no tasks. Import the modules that define them.")
