"""What must happen before an awaited job can end, and whether it ever can."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from asyncq.tables import dependencies, result_waits, task_settings, twins
from asyncq.tables.result_waits import UnfinishedJob
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.errors import Deadlock
from asyncq.values.limits import Limit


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
        self._needs: defaultdict[int, list[int]] = defaultdict(list)  # all of which must end
        self._limits: dict[str, Sequence[Limit]] | None = None
        self._waiters: set[int] = set()
        self._have_all_waits = False

    async def add(self, waiter: int, job: int) -> list[int]:
        """Add a wait, and give the jobs that it needs which are not yet marked as awaited."""
        self._needs[waiter].append(job)
        self._waiters.add(waiter)
        unmarked: list[int] = []
        frontier = [job]
        while found := await self._read(frontier):
            unmarked += [job.id for job in found if not job.awaited]
            frontier = await self._follow(found)
        if self._have_all_waits:
            await self._read([waiter])
        awaited = self._jobs.get(job)
        return [*unmarked, job] if awaited and not awaited.awaited else unmarked

    def remove(self, waiter: int, job: int) -> None:
        self._needs[waiter] = [other for other in self._needs[waiter] if other != job]

    def find_deadlock(self, waiter: int, job: int) -> Deadlock | None:
        """Work out, from the jobs that wait for nothing, which others can end."""
        lacking: dict[tuple[int, Limit | None], int] = {}  # endings, for each job's each need
        helps: defaultdict[int, list[tuple[int, Limit | None]]] = defaultdict(list)
        unmet: dict[int, int] = {}
        own_limit = None
        frontier = [job]
        while frontier:
            if (current := frontier.pop()) in unmet:
                continue
            unmet[current] = 0
            for limit, others, count in self._requirements(current):
                lacking[current, limit] = count
                unmet[current] += 1
                own_limit = limit if limit and waiter in others else own_limit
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
        if not unmet[job] or waiter not in unmet:
            return None
        cause, fix = f"cannot end before job {waiter} does", "Use after= or then() in its place"
        if own_limit:
            cause = f"needs {own_limit.label}, which only jobs that wait for it hold"
            fix = "Give the two different limits, or use after= or then() in its place"
        return Deadlock(
            f"This wait can never end (a deadlock): job {waiter} awaits the result of job {job}, "
            f"which {cause}. {fix}."
        )

    def _requirements(self, job_id: int) -> list[_Requirement]:
        if (job := self._jobs.get(job_id)) is None:
            return []
        needs = list(set(self._needs[job_id]))
        found = [_Requirement(None, needs, len(needs))]
        for gate, limit in self._gates(job).items() if job.worker is None else ():
            waiters = filter(None, map(self._jobs.get, self._waiters))
            holders = [waiter.id for waiter in waiters if gate in self._gates(waiter)]
            found.append(_Requirement(limit, holders, len(holders) - limit.size + 1))
        return [requirement for requirement in found if requirement.how_many > 0]

    def _gates(self, job: UnfinishedJob) -> dict[str, Limit]:
        limits = [limit for limit in (self._limits or {}).get(job.task, ()) if not limit.interval]
        keys = {None: None} | json.loads(job.keys or "{}") if limits else {}
        return {limit.gate(keys[limit.key_id]): limit for limit in limits if limit.key_id in keys}

    async def _read(self, ids: list[int]) -> list[UnfinishedJob]:
        if not (unseen := list(set(ids) - self._seen)):
            return []
        self._seen.update(unseen)
        found = await result_waits.read_unfinished(self._work, unseen)
        self._jobs |= {job.id: job for job in found}
        return found

    async def _follow(self, jobs: list[UnfinishedJob]) -> list[int]:
        """Note what these jobs need, and give the jobs that this leads to."""
        work, further = self._work, []
        if self._limits is None:
            self._limits = await task_settings.read_limits(work)
        if children := [job.id for job in jobs if job.pending and not self._needs[job.id]]:
            for parent, child in await dependencies.unmet_ancestry(work, children):
                self._needs[child].append(parent)
                further.append(parent)
        if keys := {job.twin for job in jobs if job.twin and job.worker is None}:
            active = await twins.find_active(work, keys)
            further += await twins.find_in_line(work, keys)
            for job in jobs:
                if (other := active.get(job.twin or "", job.id)) != job.id:
                    self._needs[job.id].append(other)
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
