"""Steps that a worker claims as it stores them, because nothing else would get their slots.

They never enter a lane, which spares half of the statements of a poll that brings one step.
"""

from collections.abc import Callable, Collection, Mapping

from asyncq.dispatch.lane import Claim, KnownTask, Lane
from asyncq.lifecycle.workflow_turns import Turn
from asyncq.tables.claims import ReadyJob
from asyncq.tables.job_row import JobRow
from asyncq.tables.lanes import LaneRow
from asyncq.values.settings import Settings

# So many steps of a workflow go before the starts of others that were enqueued as it was.
_HEAD_START = 32


class DirectStarts:
    """It lasts for one poll."""

    def __init__(
        self,
        worker: int,
        free: int,
        tasks: Mapping[str, KnownTask],
        settings: Settings,
        residents: Mapping[int, Lane],
        find_rivals: Callable[[], Collection[Lane] | None],
    ) -> None:
        self.free = free
        self._worker, self._tasks, self._residents = worker, tasks, residents
        self._settings = settings
        self._find_rivals = find_rivals
        self._claims: dict[tuple[object, ...], Claim] = {}

    @property
    def claims(self) -> list[Claim]:
        return list(self._claims.values())

    def start(self, turn: Turn, row: JobRow) -> bool:
        task = self._tasks.get(row.task)
        if self.free <= 0 or not task or task.limits or task.is_workflow or task.batch:
            return False
        if self._settings.is_paused(row.grp) or self._settings.throttles(task.names[0], row.grp):
            return False
        if (rivals := self._find_rivals()) is None or turn.outcome or turn.cancels:
            return False
        if rivals and not (
            self._residents[turn.workflow] in rivals and (row.entry or 0) < _HEAD_START
        ):
            return False
        row.state, row.worker, row.attempts, row.started_at = "ready", self._worker, 1, row.run_at
        if (
            claim := self._claims.get(traits := (row.task, row.priority, row.grp, row.stream))
        ) is None:
            lane = Lane(LaneRow("", 0, 0, 0, *traits, None, 0, 0, None, 0, 0))
            claim = self._claims[traits] = Claim(lane, [])
        claim.jobs.append(ReadyJob.of_new_step(row))
        self.free -= 1
        return True
