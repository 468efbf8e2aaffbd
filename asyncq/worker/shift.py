"""One run of a worker: it trades outcomes for new jobs with the store, until it is told to stop."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from typing import Any

from asyncq.errors import StoreError, StoreUnavailable, UsageError
from asyncq.registry import Registry
from asyncq.scheduling.exchange import Standing
from asyncq.scheduling.meter import PERIOD, Meter
from asyncq.scheduling.step import Orders, Seat
from asyncq.store.interface import Meta, Transaction, system_clock
from asyncq.tasks import Task
from asyncq.times import NEVER, SECOND
from asyncq.worker import descendants, repertoire, subtasks, watchdog
from asyncq.worker.crew import Crew, Host
from asyncq.worker.link import Link

log = logging.getLogger("asyncq")


UNWIND = 2.0  # seconds for cancelled handlers to clean up, and for the store to take jobs back


class Shift:
    does_upkeep = True

    def __init__(
        self,
        queue: Host,
        slots: int,
        choose_tasks: Callable[[Registry], list[Task[Any, Any]]],
        until_empty: bool,
    ) -> None:
        self._loop = loop = asyncio.get_running_loop()
        self._store, self._registry = queue.store, queue.registry
        self._slots, self._choose_tasks, self._until_empty = slots, choose_tasks, until_empty
        self.crew = Crew(queue, self.wake)
        self.link = Link(queue.store, queue.keep, self._has_news)
        self.started, self.joined = loop.create_future(), loop.create_future()
        self.stopping = False
        self.cut_jobs_short = False
        self._deadline = 0.0
        self._out_of_time = False
        self._seat: Seat | None = None
        self._known = -1  # how much was in the registry when the seat was made
        self._orders = Orders(Standing())
        self._orders_at = 0.0
        self._woken = self._heartbeat = self._was_cut_off = False
        self._resting = False
        self._waiting_on: asyncio.Future[Any] | None = None
        self._timers: dict[str, asyncio.TimerHandle] = {}

    async def run(self) -> None:
        self.crew.owner = asyncio.current_task()
        try:
            async with AsyncExitStack() as stack:
                for hook in self._registry.on_worker:
                    if (resources := await stack.enter_async_context(hook())) is not None:
                        self.crew.resources = resources
                log.disabled = False  # `dictConfig` disables all loggers that it does not name
                stack.enter_context(descendants.looked_after(self._loop))
                stack.enter_context(subtasks.containing_exits(self._loop))
                stack.enter_context(watchdog.watching(self.crew.watch))
                self.started.set_result(None)
                try:
                    await self._attend()
                    await self._work()
                finally:
                    await self._wind_down()
        except SystemExit as error:  # it would end the event loop, and perhaps with status 0
            raise UsageError(f"An on_worker hook called sys.exit({error.code!r}).") from error

    def stop(self, grace: float) -> None:
        self.stopping, self.crew.stopping, self._out_of_time = True, True, not grace
        self._deadline = self._loop.time() + grace
        if grace:
            self._timers["grace"] = self._loop.call_later(grace, self.stop, 0)
        self.wake()

    def wake(self) -> None:
        if self._woken and not self.stopping:
            return
        self._woken = True
        if (future := self._waiting_on) and not future.done():
            if self._resting:
                future.set_result(None)
            elif self._is_over:
                future.cancel()

    @property
    def _is_over(self) -> bool:
        return self._out_of_time or (self.stopping and not self.crew.attempts)

    async def _attend(self) -> None:
        while not self.stopping:
            try:
                await self._wait_for(self.link.attend(self.wake, self._cut_off, self.does_upkeep))
                return
            except StoreUnavailable as error:
                log.warning("%s The worker will keep trying.", error)
                await self._wait_for(asyncio.sleep(0.5))

    async def _work(self) -> None:
        trouble = None
        self._beat()
        while not self._is_over:
            try:
                orders = await self._step()
            except Exception as error:
                lasting = isinstance(error, StoreError) and not isinstance(error, StoreUnavailable)
                if lasting and not self.joined.done():
                    raise
                if trouble != (trouble := str(error)):
                    trace = None if isinstance(error, StoreError) else error
                    log.error("%s The worker will keep trying.", error, exc_info=trace)
                await self._wait_for(asyncio.sleep(0.5))
                continue
            trouble = None
            if orders is None or (orders.empty and not self.crew.attempts):
                return
            await (self._rest(orders) if orders.standing.worker else self._start_over())

    async def _step(self) -> Orders | None:
        crew, registry = self.crew, self._registry
        if self._known != registry.size:
            self._known = registry.size
            schedules = [] if self._until_empty else list(registry.schedules.values())
            tasks = repertoire.abilities(crew.queue, self._choose_tasks(registry))
            self._seat = Seat(self.link.token, self._slots, tasks, schedules)
        report = crew.take_report()
        report.free = 0 if self.stopping else self._slots - len(crew.attempts)
        report.stopping, report.until_empty = self.stopping, self._until_empty
        report.heartbeat = self._heartbeat
        self._woken = self._heartbeat = self._was_cut_off = False
        orders: Orders | None = None
        sent_at, request = self._loop.time(), (self._seat, self._orders.standing, report)
        try:
            step: asyncio.Future[Orders]
            step = self._store.ask(_steps, request, write=True, patient=True)
            orders = await self._wait_for(step)
        finally:
            if orders is None:
                crew.give_back(report)
        if orders is None:
            return None
        # When the store read its clock, or a little before: a rate must not be woken for late.
        self._orders, self._orders_at = orders, max(sent_at, self._loop.time() - 0.001)
        if not self.joined.done():
            self.joined.set_result(None)
        for job in orders.cancel:
            if attempt := crew.attempts.get(job):
                attempt.halt()
        if orders.claims and self._seat:
            crew.stored_limits = self._seat.stored_limits or {}
            if not self._store.location.is_file:
                crew.clock_offset = orders.standing.now - system_clock()
            crew.start(orders.claims, orders.standing)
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
        if self._until_empty and not self.crew.attempts:
            seconds = min(0.1 if seconds is None else seconds, 0.1)  # others' endings ring no bell
        timer = None if seconds is None else self._loop.call_later(seconds, self.wake)
        self._resting = True
        try:
            await self._wait_for(self._loop.create_future())
        finally:
            self._resting = False
            if timer:
                timer.cancel()

    async def _wait_for[T](self, work: Awaitable[T]) -> T | None:
        """Its result, or None if `wake` found that there is no more point in waiting."""
        self._waiting_on = future = asyncio.ensure_future(work)
        try:
            return await future
        except asyncio.CancelledError:
            if self.crew.torn_down:
                raise
            return None
        finally:
            self._waiting_on = None

    def _has_news(self, meta: Meta, now: int) -> bool:
        """Asked on the store's thread, twice a second, in case a wake-up was lost."""
        orders, seat = self._orders, self._seat
        return seat is not None and (
            meta.last_lane != seat.board.version
            or meta.notices != orders.standing.notices
            or not orders.standing.now <= now < min(meta.next_due, orders.wake_at)
            or seat.awaits_others
            or self._known != self._registry.size
        )

    def _beat(self) -> None:
        self._timers["beat"] = self._loop.call_later(PERIOD / SECOND, self._beat)
        self._store_meter()
        if self.crew.attempts:
            self.crew.warn_of_long_attempts()
            self._heartbeat = True
            self.wake()

    def _store_meter(self) -> None:
        if self.crew.meter:
            meter, self.crew.meter = self.crew.meter, Meter()
            self._store.write_from_thread(meter.store)

    def _cut_off(self) -> None:
        self._was_cut_off = True
        if self.crew.attempts:
            log.error("The worker is cut off from %s, and stops its jobs.", self._store.name)
            self.crew.halt_all()

    async def _start_over(self) -> None:
        log.error(
            "The worker was taken for dead, or the store has gone back in time. "
            "It stops its jobs, which are no longer its own, and starts afresh."
        )
        self.crew.halt_all()
        while self.crew.attempts and not self._out_of_time:
            self._woken = False
            await self._rest(self._orders)
        self.crew.take_report()

    async def _wind_down(self) -> None:
        crew = self.crew
        for timer in self._timers.values():
            timer.cancel()
        self.cut_jobs_short = bool(crew.attempts)
        crew.halt_all()
        if runners := [a.runner for a in crew.attempts.values() if not a.in_thread]:
            with suppress(asyncio.CancelledError):
                await asyncio.wait(runners, timeout=UNWIND)
        crew.processes.close()
        self._store_meter()
        owes = crew.report.results or crew.report.outcomes
        patience = max(self._deadline - self._loop.time() if owes else 0, UNWIND)
        await asyncio.wait([self.link.leave(crew, joined=bool(self._seat))], timeout=patience)


async def _steps(tx: Transaction, requests: list[Any]) -> list[Orders]:
    return [await seat.step(tx, standing, report) for seat, standing, report in requests]
