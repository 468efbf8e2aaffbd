"""Awaiting a call in a workflow runs it as a job, once."""

import asyncio
from datetime import UTC, datetime

import pytest
from pydantic import BaseModel

import asyncq
from asyncq import Concurrency, Deadlock, Job, JobFailed, Rate, Signal, UsageError, current_job
from tests.support.waiting import drain, outcome, reaches, result, results, state, states, until

go = Signal("go")


class Page(BaseModel):
    title: str
    at: datetime


async def test_each_step_runs_once_and_gives_its_typed_result(queue, box, steps):
    starts = []

    @queue.task
    def fetch(title: str) -> Page:
        return Page(title=title, at=datetime(2030, 1, 1, tzinfo=UTC))

    @queue.workflow
    async def publish() -> list[str]:
        starts.append(1)
        page = await fetch("a")
        return [page.at.isoformat(), await steps.do(page.title), await steps.do(page.title)]

    job = await queue.enqueue(publish())
    await box.run()
    assert await result(job) == ["2030-01-01T00:00:00+00:00", "A", "A"]
    assert (steps.ran, len(starts)) == (["a", "a"], 4)
    assert await outcome(job) == ("succeeded", 1)
    history = await job.history()
    assert [(e.position, e.kind, e.name) for e in history] == [
        (0, "step", "fetch"), (1, "step", "do"), (2, "step", "do"),
    ]  # fmt: skip
    listed = await queue.jobs(workflow=job.id)
    assert [info.id for info in reversed(listed)] == [entry.job_id for entry in history]
    assert {info.workflow for info in listed} == {job.id}
    assert await queue.count(workflow=job, task=steps.do) == 2


async def test_a_worker_with_one_slot_runs_nested_and_wide_workflows(queue, steps):
    @queue.workflow
    async def inner(n: int) -> str:
        return "".join(await asyncio.gather(*(steps.do(f"{c}{n}") for c in "abc")))

    @queue.workflow
    async def outer() -> list[str]:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(inner(n)) for n in range(3)]
        return [task.result() for task in tasks]

    jobs = await queue.enqueue_many(outer() for _ in range(3))
    await drain(queue, concurrency=1)
    assert await results(*jobs) == [["A0B0C0", "A1B1C1", "A2B2C2"]] * 3
    assert len(steps.ran) == 27
    assert await queue.count(unfinished=True) == 0


async def test_a_workflow_in_memory_is_not_replayed(queue, steps):
    starts = []

    @queue.workflow
    async def long() -> None:
        starts.append(1)
        for n in range(200):
            await steps.do(str(n))

    job = await queue.enqueue(long())
    await drain(queue)
    assert (await state(job), len(steps.ran)) == ("succeeded", 200)
    assert len(starts) < 5  # a stalled machine may have it parked


async def test_steps_run_on_another_worker_than_their_workflow(queue, steps):
    @queue.workflow
    async def remote() -> list[str]:
        return [await steps.do(name) for name in "abc"]

    async with queue.worker(tasks=remote), queue.worker(tasks=steps.do):
        assert await result(await queue.enqueue(remote())) == ["A", "B", "C"]


async def test_a_step_has_its_own_retries_and_its_workflows_group_and_priority(queue, box, steps):
    @queue.workflow
    async def patient() -> str:
        return await steps.take_minutes("a", 2)

    job = await queue.enqueue(patient(), group="acme", priority=3, session="s")
    await box.advance(61)
    [step] = await queue.jobs(workflow=job.id, session="s")
    assert (step.group, step.priority, step.attempts) == ("acme", 3, 2)
    info = await job.info()
    assert (info.state, info.attempts) == ("waiting", 1)
    assert f"job {step.id} (take_minutes)" in info.reason
    await box.advance(60)
    assert await result(job) == "A"


async def test_a_failed_step_raises_in_the_body(queue, box, steps):
    steps.broken.add("a")

    @queue.workflow
    async def careful() -> str:
        try:
            return await steps.do("a")
        except JobFailed as error:
            return f"{error.info.error} {await steps.do('b')}"

    job = await queue.enqueue(careful())
    await box.run()
    assert await result(job) == "Fail: a is broken B"


async def test_a_step_never_merges_and_is_exempt_from_max_waiting(queue, box):
    ran = []

    @queue.task(debounce=600, max_waiting=1)
    async def once(n: int) -> int:
        ran.append(n)
        return len(ran)

    @queue.workflow
    async def thrice() -> list[int]:
        return await asyncio.gather(once(1), once(1), once(1))

    job = await queue.enqueue(thrice())
    await box.run()
    assert await result(job) == [1, 2, 3]


