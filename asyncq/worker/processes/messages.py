"""What a worker sends to the child processes that run its tasks."""

import pickle
from datetime import datetime
from typing import Any, NamedTuple

from asyncq.store.location import Location
from asyncq.tasks.importing import Address
from asyncq.values.drafts import AttemptRef
from asyncq.worker.host import ChildSetup

HEADER = 8


class Prepare(NamedTuple):
    """Asks a child to import all that a task needs."""

    addresses: list[Address]
    main: dict[str, Any]
    log_level: int
    setup: list[ChildSetup]


class Run(NamedTuple):
    """Asks a child to run an attempt."""

    address: Address
    hooks: list[Address]
    location: Location
    clock_offset: int
    arguments: str
    ref: AttemptRef
    task: str
    attempt: int
    snoozes: int
    created_at: datetime
    group: str | None
    session: str | None
    is_batch: bool


def frame(message: object) -> bytes:
    # Pickle travels only between a worker and its own child. Nothing in the store is pickled.
    data = pickle.dumps(message)
    return len(data).to_bytes(HEADER) + data
