"""Inserts and updates of many rows in one statement.

Rows come as columns. A list varies by row; any other value holds for them all. A list whose
items are equal is sent once, which is most of what makes a batch of plain jobs cheap.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, Protocol

from asyncq.store.interface import Transaction

_MOST_ROWS = 5_000
_MOST_CHARACTERS = 4_000_000
_LARGE = ("args", "result", "error", "traceback", "submission", "entries", "text")

type Columns = Mapping[str, Any]


class Writer(Protocol):
    """A transaction, or a unit of work."""

    async def write(self, sql: str, *params: Any) -> None: ...


async def insert(tx: Writer, table: str, columns: Columns, on_conflict: str = "") -> None:
    for names, types, values in _chunks(columns):
        await tx.write(_insert_sql(table, names, types, on_conflict), *values)


async def insert_rows(
    tx: Writer, table: str, names: str, rows: Sequence[Sequence[Any]], on_conflict: str = ""
) -> None:
    """As `insert`, for rows of the columns that `names` lists."""
    if len(rows) == 1:
        await tx.write(_insert_one_sql(table, names, on_conflict), *rows[0])
    else:
        await insert(tx, table, by_column(names, rows), on_conflict)


async def update(tx: Transaction, table: str, columns: Columns, condition: str = "TRUE") -> int:
    """Set columns of the rows whose `id` is the first column. All should meet `condition`."""
    changed = 0
    for names, types, values in _chunks(columns):
        sql = _update_sql(table, names, types, condition)
        changed += await tx.execute(sql, *values, expect=len(values[0]) if types[0] else 1)
    return changed


async def update_later(tx: Writer, table: str, columns: Columns) -> None:
    for names, types, values in _chunks(columns):
        await tx.write(_update_sql(table, names, types, "TRUE"), *values)


def same(indexed: str, value: str) -> str:
    """A join condition that PostgreSQL can meet only by probing the index, never by a scan."""
    return f"{indexed} BETWEEN {value} AND {value}"


def by_column(names: str, rows: Any) -> dict[str, list[Any]]:
    """Turn rows into the columns that `names` lists."""
    return dict(zip(names.split(), map(list, zip(*rows, strict=True)), strict=False))


def _chunks(
    columns: Columns,
) -> Iterator[tuple[tuple[str, ...], tuple[str, ...], list[Any]]]:
    values = list(columns.values())
    lists = [n for n, value in enumerate(values) if type(value) is list]
    count = len(values[lists[0]]) if lists else bool(values)
    if count > _MOST_ROWS or (count > 1 and _characters(columns) > _MOST_CHARACTERS):
        step = min(_MOST_ROWS, (count + 1) // 2)
        for start in range(0, count, step):
            yield from _chunks(
                {k: v[start : start + step] if type(v) is list else v for k, v in columns.items()}
            )
    elif count:
        types = [""] * len(values)
        for n in lists:
            items = values[n]
            first = items[0]
            if count == 1 or (n != lists[0] and items[-1] == first and items.count(first) == count):
                values[n] = first
            else:
                sample = first if first is not None else next(i for i in items if i is not None)
                types[n] = "text" if isinstance(sample, str) else "bigint"
        yield tuple(columns), tuple(types), values


def _characters(columns: Columns) -> int:
    large = (columns[name] for name in _LARGE if type(columns.get(name)) is list)
    return sum(sum(map(len, filter(None, items))) for items in large)


def _sources(names: tuple[str, ...], types: tuple[str, ...]) -> tuple[list[str], str]:
    """Where each column's value comes from, and the table of those that vary."""
    numbered = list(enumerate(zip(names, types, strict=True), 1))
    sources = [f"v.{name}" if kind else f"${n}" for n, (name, kind) in numbered]
    arrays = ", ".join(f"${n}::{kind}[]" for n, (_, kind) in numbered if kind)
    varying = ", ".join(name for _, (name, kind) in numbered if kind)
    return sources, f"unnest({arrays}) AS v({varying})" if arrays else ""


@lru_cache(1024)
def _insert_sql(table: str, names: tuple[str, ...], types: tuple[str, ...], conflict: str) -> str:
    sources, varying = _sources(names, types)
    listed = ", ".join(sources)
    # SQLite needs the WHERE to tell an upsert's ON from a join's.
    rows = f"SELECT {listed} FROM {varying} WHERE TRUE" if varying else f"VALUES ({listed})"
    clause = f" ON CONFLICT {conflict}" if conflict else ""
    return f"INSERT INTO {table} ({', '.join(names)}) {rows}{clause}"


@lru_cache(1024)
def _insert_one_sql(table: str, names: str, conflict: str) -> str:
    listed = tuple(names.split())
    return _insert_sql(table, listed, ("",) * len(listed), conflict)


@lru_cache(1024)
def _update_sql(table: str, names: tuple[str, ...], types: tuple[str, ...], condition: str) -> str:
    sources, varying = _sources(names, types)
    changes = ", ".join(f"{name} = {to}" for name, to in zip(names[1:], sources[1:], strict=True))
    if any(types[1:]):
        rows = f"FROM {varying} WHERE {same(f'{table}.id', 'v.id')}"
    else:
        rows = "WHERE id = ANY($1)" if types[0] else "WHERE id = $1"
    return f"UPDATE {table} SET {changes} {rows} AND {condition}"


def replacing(key: str, names: str) -> str:
    """What `on_conflict` takes to overwrite the columns that `names` lists, apart from `key`."""
    changes = (f"{name} = excluded.{name}" for name in names.split() if name != key)
    return f"({key}) DO UPDATE SET {', '.join(changes)}"
