"""Real worker processes and scripts, none of which outlives its test."""

import contextlib
import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

from tests.support.waiting import until

ROOT = Path(__file__).parents[2]

PRELUDE = """
import asyncio, os, sys
import asyncq
from tests.support.app import journal, queue
from asyncq.client.queue import client_of
store_of = lambda queue: client_of(queue).store
from tests.support.tasks import *
"""


def is_alive(pid):
    """False for a zombie too: in a container, nothing may be there to collect an orphan."""
    status = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return status.stdout.strip()[:1] not in ("", "Z")


class Process(subprocess.Popen):
    def __init__(self, arguments, log, **options):
        self.log = log
        with log.open("w") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            super().__init__(arguments, start_new_session=True, **streams, **options)

    @property
    def output(self):
        return self.log.read_text(errors="replace")

    async def exit_code(self):
        await until(lambda: self.poll() is not None)
        return self.returncode

    async def succeeds(self):
        """Wait for a clean exit, and return what the process printed."""
        assert await self.exit_code() == 0, self.output
        assert "Traceback" not in self.output, self.output
        return self.output


class Processes:
    """Starts Python processes in which `tests.support.app.queue` is on the test's store."""

    def __init__(self, url, journal):
        self.journal = journal
        self.environment = {
            "ASYNCQ_URL": url,
            "ASYNCQ_TEST_JOURNAL": str(journal.folder),
            "PYTHONPATH": str(ROOT),
            "PYTHONUNBUFFERED": "1",
        }
        self.started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.started:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            print(f"--- process {process.pid}\n{process.output}")  # shown if the test failed

    def python(self, *arguments, cwd=ROOT):
        log = self.journal.folder / f"process-{len(self.started)}.log"
        environment = os.environ | self.environment
        self.started.append(Process([sys.executable, *arguments], log, cwd=cwd, env=environment))
        return self.started[-1]

    def script(self, source, *arguments):
        """Run `source`, which can use `queue`, `journal` and the tasks without importing them."""
        return self.python("-c", PRELUDE + textwrap.dedent(source), *arguments)

    def worker(self, *options, app="tests.support.app:queue"):
        return self.python("-m", "asyncq", "worker", app, *options)

    async def ready_worker(self, *options):
        """Start a worker, and wait until it is up."""
        worker = self.worker(*options)
        await until(lambda: worker.pid in self.journal.pids("up") or worker.poll() is not None)
        assert worker.poll() is None, worker.output
        return worker
