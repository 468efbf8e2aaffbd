"""For tests of what operators see."""

import contextlib
import re
import signal

import httpx
from prometheus_client.parser import text_string_to_metric_families
from starlette.applications import Starlette
from starlette.routing import Mount

from asyncq.web import dashboard
from tests.support.stores import store_of
from tests.support.waiting import DEADLINE, until


async def summary_of(queue, task):
    return next(each for each in (await queue.overview()).tasks if each.name == task)


async def silence_workers(queue, *processes):
    """Freeze the processes, and make it a minute since any worker last reported."""

    async def backdate(tx):
        for process in processes:  # under the write lock, so that none freezes while holding it
            process.send_signal(signal.SIGSTOP)
        await tx.write("UPDATE asyncq_workers SET seen_at = seen_at - 60000000")

    await store_of(queue).write(backdate)


def mounted(queue, at="/ops", authorize=lambda request: True):
    return Starlette(routes=[Mount(at, dashboard(queue, authorize=authorize))])


def client_of(app):
    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1")


@contextlib.asynccontextmanager
async def loopback_client():
    async with httpx.AsyncClient(trust_env=False, timeout=DEADLINE) as client:
        yield client


async def printed_url(process):
    return (await until(lambda: re.search(r"(http://127\.0\.0\.1:\S+)\n", process.output)))[1]


def parse_metrics(text):
    """Each value under its name, followed by its labels' values in the order of their names."""
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
