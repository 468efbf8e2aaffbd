"""Hints that tell a worker what to read for the workflows that it has in memory.

Any other workflow needs none, since a worker that takes it up reads all that there is.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from asyncq.store.interface import Reader
from asyncq.tables import bulk
from asyncq.tables.unit_of_work import UnitOfWork

_FROM = "FROM asyncq_mail WHERE worker = $1 AND id > $2"


class News(NamedTuple):
    """A step has ended, or the record at `seq` has its answer. With neither, a signal has come."""

    workflow: int
    step: int | None = None
    seq: int | None = None


async def post(work: UnitOfWork, addressed: Sequence[tuple[int, News]]) -> None:
    rows = [(worker, work.next_revision(), *news) for worker, news in addressed]
    await bulk.insert_rows(work, "asyncq_mail", "worker id workflow step seq", rows)
    work.has_posted_mail = work.raw.is_read_without_lock = True
    work.announce("work", work.raw.sender)


async def read(reader: Reader, worker: int, cursor: int) -> tuple[list[News], int]:
    """What has come since `cursor`, and the new cursor."""
    rows = await reader.fetch(f"SELECT id, workflow, step, seq {_FROM} ORDER BY id", worker, cursor)
    return [News(*news) for _, *news in rows], rows[-1][0] if rows else cursor


async def find_unread(work: UnitOfWork, worker: int, cursors: Mapping[int, int]) -> set[int]:
    """Those of the workflows that have mail past their cursors."""
    sql = f"SELECT workflow, id {_FROM} AND workflow = ANY($3)"
    rows = await work.fetch_bulk(sql, worker, min(cursors.values()), list(cursors))
    return {workflow for workflow, number in rows if number > cursors[workflow]}


async def discard(work: UnitOfWork, worker: int, up_to: int) -> None:
    await work.write("DELETE FROM asyncq_mail WHERE worker = $1 AND id <= $2", worker, up_to)
