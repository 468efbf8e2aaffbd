"""One run of a worker: it polls the store and starts what it is given, until it is told to stop."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, suppress
from typing import Any, NamedTuple

from asyncq.dispatch.dispatcher import Dispatcher
from asyncq.dispatch.lane import Claim
from asyncq.dispatch.poll import PollRequest, PollResponse, WorkerSnapshot
from asyncq.lifecycle import resuming
from asyncq.reports.meter import PERIOD, Meter
from asyncq.store.interface import Meta, system_clock
from asyncq.tables.claims import add_large_arguments
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.tasks.registry import Registry
from asyncq.tasks.task import Task
from asyncq.values.errors import StoreError, StoreUnavailable, UsageError
from asyncq.values.times import NEVER, SECOND
from asyncq.worker import subtasks, task_selection, thread_pools, watchdog
from asyncq.worker.host import Host
from asyncq.worker.processes import descendants
from asyncq.worker.registration import Registration
from asyncq.worker.slots import Slots

log = logging.getLogger("asyncq")


UNWIND = 2.0  # seconds for cancelled handlers to clean up, and for the store to take jobs back


class WorkerLoop:
    does_upkeep = True

    def __init__(
        self,
        host: Host,
        concurrency: int,
        choose_tasks: Callable[[Registry], list[Task[Any, Any]]],
        until_empty: bool,
    ) -> None:
        self._loop = loop = asyncio.get_running_loop()
        self._store, self._registry = host.store, host.registry
        self._concurrency, self._choose_tasks, self._until_empty = (
            concurrency,
            choose_tasks,
            until_empty,
        )
        self.slots = Slots(host, self.wake)
        self.registration = Registration(host.store, host.keep, self._has_news)
        self.started, self.joined = loop.create_future(), loop.create_future()
        self.stopping = False
        self.cut_jobs_short = False
        self._deadline = 0.0
        self._out_of_time = False
        self._dispatcher: Dispatcher | None = None
        self._known = -1  # how much was in the registry when the dispatcher was made
        self._response = PollResponse(WorkerSnapshot())
        self._response_at = 0.0
        self._woken = self._heartbeat = self._was_cut_off = False
        self._resting = self._has_cascades = False
        self._waiting_on: asyncio.Future[Any] | None = None
        self._timers: dict[str, asyncio.TimerHandle] = {}

    async def run(self) -> None:
        self.slots.state.main_task = asyncio.current_task()
        try:
            async with AsyncExitStack() as stack:
                for hook in self._registry.on_worker:
                    if (resources := await stack.enter_async_context(hook())) is not None:
                        self.slots.state.resources = resources
                log.disabled = False  # `dictConfig` disables all loggers that it does not name
                thread_pools.pass_job_on()
                stack.enter_context(descendants.looked_after(self._loop))
                stack.enter_context(subtasks.containing_exits(self._loop))
                stack.enter_context(watchdog.watching(self.slots.watch))
                self.started.set_result(None)
                try:
                    await self._register()
                    await self._work()
                finally:
                    await self._wind_down()
        except SystemExit as error:  # it would end the event loop, and perhaps with status 0
            raise UsageError(f"An on_worker hook called sys.exit({error.code!r}).") from error

    def stop(self, grace: float) -> None:
        self.stopping, self.slots.state.stopping, self._out_of_time = True, True, not grace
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

    def _on_news(self) -> None:
        self.slots.residents.read_news()
        self.wake()

    @property
    def _is_over(self) -> bool:
        return self._out_of_time or (self.stopping and self.slots.is_empty)

    async def _register(self) -> None:
        while not self.stopping:
            try:
                await self._wait_for(
                    self.registration.register(self._on_news, self._cut_off, self.does_upkeep)
                )
                return
            except StoreUnavailable as error:
                log.warning("%s The worker will keep trying.", error)
                await self._wait_for(asyncio.sleep(0.5))

    async def _work(self) -> None:
        trouble = None
        self._beat()
        while not self._is_over:
            try:
                response = await self._poll()
                await self._advance_cascade(response)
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
            if response is None or self._is_over or (response.empty and self.slots.is_empty):
                return
            if not response.snapshot.worker:
                await self._start_over()
            elif (wake_at := self.slots.residents.wake_at) < response.wake_at:
                await self._rest(response._replace(wake_at=wake_at))
            else:
                await self._rest(response)

    async def _poll(self) -> PollResponse | None:
        slots, registry = self.slots, self._registry
        if self._known != registry.size:
            self._known = registry.size
            schedules = [] if self._until_empty else list(registry.schedules.values())
            tasks = task_selection.for_dispatcher(slots.state.host, self._choose_tasks(registry))
            self._dispatcher = Dispatcher(
                self.registration.token, self._concurrency, tasks, schedules
            )
        request = slots.take_request()
        request.free_slots = 0 if self.stopping else self._concurrency - slots.taken
        request.stopping, request.until_empty = self.stopping, self._until_empty
        request.heartbeat = self._heartbeat
        slots.residents.add_turns(request)
        self._woken = self._heartbeat = self._was_cut_off = False
        response: PollResponse | None = None
        answer: asyncio.Future[PollResponse]
        assert self._dispatcher
        sent_at, poll = self._loop.time(), _Poll(self._dispatcher, self._response.snapshot, request)
        try:
            answer = self._store.write_batched(_serve_polls, poll, patient=True)
            response = await self._wait_for(answer)
        finally:
            if response is None:
                slots.give_back(request)
        if response is None:
            return None
        # When the store read its clock, or a little before: a rate must not be woken for late.
        self._response, self._response_at = response, max(sent_at, self._loop.time() - 0.001)
        if not self.joined.done():
            self.joined.set_result(None)
        slots.residents.follow(response)
        for job in response.cancel:
            if attempt := slots.attempts.get(job):
                attempt.cancel(job)
        if response.claims and await self._have_arguments(response.claims):
            slots.state.stored_limits = self._dispatcher.stored_limits or {}
            if not self._store.location.is_file:
                slots.state.clock_offset = response.snapshot.now - system_clock()
            slots.start(response.claims, response.snapshot)
        if self._was_cut_off:  # the answer was so late that others may have these jobs by now
            slots.halt_all()
        return response

    async def _have_arguments(self, claims: Sequence[Claim]) -> bool:
        """False if the worker has stopped meanwhile. Its leaving then puts the jobs back."""
        while any(job.args is None for _, jobs in claims for job in jobs):
            turns = [jobs for _, jobs in claims]
            try:
                if not await self._wait_for(self._store.read_patiently(add_large_arguments, turns)):
                    return False
            except StoreError as error:
                log.error("%s The worker will keep trying.", error)
                await self._wait_for(asyncio.sleep(0.5))
                if self._is_over:
                    return False
        return True

    async def _advance_cascade(self, response: PollResponse | None) -> None:
        """One piece between two polls, until all that this worker's endings began is done."""
        if response and (response.has_left_cascades or self._has_cascades):
            self._has_cascades = True  # even if this piece fails
            piece = self._store.write(resuming.advance_cascade)
            self._has_cascades = await self._wait_for(piece) is not None
            self.wake()

    async def _rest(self, response: PollResponse) -> None:
        if self._woken:
            if response.claims:
                await asyncio.sleep(0)  # let them start, so that quick ones share the next poll
            return
        seconds = None
        if response.wake_at != NEVER:
            due = self._response_at + (response.wake_at - response.snapshot.now) / SECOND
            seconds = min(due - self._loop.time(), 3600)
        if self._until_empty and not self.slots.attempts:
            seconds = min(0.1 if seconds is None else seconds, 0.1)  # others' endings wake nobody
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
            if self.slots.state.torn_down:
                raise
            return None
        finally:
            self._waiting_on = None

    def _has_news(self, meta: Meta, now: int) -> bool:
        """Asked on the store's thread, twice a second, in case a wake-up was lost."""
        response, dispatcher = self._response, self._dispatcher
        return dispatcher is not None and (
            meta.last_lane != dispatcher.claimer.feed.version
            or meta.notices != response.snapshot.notices
            or not response.snapshot.now <= now < min(meta.next_due, response.wake_at)
            or dispatcher.awaits_others
            or bool(response.snapshot.residents)
            or self._known != self._registry.size
        )

    def _beat(self) -> None:
        self._timers["beat"] = self._loop.call_later(PERIOD / SECOND, self._beat)
        self._store_meter()
        if self.slots.attempts:
            self.slots.warn_of_long_attempts()
            self._heartbeat = True
            self.wake()

    def _store_meter(self) -> None:
        if self.slots.meter:
            meter, self.slots.meter = self.slots.meter, Meter()
            self._store.write_from_thread(meter.store)

    def _cut_off(self) -> None:
        self._was_cut_off = True
        if not self.slots.is_empty:
            log.error("The worker is cut off from %s, and stops its jobs.", self._store.name)
            self.slots.halt_all()

    async def _start_over(self) -> None:
        log.error(
            "The worker was taken for dead, or the store has gone back in time. "
            "It stops its jobs, which are no longer its own, and starts afresh."
        )
        self.slots.halt_all()
        while self.slots.attempts and not self._out_of_time:
            self._woken = False
            await self._rest(self._response)
        self.slots.residents.close()
        self.slots.take_request()

    async def _wind_down(self) -> None:
        slots = self.slots
        for timer in self._timers.values():
            timer.cancel()
        self.cut_jobs_short = bool(slots.attempts)
        slots.halt_all()
        slots.request.outcomes += slots.residents.close()
        if runners := {a.asyncio_task for a in slots.attempts.values() if not a.in_thread}:
            with suppress(asyncio.CancelledError):
                await asyncio.wait(runners, timeout=UNWIND)
        slots.runner.processes.close()
        self._store_meter()
        owes = slots.request.results or slots.request.outcomes
        patience = max(self._deadline - self._loop.time() if owes else 0, UNWIND)
        await asyncio.wait(
            [self.registration.leave(slots, joined=bool(self._dispatcher))], timeout=patience
        )


class _Poll(NamedTuple):
    dispatcher: Dispatcher
    snapshot: WorkerSnapshot
    request: PollRequest


async def _serve_polls(work: UnitOfWork, polls: list[_Poll]) -> list[PollResponse]:
    return [
        await dispatcher.poll(work, snapshot, request) for dispatcher, snapshot, request in polls
    ]
