"""Fixtures that put each test on both stores."""

import contextlib
import os
import uuid
from urllib.parse import urlsplit

import asyncpg
import pytest

import asyncq.testing
from asyncq import Queue
from tests.support import tasks
from tests.support.handlers import Gate, Runs
from tests.support.journal import Journal
from tests.support.postgres import HOW_TO_INSTALL, PostgresServer, find_binaries
from tests.support.processes import Processes


def fail_if_skipped(report):
    strict = os.environ.get("ASYNCQ_TEST_STRICT") == "1"
    if strict and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"ASYNCQ_TEST_STRICT=1 allows no skip. {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))


@pytest.fixture(scope="session")
def postgres_url():
    """The URL of a server on which tests may create databases."""
    if given := os.environ.get("ASYNCQ_TEST_POSTGRES"):
        yield given
    elif find_binaries():
        with PostgresServer(durable=False) as server:
            yield server.url()
    else:
        pytest.skip(f"{HOW_TO_INSTALL}, or set ASYNCQ_TEST_POSTGRES to a server's URL.")


@pytest.fixture(params=["sqlite", "postgres"])
async def url(request, tmp_path):
    """An empty store: a plain path for SQLite, a URL for PostgreSQL."""
    if request.param == "sqlite":
        (tmp_path / "store").mkdir()
        yield str(tmp_path / "store/jobs.db")
        return
    server_url = request.getfixturevalue("postgres_url")
    name = f"test_{uuid.uuid4().hex}"
    admin = await asyncpg.connect(server_url)
    try:
        await admin.execute(f"CREATE DATABASE {name}")
        yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
        await admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
    finally:
        await admin.close()


@pytest.fixture
async def new_queue(url):
    """Makes further queues on the same store, as another process or a later deploy would."""
    async with contextlib.AsyncExitStack() as stack:

        def make(**options):
            queue = Queue(url, **options)
            stack.push_async_callback(queue.close)
            return queue

        yield make


@pytest.fixture
def queue(new_queue):
    return new_queue()


@pytest.fixture
async def box(queue, url):
    async with asyncq.testing.sandbox(queue, now=None, url=url) as box:
        yield box


@pytest.fixture
def runs(queue, box):
    return Runs(queue, box)


@pytest.fixture
def gate(queue):
    return Gate(queue)


@pytest.fixture
def journal(tmp_path):
    return Journal(tmp_path)


@pytest.fixture
def processes(queue, url, journal):
    """Starts real processes on the store. `queue` knows the same tasks as they do."""
    queue.include(tasks)
    with Processes(url, journal) as processes:
        yield processes
