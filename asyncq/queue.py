"""The queue: what an application holds."""

import asyncio
import os
import sys
import weakref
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
from contextlib import (
    aclosing,
    asynccontextmanager,
    contextmanager,
    suppress,
)
from datetime import timedelta
from types import MappingProxyType, ModuleType
from typing import Any, Self, Unpack, overload

from asyncq import bulk_changes, feed, tracing
from asyncq.checks import MAX_INTEGER, check_integer, check_name, digest
from asyncq.context import JobOptions, ambient_session, submit, submit_alone
from asyncq.enqueueing import Blocking, as_request, enqueue
from asyncq.errors import StoreFull, UsageError, bad_option
from asyncq.filters import LEFT_OUT, Filters, owner, task_name, to_selection
from asyncq.info import Event, JobInfo
from asyncq.job import Job
from asyncq.limits import Limit, Rate, as_rates
from asyncq.overview import Overview, Sample
from asyncq.permits import Permits
from asyncq.registry import Registry, as_hook
from asyncq.schedules import Schedule
from asyncq.scheduling import activity, control, inbox, journal, prune, selection, survey
from asyncq.scheduling.reasons import explained_infos
from asyncq.store.location import locate
from asyncq.store.store import Store
from asyncq.tasks import Call, Task, TaskDecorator, TaskOptions
from asyncq.times import Duration, duration
lazy from asyncq.copying import copy
lazy from asyncq.store.sqlite.backup import back_up
lazy from asyncq.worker.worker import Worker

_SETTLE_FOR = 2.0
# In a sandbox's child process, this points the application's queue at the sandbox.
on_new_queue: list[Callable[[Queue], None]] = []


