"""The handle to a stored job."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import datetime
from functools import cache
from typing import Any, get_args, overload

from pydantic_core import PydanticSerializationUnexpectedValue, core_schema, from_json

from asyncq.client import events
from asyncq.client.bulk_changes import with_descendants
from asyncq.client.client import Client
from asyncq.client.slot_lending import lending_slot
from asyncq.lifecycle import commands, deleting, enqueueing, pruning
from asyncq.lifecycle.inbox import admit_inbox
from asyncq.reports import workflow_history
from asyncq.store.interface import Reader
from asyncq.tables import dependencies, failures, handles
from asyncq.tables.handles import JobStatus, Lookup
from asyncq.tables.job_store import Rule
from asyncq.tables.search import ALL_STATES
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.tasks.codec import Codec, Refused
from asyncq.tasks.signals import Signal, check_signal
from asyncq.tasks.workflow_body import body_in
from asyncq.values.checks import check_integer, check_name
from asyncq.values.drafts import JobRef, Sending, Target
from asyncq.values.errors import InvalidResult, JobFailed, JobNotFound, UsageError
from asyncq.values.info import Failure, JobInfo
from asyncq.values.times import SECOND, Duration, duration, instant
from asyncq.values.workflows import HistoryEntry
lazy from asyncq.client.transactional import send_on

type Decoder = Callable[[str | None, object], Any]


class Job[R]:
    """Get one from `enqueue`, or from `queue.job(id)` in any process."""

    __slots__ = ("_client", "_decode", "_session", "_token", "id", "store_name")

    def __init__(
        self,
        client: Client,
        job_id: int,
        decode: Decoder | None = None,
        token: str | None = None,
        session: str | None = None,
    ) -> None:
        self._client = client
        self.store_name = client.store.name  # the sandbox changes the queue's
        self.id = job_id
        self._decode = decode
        self._token = token
        self._session = session

    @property
    def ref(self) -> JobRef:
        return JobRef(self.id, self._token)

    async def result(self, timeout: Duration | None = None) -> R:
        """Wait for the job's value. Any ending but success raises `JobFailed`."""
        seconds = None if timeout is None else duration("timeout", timeout) / SECOND
        try:
            if body := body_in(self.store_name):
                async with asyncio.timeout(seconds):
                    name, text = await body.await_success(self._target)
            else:
                name, text = await self._await_success(seconds)
        except TimeoutError as error:
            late = TimeoutError(f"Job {self.id} has not ended within {seconds:g} s.")
            raise late from (error if body else None)  # a retry looks for the cause
        task = self._client.registry.by_any_name.get(name)
        decode = self._decode or (task.signature.decode_result if task else _decoder(Any))
        value: R = decode(text, self._client)
        return value

    @overload
    async def send(
        self, signal: Signal[None], *, idempotency_key: str | None = None, connection: object = None
    ) -> bool: ...
    @overload
    async def send[T](
        self,
        signal: Signal[T],
        value: T,
        *,
        idempotency_key: str | None = None,
        connection: object = None,
    ) -> bool: ...
    async def send(
        self,
        signal: Signal[Any],
        value: Any = None,
        *,
        idempotency_key: str | None = None,
        connection: object = None,
    ) -> bool:
        """Send a signal to this workflow. False if that has finished.

        Sending again with the same `idempotency_key` adds nothing.
        """
        store, key = self._client.store, idempotency_key
        text = check_signal(signal).encode(value, store.name)
        key = None if key is None else check_name("idempotency_key", key)
        sending = Sending(self._target, signal.name, text, key)
        if store.name != self.store_name:
            raise JobNotFound(self.id)
        if connection is not None:
            return await send_on(connection, store, sending)
        if body := body_in(store.name):
            return await body.send(sending)
        was_stored: bool = await store.write_batched(enqueueing.send, sending)
        return was_stored

    async def history(self) -> list[HistoryEntry]:
        """What this workflow has asked for, in order. It is empty for any other job."""
        return await self._client.read_jobs(workflow_history.entries, await self.resolve())

    async def info(self) -> JobInfo:
        # It may merge into a twin between the two reads. If it is gone, `resolve` raises.
        while not (infos := await self._client.infos([await self.resolve()])):
            pass
        return infos[0]

    async def failures(self) -> list[Failure]:
        """Each failed attempt's error and traceback, oldest first."""
        return await self._client.store.read(failures.read, await self.resolve())

    async def parents(self, limit: int = 100) -> list[JobInfo]:
        """The jobs that this one runs after, oldest first."""
        return await self._relatives(dependencies.parents, limit)

    async def children(self, limit: int = 100) -> list[JobInfo]:
        """The jobs that run after this one, oldest first."""
        return await self._relatives(dependencies.children, limit)

    async def cancel(self) -> bool:
        """Cancel the job, and tell whether it was unfinished.

        A workflow gets to clean up, unless it is cancelled a second time.
        """
        return await self._change_with_descendants(commands.cancel_by_handle)

    async def retry(self, *, from_step: int | None = None) -> bool:
        """Bring back a job that ended without success, and tell whether it came back.

        A workflow goes on where it stopped, or forgets its history from position `from_step` on.
        """
        position = None if from_step is None else check_integer("from_step", from_step, 0)
        return await self._change_with_descendants(commands.retry_by_handle, position)

    async def reschedule(
        self,
        *,
        delay: Duration | None = None,
        at: datetime | None = None,
        priority: int | None = None,
    ) -> bool:
        """Change when a job is due, or its priority. False if it is running or finished."""
        if (delay is not None and at is not None) or (delay, at, priority) == (None, None, None):
            raise UsageError(
                "reschedule() takes delay= or at=, priority=, or a time and a priority."
            )
        return await self._change_with_descendants(
            commands.reschedule,
            None if delay is None else duration("delay", delay),
            None if at is None else instant("at", at),
            None if priority is None else check_integer("priority", priority),
        )

    async def delete(self) -> bool:
        """Delete the job if it is finished and no other needs it, and tell whether it was."""
        store = self._client.store
        if deleted := await pruning.remove(
            store, deleting.delete, [await self.resolve()], ALL_STATES
        ):
            await store.compact()
        return bool(deleted)

    async def _change_with_descendants(self, rule: Rule[..., list[int]], *args: object) -> bool:
        job = await self.resolve()
        return bool(await with_descendants(self._client.store, _change, rule, job, *args))

    async def resolve(self) -> int:
        """The stored job's id: its twin's, if it has merged into that since its enqueue."""
        return (await self._look()).id

    @property
    def _target(self) -> Target:
        return Target(self.ref, self._session)

    async def _await_success(self, seconds: float | None) -> tuple[str, str | None]:
        now = asyncio.get_running_loop().time()
        # Even the shortest timeout leaves time to fetch a result that is already there.
        async with asyncio.timeout(seconds and max(seconds, 1) if seconds != 0 else 1) as limit:
            seen = await self._look(patient=True)
            if seen.finished_at is None:
                limit.reschedule(None if seconds is None else now + seconds)
                seen = await self._await_ending(seen)
        if seen.state != "succeeded":
            raise JobFailed(await self.info())
        return seen.task, seen.result

    async def _await_ending(self, seen: JobStatus) -> JobStatus:
        store = self._client.store
        with events.subscribe(store, events.Interest(seen.id)) as subscription:
            async with lending_slot(store, seen.id, subscription.wait) as wait_for_news:
                while seen.finished_at is None:
                    await wait_for_news()
                    subscription.events.clear()
                    seen = await self._look(patient=True)
        return seen

    async def _relatives(
        self, query: Callable[[Reader, int, int], Awaitable[list[int]]], limit: int
    ) -> list[JobInfo]:
        limit = check_integer("limit", limit, 0)
        ids = await self._client.store.read(query, await self.resolve(), limit)
        infos = (await self._client.infos(ids))[::-1]
        if self._session is None:
            return infos
        # A session's handle shows nothing of other sessions' jobs.
        targets = [Target(JobRef(info.id), self._session) for info in infos]
        own = set(await self._client.store.read(handles.find, targets))
        return [info for info in infos if info.id in own]

    async def _look(self, patient: bool = False) -> JobStatus:
        store, target = self._client.store, self._target
        token = self._token or ""
        if store.name != self.store_name:
            raise JobNotFound(self.id)
        if token and not await store.on_engine(lambda db: db.may_have(token)):
            raise JobNotFound(self.id)
        found: Lookup = await store.ask(handles.look_up, target, write=False, patient=patient)
        if found.may_be_outdated:
            await store.catch_up(admit_inbox, patient)
            found = await store.ask(handles.look_up, target, write=False, patient=patient)
        if found.job is None:
            raise JobNotFound(self.id)
        return found.job

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Job) and (self.id, self.store_name) == (other.id, other.store_name)

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return f"Job({self.id})"

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> core_schema.CoreSchema:
        """In arguments, a job is stored as its id. See `Codec` for the context."""
        result_type = (*get_args(source), Any)[0]
        decode = None if result_type is Any else _decoder(result_type)

        def read(job_id: int, info: core_schema.ValidationInfo) -> Job[Any]:
            context: Any = info.context
            known = context.get(job_id) if isinstance(context, dict) else None
            return known or Job(context, job_id, decode)

        def write(job: Job[Any], info: core_schema.SerializationInfo) -> int:
            if not isinstance(job, Job):
                raise PydanticSerializationUnexpectedValue("not a job")  # lets a union move on
            if isinstance(info.context, dict):
                info.context[job.id] = job
            return job.id

        return core_schema.json_or_python_schema(
            json_schema=core_schema.with_info_after_validator_function(
                read, core_schema.int_schema(strict=True)
            ),
            python_schema=core_schema.is_instance_schema(cls),
            serialization=core_schema.plain_serializer_function_ser_schema(write, info_arg=True),
        )


def _decoder(result_type: Any) -> Decoder:
    codec = cache(lambda: Codec(result_type))

    def decode(text: str | None, client: object) -> Any:
        if text is None or result_type is Any:
            return text and from_json(text)
        try:
            return codec().decode(text, client)
        except Refused as refusal:
            raise InvalidResult(f"The stored result is no {result_type}: {refusal}.") from None

    return decode


async def _change(
    work: UnitOfWork, rule: Rule[..., list[int]], job: int, *args: object
) -> list[int]:
    """The job's id, if it was changed."""
    [job] = await handles.find(work, [Target(JobRef(job), None)])  # it may have merged just now
    return [job] if job in await rule(work, job, *args) else []
