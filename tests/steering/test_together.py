"""Features that meet, in cases that the reference model has found."""

import pytest

from tests.support.waiting import states


@pytest.fixture
def plain(queue):
    return queue.task(name="plain")(lambda: None)


async def test_a_retry_by_filter_reaches_an_expired_job_below_a_skipped_one(queue, box, plain):
    first = await queue.enqueue(plain(), delay=60, group="a")
    between = await queue.enqueue(plain(), after=first)
    last = await queue.enqueue(plain(), after=between, expires=1, group="a")
    await box.advance(1)
    await first.cancel()
    assert await states(first, between, last) == ["cancelled", "skipped", "expired"]
    assert await queue.retry(group="a") == 2
    await box.advance(60)
    assert await states(first, between, last) == ["succeeded"] * 3
