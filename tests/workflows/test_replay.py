"""Code that changes under a workflow, and what a body may not do."""

import asyncio
import socket
from contextlib import aclosing

import pytest

from asyncq import Signal, Snooze, UsageError, current_job
from asyncq.worker.workflows import body
from tests.support.waiting import drain, reaches, result, results, state

go = Signal("go")


@pytest.fixture
def versions(queue, steps):
    """A workflow that does the steps in `plan`, where "?" waits for a signal."""

    @queue.workflow
    async def planned() -> str:
        for name in planned.plan:
            await (current_job().wait(go) if name == "?" else steps.do(name))
        return planned.plan

    planned.plan = "ab?c"
    return planned


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        ("axb?c", 'do("name":"b") at position 1, but the body asked for the step do("name":"x")'),
        ("a", "at position 1, but the body returned"),
        ("ba?c", 'do("name":"a") at position 0, but the body asked for the step do("name":"b")'),
    ],
)
async def test_a_replay_that_differs_is_loud_and_can_be_mended(
    queue, box, steps, versions, plan, words
):
    job = await queue.enqueue(versions())
    await box.run()
    versions.plan = plan
    await job.send(go)
    await box.run()
    info = await job.info()
    assert (info.state, words in info.error, steps.ran) == ("failed", True, ["a", "b"])
    assert await job.send(go)
    versions.plan = "ab??c"
    await job.retry()
    await box.run()
    assert (await result(job), steps.ran) == ("ab??c", ["a", "b", "c"])
    assert (await job.info()).error is None


async def test_a_divergence_cancels_no_step(queue, box, steps):
    names = ["a"]

    @queue.workflow
    async def fragile() -> str:
        slow = asyncio.create_task(steps.take_minutes(names[0], 1))
        await asyncio.sleep(1)
        return await slow

    job = await queue.enqueue(fragile())
    await box.run()
    names[0] = "b"
    await box.advance(600)
    assert (await state(job), steps.ran) == ("failed", ["a"])
    names[0] = "a"
    await job.retry()
    await box.run()
    assert (await result(job), steps.ran) == ("A", ["a"])


async def test_a_workflow_goes_to_the_worker_whose_code_fits(new_queue):
    def deploy(first):
        queue = new_queue()
        step = queue.task(name="step")(lambda name: name)

        @queue.workflow
        async def flow() -> str:
            name = await step(first)
            await current_job().wait(go)
            return name

        return queue, flow

    (old, flow), (new, _) = deploy("old"), deploy("new")
    jobs = await old.enqueue_many(flow() for _ in range(10))
    await drain(old)
    async with new.worker(), old.worker():
        for job in jobs:
            await job.send(go)
        assert await results(*jobs) == ["old"] * 10


async def test_a_step_is_known_by_its_alias_and_its_values(new_queue):
    old, new, ran = new_queue(), new_queue(), []

    @old.task
    async def resize(tags: set[str], extra: dict[str, int]) -> int:
        ran.append("old")
        return 1

    @old.workflow(name="flow")
    async def before() -> None:
        await resize({"a", "b", "c"}, {"x": 1, "y": 2})
        await current_job().wait(go)

    @new.task(aliases=["resize"])
    async def scale(tags: set[str], extra: dict[str, int], quality: int = 80) -> int:
        ran.append("new")
        return 2

    @new.workflow(name="flow")
    async def after() -> int:
        value = await scale(quality=80, extra={"y": 2, "x": 1}, tags={"c", "b", "a"})
        await current_job().wait(go)
        return value

    job = await old.enqueue(before())
    await drain(old)
    await job.send(go)
    await drain(new)
    assert (await result(new.job(job.id)), ran) == (1, ["old"])


async def test_changed_is_false_only_for_those_that_passed_before(queue, box, steps):
    deployed = []

    @queue.workflow
    async def evolving() -> bool:
        job = current_job()
        await job.wait(go)
        if is_new := bool(deployed) and job.changed("audit"):
            await steps.do("audit")
        await steps.do("work")
        await job.wait(go)
        return is_new

    past, before = await queue.enqueue_many([evolving(), evolving()])
    await past.send(go)
    await box.run()
    deployed.append(True)
    for job in (past, before, before):
        await job.send(go)
    await box.run()
    assert await results(past, before) == [False, True]
    assert steps.ran == ["work", "audit", "work"]


async def test_putting_a_body_aside_starts_nothing_in_its_finally_blocks(queue, box, steps):
    async def pages():
        try:
            yield await steps.do("page")
        finally:
            await steps.do("close")

    @queue.workflow
    async def tidy() -> None:
        try:
            async with aclosing(pages()) as found:
                async for _ in found:
                    await current_job().wait(go)
        finally:
            try:
                await steps.do("unlock")
            finally:
                current_job().then(steps.do("then"))
                await queue.enqueue(steps.do("enqueued"))

    job = await queue.enqueue(tidy())
    await box.advance(60)
    assert steps.ran == ["page"]
    await job.send(go)
    await box.run()
    assert sorted(steps.ran) == ["close", "enqueued", "page", "then", "unlock"]


