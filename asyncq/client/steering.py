"""What a queue's operators change at run time: pauses, limits, weights and schedules."""

from collections.abc import Mapping
from typing import Any

from asyncq.client.client import Client
from asyncq.client.filters import task_name
from asyncq.client.job import Job
from asyncq.lifecycle import commands, steering, stored_schedules
from asyncq.lifecycle.steering import Change, Resize
from asyncq.reports import schedule_list
from asyncq.tables.job_store import JobStore
from asyncq.tasks.current_job import submit_alone
from asyncq.tasks.drafting import JobOptions
from asyncq.tasks.registry import Registry
from asyncq.tasks.task import Call, Task
from asyncq.values.checks import MAX_INTEGER, check_integer, check_name, real_number
from asyncq.values.errors import UsageError, bad_option
from asyncq.values.keys import limit_key
from asyncq.values.limits import Concurrency, Rate
from asyncq.values.overview import ScheduleSummary
from asyncq.values.schedules import Schedule, Timing, key_of
from asyncq.values.settings import EVERYTHING, Size, of_group, of_task
from asyncq.values.times import Duration

type TaskLike = Task[Any, Any] | str

_WEIGHTS = 1e-6, 1e6


class Steering:
    """This part of a `Queue` lives in the store, and holds on all workers within a second."""

    _client: Client
    _registry: Registry

    async def pause(
        self,
        task: TaskLike | None = None,
        *,
        group: str | None = None,
        schedule: str | None = None,
        all: bool = False,
    ) -> None:
        """Until `resume`, start no jobs of a task, of a group or at all, or hold a schedule."""
        await self._set_paused(True, task, group, schedule, all)

    async def resume(
        self,
        task: TaskLike | None = None,
        *,
        group: str | None = None,
        schedule: str | None = None,
        all: bool = False,
    ) -> None:
        """Lift that one pause. `all=True` leaves those of tasks and groups as they are."""
        await self._set_paused(False, task, group, schedule, all)

    async def set_limit(
        self, name: str, limit: Rate | Concurrency | None, *, key: object = None
    ) -> None:
        """Resize a named limit, for one key or for all that have no size of their own.

        None goes back to the code's size.
        """
        request = _resize(self._registry, name, limit, key)
        await self._store.write_batched(steering.resize, request)

    async def throttle(
        self,
        *,
        task: TaskLike | None = None,
        group: str | None = None,
        rate: Rate | None = None,
        concurrency: int | Concurrency | None = None,
    ) -> None:
        """Limit a task or a group, on top of the code's limits. With neither limit, lift that."""
        subject = _subject_of("throttle", task, group, self._registry.by_any_name)
        await self._store.write_batched(steering.change, _throttle(subject, rate, concurrency))

    async def set_weight(
        self, weight: float, *, task: TaskLike | None = None, group: str | None = None
    ) -> None:
        """Give a flow that many shares of the slots and of shared rates. The default is 1."""
        subject = _subject_of("set_weight", task, group, self._registry.by_any_name)
        await self._store.write_batched(steering.change, _weight(subject, weight))

    async def set_schedule(
        self,
        name: str,
        call: Call[Any],
        cron: str | None = None,
        *,
        every: Duration | None = None,
        timezone: str = "UTC",
        group: str | None = None,
        priority: int | None = None,
        session: str | None = None,
        expires: Duration | None = None,
    ) -> None:
        """Store a schedule, or replace one. It keeps its next tick if its timing is the same."""
        options = JobOptions(group=group, priority=priority, session=session, expires=expires)
        submission = submit_alone(call, options, self._store.name)
        if submission.options.expires_at is not None:
            raise bad_option("A schedule's expires", "a duration", expires)
        schedule = Schedule(name, submission, Timing(cron, every, timezone))
        if schedule.key in self._registry.schedules:
            raise stored_schedules.defined_in_code(name)
        await self._store.write_batched(stored_schedules.set_all, schedule)

    async def delete_schedule(self, name: str) -> bool:
        """Delete a stored schedule, and tell whether there was one. Its last job stays."""
        if key_of(name) in self._registry.schedules:
            raise stored_schedules.defined_in_code(name)
        return await self._store.write(stored_schedules.delete, key_of(name)) is True

    async def run_schedule(self, name: str) -> Job[Any]:
        """Enqueue a schedule's call now. If its last job is unfinished, give that one instead."""
        own = self._registry.schedules.get(key_of(name))
        return Job(
            self._client, (await self._store.write(stored_schedules.run_now, key_of(name), own))[0]
        )

    async def schedules(self, limit: int | None = None) -> list[ScheduleSummary]:
        """Those in code, and then up to `limit` stored ones, the next to fire first."""
        most = MAX_INTEGER if limit is None else check_integer("limit", limit, 0)
        return await self._store.read(
            schedule_list.read, [*self._registry.schedules.values()], most
        )

    async def _set_paused(
        self,
        paused: bool,
        task: TaskLike | None,
        group: str | None,
        schedule: str | None,
        everything: bool,
    ) -> None:
        if 3 - [task, group, schedule].count(None) + bool(everything) != 1:
            verb = "pause" if paused else "resume"
            raise UsageError(f"{verb}() takes one of a task, group=, schedule= and all=True.")
        if task is not None:
            await self._store.write(commands.set_paused, task_name(task), paused)
        elif schedule is not None:
            own = self._registry.schedules.get(name := key_of(schedule))
            await self._store.write(stored_schedules.set_paused, name, own, paused)
        else:
            subject = EVERYTHING if everything else of_group(check_name("group", group))
            await self._store.write_batched(
                steering.change, [Change("pause", subject, paused or None)]
            )

    @property
    def _store(self) -> JobStore:
        return self._client.store


