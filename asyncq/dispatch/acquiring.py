"""Spending a rate's permit outside any job."""

from typing import NamedTuple

from asyncq.tables import rates, settings
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.limits import FINE, Limit
from asyncq.values.times import MILLISECOND
from asyncq.values.token_bucket import amount, needed

BOOK_AHEAD = 20 * MILLISECOND


class Answer(NamedTuple):
    got: bool
    wait: int  # until the permit may be used, or until it is worth asking again


async def acquire(work: UnitOfWork, limit: Limit, gate: str, cost: float, book: bool) -> Answer:
    """With `book`, permits that open shortly are taken now.

    That is for a caller who has already lost a race for this rate, which workers with a backlog
    would otherwise win every time. Cheap jobs never leave a large cost's permits in the bucket.
    """
    limit = await settings.resize(work, limit, gate)
    bucket = await rates.read_bucket(work, gate, limit, work.now)
    wait = max(bucket.opens_at(limit, cost) - work.now, 0)
    horizon = BOOK_AHEAD + (needed(limit, cost) // FINE if cost > 1 else 0)
    if wait > (horizon if book else 0):
        return Answer(False, wait)
    spent = bucket.spend(limit, work.now + wait, amount(limit, cost))
    await rates.write_buckets(work, {gate: spent._replace(written_at=work.now)})
    return Answer(True, wait)
