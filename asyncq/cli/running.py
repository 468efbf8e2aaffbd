"""A worker as the whole job of a process: its logging, its signals and its exit."""

import asyncio
import gc
import logging
import os
import signal
import sys
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from asyncq import Queue, StoreUnavailable, Task
from asyncq.cli.loading import load_queue
from asyncq.cli.supervisor import supervise
from asyncq.worker import lifeline, repertoire

log = logging.getLogger("asyncq")

_FIRST_CONTACT = 5.0


def serve(
    target: str,
    concurrency: int,
    processes: int | None,
    tasks: tuple[str, ...],
    grace: float,
    until_empty: bool,
) -> None:
    supervised = lifeline.hold_on()
    queue = load_queue(target)
    logging.basicConfig(
        level=logging.INFO, format="%(asctime)s %(levelname)s %(name)s[%(process)d]: %(message)s"
    )
    if log.level == logging.NOTSET:
        log.setLevel(min(logging.INFO, log.getEffectiveLevel()))
    chosen = repertoire.chooser(tasks or None)(queue.registry)
    if not supervised:
        asyncio.run(_check_store(queue))
    if processes and not supervised:
        options = [
            f"--concurrency={concurrency}",
            f"--grace={grace}",
            *(f"--tasks={t}" for t in tasks),
        ]
        options += ["--until-empty"] * until_empty
        sys.exit(
            supervise(["-m", "asyncq", "worker", *options, "--", target], processes, until_empty)
        )
    worker = queue.worker(concurrency, tasks or None, grace)
    worker.exits_afterwards = True

    def on_signal() -> None:
        log.info("Stopping. Running jobs get up to %g s; another signal ends the wait.", grace)
        worker.stop()

    async def work() -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, on_signal)
        _log_start(queue, chosen, concurrency)
        gc.freeze()  # what was imported is here to stay, so collections need not walk it
        async with queue:
            await worker.run(until_empty)
            if worker.has_running_jobs:  # their jobs are back in the store, so they must end now
                sys.stdout.flush()
                os._exit(0)
        log.info("Stopped.")

    _runner()(work())


def _runner() -> Callable[[Coroutine[Any, Any, None]], None]:
    with suppress(ImportError):
        import uvloop

        return uvloop.run
    return asyncio.run


async def _check_store(queue: Queue) -> None:
    """A worker waits for a store for ever, so catch a wrong URL before it starts."""
    async with queue:
        opening = queue.store.open()
        await asyncio.wait([opening], timeout=_FIRST_CONTACT)
    try:
        await opening
    except StoreUnavailable:
        if not queue.store.location.is_file:  # a file that is locked does exist
            raise


def _log_start(queue: Queue, tasks: list[Task[Any, Any]], concurrency: int) -> None:
    log.info("Worker started on %s with %d slots.", queue.store.name, concurrency)
    for task in tasks:
        limits = "; ".join(limit.label for limit in queue.registry.all_limits(task))
        log.info("Task %s%s", task.name, f", limited by {limits}" if limits else "")
    for schedule in queue.registry.schedules.values():
        log.info("Schedule %s: %s", schedule.task, schedule.timing)
    if not tasks:
        log.warning("The queue has no tasks. Import the modules that define them.")