async def test_as_completed_and_wait_give_each_caller_its_own_answer(queue, box, steps):
    async def after(seconds):
        await asyncio.sleep(seconds)
        return await steps.do(f"n{seconds}")

    @queue.workflow
    async def race() -> list[str]:
        found = [await each for each in asyncio.as_completed(map(after, (30, 10, 20, 40)))]
        done, _ = await asyncio.wait([asyncio.create_task(steps.do(c)) for c in "abcdefgh"])
        return [*found, await steps.do("".join(task.result() for task in done))]

    job = await queue.enqueue(race())
    await box.advance(60)
    *found, letters = await result(job)
    assert (found, sorted(letters)) == (["N10", "N20", "N30", "N40"], list("ABCDEFGH"))


async def spin(queue):
    while True:
        await asyncio.sleep(0)


async def snooze(queue):
    raise Snooze(1)


async def use_a_socket(queue):
    with socket.socket() as sock:
        await asyncio.get_running_loop().sock_recv(sock, 1)


async def block(queue):
    queue.sync.enqueue(queue.tasks["do"]("a"))


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda queue: asyncio.to_thread(print), "as a step"),
        (use_a_socket, "as a step"),
        (lambda queue: queue.count(), "as a step"),
        (lambda queue: queue.job(1).info(), "as a step"),
        (lambda queue: queue.job(1).cancel(), "as a step"),
        (lambda queue: queue.pause("do"), "as a step"),
        (lambda queue: queue.enqueue(queue.tasks["do"]("a"), connection=1), "as a step"),
        (block, "as a step"),
        (lambda queue: queue.close(), "as a step"),
        (spin, "never waits"),
        (snooze, "job.sleep"),
        (lambda queue: current_job().sleep(), "either a duration or until"),
        (lambda queue: queue.job(current_job().id).result(), "can never end"),
    ],
)
async def test_what_a_body_may_not_do_fails_it_with_advice(
    queue, box, steps, monkeypatch, mistake, words
):
    monkeypatch.setattr("asyncq.worker.workflows.body_loop._MOST_CALLBACKS", 1000)

    @queue.workflow
    async def careless() -> None:
        await mistake(queue)

    job = await queue.enqueue(careless())
    await box.run()
    assert words in (await reaches(job, "failed")).error
    assert await queue.count() == 1


async def test_a_result_that_cannot_be_stored_fails_its_step(queue, box):
    bad = queue.task(name="bad")(lambda: object())

    @queue.workflow
    async def uses() -> None:
        await bad()

    job = await queue.enqueue(uses())
    await box.run()
    assert "Bad result from bad()" in (await job.info()).error


async def test_a_full_history_says_how_to_go_on(queue, box, steps, monkeypatch):
    monkeypatch.setattr(body, "MAX_ENTRIES", 3)

    @queue.workflow
    async def endless() -> None:
        while True:
            await steps.do("a")

    job = await queue.enqueue(endless())
    await box.run()
    assert "job.then(" in (await job.info()).error
    assert len(await job.history()) == 3


@pytest.mark.parametrize("options", [{"retries": 1}, {"executor": "process"}, {"backoff": 1}])
async def test_a_workflow_takes_no_options_for_attempts(queue, options):
    with pytest.raises(UsageError, match="takes no"):
        queue.workflow(**options)(spin)
    with pytest.raises(UsageError, match="async def"):
        queue.workflow(lambda: None)


async def test_a_plain_task_cannot_wait_durably(queue):
    @queue.task
    async def plain() -> None:
        await current_job().sleep(1)

    with pytest.raises(UsageError, match=r"@queue\.workflow"):
        await plain()


async def test_as_completed_starts_coroutines_in_order_and_gathers_have_one_order_in_sets(
    queue, box, steps
):
    @queue.workflow
    async def bounded() -> list[str]:
        seats = asyncio.Semaphore(2)

        async def one(n):
            async with seats:
                return await steps.do(f"{n} {current_job().uuid()}")

        found = [await each for each in asyncio.as_completed([one(n) for n in range(8)])]
        done, _ = await asyncio.wait([asyncio.gather(steps.do(c)) for c in "abcdefgh"])
        await steps.do(str([each.result() for each in done]))
        return sorted(text[0] for text in found)

    job = await queue.enqueue(bounded())
    await box.run()
    assert (await result(job), len(steps.ran)) == (list("01234567"), 17)


async def test_changed_is_false_at_the_end_of_a_branch_that_had_finished(queue, box, steps):
    deployed = []

    async def branch():
        await steps.do("a")
        return bool(deployed) and current_job().changed("more")

    @queue.workflow
    async def evolving() -> bool:
        return (await asyncio.gather(branch(), current_job().wait(go)))[0]

    job = await queue.enqueue(evolving())
    await box.run()
    deployed.append(True)
    await job.send(go)
    await box.run()
    assert await result(job) is False


async def test_a_divergence_loses_neither_a_cancel_nor_a_deadline(queue, box, steps):
    names = ["a"]

    @queue.workflow
    async def fragile() -> None:
        try:
            async with asyncio.timeout(100):
                await steps.do(names[0])
                await current_job().wait(go)
        finally:
            await steps.do("undo")

    cancelled, late = await queue.enqueue_many([fragile(), fragile()])
    await box.run()
    names[0] = "b"
    await cancelled.cancel()
    await box.advance(500)
    await late.send(go)
    names[0] = "a"
    assert await queue.retry(state="failed") == 2
    await box.run()
    assert (await state(cancelled), (await late.info()).error) == ("cancelled", "TimeoutError")
    assert steps.ran == ["a", "a", "undo", "undo"]
