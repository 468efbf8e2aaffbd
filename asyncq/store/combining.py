"""Making one PostgreSQL statement of several writes, which is cheaper to send and to run."""

import re
from functools import lru_cache


@lru_cache(2048)
def tables_in(sql: str) -> tuple[str, ...]:
    return tuple(re.findall(r"asyncq_\w+", sql))


@lru_cache(2048)
def tables_written(sql: str) -> tuple[str, ...]:
    return tuple(re.findall(r"(?:INSERT INTO|UPDATE|DELETE FROM) (asyncq_\w+)", sql))


@lru_cache(2048)
def combine(writes: tuple[tuple[str, int], ...], select: str = "") -> str:
    """Each write comes with its number of parameters. They cannot see each other's changes."""
    parts: list[str] = []
    offset = 0
    for sql, count in writes:
        pieces = re.split(r"(?<=\$)(\d+)", sql)
        pieces[1::2] = [str(int(n) + offset) for n in pieces[1::2]]
        parts.append("".join(pieces))
        offset += count
    last = f"SELECT {select}" if select else parts.pop()
    listed = ", ".join(f"w{n} AS ({part})" for n, part in enumerate(parts))
    return f"WITH {listed} {last}" if parts else last
