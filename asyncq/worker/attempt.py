"""One run of one job, as its handler sees it and as its worker keeps track of it."""

import asyncio
import os
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from asyncq.dispatch.poll import WorkerSnapshot
from asyncq.lifecycle.endings import Progress, Settlement
from asyncq.store.interface import system_clock
from asyncq.tables.claims import ReadyJob
from asyncq.tasks.current_job import CurrentJob
from asyncq.tasks.task import Task
from asyncq.values.checks import MAX_ERROR_BYTES
from asyncq.values.drafts import AttemptRef
from asyncq.values.errors import UsageError, describe
from asyncq.values.limits import Limit, Rate
from asyncq.values.times import to_datetime
from asyncq.worker import own_rates
from asyncq.worker.host import Host


class WorkerState:
    """What all attempts of one worker share."""

    def __init__(self, host: Host, on_progress: Callable[[int, Progress], None]) -> None:
        self.host = host
        self.on_progress = on_progress
        self.store_name = host.store.name
        self.clock_offset = 0  # of the store's clock from this machine's
        self.clock = host.store.clock or (lambda: system_clock() + self.clock_offset)
        self.pid = os.getpid()
        self.resources: Any = None
        self.stopping = False
        self.stored_limits: Mapping[Limit, Limit] = {}
        self.main_task: asyncio.Task[Any] | None = None

    @property
    def torn_down(self) -> bool:
        """Whether the event loop is cancelling everything, the worker included."""
        return bool(self.main_task and (self.main_task.cancelling() or self.main_task.done()))


class Attempt(CurrentJob):
    __slots__ = (
        *("asyncio_task", "began", "definition", "halted", "in_thread", "job", "snapshot"),
        *("settlements", "time_limit", "worker"),
    )

    asyncio_task: asyncio.Task[None]

    def __init__(
        self,
        worker: WorkerState,
        definition: Task[Any, Any],
        group: str | None,
        job: ReadyJob,
        snapshot: WorkerSnapshot,
    ) -> None:
        self.id = job.id
        self.task = definition.name
        self.attempt = job.attempts + 1
        self.group = group
        self.session = job.session
        self.resources = worker.resources
        self.follow_ups = []
        self.worker = worker
        self.definition = definition
        self.job = job
        self.snapshot = snapshot
        self.began = 0.0
        self.halted = self.in_thread = False
        self.settlements: dict[str, Settlement] | None = None  # by gate
        self.time_limit: asyncio.Timeout | None = None

    @property
    def snoozes(self) -> int:
        return self.job.snoozes

    @property
    def created_at(self) -> datetime:
        return to_datetime(self.job.run_at - self.job.delay)

    @property
    def now(self) -> datetime:
        return to_datetime(self.worker.clock())

    @property
    def store_name(self) -> str:
        return self.worker.store_name

    @property
    def attempt_ref(self) -> AttemptRef | None:
        if self.follow_ups is None:
            return None
        return AttemptRef(self.id, self.snapshot.worker, self.snapshot.notices)

    @property
    def is_stopped(self) -> bool:
        return self.halted or bool(self.time_limit and self.time_limit.expired())

    def cancel(self, job: int) -> None:
        self.halt()

    def halt(self) -> None:
        """Stop it, for a cancel or a shutdown. The store knows which it was."""
        if not self.halted:
            self.halted = True
            if self.began:  # a task that is cancelled before it starts would never report
                self.asyncio_task.cancel()

    def report(self, fraction: float, message: str | None) -> None:
        if self.follow_ups is not None:
            self.worker.on_progress(self.id, Progress(fraction, message))

    def settle(self, rate: Rate, amount: float) -> None:
        rate, limit = own_rates.find(self.worker.host.registry, self.definition, rate)
        if limit is None:
            raise UsageError(
                f"spent() takes a rate of task {self.task!r}, and this is none of them."
            )
        limit = self.worker.stored_limits.get(limit, limit)
        settlement = own_rates.settlement(limit, rate, amount, self.all_arguments())
        self.settlements = {**(self.settlements or {}), settlement.rate.gate: settlement}

    def all_arguments(self) -> list[dict[str, Any]]:
        """Those of each job that it runs, with their defaults."""
        return [self.definition.signature.with_defaults(self.arguments())]

    def arguments(self) -> dict[str, Any]:
        return self.definition.signature.decode(self.job.args, self.worker.host)

    def describe(self, error: BaseException) -> str:
        return self.redact(describe(error), MAX_ERROR_BYTES)
