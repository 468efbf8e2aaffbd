"""The stored state of rates."""

from collections.abc import Mapping

from asyncq.store.interface import Reader
from asyncq.tables import bulk
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.limits import FINE, Limit
from asyncq.values.times import MILLISECOND
from asyncq.values.token_bucket import Bucket

_CHECKED = "gate full_at held_until written_at full_rest"
_COLUMNS = f"{_CHECKED} spacing spacing_rest burst"
_READ = f"SELECT {_COLUMNS.replace(' ', ', ')} FROM asyncq_rates WHERE gate = ANY($1)"
_REPLACE = bulk.replacing("gate", _COLUMNS)
_LATE = 10 * MILLISECOND
_UNSTORED = Bucket()
_CHANGED = f"""
    SELECT FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[])
        AS v({_CHECKED.replace(" ", ", ")})
    WHERE (
        SELECT (r.full_at, r.held_until, r.written_at, r.full_rest)
            <> (v.full_at, v.held_until, v.written_at, v.full_rest)
        FROM asyncq_rates r WHERE r.gate = v.gate
    )
"""
_KEYS = "FROM asyncq_rates WHERE gate >= $1 AND gate < $2"
_OPENS_AT = """
    CASE WHEN held_until > full_at - {0} THEN held_until ELSE full_at - {0} END
""".format("(coalesce(nullif(burst, 0), $3) - 1) * spacing")


async def read_buckets(reader: Reader, gates: Mapping[str, Limit], now: int) -> dict[str, Bucket]:
    rows = await reader.peek(_READ, list(gates)) if gates else ()
    stored = {
        gate: Bucket(full_at * FINE + full_rest, held_until, written_at, step * FINE + rest, size)
        for gate, full_at, held_until, written_at, full_rest, step, rest, size in rows
    }
    if isinstance(reader, UnitOfWork) and (tx := reader.optimistic):
        reader.stored_buckets |= dict.fromkeys(gates, _UNSTORED) | stored
        stored |= {gate: tx.own_rows[gate] for gate in tx.own_rows.keys() & gates.keys()}
    buckets = {gate: bucket.under(gates[gate], now) for gate, bucket in stored.items()}
    rewound = {gate: buckets[gate] for gate in stored if stored[gate].is_from_the_future(now)}
    if rewound and isinstance(reader, UnitOfWork):
        reader.need_lock()  # or it may be only this transaction's time that is old
        await write_buckets(reader, rewound)  # or the wait would start afresh at every look
    unused = {
        gate: _UNSTORED.under(limit, now) if limit.changes else _UNSTORED
        for gate, limit in gates.items()
        if gate not in buckets
    }
    return unused | buckets


async def write_buckets(work: UnitOfWork, buckets: Mapping[str, Bucket]) -> None:
    if not buckets:
        return
    if tx := work.optimistic:
        # Of all that it has read, only these must not have changed.
        if before := [_row(g, work.stored_buckets[g]) for g in buckets if g not in tx.own_rows]:
            tx.require_none(_CHANGED, *bulk.by_column(_CHECKED, before).values())
        tx.own_rows |= buckets
        # A start that came much later than it was booked would be too close to the next.
        tx.commit_within(max(_LATE, min(bucket.step for bucket in buckets.values()) // FINE // 20))
    rows = [_row(gate, bucket) for gate, bucket in buckets.items()]
    await bulk.insert_rows(work, "asyncq_rates", _COLUMNS, rows, _REPLACE)


def _row(gate: str, bucket: Bucket) -> tuple[object, ...]:
    full_at, held_until, written_at, step, size = bucket
    return gate, full_at // FINE, held_until, written_at, full_at % FINE, *divmod(step, FINE), size


async def read_bucket(reader: Reader, gate: str, limit: Limit, now: int) -> Bucket:
    return (await read_buckets(reader, {gate: limit}, now))[gate]


async def has_buckets(reader: Reader, limit_id: str) -> bool:
    sql = "SELECT 1 FROM asyncq_rates WHERE gate = $1 OR (gate > $2 AND gate < $3) LIMIT 1"
    return bool(await reader.value(sql, limit_id, f"{limit_id}\x1f", f"{limit_id}\x20"))


async def survey_keys(reader: Reader, limit: Limit, now: int) -> tuple[str | None, int]:
    """Of a rate with a key: the gate that opens last, and how many are closed."""
    prefix = limit.gate("")
    past_prefix = prefix[:-1] + chr(ord(prefix[-1]) + 1)
    params = (prefix, past_prefix, limit.size)
    fullest = await reader.value(f"SELECT gate {_KEYS} ORDER BY {_OPENS_AT} DESC LIMIT 1", *params)
    return fullest, await reader.value(
        f"SELECT count(*) {_KEYS} AND {_OPENS_AT} > $4", *params, now
    )
