"""Optimistic transactions on one PostgreSQL connection."""

import logging
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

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
from asyncq.store.optimistic import Experience, OptimisticTransaction, Step
from asyncq.store.postgres import procedure
from asyncq.store.postgres.appending import APPEND
from asyncq.store.postgres.calls import Statements
from asyncq.store.postgres.connections import NO_ANSWER, Connection
from asyncq.store.postgres.expressions import ORIGIN, SERVER_TIME, WRITER_SETTINGS, set_all
from asyncq.store.postgres.server_clock import ServerClock, local_time
from asyncq.store.postgres.sessions import no_timeouts
from asyncq.store.provisional import BASE
from asyncq.store.schema import MIGRATIONS

log = logging.getLogger("asyncq")

_READ_META = f"SELECT {META_COLUMNS}, {SERVER_TIME}, {ORIGIN} FROM asyncq_meta"
_SLOWEST_LINK = 10_000  # characters a second, for which a call must still be given time


@dataclass(slots=True)
class Committer:
    """One store's side of its transactions, which outlasts any connection."""

    durable: bool
    clock: Clock | None
    watermark: Watermark = field(default_factory=Watermark)
    lock_key: int = 0
    identity: int = field(default_factory=lambda: secrets.randbits(62))
    serial: int = 0  # of its last commit
    needs_lock: bool = False  # for its next transaction
    may_call: bool = True  # whether its role may use the procedure

    def give_up_calling(self, error: Exception) -> None:
        if self.may_call:
            log.warning("Every change will hold the store's lock, which is slower: %s", error)
        self.may_call = False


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


class _Answer(NamedTuple):
    meta: Meta
    job_ids: list[int] | None
    answers: list[int]
    collected: list[str]


class PostgresOptimisticTransaction(OptimisticTransaction):
    dialect = "postgres"
    origin_sql = ORIGIN

    def __init__(
        self, session: Session, committer: Committer, now: int, fresh: bool, is_retry: bool
    ) -> None:
        assert session.meta
        super().__init__(session.meta, now, session.experience, fresh, is_retry)
        self.may_be_stored = False
        self._session, self._committer = session, committer

    @classmethod
    async def begin(cls, session: Session, committer: Committer, is_retry: bool) -> Self:
        if committer.needs_lock or not committer.may_call:
            raise NeedsLock
        tell_time = committer.clock or session.server_clock.now
        if asks := session.meta is None or (now := tell_time()) is None:
            await session.read_meta(committer.watermark)
            now = tell_time()
        if now is None:
            raise NeedsLock
        return cls(session, committer, now, asks or is_retry, is_retry)  # a conflict brings news

    async def _query(self, sql: str, params: Sequence[Any], writes: bool) -> Rows:
        return await self._session.query(sql, params, writes)

    async def _read_meta(self) -> Sequence[Any]:
        return await self._session.read_meta(self._committer.watermark)

    async def find_present(self, tokens: Sequence[int]) -> set[int]:
        raise NeedsLock

    async def skip_ids(self, count: int, at_least_after: int) -> None:
        raise NeedsLock

    async def commit(self) -> None:
        if self.has_nothing_to_commit:
            await self._session.end_reading()
            self.meta = self.known
        elif self.appended:
            await self._append()
        else:
            self.meta, job_ids, answers, self.collected = await self._call(self.steps)
            self._take_numbers(job_ids, answers)

    async def _append(self) -> None:
        assert not self.steps
        session, own, asked_at = self._session, self._committer, local_time()
        checks = self.known.format, self.known.epoch, *own.watermark.read()
        self.may_be_stored = True
        try:
            rows = await session.connection.fetch(
                APPEND[own.durable], self.appended, *checks, own.identity, own.serial
            )
        except Exception:
            session.connection.terminate()
            raise
        self.may_be_stored, self.meta = False, self.known
        if not rows:
            session.meta = None
            raise Conflict
        job_ids, server_time, self.found_inbox_empty, _ = rows[0]
        session.server_clock.set(server_time, asked_at)
        self._take_numbers(job_ids, [])

    async def _rehearse(self, last: Step) -> str:
        return (await self._call([*self.steps, last])).collected[0]

    async def _call(self, steps: list[Step]) -> _Answer:
        session, committer = self._session, self._committer
        await session.end_reading()
        arguments = session.statements.encode(steps)
        patience = NO_ANSWER + sum(map(len, filter(None, arguments.params))) / _SLOWEST_LINK
        session.meta, asked_at = None, local_time()
        try:
            [((status, server_time, *values), *rest)] = await session.connection.fetch(
                procedure.CALL,
                committer.durable,
                session.proxied,
                self._numbers(),
                *arguments,
                timeout=patience,
            )
        except Exception as error:
            session.connection.terminate()  # it may lack some of what it was to prepare
            refused = getattr(error, "hint", None) == procedure.NOT_STORED
            if not refused and isinstance(error, asyncpg.InsufficientPrivilegeError):
                committer.give_up_calling(error)
            # The procedure may be missing. Behind a pooler, it cannot lift the server's timeouts.
            unusable = isinstance(error, asyncpg.SyntaxOrAccessError)
            committer.needs_lock, refused = unusable or session.proxied, refused or unusable
            self.may_be_stored = self.changed and steps is self.steps and not refused
            raise
        if status == procedure.NEEDS_LOCK:
            raise NeedsLock
        session.server_clock.set(server_time, asked_at)
        values.append(self.origin)
        meta = Meta(*values)
        if (meta.format, meta.epoch) == (self.known.format, self.known.epoch):
            session.meta = values
        if status > 0:
            self.learn_from(status - 1)
            raise Conflict(steps[status - 1].read or steps[status - 1].sql)
        if status == procedure.OUTDATED:
            raise Conflict
        return _Answer(meta, *rest)

    def _numbers(self) -> list[int | None]:
        """In the order of `procedure.NUMBERS`, and then of `procedure.RELIED_ON`."""
        own, relied_on = self._committer, self.relied_on | {"format", "epoch"}
        senders = {sender for channel, sender in self.news if channel == "work"}
        sender = self.sender if senders <= {self.sender} else 0
        usual = (self._reads + 2) * self._session.server_clock.round_trip
        return [
            *(own.lock_key, own.identity, own.serial, sender, BASE, int(self.changed)),
            *(self.now, self.now + self.most_delay + usual, int(own.clock is not None)),
            *(int(bool(senders)), int(("events", 0) in self.news), *own.watermark.read()),
            *(self.job_count, self.first_due, self.meta.last_job, *self.increments()),
            *[getattr(self.known, n) if n in relied_on else None for n in procedure.RELIED_ON],
        ]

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
        self.crowding.note(self.job_ids, self.now)
        if self.appended:
            self.crowding.last_appended = max(self.job_ids)

    def _final_param(self, value: Any) -> Any:
        return (
            self.final(value) if type(value) is list and value and type(value[0]) is int else value
        )
