"""A job's place among its dependencies."""

from asyncq.store.interface import Reader


async def parents(reader: Reader, job: int, limit: int) -> list[int]:
    sql = "SELECT parent FROM asyncq_edges WHERE child = $1 ORDER BY parent LIMIT $2"
    return await reader.column(sql, job, limit)


async def children(reader: Reader, job: int, limit: int) -> list[int]:
    sql = "SELECT child FROM asyncq_edges WHERE parent = $1 ORDER BY child LIMIT $2"
    return await reader.column(sql, job, limit)
