"""Limits, throttles, weights and pauses that are set at run time."""

import asyncio
from collections import Counter

import pytest

from asyncq import Concurrency, Deadlock, Rate, Signal, UsageError, current_job
from tests.support.waiting import drain, reaches, result, results, state, until


@pytest.fixture
def call(queue):
    @queue.task(rate=Rate(1, burst=5, name="api", key="tenant"))
    async def call(tenant: str) -> None:
        call.ran[tenant] += 1

    call.ran = Counter()
    return call


@pytest.fixture
def hold(queue):
    @queue.task(concurrency=Concurrency(100, name="seats"))
    async def hold(tenant: str = "") -> None:
        hold.running[tenant] += 1
        try:
            await hold.release.acquire()
        finally:
            hold.running[tenant] -= 1

    hold.running, hold.release = Counter(), asyncio.Semaphore(0)
    return hold


async def summaries(queue):
    return [setting.summary for setting in (await queue.overview()).settings]


async def test_a_limit_is_resized_for_one_key_or_for_the_others(queue, box, call):
    jobs = await queue.enqueue_many(call(tenant) for tenant in "ab" * 200)
    await box.run()
    await queue.set_limit("api", Rate(10, burst=100), key="a")
    await box.advance(5)
    assert call.ran == {"a": 5 + 50, "b": 5 + 5}  # no refill
    assert "set to 10 per 1 s, burst 100" in (await jobs[-2].info()).reason
    await queue.set_limit("api", Rate(2))
    await box.advance(5)
    assert call.ran == {"a": 105, "b": 20}
    assert await summaries(queue) == [
        "the rate 'api' is set to 2 per 1 s",
        "the rate 'api' for key 'a' is set to 10 per 1 s, burst 100",
    ]
    await queue.set_limit("api", None, key="a")
    await queue.set_limit("api", None)
    await box.advance(5)
    assert (call.ran, await summaries(queue)) == ({"a": 110, "b": 25}, [])


@pytest.mark.parametrize(("burst", "at_once"), [(100, 5), (2, 2)])
async def test_an_unused_bucket_keeps_its_permits_up_to_the_new_burst(
    queue, box, call, burst, at_once
):
    await queue.set_limit("api", Rate(1, burst=burst))
    await queue.enqueue_many(call("a") for _ in range(100))
    await box.run()
    assert call.ran["a"] == at_once


async def test_a_raised_limit_reaches_a_key_among_thousands_that_are_closed(queue, box):
    @queue.task(rate=Rate.every(3600, name="slow", key="n"))
    async def slow(n: int) -> None: ...

    await queue.enqueue_many(slow(n) for n in [*range(1100)] * 2)
    await box.advance(5)
    await queue.set_limit("slow", Rate(1), key=7)
    await box.advance(1)
    assert await queue.count(state="succeeded") == 1101


async def test_a_concurrency_is_resized_from_a_process_without_the_code(queue, new_queue, hold):
    await drain(queue)
    await new_queue().set_limit("seats", Concurrency(2))
    async with queue.worker(grace=0):
        jobs = await queue.enqueue_many(hold() for _ in range(6))
        await until(lambda: hold.running[""] == 2)
        assert "set to 2 at once" in (await jobs[-1].info()).reason
        await new_queue().set_limit("seats", Concurrency(5))
        await until(lambda: hold.running[""] == 5)


async def test_a_throttle_adds_to_the_codes_limits(queue, box, call):
    await queue.throttle(group="a", rate=Rate.every(10))
    jobs = await queue.enqueue_many((call("a") for _ in range(50)), group="a")
    await queue.enqueue_many((call("b") for _ in range(50)), group="b")
    await box.advance(20)
    assert call.ran == {"a": 3, "b": 25}
    assert "throttle of group 'a' (1 per 10 s)" in (await jobs[-1].info()).reason
    await queue.throttle(group="a")
    await queue.throttle(task=call, rate=Rate(1))
    await box.advance(9)
    assert call.ran.total() == 28 + 10
    assert await summaries(queue) == ["task 'call' is throttled to 1 per 1 s"]


