"""The rows of what operators have set at run time. Workers follow them by their version."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from asyncq.store.interface import Reader
from asyncq.tables import bulk
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.limits import Limit
from asyncq.values.settings import Settings, name_of, of_group

_COLUMNS = "name version subject value is_set at"
_SINCE = "SELECT version, name, value FROM asyncq_settings WHERE version > $1"
# Of a row that has a `grp`.
GROUP_IS_NOT_PAUSED = f"""(
    SELECT 1 FROM asyncq_settings s
    WHERE s.name = '{name_of("pause", of_group(""))}' || grp AND is_set = 1
) IS NULL"""
LAST_CHANGE = "coalesce((SELECT at FROM asyncq_settings ORDER BY version DESC LIMIT 1), 0)"


class SettingRow(NamedTuple):
    name: str
    subject: str
    value: Any
    is_set: bool  # one that was lifted stays for a while, for workers to learn of that


async def save(work: UnitOfWork, settings: Collection[SettingRow]) -> None:
    rows = []
    for name, subject, value, is_set in settings:
        text = to_json(value).decode()
        rows.append((name, work.next_revision(), subject, text, int(is_set), work.now))
    await bulk.insert_rows(
        work, "asyncq_settings", _COLUMNS, rows, bulk.replacing("name", _COLUMNS)
    )


async def read(reader: Reader, names: Collection[str]) -> Settings:
    sql = "SELECT name, value FROM asyncq_settings WHERE name = ANY($1) AND value <> 'null'"
    return Settings((name, from_json(text)) for name, text in await reader.fetch(sql, list(names)))


async def read_for_gates(reader: Reader, gates: Iterable[tuple[Limit, str]]) -> Settings:
    subjects = {subject for limit, gate in gates if limit.named for subject in (limit.id, gate)}
    return (
        await read(reader, [name_of("limit", each) for each in subjects])
        if subjects
        else Settings()
    )


async def resize(reader: Reader, limit: Limit, gate: str) -> Limit:
    """The limit as it holds at that gate."""
    return (await read_for_gates(reader, [(limit, gate)])).resized(limit, gate)


async def read_since(reader: Reader, version: int, limit: int) -> Sequence[tuple[int, str, str]]:
    """Each with its version, name and JSON. Fewer than `limit` are surely all that there are."""
    rows = [*await reader.peek(f"{_SINCE} ORDER BY version LIMIT $2", version, limit)]
    if len(rows) < limit and reader.dialect == "postgres":
        rows += await reader.fetch(f"{_SINCE} ORDER BY version", rows[-1][0] if rows else version)
    return rows


async def read_newest(reader: Reader, limit: int) -> list[SettingRow]:
    sql = "SELECT name, subject, value FROM asyncq_settings WHERE is_set = 1 ORDER BY version DESC"
    rows = await reader.fetch(f"{sql} LIMIT $1", limit)
    return [SettingRow(name, subject, from_json(text), True) for name, subject, text in rows]


async def count(reader: Reader) -> int:
    return int(await reader.value("SELECT count(*) FROM asyncq_settings WHERE is_set = 1"))
