"""Changing what operators set at run time: limits, throttles, weights and pauses."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from asyncq.tables import rates, settings, task_settings
from asyncq.tables.settings import SettingRow
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.tables.workers import give_notice
from asyncq.values.checks import shorten
from asyncq.values.errors import UsageError
from asyncq.values.limits import Limit
from asyncq.values.settings import Kind, Settings, Size, name_of


class Change(NamedTuple):
    kind: Kind
    subject: str
    value: Any  # None lifts it


class Resize(NamedTuple):
    """A change to a named limit of the code."""

    name: str
    key: str | None
    size: Size | None
    known: Sequence[Limit]  # to the caller's code


async def change(work: UnitOfWork, requests: list[Sequence[Change]]) -> list[None]:
    changes = [each for request in requests for each in request]
    sized = [name_of(kind, subject) for kind, subject, value in changes if isinstance(value, Size)]
    before = await settings.read(work, sized) if sized else Settings()
    rows = {}
    for kind, subject, value in changes:
        if isinstance(value, Size) and (old := before.get(kind, subject)):
            value = value.after(old[3], work.now, *old[:2])
        name = name_of(kind, subject)
        before.set(name, value)
        rows[name] = SettingRow(name, subject, value, value is not None)
    await settings.save(work, rows.values())
    give_notice(work)
    return [None] * len(requests)


async def resize(work: UnitOfWork, requests: list[Resize]) -> list[UsageError | None]:
    stored = await task_settings.read_limits(work)
    known = {limit.id: limit for limits in stored.values() for limit in limits if limit.named}
    found = [await _find_limits(work, request, known) for request in requests]
    targets = [
        (request.size, limit, limit.gate(request.key))
        for request, limits in zip(requests, found, strict=True)
        if not isinstance(limits, UsageError)
        for limit in limits
    ]
    names = {
        name_of("limit", subject) for _, limit, gate in targets for subject in (limit.id, gate)
    }
    current = await settings.read(work, names)
    rows = {}
    for size, limit, gate in targets:
        before = current.resized(limit, gate)  # a key takes over the changes for all keys so far
        value = (size or Size(0, 0, "")).after(before.changes, work.now, before.size, before.step)
        name = name_of("limit", gate)
        current.set(name, value)
        rows[name] = SettingRow(name, gate, value, size is not None)
    if rows:
        await settings.save(work, rows.values())
        give_notice(work)
    return [each if isinstance(each, UsageError) else None for each in found]


async def _find_limits(
    work: UnitOfWork, request: Resize, stored: dict[str, Limit]
) -> list[Limit] | UsageError:
    """A rate and a concurrency may have one name. Lifting takes both."""
    name, key, size, local = request
    rate_id, concurrency_id = (shorten(f"{kind}:{name}", 200) for kind in ("rate", "concurrency"))
    known = stored | {limit.id: limit for limit in local} if local else stored
    limits = [known[each] for each in (rate_id, concurrency_id) if each in known]
    if not limits and await rates.has_buckets(work, rate_id):  # only `acquire` uses it
        limits = [Limit(rate_id, "", 0, 1, key, True)]
    if not limits:
        names = sorted({limit_id.partition(":")[2] for limit_id in known})
        return UsageError(
            f"No rate or concurrency limit is named {name!r}. Those that this code and the "
            f"workers have are: {', '.join(names) or 'none'}."
        )
    if size and not (limits := [each for each in limits if bool(each.interval) == bool(size.step)]):
        is_it, not_it = ("Concurrency", "Rate") if size.step else ("Rate", "Concurrency")
        return UsageError(f"The limit {name!r} is a {is_it}, and cannot be set to a {not_it}.")
    if key is not None and not (limits := [each for each in limits if each.key_id]):
        return UsageError(f"The limit {name!r} has no key, so leave the key out.")
    return limits
