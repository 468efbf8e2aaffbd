"""The concurrency gates that workflows occupy for their whole lives, waits included."""

from collections import Counter
from collections.abc import Collection, Sequence

from asyncq.store.interface import Reader
from asyncq.tables import bulk
from asyncq.tables.unit_of_work import UnitOfWork

_COUNT = "SELECT gate, count(*) FROM asyncq_permits WHERE gate = ANY($1) GROUP BY gate"


async def take(work: UnitOfWork, gates_and_jobs: Sequence[tuple[str, int]]) -> None:
    await bulk.insert_rows(work, "asyncq_permits", "gate job", gates_and_jobs, "DO NOTHING")


async def release(work: UnitOfWork, jobs: list[int]) -> None:
    if await work.value("SELECT 1 FROM asyncq_permits WHERE job = ANY($1) LIMIT 1", jobs):
        await work.write("DELETE FROM asyncq_permits WHERE job = ANY($1)", jobs)
        work.has_freed_permits = True
        work.announce("work", work.raw.sender)


async def count(reader: Reader, gates: Collection[str]) -> Counter[str]:
    return Counter(dict(await reader.fetch_bulk(_COUNT, list(gates))))


async def estimate(reader: Reader, gates: Collection[str]) -> Counter[str]:
    """As `count`, where a stale answer does no harm."""
    return Counter(dict(await reader.peek(_COUNT, list(gates))))


async def count_fullest(reader: Reader) -> Counter[str]:
    sql = "SELECT gate, count(*) FROM asyncq_permits GROUP BY gate ORDER BY 2 DESC LIMIT 10000"
    return Counter(dict(await reader.fetch(sql)))


async def find_holders(reader: Reader, gates: Collection[str]) -> list[int]:
    return await reader.column("SELECT job FROM asyncq_permits WHERE gate = ANY($1)", list(gates))


async def are_any_held(reader: Reader) -> bool:
    return bool(await reader.value("SELECT 1 FROM asyncq_permits LIMIT 1"))
