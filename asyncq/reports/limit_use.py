"""How full each limit is."""

from collections.abc import Mapping

from asyncq.store.interface import Reader
from asyncq.tables import rates
from asyncq.values.limits import Limit
from asyncq.values.overview import LimitUse
from asyncq.values.times import SECOND


async def limit_uses(
    reader: Reader, limits: list[Limit], held: Mapping[str, int], now: int
) -> list[LimitUse]:
    """`held` tells how many running jobs are in each concurrency gate."""
    return [
        await _rate(reader, limit, now) if limit.interval else _concurrency(limit, held)
        for limit in limits
    ]


def _concurrency(limit: Limit, held: Mapping[str, int]) -> LimitUse:
    use = LimitUse(
        label=limit.label, kind="concurrency", size=limit.size, used=held.get(limit.id, 0)
    )
    if limit.key_id is None:
        return use
    prefix = limit.gate("")
    by_key = {gate[len(prefix) :]: n for gate, n in held.items() if gate.startswith(prefix)}
    keyed = {
        "used": max(by_key.values(), default=0),
        "fullest_key": max(by_key, key=by_key.__getitem__, default=None),
        "full_keys": sum(n >= limit.size for n in by_key.values()),
    }
    return use.model_copy(update=keyed)


async def _rate(reader: Reader, limit: Limit, now: int) -> LimitUse:
    gate, full_keys = limit.id, None
    prefix = limit.gate("")
    if limit.key_id is not None:
        fullest, full_keys = await rates.survey_keys(reader, limit, now)
        gate = fullest or gate
    bucket = await rates.read_bucket(reader, gate, limit, now)
    used = max(limit.size - bucket.permits(limit, now), 0)
    wait = bucket.opens_at(limit) - now
    return LimitUse(
        label=limit.label,
        kind="rate",
        size=limit.size,
        used=used,
        opens_in=wait / SECOND if wait > 0 else None,
        fullest_key=gate[len(prefix) :] if used and gate != limit.id else None,
        full_keys=full_keys,
    )