async def test_a_fan_out_does_not_delay_a_lone_job_of_its_task(queue, box):
    ran = []

    @queue.task(rate=Rate(1))
    async def mail(to: int) -> None:
        ran.append(to)

    @queue.workflow
    async def newsletter() -> None:
        await asyncio.gather(*map(mail, range(50)))

    await queue.enqueue(newsletter())
    await box.advance(3)
    await queue.enqueue(mail(-1))
    await box.advance(2)
    assert -1 in ran


async def test_a_workflows_rate_gates_only_its_first_start(queue, box, steps):
    @queue.workflow(rate=Rate.every(3600))
    async def hourly(n: int) -> None:
        await steps.do(f"a{n}")
        await asyncio.sleep(1)
        await steps.do(f"b{n}")

    await queue.enqueue_many(map(hourly, range(2)))
    await box.advance(60)
    assert steps.ran == ["a0", "b0"]
    await box.advance(3600)
    assert steps.ran == ["a0", "b0", "a1", "b1"]


@pytest.mark.parametrize("options", [{"concurrency": 1}, {"unique": True}])
async def test_concurrency_and_unique_span_the_waits(queue, box, steps, options):
    @queue.workflow(**options)
    async def alone() -> None:
        await steps.do("in")
        await current_job().wait(go)
        await steps.do("out")

    first = await queue.enqueue(alone())
    await box.run()
    second = await queue.enqueue(alone())
    await box.advance(3600)
    assert (first != second, steps.ran) == (True, ["in"])
    assert ("concurrency" if "concurrency" in options else "twin") in (await second.info()).reason
    await second.send(go)
    await first.send(go)
    await box.run()
    assert steps.ran == ["in", "out", "in", "out"]


async def test_a_parked_workflow_keeps_a_shared_permit_from_plain_jobs(queue, box):
    shared = Concurrency(1, name="account")
    plain = queue.task(concurrency=shared, name="plain")(lambda: None)

    @queue.workflow(concurrency=shared)
    async def holder() -> None:
        await current_job().wait(go)

    workflow = await queue.enqueue(holder())
    await box.run()
    job = await queue.enqueue(plain())
    await box.advance(60)
    assert await state(job) == "ready"
    await workflow.cancel()
    await box.run()
    assert await states(workflow, job) == ["cancelled", "succeeded"]


async def test_workers_never_pass_a_workflows_concurrency(queue, steps):
    @queue.workflow(concurrency=2)
    async def limited() -> None:
        await steps.do("+")
        await asyncio.sleep(0.001)
        await steps.do("-")

    jobs = await queue.enqueue_many(limited() for _ in range(12))
    async with queue.worker(), queue.worker(), queue.worker():
        await results(*jobs)
    assert max(steps.ran[:n].count("+") - steps.ran[:n].count("-") for n in range(25)) <= 2


@pytest.mark.parametrize("size", [1, 3])
async def test_a_step_that_needs_its_workflows_permit_raises(queue, box, size):
    shared = Concurrency(size, name="account")
    step = queue.task(concurrency=shared, name="step")(lambda: 1)

    @queue.workflow(concurrency=shared)
    async def holder() -> str:
        try:
            return str(await step())
        except Deadlock as error:
            return str(error)

    jobs = await queue.enqueue_many(holder() for _ in range(size))
    await box.run()
    assert any("'account'" in text for text in await results(*jobs))


async def test_a_unique_workflow_that_awaits_its_own_twin_raises(queue, box):
    @queue.workflow(unique=True)
    async def again() -> None:
        await again()

    job = await queue.enqueue(again())
    await box.run()
    assert "Deadlock" in (await job.info()).error


async def test_a_handler_that_awaits_a_workflow_lends_its_slot_to_the_steps(queue, steps):
    @queue.workflow
    async def two() -> str:
        return await steps.do("a") + await steps.do("b")

    @queue.task
    async def waiter() -> str:
        return await (await queue.enqueue(two())).result()

    async with queue.worker(concurrency=1):
        assert await result(await queue.enqueue(waiter())) == "AB"


async def test_enqueues_happen_once_and_outlive_the_workflow(queue, box, steps):
    seen = []

    @queue.task
    async def read(other: Job[str]) -> str:
        return await other.result()

    @queue.workflow
    async def spawner() -> list[str]:
        one = await queue.enqueue(steps.do("a"), delay=10)
        many = await queue.chain(steps.do(name) for name in "bc")
        seen.append((one.id, *(job.id for job in many)))
        await queue.enqueue(steps.do("later"), delay=3600)
        return [await read(many[1]), await one.result()]

    job = await queue.enqueue(spawner(), group="acme")
    await box.advance(60)
    assert await result(job) == ["C", "A"]
    assert (len(seen) > 1, len(set(seen))) == (True, 1)
    await box.advance(3600)
    assert steps.ran == ["b", "c", "a", "later"]
    assert await queue.count(group="acme") == 6


