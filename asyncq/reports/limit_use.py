"""How full each limit is."""

from collections.abc import Mapping

from asyncq.store.interface import Reader
from asyncq.tables import rates, settings
from asyncq.values.limits import Limit
from asyncq.values.overview import LimitUse
from asyncq.values.times import SECOND


async def limit_uses(
    reader: Reader, limits: list[Limit], held: Mapping[str, int], now: int
) -> list[LimitUse]:
    """`held` tells how many running jobs are in each concurrency gate."""
    return [
        await _rate(reader, limit, now)
        if limit.interval
        else await _concurrency(reader, limit, held)
        for limit in limits
    ]


async def _concurrency(reader: Reader, limit: Limit, held: Mapping[str, int]) -> LimitUse:
    use = LimitUse(
        label=limit.label, kind="concurrency", size=limit.size, used=held.get(limit.id, 0)
    )
    if limit.key_id is None:
        return use
    prefix = limit.gate("")
    by_key = {gate[len(prefix) :]: n for gate, n in held.items() if gate.startswith(prefix)}
    current = await settings.read_for_gates(reader, [(limit, limit.gate(key)) for key in by_key])
    sizes = {key: current.resized(limit, limit.gate(key)).size for key in by_key}
    fullest = max(by_key, key=lambda key: by_key[key] / sizes[key], default=None)
    keyed = {
        "size": limit.size if fullest is None else sizes[fullest],
        "used": 0 if fullest is None else by_key[fullest],
        "fullest_key": fullest,
        "full_keys": sum(n >= sizes[key] for key, n in by_key.items()),
    }
    return use.model_copy(update=keyed)


async def _rate(reader: Reader, limit: Limit, now: int) -> LimitUse:
    gate, full_keys = limit.id, None
    label, prefix = limit.label, limit.gate("")
    if limit.key_id is not None:
        fullest, full_keys = await rates.survey_keys(reader, limit, now)
        gate = fullest or gate
        limit = await settings.resize(reader, limit, gate)
    bucket = await rates.read_bucket(reader, gate, limit, now)
    used = max(limit.size - bucket.content(limit, now) // limit.step, 0)
    used = limit.size if now < bucket.held_until else used
    wait = bucket.opens_at(limit) - now
    return LimitUse(
        label=label,
        kind="rate",
        size=limit.size,
        used=used,
        opens_in=wait / SECOND if wait > 0 else None,
        fullest_key=gate[len(prefix) :] if used and gate != limit.id else None,
        full_keys=full_keys,
    )
