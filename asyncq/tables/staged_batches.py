"""The pages of a large enqueue, from their upload to their admission.

A batch has a row from when it is published. A page keeps its parents from being deleted by edges,
whose child is the page's id, negated.
"""

import secrets
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pydantic_core import from_json, to_json

from asyncq.tables import bulk
from asyncq.tables.unit_of_work import UnitOfWork

_MOST_PAGES = 2**22
_COLUMNS = "id next_page end_page last_job revision at"
_SELECT = "SELECT id, next_page, end_page, last_job, revision FROM asyncq_batches"
LAST_ACTIVE = "SELECT min(at) FROM asyncq_batches"
# Of a row `t` of asyncq_batch_pages, and of one of asyncq_edges.
HAS_NO_BATCH = (
    "NOT EXISTS (SELECT 1 FROM asyncq_batches b WHERE t.id >= b.id AND t.id < b.end_page)"
)
IS_FOR_NO_PAGE = "child < 0 AND NOT EXISTS (SELECT 1 FROM asyncq_batch_pages WHERE id = -t.child)"


class Batch(NamedTuple):
    id: int  # that of its first page; the others follow
    next_page: int
    end_page: int
    last_job: int = 0  # of the page before
    revision: int = 0  # its twins' arguments are as old as its publication, and follow this one


def new_id() -> int:
    return (1 + secrets.randbits(39)) * _MOST_PAGES


async def add_page(work: UnitOfWork, page: int, text: str) -> None:
    row = {"id": page, "at": work.now, "submission": text}
    await bulk.insert(work, "asyncq_batch_pages", row)


def keep_parents(work: UnitOfWork, page: int, parents: Iterable[int]) -> None:
    work.new_edges += [(parent, -page, 1) for parent in parents]


async def has_all_pages(work: UnitOfWork, batch: Batch) -> bool:
    sql = "SELECT count(*) FROM asyncq_batch_pages WHERE id >= $1 AND id < $2"
    return bool(await work.value(sql, batch.id, batch.end_page) == batch.end_page - batch.id)


async def save(work: UnitOfWork, batch: Batch) -> None:
    if batch.next_page == batch.end_page:
        await work.write("DELETE FROM asyncq_batches WHERE id = $1", batch.id)
    else:
        row, renew = (*batch, work.now), bulk.replacing("id", _COLUMNS)
        await bulk.insert_rows(work, "asyncq_batches", _COLUMNS, [row], renew)


async def find(work: UnitOfWork, batch: int) -> Batch | None:
    return next(map(Batch._make, await work.fetch(f"{_SELECT} WHERE id = $1", batch)), None)


async def find_least_active(work: UnitOfWork) -> Batch | None:
    return next(map(Batch._make, await work.fetch(f"{_SELECT} ORDER BY at, id LIMIT 1")), None)


async def read_page(work: UnitOfWork, page: int) -> str:
    return str(await work.value("SELECT submission FROM asyncq_batch_pages WHERE id = $1", page))


async def leave_ids(work: UnitOfWork, page: int, ids: Sequence[int]) -> None:
    """For the batch's caller, who may be only slow."""
    sql = "UPDATE asyncq_batch_pages SET submission = $2, at = $3 WHERE id = $1"
    await work.write(sql, page, to_json(list(ids)).decode(), work.now)
    await work.write("DELETE FROM asyncq_edges WHERE child = $1", -page)


async def read_ids(work: UnitOfWork, page: int) -> Sequence[int] | None:
    text = await work.value("SELECT submission FROM asyncq_batch_pages WHERE id = $1", page)
    return text and from_json(text)  # type: ignore[no-any-return]


async def remove_pages(work: UnitOfWork, pages: range) -> None:
    await work.write("DELETE FROM asyncq_batch_pages WHERE id = ANY($1)", list(pages))
    await work.write("DELETE FROM asyncq_edges WHERE child = ANY($1)", [-page for page in pages])
