"""The handle to a stored job."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple, get_args

from pydantic_core import PydanticSerializationUnexpectedValue, core_schema, from_json

from asyncq import feed
from asyncq.checks import MAX_INTEGER, check_integer
from asyncq.drafts import Ref
from asyncq.errors import InvalidResult, JobFailed, JobNotFound, StoreFull
from asyncq.info import Failure, JobInfo
from asyncq.lending import lending_slot
from asyncq.payloads import Codec, Refused
from asyncq.scheduling import control, failures, family, lookup
from asyncq.scheduling.inbox import settle, unsettled
from asyncq.scheduling.lookup import Target
from asyncq.scheduling.selection import ALL_STATES
from asyncq.store.interface import Reader, Transaction
from asyncq.times import SECOND, Duration, duration
lazy from asyncq.queue import Queue

type Decoder = Callable[[str | None, object], Any]


class _Sighting(NamedTuple):
    id: int
    task: str
    state: str
    ended: bool
    result: str | None


class Job[R]:
    """Get one from `enqueue`, or from `queue.job(id)` in any process."""

    __slots__ = ("_decode", "_queue", "_session", "_token", "id", "store_name")

    def __init__(
        self,
        queue: Queue,
        job_id: int,
        decode: Decoder | None = None,
        token: str | None = None,
        session: str | None = None,
    ) -> None:
        self._queue = queue
        self.store_name = queue.store.name  # the sandbox changes the queue's
        self.id = job_id
        self._decode = decode
        self._token = token
        self._session = session

    @property
    def ref(self) -> Ref:
        return self.id, self._token

    async def result(self, timeout: Duration | None = None) -> R:
        """Wait for the job's value. Any ending but success raises `JobFailed`."""
        seconds = None if timeout is None else duration("timeout", timeout) / SECOND
        now = asyncio.get_running_loop().time()
        try:
            # Even the shortest timeout leaves time to fetch a result that is already there.
            async with asyncio.timeout(seconds and max(seconds, 1) if seconds != 0 else 1) as limit:
                seen = await self._look(patient=True)
                if not seen.ended:
                    limit.reschedule(None if seconds is None else now + seconds)
                    seen = await self._await_ending(seen)
        except TimeoutError:
            raise TimeoutError(f"Job {self.id} has not ended within {seconds:g} s.") from None
        if seen.state != "succeeded":
            raise JobFailed(await self.info())
        task = self._queue.registry.by_any_name.get(seen.task)
        decode = self._decode or (task.signature.decode_result if task else _decoder(Any))
        value: R = decode(seen.result, self._queue)
        return value

    async def info(self) -> JobInfo:
        # It may merge into a twin between the two reads. If it is gone, `resolve` raises.
        while not (infos := await self._queue.infos([await self.resolve()])):
            pass
        return infos[0]

    async def failures(self) -> list[Failure]:
        """Each failed attempt's error and traceback, oldest first."""
        return await self._queue.store.read(failures.read, await self.resolve())

    async def parents(self, limit: int = 100) -> list[JobInfo]:
        """The jobs that this one runs after, oldest first."""
        return await self._relatives(family.parents, limit)

    async def children(self, limit: int = 100) -> list[JobInfo]:
        """The jobs that run after this one, oldest first."""
        return await self._relatives(family.children, limit)

    async def cancel(self) -> bool:
        """Cancel the job, and tell whether it was unfinished."""
        return await self._queue.store.write(_change, control.cancel, await self.resolve())

    async def retry(self) -> bool:
        """Bring back a job that ended without success, and tell whether it came back."""
        return await self._queue.store.write(_change, control.retry, await self.resolve())

    async def delete(self) -> bool:
        """Delete the job if it is finished and no other needs it, and tell whether it was."""
        store = self._queue.store
        if deleted := await store.write_to_free(_change, control.delete, await self.resolve()):
            await store.compact()
        return deleted

    async def resolve(self) -> int:
        """The stored job's id: its twin's, if it has merged into that since its enqueue."""
        return (await self._look()).id

    async def _await_ending(self, seen: _Sighting) -> _Sighting:
        store = self._queue.store
        with feed.subscribe(store, feed.Interest(seen.id)) as subscription:
            async with lending_slot(store, seen.id, subscription.wait) as wait_for_news:
                while not seen.ended:
                    await wait_for_news()
                    subscription.events.clear()
                    seen = await self._look(patient=True)
        return seen

    async def _relatives(
        self, query: Callable[[Reader, int, int], Awaitable[list[int]]], limit: int
    ) -> list[JobInfo]:
        limit = check_integer("limit", limit, 0)
        ids = await self._queue.store.read(query, await self.resolve(), limit)
        infos = (await self._queue.infos(ids))[::-1]
        if self._session is None:
            return infos
        # A session's handle shows nothing of other sessions' jobs.
        targets = [Target((info.id, None), self._session) for info in infos]
        own = set(await self._queue.store.read(lookup.find, targets))
        return [info for info in infos if info.id in own]

    async def _look(self, patient: bool = False) -> _Sighting:
        store, target = self._queue.store, Target(self.ref, self._session)
        token = self._token or ""
        if store.name != self.store_name:
            raise JobNotFound(self.id)
        if token and not await store.on_engine(lambda db: db.may_have(token)):
            raise JobNotFound(self.id)
        seen, outdated = await store.ask(_look, target, write=False, patient=patient)
        if outdated:
            with suppress(StoreFull):
                await store.ask(_settle, None, write=True, patient=patient)
            seen, _ = await store.ask(_look, target, write=False, patient=patient)
        if seen is None:
            raise JobNotFound(self.id)
        assert isinstance(seen, _Sighting)
        return seen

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

    def decode(text: str | None, queue: object) -> Any:
        if text is None or result_type is Any:
            return text and from_json(text)
        try:
            return codec().decode(text, queue)
        except Refused as refusal:
            raise InvalidResult(f"The stored result is no {result_type}: {refusal}.") from None

    return decode


