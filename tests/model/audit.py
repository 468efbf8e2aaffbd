"""Ways to read the queue, each of which must agree with the model."""

import asyncio
from collections import Counter

import pytest

from asyncq import JobFailed, JobState
from asyncq.values.times import to_datetime
from tests.model.reference import unmet
from tests.support.stores import store_of

EVERYTHING = 1_000_000


def _assert_between(found, model, state, task=None):
    jobs = model.where(lambda job: task in (None, job.task))
    surely = [job.id for job in jobs if model.states(job) == {state}]
    maybe = [job.id for job in jobs if state in model.states(job)]
    if isinstance(found, int):
        assert len(surely) <= found <= len(maybe), f"{found} are {state}, not {surely} to {maybe}"
    else:
        assert set(surely) <= set(found) <= set(maybe), f"{found} are listed as {state}"


def _assert_same(info, model):
    job = model.jobs[info.id]
    assert info.state in model.states(job), f"{job} shows as {info.state}"
    assert (info.task, info.args["key"]) == (job.task, job.key)
    assert info.args["note"] in model.notes(job)
    assert (info.attempts, info.priority, info.group) == (job.attempts, job.priority, job.group)
    assert info.result == (job.note if job.ending == "succeeded" else None)
    assert info.started_at == (job.started_at and to_datetime(job.started_at))
    assert info.finished_at == (job.finished_at and to_datetime(job.finished_at))
    assert bool(info.reason) == job.queued
    if job.queued and job.order and not unmet(job.parents):
        halting = model.where(lambda other: other.halts and other.order == job.order)
        assert ("halted" in info.reason) == bool(halting), f"{job} says: {info.reason}"


async def all_jobs(queue, model):
    infos = await queue.jobs(limit=EVERYTHING)
    assert [info.id for info in infos] == sorted(model.jobs, reverse=True)
    for info in infos:
        _assert_same(info, model)
    unique = [info for info in infos if model.jobs[info.id].spec.unique]
    active = Counter((i.task, i.args["key"]) for i in unique if i.state in ("ready", "running"))
    assert max(active.values(), default=0) <= 1, f"twins are active together: {active}"

    counters = await store_of(queue).read(
        lambda reader: reader.fetch("SELECT task, name, n FROM asyncq_counts WHERE n <> 0")
    )
    rows = Counter((info.task, info.state.value) for info in infos)
    rows.update((job.task, "again") for job in model.jobs.values() if job.queued and job.started_at)
    assert {(t, name): n for t, name, n in counters if not name.startswith("was ")} == rows


async def counts(queue, model):
    found = await asyncio.gather(*(queue.count(state=state) for state in JobState))
    for state, count in zip(JobState, found, strict=True):
        _assert_between(count, model, state)
    assert sum(found) == len(model.jobs)


async def counts_in_groups(queue, model):
    for group in sorted({job.group for job in model.jobs.values()} - {None}):
        unfinished = [job for job in model.jobs.values() if job.group == group and not job.ending]
        assert await queue.count(group=group, unfinished=True) == len(unfinished)


async def lists_by_state(queue, model):
    found = await asyncio.gather(*(queue.jobs(state=s, limit=EVERYTHING) for s in JobState))
    for state, infos in zip(JobState, found, strict=True):
        _assert_between([info.id for info in infos], model, state)


def _latest(model):
    return sorted(model.jobs.values(), key=lambda job: job.started_at or 0)[-5:]


async def infos(queue, model):
    for job in reversed(_latest(model)):
        _assert_same(await queue.job(job.id).info(), model)


async def results(queue, model):
    for job in reversed(_latest(model)):
        if job.ending == "succeeded":
            assert await queue.job(job.id).result(timeout=30) == job.note
        elif job.ending:
            with pytest.raises(JobFailed):
                await queue.job(job.id).result(timeout=30)


async def merged_handles(queue, model):
    for job_id in list(model.heirs)[-3:]:
        if heir := model.follow(job_id):
            assert (await queue.job(job_id).info()).id == heir.id


VIEWS = [merged_handles, all_jobs, counts, counts_in_groups, lists_by_state, infos, results]
