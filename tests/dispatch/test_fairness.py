"""Who gets the next slot, and the next permit."""

from collections import Counter

import pytest

from asyncq import Rate
from asyncq.testing import sandbox
from tests.support.handlers import Runs


@pytest.fixture
async def box(queue, url):
    """With one slot, the order of starts is the order of turns."""
    async with sandbox(queue, url=url, concurrency=1) as box:
        yield box


def shares(labels):
    return sorted(Counter(labels).values())


@pytest.mark.parametrize("flow", ["task", "group"])
async def test_flows_take_turns(queue, box, runs, flow):
    shared = runs.task()
    for name in "abc":
        task, options = (runs.task(name), {}) if flow == "task" else (shared, {"group": name})
        await queue.enqueue_many((task(name) for _ in range(5)), **options)
    await box.run()
    assert [sorted(runs.labels[n : n + 3]) for n in range(0, 15, 3)] == [["a", "b", "c"]] * 5


async def test_a_flow_gains_nothing_by_splitting_its_work(queue, box, runs):
    for n in range(5):
        task = runs.task(f"task{n}")
        await queue.enqueue_many([task("split"), task("split")], group="split")
        await queue.enqueue(task("split"), group="split")
    await queue.enqueue_many((task("whole") for _ in range(15)), group="whole")
    await box.run()
    assert shares(runs.labels[:12]) == [6, 6]


async def test_streams_share_their_flow(queue, box, runs):
    work = runs.task()
    for batch in ("first", "second"):
        await queue.enqueue_many(work(batch) for _ in range(10))
    for _ in range(10):
        await queue.enqueue(work("single"))
    await box.run()
    assert shares(runs.labels[:9]) == [3, 3, 3]


async def test_a_late_flow_gets_its_turn_but_no_credit_for_the_past(queue, box, runs):
    work = runs.task()
    await queue.enqueue_many((work("early") for _ in range(20)), group="early")
    await box.run()
    for group in ("early", "late"):
        await queue.enqueue_many((work(group) for _ in range(10)), group=group)
    await box.run()
    assert shares(runs.labels[20:26]) == [3, 3]


async def test_priority_goes_first_then_the_oldest(queue, box, runs):
    work, urgent = runs.task(), runs.task("urgent", priority=5)
    await queue.enqueue(work("low"), priority=-1)
    await queue.enqueue_many(work(n) for n in range(3))
    await queue.enqueue_many([urgent("urgent"), urgent("urgent")], group="other")
    await queue.enqueue(work("top"), priority=9)
    await queue.enqueue(urgent("demoted"), priority=-2)
    await box.run()
    assert runs.labels == ["top", "urgent", "urgent", 0, 1, 2, "low", "demoted"]


async def test_a_free_slot_goes_to_the_flow_with_the_fewest_running(queue, gate):
    slow, quick = gate.task("slow"), gate.task("quick")
    await queue.enqueue_many(slow(n) for n in range(10))
    async with queue.worker(concurrency=4, grace=0):
        await gate.has_started(4)
        assert sorted(gate.running) == [0, 1, 2, 3]  # alone, a flow gets every slot
        await queue.enqueue_many(quick("quick") for _ in range(10))
        gate.open("quick", 0)
        await gate.has_started(15)
        assert gate.started[4:] == ["quick"] * 10 + [4]


async def test_held_jobs_take_no_slot_whatever_their_priority(queue, box, runs):
    work, paused = runs.task(), runs.task("paused")
    await queue.pause(paused)
    later = await queue.enqueue_many((work() for _ in range(3000)), delay=7 * 86400, priority=1)
    await queue.enqueue_many((work() for _ in range(50)), after=later[0], priority=1)
    await queue.enqueue_many((paused() for _ in range(50)), priority=1)
    await queue.enqueue(work("today"))
    await box.run()
    assert runs.labels == ["today"]


async def test_a_throttled_backlog_delays_no_other_task_and_keeps_its_order(queue, box, runs):
    mail, other = runs.task("mail", rate=Rate.every(2)), runs.task("other")
    await queue.enqueue_many(mail(n) for n in range(1500))
    await queue.enqueue(other("other"))
    await box.advance(9)
    assert runs.time_of("other") == 0
    assert [label for label in runs.labels if label != "other"] == [0, 1, 2, 3, 4]
    waiting = await queue.jobs(unfinished=True, limit=2000)
    assert [info.attempts for info in waiting] == [0] * 1495


@pytest.mark.parametrize("same_task", [True, False])
async def test_a_password_reset_goes_ahead_of_a_mailing(queue, box, runs, same_task):
    smtp = Rate.every(2, name="smtp")
    mail = runs.task("mail", rate=smtp)
    reset = mail if same_task else runs.task("reset", rate=smtp)
    await queue.enqueue_many(mail(n) for n in range(1500))
    await box.advance(5)
    await queue.enqueue(reset("reset"))
    await box.advance(4)
    assert "reset" in runs.labels[3:5]


async def test_permits_go_round_the_groups(queue, url):
    async with sandbox(queue, url=url) as box:
        runs = Runs(queue, box)
        work = runs.task(rate=Rate(1))
        for group in "abc":
            await queue.enqueue_many((work(group) for _ in range(10)), group=group)
        await box.advance(8.5)
    assert shares(runs.labels) == [3, 3, 3]


async def test_permits_go_round_whatever_a_flow_has_running(queue, gate):
    api = Rate(50, name="api")
    slow, quick = gate.task("slow", rate=api), gate.task("quick", rate=api)
    await queue.enqueue_many([slow("slow") for _ in range(10)] + [quick(0) for _ in range(30)])
    gate.open(0)
    async with queue.worker(concurrency=20, grace=0):
        await gate.has_started(12)
    assert 5 <= gate.started[:12].count("slow") <= 7


async def test_a_job_with_two_rates_is_not_starved_by_jobs_with_one(queue, box, runs):
    a, b = Rate.every(2, name="a"), Rate.every(2, name="b")
    only_a, only_b = runs.task("a", rate=a), runs.task("b", rate=b)
    both = runs.task("both", rate=[a, b])
    await queue.enqueue_many(only_a() for _ in range(50))
    await box.advance(1)  # out of step, the two rates are never open at the same moment
    await queue.enqueue_many(only_b() for _ in range(50))
    await box.run()
    await queue.enqueue_many(both() for _ in range(50))
    await box.advance(40)
    assert min(len(runs.times(task)) for task in ("a", "b", "both")) >= 5


async def test_a_job_that_waits_long_for_one_rate_does_not_close_its_other(queue, box, runs):
    fast = Rate(1, name="fast")
    both = runs.task("both", rate=[fast, Rate.every(3600)])
    one = runs.task("one", rate=fast)
    await queue.enqueue_many([both(), both(), *(one() for _ in range(30))])
    await box.advance(20.5)
    assert len(runs.times("both")) == 1 and len(runs.times("one")) >= 18