async def test_an_awaited_result_outlasts_its_job(queue, box, steps):
    steps.broken.add("b")
    good, bad = await queue.enqueue_many(map(steps.do, "ab"), delay=10)

    @queue.workflow
    async def watcher() -> list[str]:
        waits = (queue.job(job).result() for job in (good.id, bad.id, 999))
        found = await asyncio.gather(*waits, return_exceptions=True)
        await current_job().wait(go)
        return [str(each) for each in found]

    job = await queue.enqueue(watcher())
    await box.run()
    assert f"waiting for job {good.id}" in (await job.info()).reason
    await box.advance(60)
    assert await good.delete() and await bad.delete()
    await job.send(go)
    await box.run()
    value, failure, missing = await result(job)
    assert (value, "b is broken" in failure, "no job 999" in missing) == ("A", True, True)


async def test_a_session_hears_of_the_workflow_but_not_of_its_steps(queue, box, steps):
    @queue.workflow
    async def chatty() -> None:
        await steps.do("a")
        current_job().progress(0.5, "half")
        await steps.do("b")
        await steps.do("c")

    since = await queue.cursor()
    job = await queue.enqueue(chatty(), session="s")
    await box.run()
    events = queue.events(session="s", since=since)
    heard = [await anext(events), await anext(events)]
    await events.aclose()
    assert [(e.job_id, e.state) for e in heard] == [(job.id, "running"), (job.id, "succeeded")]


async def test_steps_are_kept_as_long_as_their_workflow_and_go_with_it(queue, box, steps):
    @queue.workflow
    async def inner() -> None:
        await steps.do("b")

    @queue.workflow
    async def slow() -> None:
        await steps.do("a")
        await inner()
        await asyncio.sleep(30 * 86400)

    job = await queue.enqueue(slow())
    await box.advance(29 * 86400)
    assert (await queue.count(), await queue.delete(task=steps.do)) == (4, 0)
    await box.advance(2 * 86400)
    assert (await state(job), steps.ran) == ("succeeded", ["a", "b"])
    await box.advance(8 * 86400)
    assert await queue.count() == 0


async def test_an_idle_workflow_is_parked_and_a_stopping_worker_parks_the_rest(queue):
    @queue.workflow
    async def waiter() -> None:
        await current_job().wait(go)

    async with queue.worker():
        first = await queue.enqueue(waiter())
        assert (await reaches(first, "waiting")).reason == "waiting for signal 'go'"
        second = await queue.enqueue(waiter())
        await until(second.history)
    await drain(queue)
    assert [await outcome(first), await outcome(second)] == [("waiting", 1)] * 2


async def test_outside_a_worker_a_workflow_runs_in_place(steps):
    @asyncq.workflow
    async def here() -> list[object]:
        job = current_job()
        await job.sleep(0)
        with pytest.raises(TimeoutError):
            await job.wait(go, timeout=0)
        with pytest.raises(UsageError, match="in place"):
            await job.wait(go)
        return [await steps.do("a"), job.changed("x"), job.uuid().version, job.random.random() < 1]

    assert await here() == ["A", True, 4, True]


async def test_a_busy_workflow_keeps_no_slot_from_a_lone_job_or_a_later_workflow(queue, steps):
    @queue.workflow
    async def busy(name: str) -> None:
        while True:
            await steps.do(name)

    async with queue.worker(concurrency=1):
        await queue.enqueue_many(map(busy, "ab"))
        await until(lambda: {"a", "b"} <= set(steps.ran))
        assert await result(await queue.enqueue(steps.do("lone"))) == "LONE"


async def test_until_empty_does_not_wait_behind_a_parked_workflows_permit(queue):
    @queue.workflow(concurrency=1)
    async def alone() -> None:
        await current_job().wait(go)

    jobs = await queue.enqueue_many([alone(), alone()])
    await drain(queue)
    assert await states(*jobs) == ["waiting", "ready"]


async def test_a_users_workflow_expires_unrun_if_its_session_cannot_be_restored(queue, box, steps):
    @queue.restore_session
    async def restore(session_id):
        if session_id == "stale":
            raise asyncq.SessionExpired
        yield

    @queue.workflow(as_user=True)
    async def own(name: str) -> None:
        await steps.do(name)

    jobs = [await queue.enqueue(own(session), session=session) for session in ("stale", "good")]
    await box.run()
    assert (await states(*jobs), steps.ran) == (["expired", "succeeded"], ["good"])