async def test_a_throttle_counts_the_jobs_that_ran_before_it(queue, hold):
    async with queue.worker(grace=0):
        first = await queue.enqueue_many((hold() for _ in range(3)), group="a")
        await until(lambda: hold.running[""] == 3)
        await queue.throttle(group="a", concurrency=2)
        late = await queue.enqueue(hold("late"), group="a")
        hold.release.release()
        await result(first[0])
        await queue.enqueue(hold("other"), group="b")
        await until(lambda: hold.running["other"])
        assert await state(late) == "ready"
        hold.release.release()
        await reaches(late, "running")


async def test_a_throttled_group_runs_its_workflows_and_refuses_a_hopeless_wait(queue, box):
    step = queue.task(name="step")(lambda: 1)

    @queue.workflow
    async def flow() -> int:
        return await step() + await step()

    @queue.task
    async def waiter() -> None:
        with pytest.raises(Deadlock, match="throttle"):
            await (await queue.enqueue(step())).result()

    await queue.throttle(group="a", concurrency=1)
    jobs = await queue.enqueue_many([flow(), waiter()], group="a")
    await box.run()
    assert await results(*jobs) == [2, None]


WEIGHTS = {"a": 1, "b": 3, "c": 10}


def assert_shares(counts):
    total = sum(counts.values())
    assert {group: 14 * n / total for group, n in counts.items()} == pytest.approx(WEIGHTS, rel=0.1)


@pytest.mark.parametrize(("slots", "workers"), [(1, 1), (10, 1), (10, 4)])
async def test_weights_share_the_starts(queue, slots, workers):
    ran = []

    @queue.task
    async def work() -> None:
        ran.append(current_job().group)

    for group, weight in WEIGHTS.items():
        await queue.set_weight(weight, group=group)
        await queue.enqueue_many((work() for _ in range(100 * weight)), group=group)
    await asyncio.gather(*(drain(queue, concurrency=slots) for _ in range(workers)))
    assert_shares(Counter(ran[:1000]))


async def test_weights_share_the_slots_and_a_lone_job_waits_for_no_backlog(queue, hold):
    for group, weight in WEIGHTS.items():
        await queue.set_weight(weight, group=group)
        await queue.enqueue_many((hold(group) for _ in range(50)), group=group)
    async with queue.worker(concurrency=28, grace=0):
        await until(lambda: hold.running.total() == 28)
        assert_shares(hold.running)
        await queue.enqueue(hold("lone"))
        hold.release.release()
        await until(lambda: hold.running["lone"])


@pytest.mark.parametrize("costs", [{"a": 1, "b": 1, "c": 1}, {"a": 4, "b": 1, "c": 2}])
async def test_weights_share_a_rates_permits(queue, box, costs):
    spent = Counter()

    @queue.task(rate=Rate(10, burst=4, cost="cost"))
    async def work(cost: int) -> None:
        spent[current_job().group] += cost

    for group in WEIGHTS:
        await queue.enqueue_many((work(costs[group]) for _ in range(600)), group=group)
    await box.advance(5)
    for group, weight in WEIGHTS.items():
        await queue.set_weight(weight, group=group)
    spent.clear()
    await box.advance(56)
    assert_shares(spent)


async def test_idle_time_earns_no_share(queue, box):
    ran = []

    @queue.task(rate=Rate(1))
    async def work() -> None:
        ran.append(current_job().group)

    await queue.set_weight(2, group="busy")
    await queue.enqueue(work(), group="idle")
    await queue.enqueue_many((work() for _ in range(200)), group="busy")
    await box.advance(100)
    await queue.enqueue_many((work() for _ in range(100)), group="idle")
    await box.advance(30)
    assert ran[-30:].count("idle") in (10, 11)