class Queue:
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
        self.registry = Registry(as_rates(rate))
        self.store = Store(locate(url), durable=durable, create=create)
        self.keep = duration("keep", keep)
        self.permits = Permits()  # the sandbox replaces these and the store
        weakref.finalize(self, self.store.close_from_thread).atexit = False
        caller = sys._getframe(1)
        self._made_at = (caller.f_code.co_filename, caller.f_lineno)
        for callback in on_new_queue:
            callback(self)

    def __repr__(self) -> str:
        return f"<Queue at {self.store.name}>"

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Close the store's connections. They open again when the queue is next used."""
        await self.store.close()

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
        decorator = TaskDecorator(options, self.registry.add)
        return decorator if fn is None else decorator(fn)

    @property
    def tasks(self) -> Mapping[str, Task[Any, Any]]:
        return MappingProxyType(self.registry.tasks)

    def include(self, *tasks_or_modules: Task[Any, Any] | ModuleType) -> None:
        """Register tasks that were defined with `@asyncq.task`, or all of those in a module."""
        for item in tasks_or_modules:
            members = vars(item).values() if isinstance(item, ModuleType) else [item]
            if not (tasks := [member for member in members if isinstance(member, Task)]):
                raise bad_option("What is included", "a task, or a module that has some", item)
            for task in tasks:
                self.registry.add(task)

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
        submission = submit_alone(call, self.store.name)
        signature, text = call.task.signature, call.draft[1]
        fingerprint = signature.fingerprint(signature.decode(text, self), text)
        self.registry.add_schedule(Schedule(submission, fingerprint, cron, every, timezone, name))

    def on_worker[G: Callable[..., AsyncIterator[Any]]](self, generator: G) -> G:
        """Wrap each worker's life. What the generator yields is `current_job().resources`."""
        self.registry.on_worker.append(as_hook("on_worker", generator))
        return generator

    def around_job[G: Callable[..., AsyncIterator[Any] | Iterator[Any]]](self, generator: G) -> G:
        """Wrap each attempt. Its exception is raised at the generator's `yield`.

        A plain generator runs where the handler does: in its thread or process, or on the loop.
        """
        self.registry.add_around_job(generator)
        return generator

    def restore_session[G: Callable[..., AsyncIterator[Any]]](self, generator: G) -> G:
        """Sign the user in around each `as_user` job, or raise `SessionExpired`."""
        self.registry.restore_session = as_hook("restore_session", generator, "session_id")
        return generator

    # Enqueueing

    async def enqueue[R](
        self, call: Call[R], /, *, connection: object = None, **options: Unpack[JobOptions]
    ) -> Job[R]:
        """Store a job. With `connection`, do so inside that connection's transaction."""
        if connection is not None or tracing.is_tracing():
            return (await enqueue(self, [call], options, "enqueue", connection))[0]
        store = self.store
        request = as_request(submit((call,), options, "enqueue", store.name), store.name)
        return Job(self, (await store.ask(*request, write=True))[0])

    async def enqueue_many[R](
        self,
        calls: Iterable[Call[R]],
        /,
        *,
        connection: object = None,
        **options: Unpack[JobOptions],
    ) -> list[Job[R]]:
        """Store a job for each call: all or none, in order, as one stream."""
        return await enqueue(self, calls, options, "enqueue_many", connection)

    async def chain[R](
        self,
        calls: Iterable[Call[R]],
        /,
        *,
        connection: object = None,
        **options: Unpack[JobOptions],
    ) -> list[Job[R]]:
        """As `enqueue_many`, with each job waiting for the one before."""
        return await enqueue(self, calls, options, "chain", connection)

    @property
    def sync(self) -> Blocking:
        return Blocking(self)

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
        return Job(self, job_id, session=owner("session", session))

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
        chosen, limit = to_selection(filters, self.tasks), check_integer("limit", limit, 0)
        found: list[JobInfo] = []
        # Some may have moved on meanwhile, and a short page would be taken for the last.
        while wanted := limit - len(found):
            ids = await self._read(selection.find_ids, chosen, wanted, below)
            found += [info for info in await self.infos(ids) if info.state in chosen.states]
            if len(ids) < wanted:
                break
            below = ids[-1]
        return found

    async def count(self, **filters: Unpack[Filters]) -> int:
        chosen = to_selection(filters, self.tasks)
        counted = chosen.group is None and chosen.session is None and chosen.as_user is None
        return await self._read(selection.count, chosen, counters_only=counted)

    async def infos(self, ids: Iterable[int]) -> list[JobInfo]:
        """Those of the jobs that exist, newest first."""
        if not isinstance(ids, Iterable):
            raise bad_option("ids", "an iterable of job ids", ids)
        wanted = [check_integer("A job's id", job_id) for job_id in ids]
        return await self._read(explained_infos, wanted, self._limits())

    async def overview(self) -> Overview:
        """Tasks, workers, flows, limits and schedules, as they stand. It takes no lock."""
        return await self.store.read(survey.overview, self.store.name, self._limits())

    async def history(
        self, span: Duration = 900, *, task: Task[Any, Any] | str | None = None
    ) -> list[Sample]:
        """Throughput, backlog and waiting time over the last `span`, of at most three hours."""
        name = None if task is None else task_name(task)
        return await self.store.read(activity.history, duration("span", span), name)

    async def cursor(self) -> str:
        """A value for `events(since=)` that stands for this moment."""
        return f"{await self.store.read(journal.position)}-{feed.END_OF_PAGE}"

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
        if handle and handle.store_name != self.store.name:
            raise UsageError(f"{handle} is in another store, so its events are not in this one.")
        cursor = None if since is None else feed.parse_cursor(since)
        store = self.store
        now = store.read_from_thread(journal.position)  # at once, so that "now" is this call

        async def follow() -> AsyncGenerator[Event]:
            latest = (await asyncio.wrap_future(now), feed.END_OF_PAGE)
            interest = feed.Interest(
                await handle.resolve() if handle else None, owned_by and digest(owned_by)
            )
            async with aclosing(
                feed.follow(store, interest, min(cursor or latest, latest))
            ) as events:
                async for event in events:
                    yield event

        return follow()

    # Changing

    async def cancel(self, **filters: Unpack[Filters]) -> int:
        """Cancel the matching unfinished jobs, and tell how many there were."""
        return await bulk_changes.cancel(self.store, self._to_change("cancel", filters))

    async def retry(self, **filters: Unpack[Filters]) -> int:
        """Bring back the matching jobs that ended without success, and tell how many came back."""
        return await bulk_changes.retry(self.store, self._to_change("retry", filters))

    async def delete(self, **filters: Unpack[Filters]) -> int:
        """Delete the matching finished jobs that no other needs, and tell how many there were."""
        return await bulk_changes.delete(self.store, self._to_change("delete", filters))

    async def prune(self, keep: Duration | None = None) -> int:
        """Do now what workers do by themselves, and tell how many jobs were removed."""
        age = self.keep if keep is None else duration("keep", keep)
        await prune.sweep(self.store, age)
        return (await prune.prune(self.store, age)).removed

    async def pause(self, task: Task[Any, Any] | str) -> None:
        """Start no more jobs of the task, on any worker, until `resume`."""
        await self.store.write(control.set_paused, task_name(task), True)

    async def resume(self, task: Task[Any, Any] | str) -> None:
        await self.store.write(control.set_paused, task_name(task), False)

    async def end_session(self, session: str, /) -> int:
        """Expire the session's `as_user` jobs for good, and tell how many were queued."""
        return await self.store.write(control.end_session, check_name("session", session))

    async def acquire(self, rate: Rate, key: object = None) -> None:
        """Wait for a permit of a named rate, and spend it, outside any job."""
        await self.permits.acquire(self.store, self.registry.named_limit(rate, "acquire()"), key)

    # Safeguarding

    async def backup(self, path: str | os.PathLike[str]) -> None:
        """Write an SQLite store, as it stands at one moment, to a new file. Workers may run."""
        await back_up(self.store, path)

    async def copy_to(self, other: Queue) -> int:
        """Copy this stopped queue into the other's empty store, and tell how many jobs it has."""
        return await copy(self.store, other.store)

    # Running

    def worker(
        self,
        concurrency: int = 10,
        tasks: str | Task[Any, Any] | Iterable[str | Task[Any, Any]] | None = None,
        grace: Duration = 8,
    ) -> Worker:
        """A worker with `concurrency` slots, for `tasks` (also names or globs) or else for all."""
        return Worker(self, concurrency, tasks, grace)

    @asynccontextmanager
    async def lifespan(self, app: object = None) -> AsyncIterator[None]:
        """For `FastAPI(lifespan=queue.lifespan)`: a worker that lives as long as the app."""
        async with self, self.worker():
            yield

    def _limits(self) -> dict[str, tuple[Limit, ...]]:
        tasks = self.registry.by_any_name
        return {name: self.registry.all_limits(task) for name, task in tasks.items()}

    async def _read[R](
        self, query: Callable[..., Awaitable[R]], *args: Any, counters_only: bool = False
    ) -> R:
        """Read, with the job rows brought up to date first."""
        has_mail, unfolded = await self.store.read(inbox.unsettled)
        if has_mail or (unfolded and not counters_only):
            # A locked store is still worth reading: the lock may be the caller's own.
            with suppress(TimeoutError, StoreFull):
                await asyncio.wait_for(self.store.write(inbox.settle), _SETTLE_FOR)
        return await self.store.read_consistently(query, *args)

    def _to_change(self, verb: str, filters: Filters) -> selection.Selection:
        chosen = to_selection(filters, self.tasks)
        if all(value is None for value in filters.values()):
            raise UsageError(f"{verb}() needs a filter, such as task=, group= or state=.")
        return chosen
