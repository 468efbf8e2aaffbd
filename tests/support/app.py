"""The application that worker processes load. Its store comes from $ASYNCQ_URL."""

import os
from pathlib import Path

from asyncq import Queue
from tests.support import tasks
from tests.support.journal import Journal

journal = Journal(Path(os.environ["ASYNCQ_TEST_JOURNAL"]))
queue = Queue()
queue.include(tasks)


@queue.on_worker
async def announce():
    journal.write("up", "worker")
    try:
        yield
    finally:
        journal.write("down", "worker")