@pytest.mark.parametrize("what", [{"group": "a"}, {"all": True}])
async def test_a_pause_holds_a_group_or_everything(queue, box, call, what):
    await box.run()
    early = await queue.enqueue(call("a"), group="a")
    await queue.pause(**what)
    await queue.enqueue_many([call("a")], group="a")
    await queue.enqueue(call("b"), group="b")
    await box.advance(60)
    await drain(queue)
    assert call.ran == ({"b": 1} if "group" in what else {})
    assert "is paused" in (await early.info()).reason
    assert "is paused" in (await summaries(queue))[0]
    await queue.resume(**what)
    await box.run()
    assert call.ran == {"a": 2, "b": 1}


async def test_a_paused_groups_workflow_does_not_go_on(queue):
    go = Signal("go")

    @queue.workflow
    async def waiter() -> None:
        await current_job().wait(go)

    async with queue.worker():
        job = await queue.enqueue(waiter(), group="a")
        await until(job.history)
        await queue.pause(group="a")
        await job.send(go)
        await reaches(job, "ready")
        await queue.resume(group="a")
        await result(job)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda q: q.set_limit("apj", Rate(1)), "are: api, seats"),
        (lambda q: q.set_limit("api", Concurrency(1)), "is a Rate"),
        (lambda q: q.set_limit("seats", Rate(1)), "is a Concurrency"),
        (lambda q: q.set_limit("seats", Concurrency(1), key="a"), "has no key"),
        (lambda q: q.set_limit("api", 5), "a Rate, a Concurrency or None"),
        (lambda q: q.set_weight(0, group="a"), "above 0"),
        (lambda q: q.set_weight(float("nan"), group="a"), "above 0"),
        (lambda q: q.set_weight(2), "either task= or group="),
        (lambda q: q.throttle(group="a", rate=Rate(1, key="x")), "no key"),
        (lambda q: q.throttle(group="a", rate=Rate(1), concurrency=0), "1 or more"),
        (lambda q: q.pause(), "takes one of"),
        (lambda q: q.pause("call", group="a"), "takes one of"),
        (lambda q: q.pause(schedule="nope"), "no schedule 'nope'"),
    ],
)
async def test_a_bad_setting_changes_nothing(queue, call, hold, change, words):
    with pytest.raises(UsageError, match=words):
        await change(queue)
    assert await summaries(queue) == []


@pytest.mark.parametrize("second", [Rate.every(3600, burst=5), Rate.every(1800, burst=50)])
async def test_setting_a_limit_again_refills_nothing(queue, box, call, second):
    await queue.enqueue_many(call("used") for _ in range(50))
    await box.run()
    await queue.set_limit("api", Rate.every(3600, burst=5))
    await queue.set_limit("api", Rate.every(3600, burst=40), key="unused")
    await box.advance(60)
    await queue.set_limit("api", second)
    await queue.set_limit("api", Rate.every(3600, burst=50), key="unused")
    await queue.enqueue_many(call("unused") for _ in range(50))
    await box.run()
    assert call.ran == {"used": 5, "unused": 5}


async def test_a_light_flows_lone_jobs_never_wait_for_a_heavy_backlog(queue, box):
    ran = []

    @queue.task(rate=Rate(1))
    async def work() -> None:
        ran.append(current_job().group)

    await queue.set_weight(100, group="heavy")
    await queue.enqueue_many((work() for _ in range(100)), group="heavy")
    for _ in range(4):
        await queue.enqueue(work(), group="light")
        await box.advance(3)
    assert ran.count("light") == 4


async def test_until_empty_does_not_wait_out_a_paused_groups_retry(queue, box):
    job = await queue.enqueue(queue.task(name="flaky", backoff=3600)(lambda: 1 / 0)(), group="a")
    await box.run()
    await queue.pause(group="a")
    await drain(queue)
    assert await state(job) == "scheduled"


async def test_a_paused_groups_jobs_do_not_count_as_waiting_long(queue, box, call):
    await queue.pause(group="a")
    await queue.enqueue(call("a"), group="a")
    await box.advance(60)
    assert [task.oldest_wait for task in (await queue.overview()).tasks] == [None]
