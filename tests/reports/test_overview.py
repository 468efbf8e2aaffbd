"""`queue.overview()` and `queue.history()`."""

import asyncio
import signal
from datetime import UTC, datetime, timedelta

import pytest

import asyncq.testing
from asyncq import Concurrency, Rate, UsageError
from asyncq.reports.meter import Meter
from asyncq.tables.claims import STREAK
from asyncq.values.figures import amount, span
from tests.support.operating import silence_workers, summary_of
from tests.support.stores import store_of, write_lock
from tests.support.tasks import echo, gated
from tests.support.waiting import DEADLINE, drain, until


async def test_an_empty_store(queue):
    overview = await queue.overview()
    assert overview.tasks == overview.workers == overview.flows == overview.limits == []
    assert (overview.slots, overview.count("ready")) == (0, 0)


async def test_jobs_are_counted_by_task_and_state(queue, runs, box):
    work, broken = runs.task(), runs.broken()
    await queue.enqueue_many([work(), work(), broken()])
    await box.run()
    await queue.enqueue(work(), after=await queue.enqueue(work(), delay=60))
    await queue.enqueue(work())
    await queue.pause(work)
    summary = await summary_of(queue, "work")
    counts = {state: n for state, n in summary.counts.items() if n}
    assert counts == {"succeeded": 2, "scheduled": 1, "waiting": 1, "ready": 1}
    assert summary.paused and summary.workers == 1 and not summary.stranded
    assert (await queue.overview()).count("failed") == 1


async def test_endings_outlive_retries_and_deletions(queue, runs, box):
    job = await queue.enqueue(runs.broken()())
    await box.run()
    await job.retry()
    await box.run()
    await job.delete()
    summary = await summary_of(queue, "broken")
    assert not any(summary.counts.values())
    assert (summary.endings["failed"], summary.endings["succeeded"]) == (1, 1)


@pytest.mark.parametrize("name", ["work", 'it\'s "é" \\', "w" * 1024], ids=["plain", "odd", "long"])
async def test_the_oldest_wait_counts_from_when_a_job_was_due(queue, runs, box, name):
    work, other = runs.task(name), runs.task(f"{name[:-1]}x")
    await queue.pause(work)
    await queue.pause(other)
    await queue.enqueue(other())
    await queue.enqueue(work(), delay=100)  # first in its lane, but last to be due
    await box.advance(10)
    assert (await summary_of(queue, name)).oldest_wait is None
    await queue.enqueue(work())
    await box.advance(10)
    await queue.enqueue_many([work(), work()], group="another lane")
    await box.advance(90)
    assert (await summary_of(queue, name)).oldest_wait == 100


async def test_jobs_that_a_fast_drain_has_run_no_longer_count_as_waiting(queue, gate, url):
    work = gate.task()
    gate.open("quick")
    async with asyncq.testing.sandbox(queue, datetime.now(UTC) - timedelta(hours=2), url=url):
        await asyncio.gather(*(queue.enqueue(work("quick")) for _ in range(STREAK + 50)))
    await queue.enqueue(work("slow"))
    await queue.enqueue(work("next"))
    async with queue.worker(concurrency=1, grace=0):
        await until(lambda: "slow" in gate.started)
        summary = await summary_of(queue, "work")
    assert (summary.counts["ready"], summary.counts["running"]) == (1, 1)
    assert summary.oldest_wait < 3600


async def test_a_job_that_falls_due_without_a_worker_is_stranded(queue):
    queue.include(echo)
    await queue.enqueue(echo(), delay=0.01)
    await until(lambda: is_stranded(queue))


async def is_stranded(queue):
    return (await summary_of(queue, "echo")).stranded


async def test_running_jobs_show_by_flow_worker_and_limit(queue, new_queue, gate):
    plain = gate.task("plain", concurrency=5)
    keyed = gate.task("keyed", concurrency=Concurrency(2, key="key"))
    await queue.enqueue(plain())
    await queue.enqueue_many([keyed(1, "a"), keyed(2, "a"), keyed(3, "b")], group="plain")
    async with queue.worker(concurrency=7, grace=0):
        await gate.has_started(4)
        overview = await new_queue().overview()  # which has none of the code
    assert [(flow.kind, flow.name, flow.running) for flow in overview.flows] == [
        ("group", "plain", 3),
        ("task", "plain", 1),
    ]
    assert [(w.state, w.running, w.slots) for w in overview.workers] == [("busy", 4, 7)]
    assert [limit.summary for limit in overview.limits] == [
        "2 of 2 running for key 'a'",
        "1 of 5 running",
    ]
    assert all(task.oldest_wait is None for task in overview.tasks)


