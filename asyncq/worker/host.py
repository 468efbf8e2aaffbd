"""What a worker needs of the queue that it serves."""

from collections.abc import Callable
from typing import Protocol

from asyncq.tables.job_store import JobStore
from asyncq.tasks.codec import Handle
from asyncq.tasks.registry import Registry

# It is pickled, and called in a task's process with the function that sends to the worker.
type ChildSetup = Callable[[Callable[..., None]], None]


class Host(Protocol):
    registry: Registry
    store: JobStore
    keep: int
    child_setup: list[ChildSetup]  # done before the child imports the application

    def job(self, job_id: int) -> Handle:
        """For a job that stands among another's arguments."""

    async def sleep(self, microseconds: int) -> None:
        """By the store's clock, which in the sandbox is virtual."""
