"""The queue: what an application holds."""

import os
import sys
from collections.abc import (
    AsyncGenerator,
    AsyncIterator,
    Awaitable,
    Callable,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import asynccontextmanager, contextmanager
from datetime import timedelta
from types import MappingProxyType, ModuleType
from typing import Any, Self, Unpack, overload

from asyncq.client import bulk_changes, events
from asyncq.client.client import Client
from asyncq.client.enqueueing import Blocking, enqueue, enqueue_one
from asyncq.client.filters import LEFT_OUT, Filters, owner, task_name, to_change, to_selection
from asyncq.client.job import Job
from asyncq.client.steering import Steering
from asyncq.lifecycle import pruning, resuming
from asyncq.reports import history, overview
from asyncq.store.location import locate
from asyncq.tables.job_store import JobStore
from asyncq.tables.sessions import Expiry
from asyncq.tasks.batches import to_batching
from asyncq.tasks.current_job import ambient_session, submit_alone
from asyncq.tasks.decorator import BatchDecorator, TaskDecorator
from asyncq.tasks.drafting import JobOptions
from asyncq.tasks.registry import Registry, as_hook
from asyncq.tasks.task import Call, Task, TaskOptions, WorkflowOptions
from asyncq.values.checks import MAX_INTEGER, check_integer, check_name, digest
from asyncq.values.errors import UsageError, bad_option
from asyncq.values.info import Event, JobInfo
from asyncq.values.keys import KeyLike
from asyncq.values.limits import Rate, as_rates, check_cost
from asyncq.values.overview import Overview, Sample
from asyncq.values.schedules import Schedule, Timing, default_name
from asyncq.values.times import Duration, duration
lazy from asyncq.client.copying import back_up, copy
lazy from asyncq.worker.worker import Worker


class Queue(Steering):
    """A set of tasks and the store of their jobs. Constructing one does no I/O.

    `url` is a path, `sqlite:///path` or `postgresql://…`; by default `$ASYNCQ_URL`, else
    `asyncq.db`. `rate` gates every start. `durable=False` survives crashes but not power cuts.
    Succeeded and cancelled jobs are removed after `keep`. With `create=False`, a store that does
    not exist is an error.
    """

    def __init__(
        self,
        url: str | os.PathLike[str] | None = None,
        *,
        rate: Rate | Sequence[Rate] | None = None,
        durable: bool = True,
        keep: Duration = timedelta(days=7),
        create: bool = True,
    ) -> None:
        self._registry = Registry(as_rates(rate))
        store = JobStore(locate(url), durable=durable, create=create)
        caller = sys._getframe(1)
        made_at = (caller.f_code.co_filename, caller.f_lineno)
        self._client = Client(self._registry, store, duration("keep", keep), Job, made_at)

    def __repr__(self) -> str:
        return f"<Queue at {self._store.name}>"

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Close the store's connections. They open again when the queue is next used."""
        await self._store.close()

    # Defining

    @overload
    def task[**P, R](
        self, fn: Callable[P, Awaitable[R]], /, **options: Unpack[TaskOptions]
    ) -> Task[P, R]: ...
    @overload
    def task[**P, R](self, fn: Callable[P, R], /, **options: Unpack[TaskOptions]) -> Task[P, R]: ...
    @overload
    def task(self, /, **options: Unpack[TaskOptions]) -> TaskDecorator: ...
    def task(self, fn: Any = None, /, **options: Unpack[TaskOptions]) -> Any:
        """Define a task of this queue."""
        decorator = TaskDecorator(options, self._registry.add)
        return decorator if fn is None else decorator(fn)

    @overload
    def workflow[**P, R](
        self, fn: Callable[P, Awaitable[R]], /, **options: Unpack[WorkflowOptions]
    ) -> Task[P, R]: ...
    @overload
    def workflow(self, /, **options: Unpack[WorkflowOptions]) -> TaskDecorator: ...
    def workflow(self, fn: Any = None, /, **options: Unpack[WorkflowOptions]) -> Any:
        """Define a workflow: a task in whose body each awaited call runs as a job, once."""
        decorator = TaskDecorator(options, self._registry.add, is_workflow=True)
        return decorator if fn is None else decorator(fn)

    def batch(
        self,
        size: int = 100,
        wait: Duration = 1,
        key: KeyLike | None = None,
        **options: Unpack[TaskOptions],
    ) -> BatchDecorator:
        """Define a task whose function takes the items of up to `size` jobs at once.

        They start when that many of one group and `key` are ready, or the oldest has waited `wait`.
        """
        return BatchDecorator(to_batching(size, wait, key), options, self._registry.add)

    @property
    def tasks(self) -> Mapping[str, Task[Any, Any]]:
        return MappingProxyType(self._registry.tasks)

    def include(self, *tasks_or_modules: Task[Any, Any] | ModuleType) -> None:
        """Register tasks that were defined with `@asyncq.task`, or all of those in a module."""
        for item in tasks_or_modules:
            members = vars(item).values() if isinstance(item, ModuleType) else [item]
            if not (tasks := [member for member in members if isinstance(member, Task)]):
                raise bad_option("What is included", "a task, or a module that has some", item)
            for task in tasks:
                self._registry.add(task)

    def schedule(
        self,
        call: Call[Any],
        cron: str | None = None,
        *,
        every: Duration | None = None,
        timezone: str = "UTC",
        name: str | None = None,
    ) -> None:
        """Have this queue's workers enqueue `call` once for each tick."""
        submission = submit_alone(call, {}, self._store.name)
        timing = Timing(cron, every, timezone)
        if name is None:
            fingerprint = call.task.signature.fingerprint_of(call.draft.args, self._client)
            name = default_name(call.task.name, fingerprint, timing)
        self._registry.add_schedule(Schedule(name, submission, timing))

    def on_worker[G: Callable[..., AsyncIterator[Any]]](self, generator: G) -> G:
        """Wrap each worker's life. What the generator yields is `current_job().resources`."""
        self._registry.on_worker.append(as_hook("on_worker", generator))
        return generator

    def around_job[G: Callable[..., AsyncIterator[Any] | Iterator[Any]]](self, generator: G) -> G:
        """Wrap each attempt. Its exception is raised at the generator's `yield`.

        A plain generator runs where the handler does: in its thread or process, or on the loop.
        """
        self._registry.add_around_job(generator)
        return generator

    def restore_session[G: Callable[..., AsyncIterator[Any]]](self, generator: G) -> G:
        """Sign the user in around each `as_user` job, or raise `SessionExpired`."""
        self._registry.restore_session = as_hook("restore_session", generator, "session_id")
        return generator

    # Enqueueing

    async def enqueue[R](
        self, call: Call[R], /, *, connection: object = None, **options: Unpack[JobOptions]
    ) -> Job[R]:
        """Store a job. With `connection`, do so inside that connection's transaction."""
        return await enqueue_one(self._client, call, options, connection)

    async def enqueue_many[R](
        self,
        calls: Iterable[Call[R]],
        /,
        *,
        connection: object = None,
        **options: Unpack[JobOptions],
    ) -> list[Job[R]]:
        """Store a job for each call: all or none, in order, as one stream."""
        return await enqueue(self._client, calls, options, "enqueue_many", connection)

    async def chain[R](
        self,
        calls: Iterable[Call[R]],
        /,
        *,
        connection: object = None,
        **options: Unpack[JobOptions],
    ) -> list[Job[R]]:
        """As `enqueue_many`, with each job waiting for the one before."""
        return await enqueue(self._client, calls, options, "chain", connection)

    @property
    def sync(self) -> Blocking:
        return Blocking(self._client)

    @contextmanager
    def session(self, session: str | None, /) -> Iterator[None]:
        """Tie the enqueues in this block to a user's session, or with None, to no user's."""
        token = ambient_session.set(None if session is None else check_name("session", session))
        try:
            yield
        finally:
            ambient_session.reset(token)

    # Following

    def job(self, job_id: int, /, *, session: str = LEFT_OUT) -> Job[Any]:
        """The handle to a job. With `session`, it finds only a job of that session."""
        if type(job_id) is not int:  # however large an int is, it is only a job that is not found
            check_integer("A job's id", job_id)
        return Job(self._client, job_id, session=owner("session", session))

    async def jobs(
        self,
        *,
        limit: int = 100,
        before: int | Job[Any] | JobInfo | None = None,
        **filters: Unpack[Filters],
    ) -> list[JobInfo]:
        """Matching jobs, newest first. For the next page, pass the last one's id as `before`."""
        below = (
            MAX_INTEGER
            if before is None
            else check_integer("before", getattr(before, "id", before))
        )
        chosen = to_selection(filters, self.tasks)
        return await self._client.list_jobs(chosen, check_integer("limit", limit, 0), below)

    async def count(self, **filters: Unpack[Filters]) -> int:
        return await self._client.count(to_selection(filters, self.tasks))

    async def infos(self, ids: Iterable[int]) -> list[JobInfo]:
        """Those of the jobs that exist, newest first."""
        if not isinstance(ids, Iterable):
            raise bad_option("ids", "an iterable of job ids", ids)
        wanted = [check_integer("A job's id", job_id) for job_id in ids]
        return await self._client.infos(wanted)

    async def overview(self) -> Overview:
        """Tasks, workers, flows, limits and schedules, as they stand. It takes no lock."""
        return await self._store.read(overview.overview, self._store.name, self._client.limits())

    async def history(
        self, span: Duration = 900, *, task: Task[Any, Any] | str | None = None
    ) -> list[Sample]:
        """Throughput, backlog and waiting time over the last `span`, of at most three hours."""
        name = None if task is None else task_name(task)
        return await self._store.read(history.samples, duration("span", span), name)

    async def cursor(self) -> str:
        """A value for `events(since=)` that stands for this moment."""
        return await events.present_cursor(self._store)

    def events(
        self,
        *,
        session: str = LEFT_OUT,
        job: Job[Any] | int | None = None,
        since: str | None = None,
    ) -> AsyncGenerator[Event]:
        """Progress and endings from any process: from now on, or after the event `since`."""
        owned_by = owner("session", session)
        handle = job if job is None or isinstance(job, Job) else self.job(job)
        if handle and handle.store_name != self._store.name:
            raise UsageError(f"{handle} is in another store, so its events are not in this one.")
        return events.stream(self._store, handle.resolve if handle else None, owned_by, since)

    # Changing

    async def cancel(self, **filters: Unpack[Filters]) -> int:
        """Cancel the matching unfinished jobs, and tell how many there were."""
        return await bulk_changes.cancel(self._store, to_change("cancel", filters, self.tasks))

    async def retry(self, **filters: Unpack[Filters]) -> int:
        """Bring back the matching jobs that ended without success, and tell how many came back."""
        return await bulk_changes.retry(self._store, to_change("retry", filters, self.tasks))

    async def delete(self, **filters: Unpack[Filters]) -> int:
        """Delete the matching finished jobs that no other needs, and tell how many there were."""
        return await bulk_changes.delete(self._store, to_change("delete", filters, self.tasks))

    async def prune(self, keep: Duration | None = None) -> int:
        """Do now what workers do by themselves, and tell how many jobs were removed."""
        age = self._client.keep if keep is None else duration("keep", keep)
        await pruning.sweep(self._store, age)
        return (await pruning.prune(self._store, age, self._registry.keeps)).removed

    async def end_session(self, session: str, /) -> int:
        """Expire the session's `as_user` jobs for good, and tell how many were queued."""
        expiry = Expiry(digest(check_name("session", session)), MAX_INTEGER)
        return await resuming.finish_expiry(self._store, expiry)

    async def acquire(self, rate: Rate, key: object = None, *, cost: float = 1) -> None:
        """Wait for `cost` permits of a named rate, and spend them, outside any job."""
        limit = self._registry.named_limit(rate, "acquire()")
        await self._client.permits.acquire(self._store, limit, key, check_cost("cost", cost))

    # Safeguarding

    async def backup(self, path: str | os.PathLike[str]) -> None:
        """Write an SQLite store, as it stands at one moment, to a new file. Workers may run."""
        await back_up(self._store, path)

    async def copy_to(self, other: Queue) -> int:
        """Copy this stopped queue into the other's empty store, and tell how many jobs it has."""
        return await copy(self._store, other._store)

    # Running

    def worker(
        self,
        concurrency: int = 10,
        tasks: str | Task[Any, Any] | Iterable[str | Task[Any, Any]] | None = None,
        grace: Duration = 8,
    ) -> Worker:
        """A worker with `concurrency` slots, for `tasks` (also names or globs) or else for all."""
        return Worker(self._client, concurrency, tasks, grace)

    @asynccontextmanager
    async def lifespan(self, app: object = None) -> AsyncIterator[None]:
        """For `FastAPI(lifespan=queue.lifespan)`: a worker that lives as long as the app."""
        async with self, self.worker():
            yield


def client_of(queue: Queue) -> Client:
    """For asyncq's own doors, such as the command line and the sandbox."""
    return queue._client


def open_client(url: str) -> Client:
    return client_of(Queue(url))
