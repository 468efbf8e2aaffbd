"""Rows in the inbox that cannot be admitted, and stores that `connection=` must not write to."""

import pytest

from asyncq import StoreError
from tests.support.stores import driver_transaction, query
from tests.support.tasks import echo
from tests.support.waiting import result

DAMAGE = {
    "no JSON": "'{not json'",
    "another shape": "'[1, 2, 3]'",
    "a wrong type": """replace(submission, '"echo",0', '"echo","high"')""",
    "a huge number": f"""replace(submission, '"echo",0', '"echo",{2**70}')""",
    "NUL": r"""replace(submission, '"echo"', '"e\u0000"')""",
}


@pytest.mark.parametrize("damage", DAMAGE)
async def test_an_unreadable_row_fails_only_its_own_job(queue, url, damage):
    queue.include(echo)
    await queue.count()
    async with driver_transaction(url, True) as connection:
        bad = await queue.enqueue(echo("bad"), connection=connection)
        good = await queue.enqueue(echo("good"), connection=connection)
    await query(url, f"UPDATE asyncq_inbox SET submission = {DAMAGE[damage]} WHERE id = {bad.id}")
    async with queue.worker():
        assert await result(good) == "good"
    info = await bad.info()
    assert info.state == "failed" and "cannot be read" in info.error


async def test_a_store_of_a_newer_format_is_refused(queue, url):
    await queue.enqueue(echo())
    await query(url, "UPDATE asyncq_meta SET format = format + 1")
    async with driver_transaction(url, True) as connection:
        with pytest.raises(StoreError, match="newer asyncq"):
            await queue.enqueue(echo(), connection=connection)
    assert await query(url, "SELECT id FROM asyncq_inbox") == []
