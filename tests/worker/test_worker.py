"""An embedded worker: its slots, its hooks and its end."""

import asyncio
import signal
import threading

import pytest

from asyncq import Rate, UsageError, current_job
from tests.support.stores import sever_workers, sqlite_only, write_lock
from tests.support.tasks import echo, nap
from tests.support.waiting import drain, outcome, result, results, state, states, until


@sqlite_only
@pytest.mark.parametrize(("option", "value"), [("concurrency", 0), ("grace", -1)])
async def test_a_bad_option_is_named(queue, option, value):
    with pytest.raises(UsageError, match=option):
        await drain(queue, **{option: value})


@pytest.mark.parametrize(("options", "slots"), [({}, 10), ({"concurrency": 3}, 3)])
async def test_a_worker_fills_its_slots_and_no_more(queue, gate, options, slots):
    work = gate.task()
    jobs = await queue.enqueue_many(work() for _ in range(25))
    async with queue.worker(grace=0, **options):
        await gate.has_started(slots)
        assert await queue.count(state="running") == slots
        gate.open(0)
        await results(*jobs)
    assert gate.peak == slots


async def test_threads_are_limited_by_the_slots_alone(queue):
    together = threading.Barrier(50, timeout=30)
    meet = queue.task(name="meet", retries=0)(lambda: together.wait())
    jobs = await queue.enqueue_many(meet() for _ in range(50))
    await drain(queue, concurrency=50)
    assert sorted(await results(*jobs)) == list(range(50))


@pytest.mark.parametrize("tasks", [[echo], ["echo"]], ids=["task", "name"])
async def test_a_worker_takes_only_the_tasks_it_is_given(queue, tasks):
    queue.include(echo, nap)
    jobs = await queue.enqueue_many([nap(0), echo()])
    await drain(queue, tasks=tasks)
    assert await states(*jobs) == ["ready", "succeeded"]


async def test_hooks_wrap_the_worker_and_each_attempt(queue):
    seen = []

    @queue.on_worker
    async def pool():
        seen.append("up")
        yield "the pool"
        seen.append("down")

    @queue.around_job
    async def transaction():
        seen.append(f"begin {current_job().attempt}")
        try:
            yield
        except KeyError:
            seen.append("rollback")
            raise
        seen.append("commit")

    @queue.task(backoff=0)
    def work() -> None:
        seen.append(current_job().resources)
        if current_job().attempt == 1:
            raise KeyError

    await queue.enqueue(work())
    await drain(queue)
    attempts = ["begin 1", "the pool", "rollback", "begin 2", "the pool", "commit"]
    assert seen == ["up", *attempts, "down"]


async def test_an_error_in_around_job_fails_the_attempt(queue, gate):
    @queue.around_job
    async def broken():
        yield
        raise RuntimeError("commit failed")

    job = await queue.enqueue(gate.task(retries=1, backoff=0)())
    gate.open(0)
    await drain(queue)
    assert await outcome(job) == ("failed", 2)
    assert "commit failed" in (await job.info()).error


async def test_an_error_in_on_worker_stops_the_worker_before_any_job(queue):
    @queue.on_worker
    async def broken():
        raise ConnectionError("no pool")
        yield

    queue.include(echo)
    job = await queue.enqueue(echo())
    with pytest.raises(ConnectionError, match="no pool"):
        await drain(queue)
    assert await outcome(job) == ("ready", 0)


async def test_an_error_in_the_block_comes_out_as_itself(queue):
    with pytest.raises(KeyError):
        async with queue.worker():
            raise KeyError


async def test_leaving_the_block_waits_for_running_jobs_and_takes_no_more(queue, gate):
    work = gate.task()
    running, waiting = await queue.enqueue_many([work(0), work(1)])
    async with queue.worker(concurrency=1, grace=60):
        await gate.has_started(1)
        asyncio.get_running_loop().call_later(0.2, gate.open, 0, 1)
    assert [await outcome(running), await outcome(waiting)] == [("succeeded", 1), ("ready", 0)]


async def test_after_the_grace_jobs_are_put_back_at_no_attempt(queue, gate):
    again, once = await queue.enqueue_many([gate.task()(), gate.task("once", rerun=False)()])
    async with queue.worker(grace=0.05):
        await gate.has_started(2)
    assert gate.running == []
    assert [await outcome(again), await state(once)] == [("ready", 0), "failed"]


