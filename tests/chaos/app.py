"""The application under chaos. Its store is $ASYNCQ_URL, and it logs to $ASYNCQ_CHAOS_FOLDER."""

import asyncio
import os
import random
import secrets
import threading
import time
from contextlib import contextmanager

from asyncq import Queue, Signal, Snooze, current_job
from tests.chaos.limits import CONCURRENCY, GUARDED_AT_ONCE, NAP, PLANS, RATES, SIGNALS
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

approval = Signal("approval", str)
type Results = dict[str, str]  # by their names in the plan


@queue.task
async def step(workflow: int, place: str, saw: Results) -> str:
    """No two attempts give the same result, so `saw` tells which the workflow acted on."""
    result = secrets.token_hex(6)
    with logged(workflow=workflow, place=place, saw=saw, result=result):
        await asyncio.sleep(random.choice([0, 0, 0.02, 0.1]))
    return result


async def _in_a_row(places, saw, workflow=None):
    for place in places:
        if place == "rested":
            await current_job().sleep(NAP)
        if place in SIGNALS:
            saw = saw | {place: await current_job().wait(approval)}
        else:
            saw = saw | {place: await step(workflow or current_job().id, place, saw)}
    return saw


async def _whole_plan() -> Results:
    job = current_job()
    job.then(follower(job.id))
    return await _in_a_row(PLANS[job.task], {})


relay = queue.workflow(_whole_plan, name="relay")
approved = queue.workflow(_whole_plan, name="approved")
guarded = queue.workflow(_whole_plan, name="guarded", concurrency=GUARDED_AT_ONCE)


@queue.workflow
async def fan() -> Results:
    current_job().then(follower(current_job().id))
    first, second, third = await asyncio.gather(*(_in_a_row(row, {}) for row in ("ab", "cd", "e")))
    return await _in_a_row(["last"], first | second | third)


@queue.workflow
async def outer() -> Results:
    current_job().then(follower(current_job().id))
    nested, own = await asyncio.gather(inner(current_job().id), _in_a_row("ab", {}))
    return await _in_a_row(["last"], nested | own)


@queue.workflow
async def inner(outer: int) -> Results:
    current_job().then(follower(current_job().id))
    return await _in_a_row(PLANS["inner"], {}, outer)
