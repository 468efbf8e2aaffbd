"""Finds the broken promises in a chaos run's log."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from tests.chaos.limits import CONCURRENCY, GUARDED_AT_ONCE, NAP, PLANS, RATES, SIGNALS

_LATENESS = 5_000  # microseconds that a rate may make up


@dataclass(slots=True)
class Attempt:
    process: str
    start: int
    job: int
    task: str
    key: int | None = None
    claimed: int | None = None
    leader: int | None = None
    workflow: int | None = None  # a step's outermost
    place: str | None = None
    saw: dict[str, str] = field(default_factory=dict)  # what its workflow had been given
    result: str | None = None
    end: int = 0
    ending: str = "cut off"  # or "done", or "abort"


class Workflow(NamedTuple):
    job: int
    task: str
    outermost: int
    result: dict[str, str] | None  # unless it has not succeeded


def grouped(attempts, key):
    groups = defaultdict(list)
    for attempt in attempts:
        groups[key(attempt)].append(attempt)
    return groups


def most_at_once(attempts):
    running = most = 0
    for _, change in sorted([(a.start, 1) for a in attempts] + [(a.end, -1) for a in attempts]):
        running += change
        most = max(most, running)
    return most


class Judge:
    """`entries` are in order of time, and `states` has each stored job's state at the end.

    `heirs` has, for each job that merged into a twin after it was stored, that twin.
    """

    def __init__(self, entries, states, heirs=(), workflows=()):
        self._workflows = {workflow.job: workflow for workflow in workflows}
        self._states, self._heirs = states, dict(heirs)
        self._acks = [
            entry.facts | {"jobs": [self._heirs.get(job, job) for job in entry.facts["jobs"]]}
            for entry in entries
            if entry.event == "ack"
        ]
        self._faults = [entry for entry in entries if entry.event == "fault"]
        self._doomed_at = {
            fault.facts["target"]: fault.at
            for fault in self._faults
            if fault.facts["signal"] != "SIGSTOP"
        }
        self._attempts = self._read_attempts(entries)
        self._by_job = grouped(self._attempts, lambda attempt: attempt.job)
        self._steps = [attempt for attempt in self._attempts if attempt.workflow]
        self._by_place = grouped(self._steps, lambda step: (step.workflow, step.place))

    def _read_attempts(self, entries):
        attempts, running, alive_at = [], defaultdict(list), {}
        for at, process, event, facts in entries:
            alive_at[facts["target"] if event == "fault" else process] = at
            if event == "start":
                attempts.append(Attempt(process, at, **facts))
                running[process, facts["job"]].append(attempts[-1])
            elif event in ("done", "abort"):
                attempt = running[process, facts["job"]].pop()
                attempt.end, attempt.ending = at, event
        for attempt in attempts:
            attempt.job = self._heirs.get(attempt.job, attempt.job)
            attempt.end = attempt.end or alive_at[attempt.process]
        return attempts

    def violations(self):
        return [
            *self._lost_jobs(),
            *self._lost_enqueues(),
            *self._early_children(),
            *self._follow_ups_not_once(),
            *self._needless_reruns(),
            *self._overlaps(),
            *self._exceeded_rates(),
            *self._steps_not_once(),
            *self._wrong_results(),
            *self._short_sleeps(),
            *self._too_many_guarded(),
        ]

    def figures(self):
        acknowledged = [job for ack in self._acks for job in ack["jobs"]]
        endings = Counter(attempt.ending for attempt in self._attempts)
        done = {attempt.job for attempt in self._attempts if attempt.ending == "done"}
        return {
            "jobs acknowledged": len(set(acknowledged)),
            "jobs stored": len(self._states),
            "enqueues merged": len(acknowledged) - len(set(acknowledged)),
            "dependencies": len(list(self._dependencies())),
            **Counter(fault.facts["signal"] for fault in self._faults),
            "attempts": len(self._attempts),
            "attempts under a rate": sum(a.task in RATES for a in self._attempts),
            "attempts under a concurrency": sum(a.task in CONCURRENCY for a in self._attempts),
            "workflows": len(self._workflows),
            "steps": len(self._by_place),
            "steps run again after a death": len(self._steps) - len(self._by_place),
            "attempts cut off by a death": endings["cut off"],
            "successes repeated after a death": endings["done"] - len(done),
        }

    def _lost_jobs(self):
        acknowledged = {job for ack in self._acks for job in ack["jobs"]}
        for job in sorted(acknowledged | self._states.keys() | self._by_job.keys()):
            has_run = any(attempt.ending == "done" for attempt in self._by_job.get(job, ()))
            if not (has_run or job in self._workflows):
                yield f"Job {job} was lost: it never ran to its end."
            elif self._states.get(job) != "succeeded":
                yield f"Job {job} ran, but the store has it as {self._states.get(job)}."

    def _lost_enqueues(self):
        for ack in self._acks:
            for job in ack["jobs"]:
                if (attempts := self._by_job.get(job)) and attempts[-1].start < ack["asked"]:
                    yield f"An enqueue was merged into job {job}, whose last run had started."

    def _dependencies(self):
        for ack in self._acks:
            first = ack["jobs"][:1] if ack["chain"] else ack["jobs"]
            yield from ((parent, child) for parent in ack["after"] for child in first)
            yield from pairwise(ack["jobs"]) if ack["chain"] else ()
        yield from {(attempt.leader, attempt.job) for attempt in self._attempts if attempt.leader}

    def _early_children(self):
        for parent, child in self._dependencies():
            if parent in self._by_job and child in self._by_job:
                last = self._by_job[parent][-1]
                if last.ending != "done" or self._first_start(child) < last.end:
                    yield f"Job {child} started before its parent, job {parent}, had succeeded."

    def _first_start(self, job):
        """A twin may have run for other enqueues before one with a parent merged into it."""
        attempts = self._by_job[job]
        return attempts[-1 if attempts[0].task == "twin" else 0].start

    def _follow_ups_not_once(self):
        followers = grouped(self._attempts, lambda attempt: attempt.leader)
        leaders = {attempt.job for attempt in self._attempts if attempt.task == "leader"}
        for job in leaders | self._workflows.keys():  # a workflow has one for each ending
            if (count := len({attempt.job for attempt in followers[job]})) != 1:
                yield f"Job {job} has {count} follow-ups."

    def _needless_reruns(self):
        for job, attempts in self._by_job.items():
            for earlier, later in pairwise(attempts):
                alive = later.start < self._doomed_at.get(earlier.process, math.inf)
                if alive and earlier.ending != "abort":
                    yield f"Job {job} ran again while its worker lived."

    def _overlaps(self):
        for job, attempts in self._by_job.items():
            if len(attempts) > 1 and most_at_once(attempts) > 1:
                yield f"Job {job} ran twice at once."
        twins = [attempt for attempt in self._attempts if attempt.task == "twin"]
        for key, attempts in grouped(twins, lambda attempt: attempt.key).items():
            if most_at_once(attempts) > 1:
                yield f"Twins with key {key} overlapped."
        limited = [attempt for attempt in self._attempts if attempt.task in CONCURRENCY]
        for (limit, key), attempts in grouped(
            limited, lambda a: (CONCURRENCY[a.task], a.key)
        ).items():
            if (most := most_at_once(attempts)) > limit.n:
                yield f"Key {key} had {most} running, over its concurrency of {limit.n}."

    def _exceeded_rates(self):
        claims = defaultdict(list)
        for attempt in self._attempts:
            for rate in RATES.get(attempt.task, ()):
                claims[rate, attempt.key if rate.key else None].append(attempt.claimed)
                if attempt.claimed > attempt.start:
                    yield f"Job {attempt.job} started before it was claimed."
        for (rate, key), times in claims.items():
            # Starts i to j fit if j - i + 1 <= burst + (times[j] - times[i] + lateness) / interval.
            interval, most_behind = rate.per * 1e6 / rate.count, -math.inf
            for n, at in enumerate(sorted(times)):
                behind = at - round(n * interval)
                if most_behind - behind > (rate.burst - 1) * interval + _LATENESS:
                    yield f"The rate {rate.name!r} was exceeded for key {key}, at {at}."
                    break
                most_behind = max(most_behind, behind)

    def _steps_not_once(self):
        """A success that a kill kept from the store may be repeated, but none that was acted on."""
        for (workflow, place), attempts in self._by_place.items():
            if len(jobs := {attempt.job for attempt in attempts}) > 1:
                yield f"Step {place!r} of workflow {workflow} became {len(jobs)} jobs."
        for step in self._steps:
            for place in step.saw:
                earlier = self._by_place.get((step.workflow, place))
                if earlier and earlier[-1].start > step.start:
                    yield f"Step {place!r} of workflow {step.workflow} ran after it was acted on."

    def _wrong_results(self):
        claims = [(step.workflow, step.saw) for step in self._steps]
        for job, task, outermost, result in self._workflows.values():
            if result is not None:
                claims.append((outermost, result))
                if result.keys() != set(PLANS[task]):
                    yield f"Workflow {job} ended with {sorted(result)}, which is not its plan."
        for workflow, results in claims:
            for place, result in results.items():
                if result != self._right_result(workflow, place):
                    yield f"Workflow {workflow} got the wrong result for {place!r}: {result!r}."

    def _right_result(self, workflow, place):
        if place in SIGNALS:
            return f"{place} for {workflow}"
        attempts = self._by_place.get((workflow, place))
        return attempts[-1].result if attempts and attempts[-1].ending == "done" else None

    def _short_sleeps(self):
        for step in self._steps:
            if step.place == "rested":
                before = [a for p in step.saw for a in self._by_place.get((step.workflow, p), ())]
                if any(step.start < attempt.end + NAP * 1e6 for attempt in before):
                    yield f"Workflow {step.workflow} woke too early."

    def _too_many_guarded(self):
        """Its permit spans its life, and so all of its steps and the time between them."""
        steps = grouped(self._steps, lambda step: step.workflow)
        lives = [
            Attempt("", steps[job][0].start, job, task, end=steps[job][-1].end)
            for job, task, *_ in self._workflows.values()
            if task == "guarded" and job in steps
        ]
        if (most := most_at_once(lives)) > GUARDED_AT_ONCE:
            yield f"{most} workflows were under way, over their concurrency of {GUARDED_AT_ONCE}."
