"""A worker's entry in the store, from showing that it lives to recording its last outcomes."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from asyncq.lifecycle import crash_recovery
from asyncq.lifecycle.endings import Outcome
from asyncq.store.engine import Engine
from asyncq.store.interface import Meta
from asyncq.tables.job_store import JobStore
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.errors import StoreError
from asyncq.worker.attempt import Attempt
from asyncq.worker.slots import Slots
from asyncq.worker.upkeep import Upkeep

log = logging.getLogger("asyncq")


class Registration:
    def __init__(self, store: JobStore, keep: int, has_news: Callable[[Meta, int], bool]) -> None:
        self.token = secrets.randbits(62) + 1
        self._store = store
        self._engine: Engine | None = None
        self._loop = asyncio.get_running_loop()
        self._has_news = has_news
        self._upkeep = Upkeep(store, self.token, keep, self._on_look)
        self._wake: Callable[[], None] = lambda: None

    async def register(
        self, wake: Callable[[], None], cut_off: Callable[[], None], chores: bool
    ) -> None:
        self._engine = self._engine or self._store.hold()
        self._wake = self._on_loop(wake)
        await self._store.on_engine(
            lambda database: self._upkeep.start(
                database, self._wake, self._on_loop(cut_off), chores
            )
        )

    def leave(self, slots: Slots, joined: bool) -> asyncio.Future[None]:
        """Put the worker's jobs back. The future tells when that is done for all that have stopped.

        It goes on by itself if the worker cannot wait, and for as long as threads keep running.
        """
        done = self._loop.create_future()
        tell = self._on_loop(lambda: None if done.done() else done.set_result(None))
        if self._engine:
            self._engine.spawn(self._leave(self._engine, slots, joined, tell))
        else:
            tell()
        return done

    def _on_loop(self, callback: Callable[[], None]) -> Callable[[], None]:
        def call() -> None:
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(callback)

        return call

    def _on_look(self, meta: Meta, now: int) -> None:
        if self._has_news(meta, now):
            self._wake()

    async def _leave(
        self, engine: Engine, slots: Slots, joined: bool, tell: Callable[[], None]
    ) -> None:
        try:
            await self._upkeep.stop_chores()
            told = False
            while joined:
                # What could not be stopped keeps its job, and so keeps this worker present.
                going = {job for job, a in list(slots.attempts.items()) if self._is_going(a)}
                if going and told and not (slots.request.results or slots.request.outcomes):
                    tell()
                    await asyncio.sleep(0.05)
                else:
                    await _insist(partial(self._record_outcomes, slots, going))
                    joined, told = bool(going), True
        except StoreError as error:
            log.error("The worker could not put its jobs back; another will do so. %s", error)
        finally:
            await self._upkeep.stop()
            self._store.release(engine)
            tell()

    def _is_going(self, attempt: Attempt) -> bool:
        return attempt.in_thread or (attempt.follow_ups is not None and not self._loop.is_closed())

    async def _record_outcomes(self, slots: Slots, going: set[int]) -> None:
        cut_off = [Outcome(job, "stopped") for job in list(slots.attempts) if job not in going]
        request = slots.request
        results, outcomes = request.results.copy(), request.outcomes.copy()
        # A loop that is torn down reports jobs as stopped whose threads still run.
        in_threads = {job for job, a in list(slots.attempts.items()) if a.in_thread}
        known = {o.job: o for o in (*cut_off, *outcomes) if o.job not in in_threads}
        known |= {job: Outcome(job, "succeeded", result=text) for job, text in results.items()}

        async def leave(work: UnitOfWork) -> None:
            await crash_recovery.leave(
                work, self.token, list(known.values()), request.progress.copy(), "unstarted", going
            )

        await asyncio.wrap_future(self._store.write_from_thread(leave, patient=True))
        # The loop may have added more meanwhile, so take out only what was stored.
        del request.outcomes[: len(outcomes)]
        for job in results:
            del request.results[job]


async def _insist(write: Callable[[], Awaitable[None]]) -> None:
    for _ in range(40):  # a disk may be full only for a moment
        with suppress(StoreError):
            return await write()
        await asyncio.sleep(0.25)
    await write()
