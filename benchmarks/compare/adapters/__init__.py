"""One module for each queue, with a class `Adapter` that extends `Base`."""

from collections.abc import Sequence
from contextlib import AsyncExitStack

from benchmarks.timing import SLOTS, from_callers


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
