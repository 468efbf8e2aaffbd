"""Storing a workflow's *turn*: all that its body has seen and asked for since its last one."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from asyncq.lifecycle import answers, result_waits, signalling, transitions, workflow_news
from asyncq.lifecycle.admission import Admission, admit
from asyncq.lifecycle.deadlocks import WaitGraph
from asyncq.lifecycle.endings import Outcome, Progress
from asyncq.lifecycle.inbox import admit_relatives, admit_targets
from asyncq.tables import handles, history, permits, signals, workflows
from asyncq.tables.history import Place
from asyncq.tables.job_row import JobRow
from asyncq.tables.mail import News
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.drafts import Draft, Options, Sending, Submission, Target
from asyncq.values.errors import AsyncqError, Deadlock, JobNotFound, describe
from asyncq.values.workflows import Record

type Request = Submission | Sending | Target  # an enqueue, a send, or a wait for a job's result


class Step(NamedTuple):
    entry: int
    draft: Draft
    options: Options
    may_be_excluded: bool  # by a permit or a twin's turn that a workflow holds


@dataclass(slots=True)
class Turn:
    workflow: int
    stream: int  # of its steps
    is_awaited: bool
    is_cancelled: bool = False  # whether the body has seen that
    records: list[Record] = field(default_factory=list)
    # The turn rests on these endings of steps, and is refused unless the store agrees.
    successes: dict[int, str | None] = field(default_factory=dict)  # to be stored with it
    failures: dict[int, int] = field(default_factory=dict)  # when each ended
    steps: list[Step] = field(default_factory=list)
    cancels: list[int] = field(default_factory=list)  # the entries of steps
    requests: dict[int, Request] = field(default_factory=dict)  # by their records' seq
    seen_signals: dict[int, int] = field(default_factory=dict)  # with their records' seq
    progress: Progress | None = None
    outcome: Outcome | None = None  # if the workflow leaves the worker's memory

    def successes_as_outcomes(self) -> list[Outcome]:
        """For a turn that is not stored, so that whoever has the workflow next is told of them."""
        return [Outcome(job, "succeeded", None, result) for job, result in self.successes.items()]


# It may claim a new step that nothing holds back, and tells whether it did.
type StartAtOnce = Callable[[Turn, JobRow], bool]


async def prepare(work: UnitOfWork, turns: Sequence[Turn]) -> None:
    """Admit the inbox if they need that. Call it before any row is loaded."""
    submissions = [
        Submission([step.draft], step.options)
        for turn in turns
        for step in turn.steps
        if step.draft.parents
    ]
    targets = []
    for turn in turns:
        submissions += turn.outcome.follow_ups if turn.outcome else ()
        for request in turn.requests.values():
            if isinstance(request, Submission):
                submissions.append(request)
            else:
                targets.append(request.target if isinstance(request, Sending) else request)
    if submissions:
        await admit_relatives(work, submissions)
    if targets:
        await admit_targets(work, targets)


async def find_unfounded(
    work: UnitOfWork, turns: Sequence[Turn], plain_successes: Collection[int]
) -> set[int]:
    """The workflows whose turns rest on a step that was cancelled, or retried, meanwhile."""
    doubtful = {
        job: turn
        for turn in turns
        for job in (*turn.successes, *turn.failures)
        if job not in plain_successes
    }
    founded = {
        row.id
        for row in await work.load(doubtful)
        if row.workflow == (turn := doubtful[row.id]).workflow
        and (
            row.state == "succeeded"
            if row.id in turn.successes
            else row.finished_at == turn.failures[row.id]
        )
    }
    return {turn.workflow for job, turn in doubtful.items() if job not in founded}


async def store(work: UnitOfWork, turns: Sequence[Turn], start: StartAtOnce) -> None:
    await history.append(work, [(turn.workflow, turn.records) for turn in turns])
    if seen := {signal: seq for turn in turns for signal, seq in turn.seen_signals.items()}:
        await signals.mark_seen(work, seen)
    if steps := [(turn, step) for turn in turns for step in turn.steps]:
        await _add_steps(work, steps, start)
    for turn in turns:
        if turn.cancels:
            rows = await workflows.load_steps_at(work, turn.workflow, turn.cancels)
            await transitions.cancel(work, rows)
    requests = {Place(t.workflow, seq): each for t in turns for seq, each in t.requests.items()}
    if requests:
        await _serve(work, requests)


async def _add_steps(work: UnitOfWork, steps: list[tuple[Turn, Step]], start: StartAtOnce) -> None:
    admission = Admission(work, may_refuse=False, newest=True)
    if dependent := [Submission([s.draft], s.options) for _, s in steps if s.draft.parents]:
        await admission.prepare(dependent)
    excluded = []
    for job_id, (turn, step) in zip(await work.reserve_ids(len(steps)), steps, strict=True):
        row = await admission.add_step(job_id, step.draft, step.options, turn.stream)
        row.workflow, row.entry = turn.workflow, step.entry
        if turn.is_awaited:
            row.awaited = row.linked = 1
        if step.may_be_excluded:
            excluded.append(row)
        if not (row.linked or row.as_user or step.draft.parents) and start(turn, row):
            admission.leave_unplaced(row)
    await admission.store()
    if excluded:
        await _fail_deadlocked(work, excluded)


async def _fail_deadlocked(work: UnitOfWork, steps: list[JobRow]) -> None:
    waits_its_turn = any((row.twin or row.line) and row.state == "waiting" for row in steps)
    if not (waits_its_turn or await permits.are_any_held(work)):
        return
    waits: dict[int, list[int]] = {}
    for row in steps:
        waits.setdefault(row.workflow or 0, []).append(row.id)
    _, refused = await _look_ahead(work, waits)
    hopeless = [row for row in steps if (row.workflow, row.id) in refused]
    for row in hopeless:
        row.error = describe(refused[row.workflow or 0, row.id])
    await transitions.end(work, hopeless, "failed")


async def _look_ahead(
    work: UnitOfWork, waits: Mapping[int, list[int]]
) -> tuple[list[int], dict[tuple[int, int], Deadlock]]:
    work.need_lock()
    await work.flush()
    graph = WaitGraph(work)
    return await graph.add(waits), graph.refuse_deadlocks(waits)


async def _serve(work: UnitOfWork, requests: dict[Place, Request]) -> None:
    """Enqueue, send and watch, and let each workflow know of the answers that are there."""
    enqueues = {at: each for at, each in requests.items() if isinstance(each, Submission)}
    sends = {at: each for at, each in requests.items() if isinstance(each, Sending)}
    watches = {at: each for at, each in requests.items() if isinstance(each, Target)}
    found: dict[Place, Sequence[int] | bool | AsyncqError] = {}
    news = await _watch(work, watches, found) if watches else []
    if sends:
        found |= zip(sends, await signalling.send(work, list(sends.values())), strict=True)
    if enqueues:
        ids = await admit(work, list(enqueues.values()), may_refuse=True)
        found |= zip(enqueues, ids, strict=True)
    for place, answer in found.items():
        if isinstance(answer, AsyncqError):
            await history.answer(work, place, answers.of_error(answer))
        elif isinstance(answer, bool):
            await history.answer(work, place, answers.of_value(answer))
        else:
            await history.answer_with_ids(work, place, answer)
        news.append(News(place.workflow, seq=place.seq))
    await workflow_news.tell(work, news)  # none of them is parked yet


async def _watch(
    work: UnitOfWork,
    targets: dict[Place, Target],
    errors: dict[Place, Sequence[int] | bool | AsyncqError],
) -> list[News]:
    ids = dict(zip(targets, await handles.find(work, list(targets.values())), strict=True))
    rows = {row.id: row for row in await work.load(ids.values())}
    waits: dict[int, list[int]] = {}
    for place, job in ids.items():
        if job in rows and rows[job].finished_at is None:
            waits.setdefault(place.workflow, []).append(job)
    needed, refused = await _look_ahead(work, waits) if waits else ([], {})
    ended = []
    for place, job in ids.items():
        if job not in rows:
            errors[place] = JobNotFound(targets[place].ref.id)
        elif deadlock := refused.get((place.workflow, job)):
            errors[place] = deadlock
        else:
            await history.watch(work, place, job)
            ended += [] if rows[job].finished_at is None else [(job, place)]
    await result_waits.mark_awaited(work, needed)
    return await workflow_news.answer_watches(work, ended)