def _resize(registry: Registry, name: str, limit: Rate | Concurrency | None, key: object) -> Resize:
    if not (limit is None or isinstance(limit, Rate | Concurrency)):
        raise bad_option("The limit", "a Rate, a Concurrency or None", limit)
    text = None if key is None else limit_key(key)
    return Resize(
        check_name("A limit's name", name),
        text,
        _size(limit) if limit else None,
        registry.named_limits,
    )


def _throttle(
    subject: str, rate: Rate | None, concurrency: int | Concurrency | None
) -> list[Change]:
    if not (rate is None or isinstance(rate, Rate)):
        raise bad_option("A throttle's rate", "a Rate, such as Rate(5)", rate)
    if concurrency is not None and not isinstance(concurrency, Concurrency):
        concurrency = Concurrency(concurrency)
    if any(
        each and (each.key or each.name or getattr(each, "cost", None))
        for each in (rate, concurrency)
    ):
        raise UsageError(
            "A throttle takes no key, name or cost. To resize a named limit, use set_limit()."
        )
    return [
        Change("rate", subject, rate and _size(rate)),
        Change("concurrency", subject, concurrency and _size(concurrency)),
    ]


def _weight(subject: str, given: float) -> list[Change]:
    if not _WEIGHTS[0] <= (number := real_number(given)) <= _WEIGHTS[1]:
        raise bad_option("A weight", "above 0: from a millionth to a million", given)
    return [Change("weight", subject, None if number == 1 else number)]


def _subject_of(
    verb: str, task: TaskLike | None, group: str | None, tasks: Mapping[str, Task[Any, Any]]
) -> str:
    if (task is None) == (group is None):
        raise UsageError(f"{verb}() takes either task= or group=.")
    if task is None:
        return of_group(check_name("group", group))
    return of_task(known.name if (known := tasks.get(task_name(task))) else task_name(task))


def _size(limit: Rate | Concurrency) -> Size:
    if isinstance(limit, Rate):
        return Size(limit.burst, limit.step, str(limit))
    return Size(limit.n, 0, str(limit))
