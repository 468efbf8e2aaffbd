"""The worker: it trades outcomes for new jobs with the store, until it is told to stop."""

import asyncio
import contextvars
import logging
from collections.abc import Iterable
from contextlib import AsyncExitStack, suppress
from types import TracebackType
from typing import Any, Protocol, Self, TypeVar

import anyio

from asyncq.checks import check_integer
from asyncq.errors import StoreError, StoreUnavailable, UsageError
from asyncq.registry import Registry
from asyncq.scheduling.exchange import Standing
from asyncq.scheduling.meter import PERIOD, Meter
from asyncq.scheduling.step import Orders, Seat
from asyncq.store.interface import Transaction
from asyncq.store.store import Store
from asyncq.tasks import Task
from asyncq.times import NEVER, SECOND, Duration, duration
from asyncq.worker import repertoire
from asyncq.worker.crew import Crew
from asyncq.worker.link import Link
from asyncq.worker.upkeep import Glance

log = logging.getLogger("asyncq")

T = TypeVar("T")

_UNWIND = 2.0  # seconds for cancelled handlers to clean up, and for the store to take jobs back
_workers_forbidden = False


def forbid_workers() -> None:
    global _workers_forbidden
    _workers_forbidden = True


class Host(Protocol):
    """A `Queue`, seen from below."""

    registry: Registry
    store: Store
    keep: int


