"""Jobs that wait for other jobs."""

import asyncio
from datetime import date, timedelta

import pytest
from pydantic import BaseModel

from asyncq import Job, JobNotFound
from tests.support.handlers import about
from tests.support.tasks import echo
from tests.support.waiting import drain, outcome, reaches, result, state, states


@pytest.mark.parametrize(
    "after",
    [lambda a, b: b, lambda a, b: b.id, lambda a, b: [a, b.id, b]],
    ids=["job", "id", "several"],
)
async def test_a_job_starts_when_all_its_parents_have_succeeded(queue, box, runs, after):
    work = runs.task()
    first, second = [await queue.enqueue(work(), delay=delay) for delay in (10, 20)]
    child = await queue.enqueue(work("child"), after=after(first, second))
    await box.advance(15)
    info = await child.info()
    assert info.state == "waiting" and str(second.id) in info.reason
    await box.advance(15)
    assert runs.time_of("child") == about(20)


async def test_a_child_waits_for_its_own_time_and_through_retries(queue, box, runs):
    work = runs.task()
    parent = await queue.enqueue(runs.task("flaky", failures=1, backoff=10)())
    await queue.enqueue(work("early"), after=parent, delay=5)
    await queue.enqueue(work("late"), after=parent, delay=50)
    await box.advance(60)
    assert [runs.time_of("early"), runs.time_of("late")] == about([10, 50])


async def test_a_parent_that_has_already_ended_settles_the_child_at_once(queue, box, runs):
    work = runs.task()
    good, bad = await queue.enqueue_many([work(), runs.broken()()])
    await box.run()
    children = [await queue.enqueue(work(), after=after) for after in (good, [], [good, bad])]
    assert await states(*children) == ["ready", "ready", "skipped"]
    await bad.retry()
    await box.run()
    assert await states(*children) == ["succeeded"] * 3


async def test_an_unknown_parent_adds_nothing(queue):
    queue.include(echo)
    known = await queue.enqueue(echo())
    with pytest.raises(JobNotFound, match="404"):
        await queue.enqueue_many([echo(), echo()], after=[known, 404])
    assert await queue.count() == 1


async def test_a_chain_runs_one_after_the_other(queue, box, runs):
    step = runs.task(failures=1, backoff=10)
    jobs = await queue.chain(step(n) for n in range(3))
    assert await states(*jobs) == ["ready", "waiting", "waiting"]
    await box.advance(60)
    assert runs.labels == [0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize("ending", ["failure", "timeout", "cancel", "expiry"])
async def test_any_other_ending_skips_the_descendants(queue, ending):
    queue.include(echo)

    @queue.task(retries=0, timeout=0.05, as_user=ending == "expiry")
    async def doomed() -> None:
        await asyncio.sleep(60 if ending == "timeout" else 0)
        raise RuntimeError

    parent = await queue.enqueue(doomed(), session="s")
    descendants = await queue.chain([echo(), echo()], after=parent)
    if ending == "cancel":
        await parent.cancel()
    if ending == "expiry":
        await queue.end_session("s")
    await drain(queue)
    assert await state(parent) == {"cancel": "cancelled", "expiry": "expired"}.get(ending, "failed")
    assert [await outcome(job) for job in descendants] == [("skipped", 0)] * 2


async def test_a_child_of_two_failed_parents_needs_both_retried(queue, box, runs):
    broken, work = runs.broken(), runs.task()
    left, right = await queue.enqueue_many([broken(), broken()])
    descendants = await queue.chain([work(1), work(2)], after=[left, right])
    await box.run()
    await left.retry()
    await box.run()
    assert await states(*descendants) == ["skipped"] * 2
    await right.retry()
    assert await states(*descendants) == ["waiting"] * 2
    await box.run()
    assert runs.labels == [1, 2]


async def test_retrying_a_skipped_job_does_not_pass_its_failed_parent(queue, box, runs):
    _, child = await queue.chain([runs.broken()(), runs.task()()])
    await box.run()
    await child.retry()
    await box.run()
    assert await outcome(child) == ("skipped", 0)


async def test_a_cancelled_child_stays_cancelled_when_its_parent_is_retried(queue, box, runs):
    parent, child = await queue.chain([runs.broken()(), runs.task()()])
    await child.cancel()
    await box.run()
    await parent.retry()
    await box.run()
    assert await states(parent, child) == ["succeeded", "cancelled"]


async def test_a_diamond_runs_its_join_once(queue, box, runs):
    work = runs.task()
    root = await queue.enqueue(runs.broken()())
    sides = await queue.enqueue_many((work(n) for n in range(30)), after=root)
    await queue.enqueue(work("join"), after=[root, *sides])
    await box.run()
    await root.retry()
    await box.run()
    assert runs.labels[30:] == ["join"]


async def test_a_chain_deeper_than_the_stack_is_skipped_and_brought_back(queue):
    queue.include(echo)
    first, *_ = await queue.chain(echo(n) for n in range(1100))
    await first.cancel()
    assert await queue.count(state="skipped") == 1099
    await first.retry()
    assert await queue.count(state="waiting") == 1099


async def test_a_child_enqueued_while_its_parent_ends_is_not_lost(queue, new_queue):
    producer = new_queue()
    queue.include(echo)
    producer.include(echo)
    async with queue.worker():
        children = []
        for _ in range(30):
            parent = await producer.enqueue(echo())
            children.append(await producer.enqueue(echo(), after=parent))
        for child in children:
            await reaches(child, "succeeded")


class Inputs(BaseModel):
    by_name: dict[str, Job[date]]


async def test_a_job_anywhere_in_the_arguments_is_a_parent(queue, box):
    @queue.task
    async def day(n: int) -> date:
        return date(2030, 1, n)

    @queue.task(retries=0)
    async def gather(one: Job[date], many: list[Job[date]], nested: Inputs) -> list[int]:
        return [(await job.result()).day for job in [one, *many, *nested.by_name.values()]]

    a, b, c = [await queue.enqueue(day(n), delay=10 * n) for n in (1, 2, 3)]
    job = await queue.enqueue(gather(a, [b, a], Inputs(by_name={"c": c})))
    await box.advance(25)
    assert await state(job) == "waiting"
    await box.advance(10)
    assert await result(job) == [1, 2, 1, 3]


async def test_a_job_in_an_unannotated_argument_is_a_parent_too(queue, box, runs):
    @queue.task
    async def child(inputs):
        return await inputs["parents"][0].result()

    parent = await queue.enqueue(runs.task()("value"), delay=5)
    job = await queue.enqueue(child({"parents": [parent]}))
    assert await states(job) == ["waiting"]
    await box.advance(5)
    assert await job.result(timeout=0) == "value"


async def test_a_chain_goes_on_when_the_clock_steps_back(queue, box, runs):
    work = runs.task()

    @queue.task
    async def step_back() -> None:
        box._clock.now -= 3600 * 10**6

    await queue.chain([work(1), step_back(), work(2), work(3)])
    await queue.enqueue(work("delayed"), delay=10)
    await queue.enqueue(work("at"), at=box.now + timedelta(seconds=10))
    await box.advance(60)
    assert runs.labels == [1, 2, 3, "delayed", "at"]
    assert runs.times() == pytest.approx([0, -3600, -3600, -3590, 10], abs=0.01)