async def test_cancelling_run_leaves_no_job_running(queue, gate):
    job = await queue.enqueue(gate.task()())
    run = asyncio.create_task(queue.worker(grace=0).run())
    await gate.has_started(1)
    run.cancel()
    with pytest.raises(asyncio.CancelledError):
        await run
    assert (gate.running, await outcome(job)) == ([], ("ready", 0))


async def test_lifespan_runs_a_worker_and_installs_no_signal_handler(queue):
    def handlers():
        return [signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM)]

    queue.include(echo)
    before = handlers()
    async with queue.lifespan(object()):
        assert await result(await queue.enqueue(echo(1))) == 1
        assert handlers() == before


async def test_a_worker_waits_out_a_locked_store_and_loses_no_ending(queue, gate, url, monkeypatch):
    monkeypatch.setattr("asyncq.store.batching.PATIENCE", 0.5)
    job = await queue.enqueue(gate.task()("kept"))
    async with queue.worker():
        await gate.has_started(1)
        async with write_lock(url):
            gate.open("kept")
            for _ in range(30):  # three times the patience; a blocked loop would never unlock
                await asyncio.sleep(0.05)
        monkeypatch.undo()
        assert await result(job) == "kept"
        await gate.settle()
    assert gate.started == ["kept"]


async def test_a_worker_that_loses_its_wake_ups_catches_up(queue, gate, new_queue, url):
    producer = new_queue()
    queue.include(echo)
    producer.include(echo)
    async with queue.worker():
        await gate.settle()
        await sever_workers(url)
        for n in range(2):
            assert await result(await producer.enqueue(echo(n))) == n


async def test_until_empty_waits_out_retries_debounces_rates_and_follow_ups(queue):
    @queue.task(backoff=0.1)
    async def flaky() -> None:
        if current_job().attempt == 1:
            raise RuntimeError
        current_job().then(echo())

    queue.include(echo)
    debounced = queue.task(name="debounced", debounce=0.3)(lambda: None)
    throttled = queue.task(name="throttled", rate=Rate(5))(lambda: None)
    await queue.chain([flaky(), echo()])
    await queue.enqueue_many([debounced(), throttled(), throttled(), throttled()])
    await drain(queue)
    assert await queue.count(state="succeeded") == await queue.count() == 7


async def test_until_empty_leaves_what_it_cannot_run_and_fires_no_schedule(queue, new_queue):
    elsewhere = new_queue()
    foreign = await elsewhere.enqueue(elsewhere.task(name="foreign")(lambda: None)())
    queue.include(echo, nap)
    paused = queue.task(name="paused")(lambda: None)
    await queue.pause(paused)
    held = [foreign, await queue.enqueue(paused()), await queue.enqueue(echo(), delay=3600)]
    for parent in held:
        await queue.chain([echo(), echo()], after=parent.id)
    queue.schedule(echo(), every=0.05)
    await queue.enqueue(nap(0.3))
    await drain(queue)
    assert [await queue.count(unfinished=True), await queue.count()] == [9, 10]


async def test_until_empty_waits_for_a_job_that_another_worker_runs(queue, gate):
    queue.include(echo)
    _, child = await queue.chain([gate.task()(), echo()])
    async with queue.worker(tasks=["work"], grace=0):
        await gate.has_started(1)
        draining = asyncio.create_task(drain(queue))
        await result(await queue.enqueue(echo()))
        assert not draining.done()
        gate.open(0)
        await until(draining.done)
        await draining
    assert await state(child) == "succeeded"


@sqlite_only
async def test_a_worker_can_be_given_up_while_a_hook_is_starting(queue):
    @queue.on_worker
    async def connect():
        await asyncio.Event().wait()
        yield

    with pytest.raises(TimeoutError):
        async with asyncio.timeout(0.1), queue.worker():
            pytest.fail("The worker started.")


async def test_an_idle_worker_notices_a_task_that_is_defined_later(queue):
    job = await queue.enqueue(echo(1))
    async with queue.worker():
        queue.include(echo)
        assert await result(job) == 1


async def test_endings_are_stored_before_the_hooks_are_left(queue, gate):
    seen = []

    @queue.on_worker
    async def hook():
        yield
        seen.append(await state(job))

    job = await queue.enqueue(gate.task()("a"))
    async with queue.worker() as worker:
        await gate.has_started(1)
        worker.stop()
        gate.open("a")
    assert seen == ["succeeded"]
