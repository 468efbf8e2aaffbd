"""Copying every table to another store, in pages of bounded size."""

import dataclasses
from collections.abc import AsyncIterator, Callable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from asyncq.store import schema
from asyncq.store.interface import Meta, Reader
from asyncq.tables import bulk
from asyncq.tables.unit_of_work import UnitOfWork

_MOST_ROWS = 2_000
_MOST_CHARACTERS = 4_000_000

_COLUMNS = {
    "sqlite": "SELECT name, type = 'TEXT', pk FROM pragma_table_info($1) ORDER BY cid",
    "postgres": """
        SELECT attname, atttypid = 'text'::regtype, coalesce(array_position(conkey, attnum), 0)
        FROM pg_attribute LEFT JOIN pg_constraint ON conrelid = attrelid AND contype = 'p'
        WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped ORDER BY attnum
    """,
}


class Column(NamedTuple):
    name: str
    is_text: bool
    place_in_key: int  # from 1; 0 outside the primary key


async def find_table_with_rows(reader: Reader) -> str | None:
    for table in (*schema.TABLES, "asyncq_workers"):
        if await reader.value(f"SELECT 1 FROM {table} LIMIT 1"):
            return table
    return None


async def allow_idling(work: UnitOfWork) -> None:
    work.need_lock()
    if work.dialect == "postgres":  # each side waits while the other works
        await work.fetch("SET LOCAL idle_in_transaction_session_timeout = '10min'")


async def copy_tables(source: Reader, target: UnitOfWork, before_page: Callable[[], None]) -> int:
    """Tell how many jobs there were."""
    jobs = 0
    for table in schema.TABLES:
        async for page in pages(source, table):
            before_page()
            await bulk.insert(target.raw, table, page)
            jobs += len(page["id"]) if table == "asyncq_jobs" else 0
    return jobs


async def copy_meta(source: Reader, meta: Meta, target: UnitOfWork) -> None:
    """Ids of jobs that are long gone must not come up again either."""
    tx = target.raw
    for column in await columns_of(source, "asyncq_meta"):
        value = await source.value(f"SELECT {column.name} FROM asyncq_meta")
        await tx.write(f"UPDATE asyncq_meta SET {column.name} = $1", value)
    highest = meta.last_job
    if source.dialect == "postgres":
        drawn = await source.value("SELECT last_value FROM asyncq_job_ids WHERE is_called")
        highest = max(highest, (drawn or 0) + meta.id_offset)
    # The transaction writes its own view back.
    tx.meta = dataclasses.replace(meta, origin=tx.origin, id_offset=0, last_job=highest)
    if tx.dialect == "postgres" and highest:
        await tx.fetch("SELECT setval('asyncq_job_ids', $1)", highest)


async def columns_of(reader: Reader, table: str) -> list[Column]:
    return [Column(*row) for row in await reader.fetch(_COLUMNS[reader.dialect], table)]


async def pages(reader: Reader, table: str) -> AsyncIterator[bulk.Columns]:
    """All rows of a table that nobody is changing, as `bulk.insert` takes them.

    A table without a primary key needs an index on its first column, and no NULL there.
    """
    columns = await columns_of(reader, table)
    names = [column.name for column in columns]
    by_place = sorted(columns, key=lambda column: column.place_in_key)
    key = [column.name for column in by_place if column.place_in_key] or names[:1]
    listed = ", ".join(key)
    size = " + ".join(["0", *(f"coalesce(length({c.name}), 0)" for c in columns if c.is_text)])
    rest = "TRUE"
    last: Sequence[Any] = ()
    # Sizes first, because a row may hold ten bytes or ten million.
    while ahead := await reader.fetch(
        f"SELECT {size}, {listed} FROM {table} WHERE {rest} ORDER BY {listed} LIMIT {_MOST_ROWS}",
        *last,
    ):
        fitting = sum(total <= _MOST_CHARACTERS for total in accumulate(row[0] for row in ahead))
        end = ahead[max(fitting - 1, 0)][1:]
        page = f"{rest} AND ({listed}) <= ({_placeholders(len(last), len(key))})"
        sql = f"SELECT {', '.join(names)} FROM {table} WHERE {page} ORDER BY {listed}"
        yield bulk.by_column(" ".join(names), await reader.fetch(sql, *last, *end))
        rest, last = f"({listed}) > ({_placeholders(0, len(key))})", end


def _placeholders(after: int, count: int) -> str:
    return ", ".join(f"${after + n + 1}" for n in range(count))
