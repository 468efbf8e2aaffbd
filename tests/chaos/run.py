"""One chaos run: start the fleet, hit it, let it finish, and judge what happened."""

import asyncio
import random
import sqlite3
import time
from collections import Counter
from contextlib import ExitStack, aclosing, closing, suppress
from signal import SIGKILL, SIGSTOP, SIGTERM

from asyncq import JobNotFound, JobState, Queue
from asyncq.store.interface import Reader
from tests.chaos import log
from tests.chaos.cluster import FAULTS as CLUSTER_FAULTS
from tests.chaos.fleet import Member
from tests.chaos.judge import Judge, Workflow
from tests.chaos.limits import PLANS
from tests.support.stores import is_postgres, store_of

WORKERS, PRODUCERS = 3, 2
_FAULTS = (SIGKILL, SIGSTOP, SIGTERM)
_FAULT_EVERY = 0.6  # seconds
_MOST_JOBS_A_SECOND = 2_000
_LONG_FREEZE = 9  # longer than it takes to find a worker dead
_STALLED_AFTER = 90
_LAST_EVENT_WITHIN = 20


async def run(url, folder, jobs, faults, seed, cluster=None):
    """Give what went wrong, and figures that show what was put to the test.

    With a `cluster`, every second fault hits its link or its servers.
    """
    seconds = max(faults * _FAULT_EVERY, jobs / _MOST_JOBS_A_SECOND)
    working = ["asyncq", "worker", "tests.chaos.app:queue", "--concurrency=20", "--grace=0.3"]
    producing = ["tests.chaos.producer", *map(str, (-(-jobs // PRODUCERS), time.time(), seconds))]
    async with Queue(url) as queue:
        heard = Counter()
        listening = asyncio.create_task(_listen(queue.events(since=await queue.cursor()), heard))
        with ExitStack() as stack:
            stack.callback(listening.cancel)

            def member(role, arguments):
                started = Member(role, arguments, url, folder)
                stack.callback(started.kill)
                return started

            workers = [member(f"worker{n}", working) for n in range(WORKERS)]
            producers = [
                member(f"producer{n}", [*producing, f"{seed} {n}"]) for n in range(PRODUCERS)
            ]
            await _wait_for_a_start(folder, workers + producers)
            await _inflict(faults, seconds, random.Random(seed), workers, producers, cluster)
            problems = await _finish(queue, workers, producers)
            infos = await _all_jobs(queue)
            states = {info.id: info.state for info in infos}
            deadline = time.monotonic() + _LAST_EVENT_WITHIN
            while not heard.keys() >= states.keys() and time.monotonic() < deadline:
                await asyncio.sleep(0.05)
        await asyncio.wait([listening])
        problems += [
            f"Job {job} had {heard[job]} ending events." for job in states if heard[job] != 1
        ]
        entries = log.read(folder)
        named = {job for e in entries if e.event == "ack" for job in e.facts["jobs"]}
        named |= {entry.facts["job"] for entry in entries if entry.event == "start"}
        heirs = {}
        for job in named - states.keys():
            with suppress(JobNotFound):  # the judge will report it lost
                heirs[job] = await queue.job(job).resolve()
        workflows = [await _workflow(queue, info) for info in infos if info.task in PLANS]
        moves = await store_of(queue).read(Reader.value, "SELECT last_move FROM asyncq_meta")
        counted = {state: await queue.count(state=state) for state in JobState}
    if +Counter(counted) != Counter(states.values()):
        problems.append(f"The counters say {counted}, and the rows {Counter(states.values())}.")
    problems += _damage(url)
    problems += [line for member in workers + producers for line in member.complaints()]
    judge = Judge(entries, states, heirs, workflows)
    return problems + judge.violations(), judge.figures() | {"entries in the claim log": moves}


async def _listen(events, heard):
    async with aclosing(events):
        async for event in events:
            heard[event.job_id] += event.state.finished


async def _tend(fleet, seconds):
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        await asyncio.sleep(0.02)
        for member in fleet:
            member.tend()


async def _wait_for_a_start(folder, fleet):
    deadline = time.monotonic() + _STALLED_AFTER
    while not _has_a_step_started(folder) and time.monotonic() < deadline:
        await _tend(fleet, 0.1)


def _has_a_step_started(folder):
    return any("workflow" in entry.facts for entry in log.read(folder, "worker*"))


async def _inflict(faults, seconds, dice, workers, producers, cluster):
    for n in range(faults):
        await _tend(workers + producers, dice.uniform(0, 2 * seconds / faults))
        if cluster:
            fault = CLUSTER_FAULTS[n] if n < len(CLUSTER_FAULTS) else dice.choice(CLUSTER_FAULTS)
            workers[0].log_fault(await cluster.hit(fault, dice), target="the cluster")
            await _tend(workers + producers, dice.uniform(0, 2 * seconds / faults))
        fault = _FAULTS[n] if n < len(_FAULTS) else dice.choice(_FAULTS)
        while not (targets := [member for member in workers * 2 + producers if member.untouched]):
            await _tend(workers + producers, 0.1)
        freeze = _LONG_FREEZE if n % 20 == 19 else dice.random()
        dice.choice(targets).hit(fault, freeze)


async def _finish(queue, workers, producers):
    """Wait until all is done, or until nothing has ended for a long time."""
    ended, deadline = None, 0
    while True:
        await _tend(workers + producers, 0.2)
        if any(member.frozen for member in workers + producers):
            continue  # it may hold the write lock, and nobody would thaw it while we wait for that
        if all(p.finished for p in producers) and not await queue.count(unfinished=True):
            return []
        if ended != (ended := await queue.count(state="succeeded")):
            deadline = time.monotonic() + _STALLED_AFTER
        elif time.monotonic() > deadline:
            stuck = await queue.jobs(unfinished=True, limit=5)
            return [f"The run stalled: {[(job.id, job.state, job.reason) for job in stuck]}"]


async def _workflow(queue, info):
    result = await queue.job(info.id).result() if info.state == "succeeded" else None
    return Workflow(info.id, info.task, info.workflow or info.id, result)


async def _all_jobs(queue):
    infos, page = [], [None]
    while page := await queue.jobs(limit=5_000, before=page[-1]):
        infos += page
    return infos


def _damage(url):
    if is_postgres(url):
        return []
    with closing(sqlite3.connect(url)) as connection:
        found = [text for (text,) in connection.execute("PRAGMA integrity_check")]
    return [] if found == ["ok"] else found
