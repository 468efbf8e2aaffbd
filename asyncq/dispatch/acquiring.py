"""Spending a rate's permit outside any job."""

from typing import NamedTuple

from asyncq.tables import rates
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.limits import Limit
from asyncq.values.times import MILLISECOND

BOOK_AHEAD = 20 * MILLISECOND


class Answer(NamedTuple):
    got: bool
    wait: int  # until the permit may be used, or until it is worth asking again


async def acquire(work: UnitOfWork, limit: Limit, gate: str, book: bool) -> Answer:
    """With `book`, a permit that opens shortly is taken now.

    That is for a caller who has already lost a race for this rate, which workers with a backlog
    would otherwise win every time.
    """
    bucket = await rates.read_bucket(work, gate, limit, work.now)
    wait = max(bucket.opens_at(limit) - work.now, 0)
    if wait > (BOOK_AHEAD if book else 0):
        return Answer(False, wait)
    spent = bucket.spend(limit, work.now + wait)._replace(written_at=work.now)
    await rates.write_buckets(work, {gate: spent})
    return Answer(True, wait)
