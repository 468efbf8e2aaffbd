"""How full each limit is."""

from collections.abc import Mapping

from asyncq.limits import Limit
from asyncq.overview import LimitUse
from asyncq.scheduling.rates import read_buckets
from asyncq.store.interface import Reader
from asyncq.times import SECOND

_KEYS = "FROM asyncq_rates WHERE gate >= $1 AND gate < $2"
_OPENS_AT = "CASE WHEN held_until > full_at - $3 THEN held_until ELSE full_at - $3 END"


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
        past_prefix = prefix[:-1] + chr(ord(prefix[-1]) + 1)
        params = (prefix, past_prefix, (limit.size - 1) * limit.interval)
        fullest = f"SELECT gate {_KEYS} ORDER BY {_OPENS_AT} DESC LIMIT 1"
        gate = await reader.value(fullest, *params) or gate
        closed = f"SELECT count(*) {_KEYS} AND {_OPENS_AT} > $4"
        full_keys = await reader.value(closed, *params, now)
    bucket = (await read_buckets(reader, {gate: limit}, now))[gate]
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
