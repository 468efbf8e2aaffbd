"""What a handler can do through current_job()."""

import asyncio
import contextvars

import pytest

import asyncq
from asyncq import Fail, Queue, Snooze, current_job
from tests.support.handlers import about
from tests.support.tasks import echo
from tests.support.waiting import drain, reaches, result, results, state, until

request_user = contextvars.ContextVar("request_user", default=None)


@pytest.mark.parametrize("in_thread", [False, True])
async def test_a_handler_knows_its_job_and_can_follow_it_up(queue, box, runs, in_thread):
    work = runs.task()

    def plain() -> tuple[int, int, str | None]:
        job = current_job()
        job.then(work("now"))
        job.then(work("later"), delay=30, priority=4)
        return job.id, job.attempt, job.session

    async def on_loop() -> tuple[int, int, str | None]:
        return plain()

    job = await queue.enqueue(queue.task(plain if in_thread else on_loop)(), session="s")
    await box.advance(60)
    assert await result(job) == (job.id, 1, "s")
    assert [runs.time_of("now"), runs.time_of("later")] == about([0, 30])
    assert sorted(info.priority for info in await queue.jobs(task=work)) == [0, 4]


@pytest.mark.parametrize(
    ("error", "follow_ups"), [(RuntimeError(), [2]), (Snooze(1), [2]), (Fail("no"), [])]
)
async def test_only_a_successful_attempt_is_followed_up(queue, box, runs, error, follow_ups):
    work, starts = runs.task(), iter([1, 2])

    @queue.task(backoff=1)
    async def parent() -> None:
        start = next(starts)
        current_job().then(work(start))
        if start == 1:
            raise error

    await queue.enqueue(parent())
    await box.advance(10)
    assert runs.labels == follow_ups


async def test_a_follow_up_appears_together_with_the_success(queue, gate):
    queue.include(echo)

    @queue.task
    async def parent() -> None:
        current_job().then(echo())
        await gate.wait("parent")

    async with queue.worker(grace=0):
        job = await queue.enqueue(parent())
        await gate.has_started(1)
        await gate.settle()
        assert await queue.count(task=echo) == 0
        gate.open("parent")
        await result(job)
        assert await queue.count(task=echo) == 1


async def test_a_follow_up_with_an_unknown_parent_is_not_lost_in_silence(queue, box, runs):
    work = runs.task()

    @queue.task(retries=0)
    async def parent() -> None:
        current_job().then(work("orphan"), after=404)

    _, neighbour = await queue.enqueue_many([parent(), work("neighbour")])
    await box.run()
    (failed,) = await queue.jobs(state="failed")
    assert "404" in failed.error
    assert await state(neighbour) == "succeeded" and runs.labels == ["neighbour"]


async def test_an_awaited_call_runs_its_follow_ups_afterwards():
    seen = []

    @asyncq.task
    async def countdown(n: int) -> int:
        if n:
            current_job().then(countdown(n - 1))
        current_job().progress(1)
        seen.append(n)
        return n

    assert await countdown(2) == 2
    assert seen == [2, 1, 0]


async def test_jobs_enqueued_from_a_handler_inherit_group_and_session(queue, box):
    queue.include(echo)

    @queue.task(retries=0)
    def in_thread() -> None:
        queue.sync.enqueue(echo("sync"))

    @queue.task(retries=0)
    async def parent() -> None:
        current_job().then(in_thread())
        current_job().then(echo("moved"), group="other")
        await queue.enqueue(echo("direct"))

    await queue.enqueue(parent(), group="acme", session="s")
    await box.run()
    infos = await queue.jobs(task=echo, session="s")
    groups = {info.result: info.group for info in infos}
    assert groups == {"sync": "acme", "direct": "acme", "moved": "other"}


async def test_progress_shows_while_the_job_runs(queue, gate):
    @queue.task
    async def slow() -> None:
        for step in range(1, 1001):
            current_job().progress(step / 2000, f"step {step}")
        await gate.wait("slow")

    async def shows_the_latest():
        info = await job.info()
        return (info.state, info.progress, info.message) == ("running", 0.5, "step 1000")

    async with queue.worker(grace=0):
        job = await queue.enqueue(slow())
        await until(shows_the_latest)


async def test_odd_progress_harms_no_other_job(queue, gate):
    @queue.task(retries=0)
    async def odd(fraction: str) -> None:
        current_job().progress(float(fraction), "NUL \x00 and \ud800")
        await asyncio.sleep(0.05)

    await queue.enqueue_many([odd("0.5"), odd("nan"), odd("7")])
    healthy = await queue.enqueue(gate.task()())
    gate.open(0)
    await drain(queue)
    await reaches(healthy, "succeeded")
    assert await queue.count(unfinished=True) == 0


async def test_a_handler_sees_no_context_variable_of_another_job(queue):
    def plain() -> str | None:
        seen = request_user.get()
        request_user.set("an earlier job")
        return seen

    async def on_loop() -> str | None:
        return plain()

    tasks = [queue.task(plain), queue.task(on_loop)]
    jobs = await queue.enqueue_many(task() for task in tasks * 3)
    await drain(queue, concurrency=1)
    assert await results(*jobs) == [None] * 6


async def test_no_job_sees_the_request_that_opened_the_queue(queue):
    @queue.task
    async def look() -> tuple[str | None, str | None]:
        return request_user.get(), current_job().session

    async def request():
        request_user.set("ann")
        with queue.session("ann's session"):
            await queue.enqueue(look())

    await asyncio.create_task(request())
    async with queue.worker():
        await asyncio.create_task(request())
        assert await result(await queue.enqueue(look())) == (None, None)


async def test_a_job_of_another_store_is_no_parent_and_no_result(queue, box, runs, tmp_path):
    work = runs.task()
    async with Queue(tmp_path / "other.db") as other:
        stranger = await other.enqueue(work())

    @queue.task(retries=0)
    async def misuse(how: str) -> object:
        if how == "after":
            current_job().then(work(), after=stranger)
        elif how == "argument":
            current_job().then(echo(stranger))
        return stranger if how == "result" else None

    jobs = await queue.enqueue_many(map(misuse, ["after", "argument", "result"]))
    await box.run()
    for job in jobs:
        assert "in another store" in (await job.info()).error
    assert await queue.count() == 3
