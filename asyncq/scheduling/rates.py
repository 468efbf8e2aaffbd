"""The stored state of rates, and what changes it outside a claim."""

from collections.abc import Mapping

from asyncq.limits import Bucket, Limit
from asyncq.store import bulk
from asyncq.store.interface import Reader, Transaction
from asyncq.times import MILLISECOND

_COLUMNS = "gate full_at held_until written_at spacing"
_READ = f"SELECT {_COLUMNS.replace(' ', ', ')} FROM asyncq_rates WHERE gate = ANY($1)"
_REPLACE = "(gate) DO UPDATE SET " + ", ".join(f"{c} = excluded.{c}" for c in _COLUMNS.split()[1:])
BOOK_AHEAD = 20 * MILLISECOND


async def read_buckets(reader: Reader, gates: Mapping[str, Limit], now: int) -> dict[str, Bucket]:
    buckets = dict.fromkeys(gates, Bucket())
    rewound = {}
    for gate, *stored in await reader.fetch_bulk(_READ, list(gates)) if gates else ():
        buckets[gate] = Bucket(*stored).under(gates[gate], now)
        if stored[2] > now:
            rewound[gate] = buckets[gate]
    if rewound and isinstance(reader, Transaction):
        await write_buckets(reader, rewound)  # or the wait would start afresh at every look
    return buckets


async def write_buckets(tx: Transaction, buckets: Mapping[str, Bucket]) -> None:
    rows = [(gate, *bucket) for gate, bucket in buckets.items()]
    await bulk.insert_rows(tx, "asyncq_rates", _COLUMNS, rows, _REPLACE)


async def hold(tx: Transaction, limit: Limit, gate: str, duration: int) -> None:
    bucket = (await read_buckets(tx, {gate: limit}, tx.now))[gate]
    await write_buckets(tx, {gate: bucket.hold(limit, tx.now, tx.now + duration)})


async def acquire(tx: Transaction, limit: Limit, gate: str, book: bool) -> tuple[bool, int]:
    """Try for a permit. Tell whether it was got, and how long it is until it may be used.

    With `book`, one that opens shortly is taken now. That is for a caller who has already lost
    a race for this rate, which workers with a backlog would otherwise win every time.
    """
    bucket = (await read_buckets(tx, {gate: limit}, tx.now))[gate]
    wait = max(bucket.opens_at(limit) - tx.now, 0)
    if wait > (BOOK_AHEAD if book else 0):
        return False, wait
    spent = bucket.spend(limit, tx.now + wait)._replace(written_at=tx.now)
    await write_buckets(tx, {gate: spent})
    return True, wait