async def test_rates_show_what_is_spent_and_when_they_open(queue, runs, box):
    shared = Rate.every(60, burst=5, name="shared")
    first, second = runs.task("a", rate=shared), runs.task("b", rate=shared)
    keyed = runs.task("c", rate=Rate.every(60, burst=2, key="key"))
    await queue.enqueue_many([first(), second(), keyed(key="x"), keyed(key="x")])
    await box.advance(10)
    await queue.enqueue_many(keyed(key=key) for key in "yyz")
    await box.advance(20)
    assert [limit.summary for limit in (await queue.overview()).limits] == [
        "2 of 5 spent",
        "2 of 2 spent for key 'y', opens in 40 s; 2 keys are full",
    ]
    await box.advance(600)
    rested = (await queue.overview()).limits
    assert [(x.used, x.opens_in, x.fullest_key) for x in rested] == [(0, None, None)] * 2


async def test_a_schedule_has_a_next_tick_only_while_a_worker_has_it(queue):
    queue.include(echo)
    queue.schedule(echo(), every=3600, name="hourly")

    async def schedules():
        return (await queue.overview()).schedules

    async with queue.worker():
        [schedule] = await until(schedules)
        assert (schedule.name, schedule.task, schedule.timing) == ("hourly", "echo", "every 3600 s")
        assert schedule.next_at > (await queue.overview()).at
    assert (await schedules())[0].next_at is None


async def test_a_worker_that_goes_silent_or_dies_is_marked(queue, processes, journal):
    async def states():
        return [worker.state for worker in (await queue.overview()).workers]

    async def is_dead():
        return await states() == ["dead"]

    worker = processes.worker()
    await until(states)
    await silence_workers(queue)
    assert await states() == ["idle"]
    await queue.enqueue(gated(journal, "a"))
    await journal.has("start")
    assert await states() == ["busy"]
    await silence_workers(queue, worker)
    assert await states() == ["unresponsive"]
    worker.send_signal(signal.SIGKILL)
    await until(is_dead)
    assert (await queue.overview()).slots == 0


async def test_it_takes_no_write_lock(queue, url):
    queue.include(echo)
    await queue.enqueue(echo())
    async with write_lock(url), asyncio.timeout(DEADLINE):
        assert (await queue.overview()).count("ready") == 1
        assert len(await queue.history(60)) == 12


async def test_a_workers_attempts_reach_the_histograms_and_the_throughput(queue):
    queue.include(echo)
    await queue.enqueue_many(echo() for _ in range(30))
    await drain(queue)
    summary = await summary_of(queue, "echo")
    assert sum(summary.waits.counts) == sum(summary.runs.counts) == 30
    assert summary.waits.total > 0 and summary.throughput == 0.5


async def test_history_has_a_sample_for_each_period(queue, runs, box):
    work = runs.task()
    await queue.pause(work)
    await queue.enqueue_many(work() for _ in range(4))
    meter = Meter()
    meter.waits["work"], meter.runs["work"], meter.errors["work"] = [1e6, 3e6], [0.1] * 10, 5
    meter.runs["other"] = [0.1] * 5
    await store_of(queue).write(meter.store)
    await box.advance(10)

    async def figures(**options):
        samples = await queue.history(15, **options)
        return [(s.throughput, s.errors, s.wait, s.backlog) for s in samples]

    assert await figures() == [(0, 0, None, None), (3, 1, 2, 4), (0, 0, None, 4)]
    assert (await figures(task="other"))[1] == (1, 0, None, 0)
    assert len(await queue.history(10**6)) == 3 * 720
    with pytest.raises(UsageError, match="span"):
        await queue.history(-1)


def test_figures_are_short():
    spans = [span(seconds) for seconds in (0, 0.0004, 0.25, 9.97, 89, 90, 7200, 10**6)]
    assert spans == ["0 s", "0.4 ms", "250 ms", "10 s", "89 s", "1.5 min", "2 h", "12 d"]
    assert [amount(n) for n in (0, 1e-9, 0.0166, 12345.6)] == ["0", "0", "0.017", "12,346"]
