"""A poll's part in workflows: storing the turns of the worker's residents, and adding new ones."""

from collections.abc import Collection, Container, Sequence

from asyncq.dispatch import misfits
from asyncq.dispatch.direct_starts import DirectStarts
from asyncq.dispatch.lane import Claim
from asyncq.dispatch.poll import PollRequest, WorkerSnapshot
from asyncq.lifecycle import endings, workflow_turns
from asyncq.lifecycle.endings import Outcome
from asyncq.tables import mail, permits, workflows
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.checks import MAX_INTEGER
from asyncq.values.settings import Settings


class Residency:
    """It lasts for one poll."""

    def __init__(self, before: WorkerSnapshot, request: PollRequest) -> None:
        self.lanes = dict(before.residents)
        self.evicted: set[int] = set()
        self._before, self._request, self._turns = before, request, request.turns

    async def check(self, work: UnitOfWork, paused: Container[str], settings: Settings) -> None:
        """After a notice, evict those that may not go on as they are."""
        self.evicted.update(self.lanes)
        if not self.lanes or work.meta.epoch != self._before.epoch:
            return
        heedless = {turn.workflow for turn in self._turns if turn.records and not turn.is_cancelled}
        for found in await workflows.read_standings(work, self.lanes):
            lane = self.lanes[found.id]
            if (
                found.worker == self._before.worker  # or it was ended from outside
                and found.awaited == lane.awaited
                and not (lane.task in paused or settings.is_paused(lane.group))
                and not (found.cancelling and found.id in heedless)
            ):
                self.evicted.remove(found.id)

    async def prepare(self, work: UnitOfWork) -> tuple[dict[int, str | None], list[Outcome]]:
        """Give the successes of steps that the turns bring: the plain ones, and the others."""
        plain: dict[int, str | None] = {}
        others: list[Outcome] = []
        turns, self._turns = self._turns, []
        for turn in turns:
            if turn.workflow in self.lanes and turn.workflow not in self.evicted:
                plain |= turn.successes
                self._turns.append(turn)
            else:
                others += turn.successes_as_outcomes()
        await workflow_turns.prepare(work, self._turns)
        return plain, others

    async def store_turns(
        self, work: UnitOfWork, plain_successes: Collection[int], direct: DirectStarts
    ) -> None:
        worker = self._before.worker
        self.evicted |= await workflow_turns.find_unfounded(work, self._turns, plain_successes)
        turns = [turn for turn in self._turns if turn.workflow not in self.evicted]
        await workflow_turns.store(work, turns, direct.start)
        if progress := {turn.workflow: turn.progress for turn in turns if turn.progress}:
            await endings.record_progress(work, worker, progress)
        outcomes = [turn.outcome for turn in turns if turn.outcome]
        if refused := [self.lanes[o.job] for o in outcomes if o.kind == "refused"]:
            await misfits.refund(work, refused, self._before.now)
        if outcomes := outcomes + [Outcome(job, "unstarted") for job in self.evicted]:
            await endings.record_outcomes(work, worker, outcomes)
        for outcome in outcomes:
            del self.lanes[outcome.job]

    async def discard_mail(self, work: UnitOfWork) -> None:
        if self._before.worker and work.meta.epoch != self._before.epoch:
            await mail.discard(work, self._before.worker, MAX_INTEGER)  # its ids may come again
        elif self._request.mail_cursor:
            await mail.discard(work, self._before.worker, self._request.mail_cursor)

    async def admit(self, work: UnitOfWork, claims: Sequence[Claim]) -> None:
        starts = [(lane, job.id) for lane, jobs in claims for job in jobs]
        self.lanes.update({job: lane for lane, job in starts})
        if first := [job for lane, job in starts if not lane.resumed]:
            await workflows.begin(work, first)
        if kept := [(gate, job) for lane, job in starts for gate in lane.keeps]:
            await permits.take(work, kept)