async def _look(reader: Reader, targets: list[Target]) -> Sequence[tuple[_Sighting | None, bool]]:
    """Each target's job, and whether there may be news of it that its row lacks."""
    has_mail, unfolded = await unsettled(reader)  # asked first, or news could slip by
    # Settling takes the write lock, which the asker's own open transaction may hold. So it is
    # asked for only if the inbox may have this very job.
    first_ids: dict[str | None, int] = {}
    if has_mail:
        first_ids[None] = await reader.value("SELECT min(id) FROM asyncq_inbox") or MAX_INTEGER
        if tokens := [token for (_, token), _ in targets if token]:
            sql = "SELECT token, id FROM asyncq_inbox WHERE token = ANY($1)"
            first_ids.update(map(tuple, await reader.fetch(sql, tokens)))
    sql = "SELECT id, task, state, finished_at, result FROM asyncq_jobs WHERE id = ANY($1)"
    ids: list[int] = []
    seen: dict[int, _Sighting] = {}
    # A job that is missing may have merged into its twin between the two queries.
    while ids != (ids := await lookup.find(reader, targets)):
        for job, task, state, finished_at, result in await reader.fetch(sql, ids):
            seen[job] = _Sighting(job, task, state, finished_at is not None, result)
        if seen.keys() >= set(ids):
            break
    return [
        (job, unfolded and not job.ended if job else first_ids.get(token, math.inf) <= asked)
        for job, ((asked, token), _) in zip(map(seen.get, ids), targets, strict=True)
    ]


async def _change(tx: Transaction, rule: Callable[..., Awaitable[list[int]]], job: int) -> bool:
    [job] = await lookup.find(tx, [Target((job, None), None)])  # it may have merged just now
    return job in await rule(tx, [job], ALL_STATES)


async def _settle(tx: Transaction, askers: list[None]) -> list[None]:
    await settle(tx)
    return askers
