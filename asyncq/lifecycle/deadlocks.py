"""What must happen before an awaited job can end, and whether it ever can."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from asyncq.tables import (
    dependencies,
    lines,
    permits,
    result_waits,
    settings,
    task_settings,
    twins,
    workflows,
)
from asyncq.tables.result_waits import UnfinishedJob
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.errors import Deadlock
from asyncq.values.limits import Limit
from asyncq.values.settings import Settings, names_for
from asyncq.values.workflows import BEGUN


class _Requirement(NamedTuple):
    limit: Limit | None  # that the jobs hold, if that is why they are needed
    jobs: list[int]
    how_many: int  # of them must end first


class WaitGraph:
    """It reads only the part of the store that the waits lead to."""

    def __init__(self, work: UnitOfWork) -> None:
        self._work = work
        self._jobs: dict[int, UnfinishedJob] = {}  # the unfinished ones
        self._seen: set[int] = set()
        self._lined_up: set[int] = set()
        self._needs: defaultdict[int, list[int]] = defaultdict(list)  # all of which must end
        self._limits: dict[str, Sequence[Limit]] | None = None
        self._settings = Settings()
        self._names_read: set[str] = set()
        self._waiters: set[int] = set()
        self._holders: defaultdict[str, list[int]] = defaultdict(list)  # the waiters in each gate
        self._have_all_waits = False

    async def add(self, waits: Mapping[int, Collection[int]]) -> list[int]:
        """Add what each waiter awaits. Give the jobs that this needs and are not yet `awaited`."""
        for waiter, jobs in waits.items():
            self._needs[waiter] += jobs
        self._waiters.update(waits)
        unmarked: list[int] = []
        frontier = [job for jobs in waits.values() for job in jobs]
        while found := await self._read(frontier):
            unmarked += [job.id for job in found if not job.awaited]
            frontier = await self._follow(found)
        if self._have_all_waits:
            await self._read(list(waits))
        for waiter_job in filter(None, map(self._jobs.get, self._waiters)):
            for gate in self._gates(waiter_job):
                self._holders[gate].append(waiter_job.id)
        return unmarked

    def refuse_deadlocks(
        self, waits: Mapping[int, Collection[int]]
    ) -> dict[tuple[int, int], Deadlock]:
        """Take out the waits that can never end, and give the error for each waiter and job."""
        stuck = self._find_stuck([job for jobs in waits.values() for job in jobs])
        refused: dict[tuple[int, int], Deadlock] = {}
        for waiter, jobs in waits.items():
            if stuck.isdisjoint(jobs):
                continue
            # An earlier refusal may have freed them, and another's deadlock is not this one's.
            still_stuck = self._find_stuck(jobs)
            hopeless = still_stuck.intersection(jobs) if waiter in still_stuck else set()
            limits = (
                need.limit
                for job in still_stuck
                for need in self._requirements(job)
                if need.limit and waiter in need.jobs
            )
            own_limit = next(limits, None)
            refused |= {(waiter, job): _explain(waiter, job, own_limit) for job in hopeless}
            self._needs[waiter] = [job for job in self._needs[waiter] if job not in hopeless]
        return refused

    def _find_stuck(self, jobs: Collection[int]) -> set[int]:
        """Of these jobs and all that they need, those that can never end."""
        lacking: dict[tuple[int, Limit | None], int] = {}  # endings, for each job's each need
        helps: defaultdict[int, list[tuple[int, Limit | None]]] = defaultdict(list)
        unmet: dict[int, int] = {}
        frontier = list(jobs)
        while frontier:
            if (current := frontier.pop()) in unmet:
                continue
            unmet[current] = 0
            for limit, others, count in self._requirements(current):
                lacking[current, limit] = count
                unmet[current] += 1
                frontier += others
                for other in others:
                    helps[other].append((current, limit))
        can_end = [current for current, count in unmet.items() if not count]
        for current in can_end:
            for helped, limit in helps[current]:
                lacking[helped, limit] -= 1
                if not lacking[helped, limit]:
                    unmet[helped] -= 1
                    can_end += [] if unmet[helped] else [helped]
        return unmet.keys() - can_end

    def _requirements(self, job_id: int) -> list[_Requirement]:
        if (job := self._jobs.get(job_id)) is None:
            return []
        needs = list(set(self._needs[job_id]))
        found = [_Requirement(None, needs, len(needs))]
        must_enter = job.worker is None and job.stage != BEGUN
        for gate, limit in self._gates(job).items() if must_enter else ():
            holders = self._holders[gate]
            found.append(_Requirement(limit, holders, len(holders) - limit.size + 1))
        return [requirement for requirement in found if requirement.how_many > 0]

    def _gates(self, job: UnfinishedJob) -> dict[str, Limit]:
        limits, keys = self._limits_and_keys(job)
        bindings = self._settings.bind(limits, keys)
        bindings += self._settings.throttles(job.task, job.group, bool(job.stage))
        return {gate: limit for limit, gate, _ in bindings if not limit.interval}

    def _limits_and_keys(self, job: UnfinishedJob) -> tuple[list[Limit], dict[str, str]]:
        limits = [limit for limit in (self._limits or {}).get(job.task, ()) if not limit.interval]
        return limits, json.loads(job.keys or "{}") if limits else {}

    async def _read(self, ids: list[int]) -> list[UnfinishedJob]:
        if not (unseen := list(set(ids) - self._seen)):
            return []
        self._seen.update(unseen)
        found = await result_waits.read_unfinished(self._work, unseen)
        self._jobs |= {job.id: job for job in found}
        if self._limits is None:
            self._limits = await task_settings.read_limits(self._work)
        kinds = {(job.task, job.group, job.keys): job for job in found}.values()
        names = {
            n for job in kinds for n in names_for(job.task, job.group, *self._limits_and_keys(job))
        }
        if names := names - self._names_read:
            self._names_read |= names
            self._settings.update(await settings.read(self._work, names))
        return found

    async def _follow(self, jobs: list[UnfinishedJob]) -> list[int]:
        """Note what these jobs need, and give the jobs that this leads to."""
        work, further = self._work, []
        if children := [job.id for job in jobs if job.pending > 0 and not self._needs[job.id]]:
            for parent, child in await dependencies.unmet_ancestry(work, children):
                self._needs[child].append(parent)
                further.append(parent)
        if keys := {job.twin for job in jobs if job.twin and job.worker is None}:
            active = await twins.find_active(work, keys)
            further += await twins.find_in_line(work, keys)
            for job in jobs:
                if (other := active.get(job.twin or "", job.id)) != job.id:
                    self._needs[job.id].append(other)
        for job in jobs:
            if job.line and job.place_behind and job.id not in self._lined_up:
                ahead = await lines.find_ahead(work, job.line, job.place_behind)
                self._lined_up.update(ahead)
                for earlier, later in pairwise([*ahead, job.id]):
                    self._needs[later].append(earlier)
                further += ahead
        if begun := [job.id for job in jobs if job.stage == BEGUN]:
            for workflow, step in await workflows.find_unfinished_steps(work, begun):
                self._needs[workflow].append(step)
                further.append(step)
        if gates := {gate for job in jobs for gate in self._gates(job)}:
            self._waiters.update(holders := await permits.find_holders(work, gates))
            further += holders
        if not self._have_all_waits:
            further += await self._read_waits(jobs)
        return further

    async def _read_waits(self, jobs: list[UnfinishedJob]) -> list[int]:
        """Other handlers' waits matter once the graph reaches a running job, or a limit."""
        if not any(job.worker or self._gates(job) for job in jobs):
            return []
        self._have_all_waits = True
        waits = await result_waits.read_live(self._work)
        for waiter, job in waits:
            self._needs[waiter].append(job)
            self._waiters.add(waiter)
        await self._read([waiter for waiter, _ in waits])
        return [job for _, job in waits]


def _explain(waiter: int, job: int, own_limit: Limit | None) -> Deadlock:
    cause, fix = f"cannot end before job {waiter} does", "Use after= or then() in its place"
    if own_limit:
        cause = f"needs {own_limit.label}, which only jobs that wait for it hold"
        fix = "Give the two different limits, or use after= or then() in its place"
    return Deadlock(
        f"This wait can never end (a deadlock): job {waiter} awaits the result of job {job}, "
        f"which {cause}. {fix}."
    )
