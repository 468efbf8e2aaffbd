"""What a worker needs of the queue that it serves."""

from typing import Protocol

from asyncq.tables.job_store import JobStore
from asyncq.tasks.codec import Handle
from asyncq.tasks.registry import Registry


class Host(Protocol):
    registry: Registry
    store: JobStore
    keep: int

    def job(self, job_id: int) -> Handle:
        """For a job that stands among another's arguments."""

    async def sleep(self, microseconds: int) -> None:
        """By the store's clock, which in the sandbox is virtual."""
