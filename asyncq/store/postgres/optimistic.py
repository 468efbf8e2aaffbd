"""Optimistic transactions on one PostgreSQL connection."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import asyncpg

from asyncq.store import continuity
from asyncq.store.interface import (
    META_COLUMNS,
    Clock,
    Conflict,
    Meta,
    NeedsLock,
    Reader,
    Rows,
    Watermark,
    only_row,
)
from asyncq.store.optimistic import Experience, OptimisticTransaction
from asyncq.store.postgres import procedure
from asyncq.store.postgres.calls import Statements
from asyncq.store.postgres.connections import Connection
from asyncq.store.postgres.expressions import ORIGIN, SERVER_TIME, WRITER_SETTINGS
from asyncq.store.postgres.server_clock import ServerClock, local_time
from asyncq.store.postgres.sessions import no_timeouts, set_all
from asyncq.store.provisional import BASE
from asyncq.store.schema import MIGRATIONS

_READ_META = f"SELECT {META_COLUMNS}, {SERVER_TIME}, {ORIGIN} FROM asyncq_meta"
_SLOWEST_LINK = 10_000  # characters a second, for which a call must still be given time


@dataclass(slots=True)
class Session:
    """What a connection's transactions hand on to each other."""

    connection: Connection
    proxied: bool
    statements: Statements
    meta: Sequence[Any] | None = None  # as last heard
    server_clock: ServerClock = field(default_factory=ServerClock)
    experience: Experience = field(default_factory=Experience)

    async def query(self, sql: str, params: Sequence[Any], writes: bool = False) -> Rows:
        connection = self.connection
        if writes:
            await self.end_reading()
        elif self.proxied and not connection.is_in_transaction():
            settings = set_all(WRITER_SETTINGS | no_timeouts(connection), "LOCAL")
            await connection.execute(f"BEGIN ISOLATION LEVEL READ COMMITTED; {settings}")
        return await connection.fetch(sql, *params)

    async def end_reading(self) -> None:
        """Behind a pooler, reads share a transaction, because settings last no longer than one."""
        if self.connection.is_in_transaction():
            await self.connection.execute("ROLLBACK")

    async def read_meta(self, watermark: Watermark) -> Sequence[Any]:
        """Anything unusual is left to a transaction that holds the lock."""
        self.meta, asked_at = None, local_time()
        *values, server_time, origin = only_row(await self.query(_READ_META, ()))
        meta = Meta(*values)
        if meta.format != len(MIGRATIONS) or not continuity.holds(meta, origin, watermark):
            raise NeedsLock
        self.meta = tuple(values)
        self.server_clock.set(server_time, asked_at)
        return self.meta


class PostgresOptimisticTransaction(OptimisticTransaction):
    dialect = "postgres"
    origin_sql = ORIGIN

    def __init__(
        self, session: Session, watermark: Watermark, now: int, fresh: bool, is_retry: bool
    ) -> None:
        assert session.meta
        super().__init__(session.meta, now, session.experience, fresh, is_retry)
        self._session, self._watermark = session, watermark

    @classmethod
    async def begin(
        cls, session: Session, watermark: Watermark, clock: Clock | None, is_retry: bool
    ) -> PostgresOptimisticTransaction:
        tell_time = clock or session.server_clock.now
        if asks := session.meta is None or (now := tell_time()) is None:
            await session.read_meta(watermark)
            now = tell_time()
        if now is None:
            raise NeedsLock
        return cls(session, watermark, now, asks or is_retry, is_retry)  # a conflict brings news

    async def _query(self, sql: str, params: Sequence[Any], writes: bool) -> Rows:
        return await self._session.query(sql, params, writes)

    async def _read_meta(self) -> Sequence[Any]:
        return await self._session.read_meta(self._watermark)

    async def find_present(self, tokens: Sequence[int]) -> set[int]:
        raise NeedsLock

    async def skip_ids(self, count: int, at_least_after: int) -> None:
        raise NeedsLock

    async def prepare_call(self, **writer: int) -> tuple[Any, ...] | None:
        """The procedure's arguments, if there is any need to call it."""
        await self._session.end_reading()
        if self.has_nothing_to_commit:
            self.meta = self.known
            return None
        senders = {sender for channel, sender in self.news if channel == "work"}
        seen_job, seen_event = self._watermark.read()
        numbers = writer | {
            "sender": self.sender if senders <= {self.sender} else 0,
            "now": self.now,
            "base": BASE,
            "changed": int(self.changed),
            "tell_work": int(bool(senders)),
            "tell_events": int(("events", 0) in self.news),
            "seen_job": seen_job,
            "seen_event": seen_event,
            "job_count": self.job_count,
            "first_due": self.first_due,
            "last_job": self.meta.last_job,
        }
        relied_on = self.relied_on | {"format", "epoch"}
        given = [numbers[name] for name in procedure.NUMBERS if name in numbers]
        given += self.increments()
        given += [getattr(self.known, n) if n in relied_on else None for n in procedure.RELIED_ON]  # type: ignore[misc]
        return given, *self._session.statements.encode(self.steps)

    async def call(self, durable: bool, arguments: tuple[Any, ...], patience: float) -> None:
        session, asked_at = self._session, local_time()
        session.meta = None
        patience += sum(map(len, filter(None, arguments[-2]))) / _SLOWEST_LINK
        answer = await session.connection.fetchrow(
            procedure.CALL, durable, *arguments, timeout=patience
        )
        assert answer
        (status, server_time, *meta), job_ids, answers, self.collected = answer
        self._take_numbers(job_ids, answers)
        if status == procedure.NEEDS_LOCK:
            raise NeedsLock
        session.server_clock.set(server_time, asked_at)
        self.meta = Meta(*meta, self.origin)  # type: ignore[call-arg]
        if (self.meta.format, self.meta.epoch) == (self.known.format, self.known.epoch):
            session.meta = [*meta, self.origin]
        if status != procedure.PASSED:
            if status == procedure.OUTDATED:
                raise Conflict
            sql = self.steps[status - 1].read or self.steps[status - 1].sql
            raise Conflict(sql) if self.learn_from(status - 1) else NeedsLock(sql)

    async def recall(self, locked: Reader, job_ids: list[int], answers: list[int]) -> None:
        """Make up for an answer that was lost, from what the commit noted."""
        self._take_numbers(job_ids, answers)
        self.collected = [
            await locked.value(sql, *map(self._final_param, params))
            for kind, sql, params, *_ in self.steps
            if kind == "collect"
        ]

    def _take_numbers(self, job_ids: list[int] | None, answers: list[int]) -> None:
        self.job_ids, self.answers = job_ids or (), answers
        if job_ids and len(job_ids) == 1:
            self.job_ids = range(job_ids[0], job_ids[0] + self.job_count)

    def _final_param(self, value: Any) -> Any:
        return (
            self.final(value) if type(value) is list and value and type(value[0]) is int else value
        )


def is_missing(error: Exception) -> bool:
    return isinstance(error, asyncpg.UndefinedFunctionError)


def came_before_the_commit(error: Exception) -> bool:
    return is_missing(error) or getattr(error, "hint", None) == procedure.NOT_STORED
