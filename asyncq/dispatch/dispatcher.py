"""A worker's poll: one transaction that records what has ended, and claims what starts next."""

import os
import socket
from collections import Counter
from collections.abc import Collection, Mapping, Sequence, Set
from functools import partial

from asyncq.dispatch import limit_ids, misfits
from asyncq.dispatch.claiming import Claimer
from asyncq.dispatch.direct_starts import DirectStarts
from asyncq.dispatch.lane import SUSPECTS, Claim, KnownTask, Lane
from asyncq.dispatch.poll import PollRequest, PollResponse, WorkerSnapshot
from asyncq.dispatch.rate_limiting import rivals_among
from asyncq.dispatch.residency import Residency
from asyncq.dispatch.settings_feed import SettingsFeed
from asyncq.lifecycle import crash_recovery, endings, result_waits
from asyncq.lifecycle.endings import Outcome
from asyncq.lifecycle.schedules import Timetable
from asyncq.lifecycle.transitions import place, ring
from asyncq.tables import backlog, counts, jobs, task_settings, workers
from asyncq.tables.claims import ClaimWriter, HeadReader, ReadyJob
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.limits import Limit
from asyncq.values.schedules import Schedule
from asyncq.values.settings import EVERYTHING, THROTTLE
from asyncq.values.times import MILLISECOND, NEVER

_DUE_AT_ONCE = 1_000
_NEWS_LASTS = 6  # polls; asking for news costs less than a conflict over it
_FOLLOW_UP = 50 * MILLISECOND
_MOST_HELD_BACK = 20  # polls without a claim, while a flood of jobs falls due


