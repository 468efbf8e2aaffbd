"""What has been set at run time, as operators see it."""

from collections.abc import Container

from asyncq.store.interface import Reader
from asyncq.tables import settings
from asyncq.tables.settings import SettingRow
from asyncq.values.overview import Setting
from asyncq.values.settings import EVERYTHING, Size, describe


async def newest(reader: Reader, in_force: Container[str], limit: int) -> tuple[list[Setting], int]:
    """With the number of the rest. Sizes of limits that no code has any more are left out."""
    rows = await settings.read_newest(reader, limit)
    rest = await settings.count(reader) - limit if len(rows) == limit else 0
    enforced = [
        r
        for r in rows
        if not r.name.startswith("limit:") or r.subject.partition("\x1f")[0] in in_force
    ]
    return list(map(_setting, enforced)), rest


def _setting(row: SettingRow) -> Setting:
    kind, subject = row.name.partition(":")[0], row.subject
    if kind == "limit":
        limit_id, has_key, key = subject.partition("\x1f")
        what, _, name = limit_id.partition(":")
        text = Size(*row.value).text
        summary = f"the {what} {name!r}{f' for key {key!r}' * bool(has_key)} is set to {text}"
        return Setting(
            kind="limit", limit=name, key=key if has_key else None, value=text, summary=summary
        )
    whose = {} if subject == EVERYTHING else {"group" if subject[0] == "g" else "task": subject[1:]}
    if kind == "pause":
        return Setting(kind="pause", value=True, summary=f"{describe(subject)} is paused", **whose)
    if kind == "weight":
        summary = f"{describe(subject)} has weight {row.value:g}"
        return Setting(kind="weight", value=row.value, summary=summary, **whose)
    text = Size(*row.value).text
    return Setting(
        kind="throttle", value=text, summary=f"{describe(subject)} is throttled to {text}", **whose
    )
