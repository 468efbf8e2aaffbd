"""Runs the rules' PostgreSQL-style statements on SQLite.

What differs is `$1` placeholders, `= ANY($1)`, `unnest($1::bigint[], …) AS v(…)`, `strpos`, and two
expressions that only PostgreSQL's indexes need (see `schema.py`). Lists travel as JSON. That keeps
a batch to one step of one statement, which matters because sqlite3 gives up the GIL at every step,
and a busy application takes 5 ms to hand it back.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic_core import to_json

_ANY = re.compile(r"= ANY\(\$(\d+)\)")
_HASHED = re.compile(r"hashtextextended\(([^,]+), 0\)")
_UNNEST = re.compile(r"unnest\(([^)]*)\) AS (\w+)\(([^)]*)\)")


class _Statement(NamedTuple):
    sql: str
    lists: tuple[int, ...]
    zipped: tuple[int, ...]
    as_object: bool


def translate(sql: str, params: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    sql, lists, zipped, as_object = _parse(sql)
    if not (lists or zipped):
        return sql, params
    values = list(params)
    for n in lists:
        values[n] = to_json(params[n]).decode()
    if zipped:
        rows = zip(*(params[n] for n in zipped), strict=True)
        for n in zipped:
            values[n] = 0
        values[max(zipped)] = to_json(dict(rows) if as_object else list(rows)).decode()
    return sql, values


@lru_cache(2048)
def _parse(sql: str) -> _Statement:
    lists = {int(n) - 1 for n in _ANY.findall(sql)}
    sql = _ANY.sub(r"IN (SELECT value FROM json_each($\1))", sql).replace("id + 0", "id")
    sql = sql.replace("strpos(", "instr(")
    sql = _HASHED.sub(r"\1", sql)
    zipped: tuple[int, ...] = ()
    as_object = False
    if unnest := _UNNEST.search(sql):
        numbers = [int(n) - 1 for n in re.findall(r"\$(\d+)", unnest[1])]
        names = unnest[3].split(", ")
        if len(names) == 1:
            lists.update(numbers)
            columns = f"value AS {names[0]}"
        elif len(names) == 2 and names[0] == "id":
            # An object keyed by id is read three times as fast as a list of pairs.
            zipped, as_object = tuple(numbers), True
            columns = f"CAST(key AS INTEGER) AS id, value AS {names[1]}"
        else:
            zipped = tuple(numbers)
            columns = ", ".join(
                f"json_extract(value, '$[{n}]') AS {c}" for n, c in enumerate(names)
            )
        table = f"(SELECT {columns} FROM json_each(${max(numbers) + 1})) AS {unnest[2]}"
        sql = sql.replace(unnest[0], table)
    return _Statement(re.sub(r"\$(?=\d)", "?", sql), tuple(lists), zipped, as_object)


def packed(sql: str, width: int) -> str:
    """A query that gives all rows of `sql` as one JSON value."""
    columns = ", ".join(f"c{n}" for n in range(width))
    return (
        f"WITH packed({columns}) AS ({sql}) "
        f"SELECT json_group_array(json_array({columns})) FROM packed"
    )
