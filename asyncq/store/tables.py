"""Reading whole tables in pages of bounded size, knowing only their names."""

from collections.abc import AsyncIterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from asyncq.store import bulk
from asyncq.store.interface import Reader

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