class Worker:
    """Runs jobs: in the background under `async with`, or in the foreground with `run()`."""

    does_upkeep = True

    def __init__(
        self,
        queue: Host,
        concurrency: int,
        tasks: str | Task[Any, Any] | Iterable[str | Task[Any, Any]] | None,
        grace: Duration,
    ) -> None:
        self._queue = queue
        self._slots = check_integer("A worker's concurrency", concurrency, 1)
        self._choose_tasks = repertoire.chooser(tasks)
        self._grace = duration("grace", grace) / SECOND
        self._main: asyncio.Task[None] | None = None
        self._stopping = False
        # For a process that is about to exit: its threads end with it, so their jobs can go back.
        self.exits_afterwards = False

    async def __aenter__(self) -> Self:
        main = self._launch(until_empty=False)
        try:
            await asyncio.wait([main, self._started], return_when=asyncio.FIRST_COMPLETED)
            if not main.done():  # a store that is only down or locked must not hold up the app
                await asyncio.wait(
                    [main, self._joined], timeout=1, return_when=asyncio.FIRST_COMPLETED
                )
        except asyncio.CancelledError:
            self._hurry()
            await self._finished()
            raise
        if main.done():
            await self._finished()
        main.add_done_callback(self._log_failure)
        return self

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        if not self._stopping:
            self.stop()
        await self._finished()

    async def run(self, until_empty: bool = False) -> None:
        """Work until `stop()` or cancellation, or with `until_empty` until no job is left."""
        try:
            await asyncio.wait([self._launch(until_empty)])
        except asyncio.CancelledError:
            self._hurry()
            await self._finished()
            raise
        await self._finished()

    def stop(self) -> None:
        """Take no more jobs, and put back those that outlast `grace`. Again, it ends the wait."""
        if self._main is None:
            return
        if self._stopping:
            return self._hurry()
        self._stopping = True
        self._deadline = self._loop.time() + self._grace
        self._timers.append(self._loop.call_later(self._grace, self._hurry))
        self._wake()

    @property
    def has_running_jobs(self) -> bool:
        return bool(self._crew.attempts)

    def _launch(self, until_empty: bool) -> asyncio.Task[None]:
        if _workers_forbidden:
            raise UsageError(
                "A task's process tried to start a worker while importing your script. "
                'Put that code under `if __name__ == "__main__":`.'
            )
        if self._main is not None:
            raise UsageError("This worker is running already. Call queue.worker() for another.")
        self._loop = loop = asyncio.get_running_loop()
        self._until_empty = until_empty
        self._stopping = self._out_of_time = self._heartbeat = False
        self._deadline = 0.0
        self._woken = False
        self._waiting_on: asyncio.Future[Any] | None = None
        self._resting = False
        self._timers: list[asyncio.TimerHandle] = []
        self._started, self._joined = loop.create_future(), loop.create_future()
        self._orders = Orders(Standing())
        self._seat: Seat | None = None
        # An empty context, so that no job sees the request in which the worker was started.
        self._main = loop.create_task(
            self._live(), name="asyncq worker", context=contextvars.Context()
        )
        return self._main

    async def _finished(self) -> None:
        main, cancelled = self._main, None
        assert main
        with anyio.CancelScope(shield=True):
            while not main.done():
                try:
                    await asyncio.wait([main])
                except asyncio.CancelledError as error:
                    cancelled = error
                    self._hurry()
        self._main = None
        if cancelled:
            raise cancelled
        main.result()

    def _log_failure(self, main: asyncio.Task[None]) -> None:
        if not self._stopping and not main.cancelled() and main.exception():
            log.critical("The worker has stopped: %s", main.exception(), exc_info=main.exception())

    async def _live(self) -> None:
        queue = self._queue
        self._store, registry = queue.store, queue.registry
        self._choose_tasks(registry)  # a mistake in `tasks` shows before anything starts
        repertoire.label_log_records()
        self._crew = crew = Crew(queue, registry, self._store.location, self._wake)
        link = Link(self._store, queue.keep, self._has_news)
        try:
            async with AsyncExitStack() as hooks:
                for hook in registry.on_worker:
                    if (resources := await hooks.enter_async_context(hook())) is not None:
                        crew.resources = resources
                self._started.set_result(None)
                try:
                    await self._attend(link)
                    await self._work(link.token)
                finally:
                    await self._wind_down()
        finally:
            left = asyncio.wrap_future(link.leave(crew, bool(self._seat), self.exits_afterwards))
            if self.exits_afterwards or not crew.attempts:
                owes = crew.report.results or crew.report.outcomes
                rest_of_grace = self._deadline - self._loop.time() if owes else 0
                await asyncio.wait([left], timeout=max(rest_of_grace, _UNWIND))

    async def _attend(self, link: Link) -> None:
        while not self._stopping:
            try:
                await self._wait_for(
                    asyncio.ensure_future(link.attend(self._wake, self._cut_off, self.does_upkeep))
                )
                return
            except StoreUnavailable as error:
                log.warning("%s The worker will keep trying.", error)
                await self._wait_for(asyncio.ensure_future(asyncio.sleep(0.5)))

    async def _work(self, token: int) -> None:
        crew, known, trouble = self._crew, -1, None
        registry = crew.registry
        self._timers.append(self._loop.call_later(PERIOD / SECOND, self._beat))
        while not self._out_of_time and not (self._stopping and not crew.attempts):
            if known != (known := len(registry.tasks) + len(registry.schedules)):
                schedules = [] if self._until_empty else list(registry.schedules.values())
                tasks = repertoire.abilities(registry, self._choose_tasks(registry))
                self._seat = Seat(token, self._slots, tasks, schedules)
            try:
                orders = await self._step()
            except StoreError as error:
                if not self._joined.done() and not isinstance(error, StoreUnavailable):
                    raise
                if trouble != (trouble := str(error)):
                    log.error("%s The worker will keep trying.", error)
                await self._wait_for(asyncio.ensure_future(asyncio.sleep(0.5)))
                continue
            except Exception:
                log.exception("A worker's step failed, and will be tried again.")
                await self._wait_for(asyncio.ensure_future(asyncio.sleep(1)))
                continue
            trouble = None
            if orders is None or (orders.empty and not crew.attempts):
                return
            if not orders.standing.worker:
                await self._start_over()
            else:
                await self._rest(orders)

    async def _step(self) -> Orders | None:
        crew, seat, standing = self._crew, self._seat, self._orders.standing
        assert seat
        self._woken = False
        report = crew.take_report()
        report.free = 0 if self._stopping else self._slots - len(crew.attempts)
        report.stopping, report.until_empty = self._stopping, self._until_empty
        report.heartbeat, self._heartbeat = self._heartbeat, False
        orders: Orders | None = None
        sent_at, self._was_cut_off = self._loop.time(), False
        try:
            step: asyncio.Future[Orders] = self._store.ask(
                _steps, (seat, standing, report), write=True, patient=True
            )
            orders = await self._wait_for(step)
        finally:
            if orders is None:
                crew.give_back(report)
        if orders is None:
            return None
        self._orders = orders
        self._orders_at = max(sent_at, self._loop.time() - 0.001)
        if not self._joined.done():
            self._joined.set_result(None)
        for job in orders.cancel:
            if attempt := crew.attempts.get(job):
                attempt.halt()
        crew.start(orders.claims, orders.standing.now)
        if self._was_cut_off:  # the answer was so late that others may have these jobs by now
            crew.halt_all()
        return orders

    async def _rest(self, orders: Orders) -> None:
        if self._woken:
            if orders.claims:
                await asyncio.sleep(0)  # let them start, so that quick ones share the next step
            return
        seconds = None
        if orders.wake_at != NEVER:
            due = self._orders_at + (orders.wake_at - orders.standing.now) / SECOND
            seconds = min(due - self._loop.time(), 3600)
        if self._until_empty and not self._crew.attempts:
            seconds = min(0.1 if seconds is None else seconds, 0.1)  # others' endings ring no bell
        timer = None if seconds is None else self._loop.call_later(seconds, self._wake)
        self._resting = True
        try:
            await self._wait_for(self._loop.create_future())
        finally:
            self._resting = False
            if timer:
                timer.cancel()

    async def _wait_for(self, future: asyncio.Future[T]) -> T | None:
        """The future's result, or None if `_wake` found that there is no point in waiting."""
        self._waiting_on = future
        try:
            return await future
        except asyncio.CancelledError:
            if self._crew.torn_down:
                raise
            return None
        finally:
            self._waiting_on = None

    def _wake(self) -> None:
        if self._woken and not self._stopping:
            return
        self._woken = True
        if (future := self._waiting_on) and not future.done():
            if self._resting:
                future.set_result(None)
            elif self._out_of_time or (self._stopping and not self._crew.attempts):
                future.cancel()

    def _hurry(self) -> None:
        self._stopping = self._out_of_time = True
        self._deadline = 0.0
        self._wake()

    def _has_news(self, glance: Glance) -> bool:
        """Asked on the store's thread, twice a second, in case a wake-up was lost."""
        orders, seat = self._orders, self._seat
        return seat is not None and (
            glance.last_lane != seat.board.version
            or glance.notices != orders.standing.notices
            or not orders.standing.now <= glance.now < min(glance.next_due, orders.wake_at)
            or seat.board.gates.awaits_others
        )

    def _beat(self) -> None:
        self._timers[:] = [t for t in self._timers if t.when() > self._loop.time()]
        self._timers.append(self._loop.call_later(PERIOD / SECOND, self._beat))
        self._store_meter()
        if self._crew.attempts:
            self._crew.warn_of_long_attempts()
            self._heartbeat = True
            self._wake()

    def _store_meter(self) -> None:
        if self._crew.meter:
            meter, self._crew.meter = self._crew.meter, Meter()
            self._store.write_from_thread(meter.store)

    def _cut_off(self) -> None:
        self._was_cut_off = True
        if self._crew.attempts:
            log.error("The worker is cut off from %s, and stops its jobs.", self._store.name)
            self._crew.halt_all()

    async def _start_over(self) -> None:
        log.error("The worker was taken for dead. It stops its jobs, which others now have.")
        self._crew.halt_all()
        while self._crew.attempts and not self._out_of_time:
            self._woken = False
            await self._rest(self._orders)
        self._crew.take_report()

    async def _wind_down(self) -> None:
        crew = self._crew
        for timer in self._timers:
            timer.cancel()
        crew.halt_all()
        if runners := [a.runner for a in crew.attempts.values() if not a.in_thread]:
            with suppress(asyncio.CancelledError):
                await asyncio.wait(runners, timeout=_UNWIND)
        crew.processes.close()
        self._store_meter()


async def _steps(tx: Transaction, requests: list[Any]) -> list[Orders]:
    return [await seat.step(tx, standing, report) for seat, standing, report in requests]