class Dispatcher:
    """The part of a worker that runs inside transactions, on the store's thread."""

    def __init__(
        self, token: int, slots: int, tasks: Mapping[str, KnownTask], known: Sequence[Schedule]
    ) -> None:
        self.stored_limits: Mapping[Limit, Limit] | None = None
        self._token, self._slots, self._tasks, self._schedules = token, slots, tasks, known
        self._writer = ClaimWriter()
        self._feed = SettingsFeed()
        self.claimer = Claimer(0, tasks, frozenset(), self._feed.settings, self._writer.heads)
        self._awaited_claimer: Claimer | None = None  # for the slots that handlers lend
        self._code_has_limits = any(task.limits for task in tasks.values())
        self._has_batches = any(task.batch for task in tasks.values())
        self._timetable = Timetable(())
        self._held_back = 0
        self._expected: WorkerSnapshot | None = None
        self._saved_writer: ClaimWriter | None = None  # from before an optimistic poll
        self._next_due = 0
        self._found_lanes = True
        self._expects_news = 1  # for this many more polls
        self._follows_up_until = 0  # the last commit brought news, so the next poll need not ask

    @property
    def awaits_others(self) -> bool:
        return any(
            each and each.gates.awaits_others for each in (self.claimer, self._awaited_claimer)
        )

    @property
    def _has_limits(self) -> bool:
        return self._code_has_limits or self._feed.settings.has_throttles

    async def poll(
        self, work: UnitOfWork, before: WorkerSnapshot, request: PollRequest
    ) -> PollResponse:
        if not before.now <= work.now < self._follows_up_until:
            await work.see_news(
                self._expects_news > 0 or not (request.results or request.outcomes or request.turns)
            )
        meta = work.meta
        self._found_lanes = meta.last_lane > self.claimer.feed.version
        work.act_for(self._token)
        trusted = self._recall(work, before)
        worker = before.worker or await self._join(work)
        paused, cancel = before.paused, []
        residency = Residency(before, request)
        notices = work.current_notices()  # any that this poll gives are for the next one
        noticed = notices != before.notices
        if noticed and before.worker and not await self._is_remembered(work, before):
            return PollResponse(WorkerSnapshot())  # its jobs are no longer its own
        if not trusted:
            self._feed = SettingsFeed()  # it may have read what was then rolled back
        if noticed := noticed or self._feed.is_behind:
            await self._follow_settings(work, before.running)
            paused = await self._paused_tasks(work)
            own = [*before.running, *before.residents]
            cancel = await jobs.find_cancelled(work, own) if own else []
            self._timetable.look_again()
            await residency.check(work, paused, self._feed.settings)
        if not trusted or paused != self.claimer.paused:
            await self._start_afresh(work, worker, paused)

        self._writer.begin(work)
        running, plain = await self._record_endings(
            work, worker, before.running, request, residency
        )
        direct: list[Claim] = []
        if request.turns or residency.evicted:
            direct = await self._store_turns(work, worker, request, running, residency, plain)
        await residency.discard_mail(work)
        if refused := [o.job for o in request.outcomes if o.kind == "refused"]:
            await misfits.refund(work, filter(None, map(before.running.get, refused)), before.now)
        next_tick = await self._keep_time(work, request)
        waiting = before.waiting
        if running and (noticed or waiting):
            waiting = await result_waits.find_waiting(work, worker, running)
        waiting &= running.keys()
        claims, opens = await self._claim(
            work, worker, request, running, residency, waiting, direct
        )

        followers = sum(not lane.flow for lane in running.values()) if self._has_batches else 0
        has_room = len(running) - followers < self._slots and request.free_slots > 0
        after = WorkerSnapshot(
            *(worker, notices, meta.epoch, work.now, work.now, paused, running),
            residents=residency.lanes,
            waiting=waiting,
            holds=_holds(running) if self._has_limits else {},
            wants=self.claimer.gates.wants() if has_room else {},
        )
        changed = bool(claims or request.turns or residency.evicted)
        if not await self._publish(work, before, after, request, changed, followers):
            after = after._replace(published_at=before.published_at or work.now)
        await self._writer.end(work, running)
        is_idle = not (running or residency.lanes)
        empty = request.until_empty and is_idle and await self._is_empty(work, paused)
        wake_at = min(next_tick, opens, self.claimer.refused.next_look)
        if meta.notices != notices or work.has_freed_permits or self._feed.is_behind:
            wake_at = work.now
        response = PollResponse(
            *(after, claims, cancel, wake_at, empty, work.has_left_cascades),
            *(residency.evicted, work.has_posted_mail),
        )
        if work.optimistic:
            return work.later(lambda: self._committed(work, response, direct))
        return self._committed(work, response, direct)

    def _recall(self, work: UnitOfWork, before: WorkerSnapshot) -> bool:
        """Whether memory agrees with the store. Only a committed poll comes back as `before`."""
        if self._saved_writer:
            self._writer, self._saved_writer = self._saved_writer, None
            self.claimer.take_back(self._writer.heads)
            self._timetable.take_back()
        in_step = work.now >= before.now and work.meta.epoch == before.epoch
        trusted = in_step and before is self._expected
        if before.waiting:
            work.need_lock()
        if trusted and work.optimistic:
            self._saved_writer = self._writer.copy()
        else:
            self._expected = None  # what it changes in memory cannot be taken back
        return trusted

    def _committed(
        self, work: UnitOfWork, response: PollResponse, direct: list[Claim]
    ) -> PollResponse:
        """Under the lock, this comes just before the commit."""
        after, claims, meta = response.snapshot, response.claims, work.meta
        wake_at = min(response.wake_at, meta.next_due)
        self._follows_up_until = 0
        if work.optimistic:
            self._writer.committed()
            if has_news := self.claimer.committed(claims, meta.last_lane, work.now):
                wake_at, self._follows_up_until = work.now, work.now + _FOLLOW_UP
            after = after._replace(
                running=_with_final_ids(work, after.running),
                residents=_with_final_ids(work, after.residents),
            )
            for _, jobs_of_claim in direct:
                ids = work.final([job.id for job in jobs_of_claim])
                jobs_of_claim[:] = map(ReadyJob.with_id, jobs_of_claim, ids, strict=True)
            had_news = has_news or meta.next_due != self._next_due or self._found_lanes
            self._expects_news = _NEWS_LASTS if had_news else max(self._expects_news - 1, 0)
        else:
            for claimer in filter(None, (self.claimer, self._awaited_claimer)):
                claimer.committed((), 0, work.now)
        self._timetable.committed()
        self._expected, self._saved_writer, self._next_due = after, None, meta.next_due
        return response._replace(snapshot=after, claims=[*claims, *direct], wake_at=wake_at)

    async def _join(self, work: UnitOfWork) -> int:
        # If it has a row from before the store went back in time, its jobs there are over.
        await crash_recovery.leave(work, self._token, [], {}, "stopped")
        await work.complete()
        worker = work.meta.notices = work.current_notices() + 1
        await workers.add(work, worker, self._token, socket.gethostname(), os.getpid(), self._slots)
        return worker

    async def _is_remembered(self, work: UnitOfWork, before: WorkerSnapshot) -> bool:
        """False if the worker was taken for dead, or the store has lost its last polls."""
        seen_at = await workers.last_seen(work, before.worker, self._token)
        return seen_at is not None and (
            work.meta.epoch == before.epoch or seen_at == before.published_at
        )

    async def _follow_settings(self, work: UnitOfWork, running: Mapping[int, Lane]) -> None:
        if not (subjects := await self._feed.read(work)):
            return
        self.claimer.reconsider(subjects)
        self._awaited_claimer = None
        # Jobs that began before a throttle count towards it too.
        for lane in set(running.values()):
            if lane.flow and (task := self._tasks.get(lane.task)):
                throttles = self._feed.settings.throttles(task.names[0], lane.group)
                lane.holds = (
                    *(gate for gate in lane.holds if not gate.startswith(THROTTLE)),
                    *(gate for limit, gate, _ in throttles if not limit.interval),
                )

    async def _paused_tasks(self, work: UnitOfWork) -> frozenset[str]:
        if self._feed.settings.get("pause", EVERYTHING):
            return frozenset(self._tasks)
        paused = await task_settings.read_paused(work)
        tasks = self._tasks.items()
        return frozenset(name for name, task in tasks if name in paused or task.names[0] in paused)

    async def _start_afresh(self, work: UnitOfWork, worker: int, paused: frozenset[str]) -> None:
        self._expected = self._saved_writer = None  # this cannot be taken back
        if self.stored_limits is None:
            stored = await task_settings.read_limits(work)
            ids = self.stored_limits = limit_ids.identify(self._tasks.values(), stored)
            self._tasks = {
                name: task._replace(limits=tuple(ids.get(limit, limit) for limit in task.limits))
                for name, task in self._tasks.items()
            }
        await self._writer.forget(work)
        self.claimer = Claimer(worker, self._tasks, paused, self._feed.settings, self._writer.heads)
        self._awaited_claimer, self._timetable = None, Timetable(self._schedules)
        await workers.describe(work, worker, list(self._tasks), list(self._timetable.by_name))
        await task_settings.describe(
            work, {name: (t.limits, t.keep) for name, t in self._tasks.items()}
        )

    async def _record_endings(
        self,
        work: UnitOfWork,
        worker: int,
        running: Mapping[int, Lane],
        request: PollRequest,
        residency: Residency,
    ) -> tuple[dict[int, Lane], list[int]]:
        """Give the jobs that the worker still runs, and those whose successes were plain."""
        outcomes, results = request.outcomes, request.results
        plain: list[int] = []
        if request.turns:
            of_steps, untold = await residency.prepare(work)
            results, outcomes = results | of_steps, outcomes + untold
        if outcomes:
            await endings.prepare_follow_ups(work, outcomes)
        if request.progress:
            await endings.record_progress(work, worker, request.progress)
        if results:
            if plain := await self._writer.record_successes(work, worker, results):
                tasks = Counter([running[job].task for job in plain])
                endings.announce_plain_successes(work, plain, tasks, request.sessions)
            if len(plain) < len(results):  # the rest were linked to something while they ran
                rest = sorted(results.keys() - plain)
                outcomes = outcomes + [Outcome(j, "succeeded", None, results[j]) for j in rest]
        if outcomes:
            await endings.record_outcomes(work, worker, outcomes)
        over = results.keys() | {outcome.job for outcome in outcomes} if outcomes else results
        return {job: lane for job, lane in running.items() if job not in over}, plain

    async def _store_turns(
        self,
        work: UnitOfWork,
        worker: int,
        request: PollRequest,
        running: dict[int, Lane],
        residency: Residency,
        plain: list[int],
    ) -> list[Claim]:
        """Give the steps that start at once, and add them to `running`."""
        may_start = not (work.is_absent(self._token) or work.meta.next_due <= work.now)
        may_start &= not any(lane.suspect for lane in running.values())
        free = request.free_slots if may_start and not self._feed.is_behind else 0
        rivals = partial(self.claimer.find_only_rival, work)
        direct = DirectStarts(
            worker, free, self.claimer.served, self._feed.settings, residency.lanes, rivals
        )
        await residency.store_turns(work, set(plain), direct)
        running.update({job.id: lane for lane, started in direct.claims for job in started})
        return direct.claims

    async def _keep_time(self, work: UnitOfWork, request: PollRequest) -> int:
        """Release the jobs and fire the schedules that are due, and give the next tick."""
        if work.meta.next_due <= work.now:
            await ring(work, due_too := await jobs.load_to_wake(work, _DUE_AT_ONCE))
            await place(work, due := await jobs.load_due(work, _DUE_AT_ONCE))
            has_more = _DUE_AT_ONCE in (len(due), len(due_too))
            await jobs.find_next_due(work, guess=work.now if has_more else NEVER)
        if self.claimer.refused.next_look <= work.now:
            await self.claimer.refused.fail_overdue(work)
        if request.until_empty or request.stopping:
            return NEVER
        return await self._timetable.fire_due(work)

    async def _claim(
        self,
        work: UnitOfWork,
        worker: int,
        request: PollRequest,
        running: dict[int, Lane],
        residency: Residency,
        waiting: Set[int],
        direct: list[Claim],
    ) -> tuple[list[Claim], int]:
        """Add jobs to `running`, and tell when it is next worth trying without news."""
        if self._feed.is_behind:
            return [], work.now
        if direct and not waiting and self.claimer.is_idle(work):
            return [], NEVER
        # Jobs that are due but not yet in their lanes may have the better right.
        self._held_back = self._held_back + 1 if work.meta.next_due <= work.now else 0
        may_claim = not (work.is_absent(self._token) or self._held_back % _MOST_HELD_BACK)
        left = request.free_slots - sum(len(claim.jobs) for claim in direct)
        free = max(left, 0) if may_claim else 0
        uneventful = not (request.outcomes or request.progress or request.turns or waiting)
        fill = partial(self._fill, work, worker, running, residency)
        claims, opens = await fill(self.claimer, free, (), uneventful)
        if waiting:
            work.need_lock()
        if waiting and may_claim and not request.stopping:
            claimer = self._awaited_claimer = self._awaited_claimer or Claimer(
                worker,
                self._tasks,
                self.claimer.paused,
                self._feed.settings,
                HeadReader(),
                only_awaited=True,
            )
            lent = (
                left + len(waiting) - sum(1 if lane.batch else len(jobs) for lane, jobs in claims)
            )
            more, opens_too = await fill(claimer, max(lent, 0), waiting)
            return claims + more, min(opens, opens_too)
        if not waiting and self._awaited_claimer and self._awaited_claimer.gates.by_name:
            self._awaited_claimer = None  # or its lines would keep the worker looking
        return claims, opens

    async def _fill(
        self,
        work: UnitOfWork,
        worker: int,
        running: dict[int, Lane],
        residency: Residency,
        claimer: Claimer,
        slots: int,
        lenders: Collection[int],
        uneventful: bool = False,
    ) -> tuple[list[Claim], int]:
        """All running jobs hold their limits, but those that lend their slots keep nobody out."""
        held = Counter(name for lane in running.values() for name in lane.holds)
        active = running
        if lenders:
            active = {job: lane for job, lane in running.items() if job not in lenders}
            held[SUSPECTS.id] = sum(bool(lane.suspect) for lane in active.values())
        for lane, count in Counter(residency.lanes.values()).items():
            held.update(dict.fromkeys(lane.holds, count))
        rivals = {}
        if self._has_limits and claimer.may_meet_gates(work):
            held_by_others, wants = await workers.read_others(work, worker)
            held.update(held_by_others)
            rivals = rivals_among(wants, self._tasks)
        claimer.gates.begin(work.now, held, rivals)
        claims, opens = await claimer.claim(work, slots, active)
        of_workflows = [claim for claim in claims if claim.lane.is_workflow]
        await self._writer.record_claims(
            work, worker, claims, slots, uneventful and not of_workflows
        )
        await claimer.finish(work, self._expects_news > 0)
        running.update(
            {
                job.id: lane.followers or lane
                for lane, claimed in claims
                if not lane.is_workflow
                for job in claimed
            }
        )
        if self._has_batches:
            running.update({claimed[0].id: lane for lane, claimed in claims if lane.batch})
        if of_workflows:
            await residency.admit(work, of_workflows)
        if work.optimistic and (sizes := claimer.gates.entered()):
            own = _holds(running)
            workers.require_room(work, worker, {gate: n - own[gate] for gate, n in sizes.items()})
        return claims, opens

    async def _publish(
        self,
        work: UnitOfWork,
        before: WorkerSnapshot,
        after: WorkerSnapshot,
        request: PollRequest,
        changed: bool,
        followers: int,
    ) -> bool:
        if any(after.holds.get(gate, 0) < count for gate, count in before.holds.items()):
            work.announce("work", self._token)
        changed = changed or len(after.running) != len(before.running)
        changed = changed or after.wants != before.wants or after.holds != before.holds
        if not (changed or request.heartbeat or request.stopping):
            return False
        own = [*after.running, *after.residents], len(after.residents) + followers
        await workers.publish(work, after.worker, *own, after.holds, after.wants, request.stopping)
        return True

    async def _is_empty(self, work: UnitOfWork, paused: frozenset[str]) -> bool:
        if self._feed.is_behind or (work.optimistic and work.optimistic.changed):
            return False  # it could not see its own changes, and the next poll comes soon
        served = [task for task in self._tasks if task not in paused]
        counted: Counter[str] = Counter()
        for count in await counts.of_tasks(work, served):
            counted[count.name] += count.n
        # A waiting job either waits for one that is counted here, or for one that we won't run.
        if counted["running"] or counted["ready"] > await self.claimer.count_untouchable(work):
            return False
        if await backlog.read(work) != backlog.Backlog():
            return False
        return not (counted["scheduled"] and await jobs.has_scheduled(work, served))


def _with_final_ids(work: UnitOfWork, jobs: Mapping[int, Lane]) -> Mapping[int, Lane]:
    return dict(zip(work.final(list(jobs)), jobs.values(), strict=True)) if jobs else jobs


def _holds(running: Mapping[int, Lane]) -> Counter[str]:
    holds = Counter(name for lane in running.values() for name in lane.holds)
    del holds[SUSPECTS.id]  # that gate is each worker's own
    return holds
