"""Reading the store for a worker's workflows: all of one that it takes up, and then its news."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from asyncq.store.interface import Reader
from asyncq.tables import history, mail, signals, workflows
from asyncq.tables.history import Answer, Place
from asyncq.tables.signals import SignalRow
from asyncq.tables.workflows import StepRow
from asyncq.values.workflows import Record
from asyncq.worker.workflows.entries import Ending


@dataclass(slots=True)
class Update:
    """For one workflow."""

    log: list[Record] | None = None  # these two only when it is taken up
    step_args: dict[int, str | None] = field(default_factory=dict)  # by position
    endings: dict[int, Ending] = field(default_factory=dict)
    answers: list[Answer] = field(default_factory=list)
    signals: list[SignalRow] | None = None
    is_cancelled: bool = False
    has_crashed: bool = False


class Request(NamedTuple):
    worker: int
    cursor: int
    to_load: Collection[int]
    lacking_signals: Collection[int]
    last_signals: Mapping[int, int]  # of those that have read theirs


async def read(reader: Reader, request: Request) -> tuple[dict[int, Update], int]:
    """Mail comes first, so whatever the other reads miss is in the mail that follows."""
    news, cursor = await mail.read(reader, request.worker, request.cursor)
    news = [each for each in news if each.workflow not in request.to_load]
    concerned = {each.workflow for each in news}.union(request.to_load, request.lacking_signals)
    updates = {workflow: Update() for workflow in concerned}
    steps: list[StepRow] = []
    if request.to_load:
        for workflow, log in (await history.read(reader, request.to_load)).items():
            updates[workflow].log = log
        steps = await workflows.read_all_steps(reader, request.to_load)
        for step in steps:
            updates[step.workflow].step_args[step.entry] = step.args
    if ended := [each.step for each in news if each.step]:
        steps += await workflows.read_steps(reader, ended)
    steps = [step for step in steps if step.finished_at is not None and step.workflow in updates]
    failed = await _add_endings(reader, steps, updates)
    if places := [Place(each.workflow, each.seq) for each in news if each.seq]:
        for answer in await history.read_answers(reader, places):
            updates[answer.workflow].answers.append(answer)

    known = dict.fromkeys([*request.to_load, *request.lacking_signals], 0)
    for workflow, step_id, seq in news:
        if not (step_id or seq) and workflow in request.last_signals:
            known[workflow] = request.last_signals[workflow]
    for workflow in known:
        updates[workflow].signals = []
    for signal in await signals.read_since(reader, known) if known else ():
        updates[signal.workflow].signals.append(signal)  # type: ignore[union-attr]

    # A body that is cancelled together with its steps must see that first.
    if wanted := failed.union(request.to_load):
        for standing in await workflows.read_standings(reader, wanted):
            update = updates[standing.id]
            update.is_cancelled, update.has_crashed = (
                bool(standing.cancelling),
                bool(standing.crashes),
            )
    return updates, cursor


async def _add_endings(
    reader: Reader, steps: list[StepRow], updates: dict[int, Update]
) -> set[int]:
    """Give the workflows of the steps that did not succeed."""
    failed = [step for step in steps if step.state != "succeeded"]
    infos = {info.id: info for info in await workflows.read_infos(reader, [s.id for s in failed])}
    for step in steps:
        if step.state == "succeeded" or step.id in infos:
            ending = Ending(step.id, step.finished_at or 0, step.result, infos.get(step.id))
            updates[step.workflow].endings[step.entry] = ending
    return {step.workflow for step in failed}
