"""Recurring jobs."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from asyncq import AsyncqError, Queue, Snooze, UsageError
from asyncq.testing import sandbox
from tests.support.handlers import Runs, about
from tests.support.stores import sqlite_only
from tests.support.tasks import echo
from tests.support.waiting import until

MIDNIGHT = datetime(2030, 1, 1, tzinfo=UTC)
HOUR = 3600


@pytest.fixture
async def box(queue, url):
    async with sandbox(queue, now=MIDNIGHT + timedelta(seconds=30), url=url) as box:
        yield box


def gaps(times):
    return [later - earlier for earlier, later in pairwise(times)]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({}, "cron"),
        ({"cron": "* * * * *", "every": 5}, "every"),
        ({"cron": "61 * * * *"}, "61"),
        ({"every": 0}, "every"),
        ({"cron": "* * * * *", "timezone": "Mars/Olympus"}, "Mars/Olympus"),
    ],
)
def test_a_bad_schedule_is_refused_at_once(options, named):
    queue = Queue()
    queue.include(echo)
    with pytest.raises(UsageError, match=named):
        queue.schedule(echo(), **options)


def test_two_schedules_cannot_share_a_name():
    queue = Queue()
    queue.include(echo)
    queue.schedule(echo(1), every=1, name="tick")
    with pytest.raises(AsyncqError, match="tick"):
        queue.schedule(echo(2), every=2, name="tick")


async def test_a_new_schedule_first_fires_at_its_next_tick(queue, box, runs):
    work = runs.task()
    queue.schedule(work("utc"), cron="0 * * * *", name="utc")
    queue.schedule(work("india"), cron="0 6 * * *", timezone="Asia/Kolkata", name="india")
    await box.advance(2 * HOUR)
    assert runs.labels == ["india", "utc", "utc"]
    assert runs.times() == about([HOUR / 2 - 30, HOUR - 30, 2 * HOUR - 30])


@pytest.mark.parametrize("every", [60, timedelta(minutes=1)])
async def test_every_fires_evenly(queue, box, runs, every):
    queue.schedule(runs.task()(), every=every)
    await box.advance(301)
    assert 0 < runs.times()[0] <= 60.01
    assert gaps(runs.times()) == about([60] * 4)


async def test_no_tick_fires_while_the_last_job_is_unfinished(queue, box, runs):
    work = runs.task()
    queue.schedule(work(), cron="* * * * *")
    await queue.pause(work)
    await box.advance(600)
    assert await queue.count() == 1
    await queue.cancel(task=work)
    await queue.resume(work)
    await box.advance(60)
    assert 1 <= len(runs.starts) <= 2


@pytest.mark.parametrize("timing", [{"cron": "* * * * *"}, {"every": 60}], ids=["cron", "every"])
@pytest.mark.parametrize(("days", "catch_ups"), [(3, 1), (-3, 0)], ids=["downtime", "clock back"])
async def test_a_schedule_resumes_with_no_burst_and_no_stall(queue, url, timing, days, catch_ups):
    start = MIDNIGHT + timedelta(seconds=30)
    async with sandbox(queue, now=start, url=url) as box:
        runs = Runs(queue, box)
        queue.schedule(runs.task()(), **timing)
        await box.advance(61)
    runs.starts.clear()
    async with sandbox(queue, now=start + timedelta(days=days), url=url) as runs.box:
        await runs.box.run()
        assert len(runs.starts) == catch_ups
        await runs.box.advance(181)
    assert len(runs.starts) == catch_ups + 3


@pytest.mark.parametrize("zone", ["America/New_York", "Europe/Berlin"])
@pytest.mark.parametrize("change", ["spring", "autumn"])
async def test_clock_changes(queue, url, zone, change):
    month, day = {
        ("America/New_York", "spring"): (3, 10),
        ("America/New_York", "autumn"): (11, 3),
        ("Europe/Berlin", "spring"): (3, 31),
        ("Europe/Berlin", "autumn"): (10, 27),
    }[zone, change]
    start = datetime(2030, month, day, 0, 10, tzinfo=ZoneInfo(zone)).astimezone(UTC)
    async with sandbox(queue, now=start, url=url) as box:
        runs = Runs(queue, box)
        for name, cron in [("1", "30 1 * * *"), ("2", "30 2 * * *"), ("hourly", "0 * * * *")]:
            queue.schedule(runs.task(name)(), cron=cron, timezone=zone)
        await box.advance(28 * HOUR)

    def local(task):
        moments = (start + timedelta(seconds=round(time)) for time in runs.times(task))
        return [f"{moment.astimezone(ZoneInfo(zone)):%H:%M}" for moment in moments]

    assert local("1") == ["01:30", "01:30"]
    on_the_day, next_day = local("2")
    assert "03:00" <= on_the_day <= "04:00" if change == "spring" else on_the_day == "02:30"
    assert next_day == "02:30"
    assert gaps(runs.times("1"))[0] >= 22 * HOUR <= gaps(runs.times("2"))[0]
    assert gaps(runs.times("hourly")) == about([HOUR] * 27)


async def test_several_workers_fire_one_job_a_tick(new_queue):
    a, b, c = queues = [new_queue() for _ in range(3)]
    for queue in queues:
        queue.include(echo)
        queue.schedule(echo(), every=0.2)

    async def fired_six():
        return await a.count(state="succeeded") >= 6

    async with a.worker(), b.worker(), c.worker():
        await until(fired_six)
    created = sorted(info.created_at for info in await a.jobs())
    # A late tick may fall close to the next, so the count is checked over the whole span.
    assert len(created) <= (created[-1] - created[0]).total_seconds() / 0.2 + 2


@sqlite_only
async def test_a_schedule_is_the_same_whatever_the_order_of_a_set(new_queue):
    async def tidy(folders: set[int]) -> None: ...

    queue = new_queue()
    task = queue.task(tidy)
    queue.schedule(task({0, 8}), every=60)
    with pytest.raises(UsageError, match="twice"):
        queue.schedule(task({8, 0}), every=60)


async def test_a_tick_brings_forward_a_job_that_is_backing_off(queue, box, runs):
    queue.schedule(runs.task(failures=1, backoff=3600)(), every=60)
    await box.advance(200)
    first, second, third = runs.times()[:3]
    assert second - first == third - second == pytest.approx(60, abs=0.01)


async def test_a_tick_leaves_a_snooze_alone(queue, box, runs):
    @queue.task
    async def poll() -> None:
        runs.note("poll")
        raise Snooze(3600)

    queue.schedule(poll(), every=60)
    await box.advance(600)
    assert runs.labels == ["poll"]
