"""One module for each queue, with a class `Adapter` that extends `Base`."""

import sqlite3
from collections.abc import Sequence
from contextlib import AsyncExitStack

from benchmarks.processes import MeasurementFailed
from benchmarks.timing import SLOTS, from_callers

POLL = 0.001  # seconds, for the workflow engines that poll


def check_synced(connection: sqlite3.Connection) -> None:
    """SQLite's default depends on how it was built."""
    if connection.execute("PRAGMA synchronous").fetchone()[0] < 2:
        raise MeasurementFailed("This build of SQLite does not sync every commit by default.")


class Base(AsyncExitStack):
    """A queue that knows the tasks in `probe.HANDLERS`. Leaving its block closes it."""

    slots = SLOTS  # only the adapters that are measured across a network let it be changed

    async def open(self, url: str) -> None:
        raise NotImplementedError

    async def install(self) -> None:
        """Create the tables, for a queue that does not do so itself."""

    async def enqueue(self, task: str, number: int) -> None:
        raise NotImplementedError

    async def enqueue_batch(self, task: str, numbers: Sequence[int]) -> None:
        """A queue without a call for batches uses this only to fill up before a drain."""
        await from_callers(lambda number: self.enqueue(task, number), numbers, SLOTS)

    async def unfinished(self) -> int:
        """How many jobs the store shows as waiting or running."""
        raise NotImplementedError

    async def work(self) -> None:
        """Run the queue's own worker for ever, with `SLOTS` slots."""
        raise NotImplementedError

    # An engine that is measured only on workflows has these in place of the enqueues and `work`.

    async def start_workflows(self, count: int, steps: int) -> None:
        """Store workflows that each call `probe.report_workflow`, then run steps in a row."""
        raise NotImplementedError

    async def start_waiter(self) -> object:
        """Store a workflow that waits for one signal, and return what `send` needs to reach it."""
        raise NotImplementedError

    async def send(self, workflow: object, number: int) -> None:
        raise NotImplementedError

    async def succeeded_workflows(self) -> int:
        raise NotImplementedError

    async def recorded_steps(self) -> int:
        raise NotImplementedError

    async def work_on_workflows(self, kind: str) -> None:
        """Work for ever, at the best settings for that kind of work: many, long or signal."""
        raise NotImplementedError
