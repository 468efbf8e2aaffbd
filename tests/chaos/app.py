"""The application under chaos. Its store is $ASYNCQ_URL, and it logs to $ASYNCQ_CHAOS_FOLDER."""

import asyncio
import os
import random
import threading
import time
from contextlib import contextmanager

from asyncq import Queue, Snooze, current_job
from tests.chaos.limits import CONCURRENCY, RATES
from tests.chaos.log import Log

FOLDER = os.environ["ASYNCQ_CHAOS_FOLDER"]
PROCESS = os.environ["ASYNCQ_CHAOS_PROCESS"]
queue = Queue()
log = Log(FOLDER, PROCESS)


def _exit_with_the_run():
    os.read(0, 1)  # returns when the run's end of the pipe closes
    os._exit(1)


threading.Thread(target=_exit_with_the_run, daemon=True).start()


@contextmanager
def logged(**facts):
    job, event = current_job(), "abort"
    log.write("start", job=job.id, task=job.task, **facts)
    try:
        yield
        event = "done"
    finally:
        log.write(event, job=job.id)


@queue.task
async def plain() -> None:
    with logged():
        pass


@queue.task
async def slow() -> None:
    with logged():
        await asyncio.sleep(random.uniform(0.1, 1))


@queue.task
def blocking() -> None:
    with logged():
        time.sleep(0.02)


@queue.task(backoff=0.02)
async def flaky() -> None:
    with logged():
        if current_job().attempt == 1:
            raise RuntimeError("The first attempt always fails.")
        if random.random() < 0.3:
            raise Snooze(0.02)


@queue.task
async def leader() -> None:
    with logged():
        current_job().then(follower(current_job().id))


@queue.task
async def follower(leader: int) -> None:
    with logged(leader=leader):
        pass


@queue.task(unique="key")
async def twin(key: int) -> None:
    with logged(key=key):
        await asyncio.sleep(0.03)
        if random.random() < 0.3:
            raise Snooze(0.02)


async def _limited(key: int) -> None:
    job = current_job()
    # A start counts when it is claimed, and a frozen worker runs the handler much later.
    claimed = (await queue.job(job.id).info()).started_at if job.task in RATES else None
    with logged(key=key, claimed=claimed and round(claimed.timestamp() * 1e6)):
        await asyncio.sleep(0.01)


LIMITED = [
    queue.task(_limited, name=name, rate=RATES.get(name), concurrency=CONCURRENCY.get(name))
    for name in RATES | CONCURRENCY
]
