"""Schedules that are set, paused and run at run time."""

from datetime import UTC, datetime

import pytest

from asyncq import UsageError, current_job
from asyncq.testing import sandbox
from tests.support.waiting import drain, results, until


@pytest.fixture
async def box(queue, url):
    async with sandbox(queue, datetime(2030, 1, 1, tzinfo=UTC), url=url) as box:
        yield box


@pytest.fixture
def digest(queue):
    @queue.task
    async def digest(user: str) -> None:
        job = current_job()
        digest.ran.append((user, job.group, f"{job.now:%d %H:%M}"))

    digest.ran = []
    return digest


async def test_a_stored_schedule_fires_until_it_is_deleted(queue, box, digest):
    await box.run()
    await queue.set_schedule(
        "ann", digest("ann"), cron="0 8 * * *", timezone="Asia/Tokyo", group="acme"
    )
    [listed] = await queue.schedules()
    assert (listed.args, listed.group, listed.next_at.hour) == ({"user": "ann"}, "acme", 23)
    await box.advance(2 * 86400)
    assert await queue.delete_schedule("ann") and not await queue.delete_schedule("ann")
    await box.advance(2 * 86400)
    assert digest.ran == [("ann", "acme", "01 23:00"), ("ann", "acme", "02 23:00")]


async def test_setting_it_again_keeps_the_next_tick_if_the_timing_is_the_same(queue, box, digest):
    for user, every in (("a", 600), ("b", 600), ("c", 660)):
        await queue.set_schedule("one", digest(user), every=every)
        await box.advance(360)
    await box.advance(360)
    assert digest.ran == [("b", None, "01 00:10"), ("c", None, "01 00:23")]


@pytest.mark.parametrize("stored", [True, False])
async def test_any_schedule_can_be_paused_and_run(queue, box, digest, stored):
    if stored:
        await queue.set_schedule("hourly", digest("a"), every=3600)
    else:
        queue.schedule(digest("a"), every=3600, name="hourly")
    await queue.pause(schedule="hourly")
    await box.advance(2.5 * 3600)
    [listed] = await queue.schedules()
    assert (listed.paused, listed.stored, listed.next_at) == (True, stored, None)
    assert await queue.run_schedule("hourly") == await queue.run_schedule("hourly")
    await queue.resume(schedule="hourly")
    await box.advance(3600)
    assert [at for *_, at in digest.ran] == ["01 02:30", "01 03:00"]


async def test_a_schedule_in_code_is_not_replaced(queue, new_queue, digest):
    queue.schedule(digest("a"), every=3600, name="hourly")
    async with queue.worker():
        for each in (queue, new_queue()):
            with pytest.raises(UsageError, match="defined in code"):
                await each.set_schedule("hourly", digest("b"), every=1)
            with pytest.raises(UsageError, match="defined in code"):
                await each.delete_schedule("hourly")
        await results(await new_queue().run_schedule("hourly"))
    assert [user for user, *_ in digest.ran] == ["a"]


async def test_workers_fire_each_tick_once_but_not_until_empty(queue, digest):
    await queue.pause(digest)
    for n in range(400):
        await queue.set_schedule(str(n), digest(str(n)), every=0.2)
    await drain(queue)
    assert await queue.count() == 0
    async with queue.worker(), queue.worker():

        async def all_have_fired():
            return all(each.last_job for each in await queue.schedules())

        await until(all_have_fired)
    assert await queue.count() == 400
