"""Running statements on a connection that is the application's own."""

import sys
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple

lazy from sqlalchemy import text

from asyncq.values.errors import UsageError


class Borrowed(NamedTuple):
    dialect: str
    run: Callable[..., Awaitable[Sequence[Any]]]
    driver: Any


def _is(thing: object, module: str, *classes: str) -> bool:
    """An isinstance() that imports nothing: whoever has such an object has imported its module."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(thing, tuple(getattr(loaded, c) for c in classes))


async def borrow(connection: Any) -> Borrowed:
    if _is(connection, "sqlalchemy.ext.asyncio", "AsyncSession", "async_scoped_session"):
        connection = await connection.connection()

    async def on_aiosqlite(sql: str, *params: Any) -> Sequence[Any]:
        async with connection.cursor() as cursor:
            cursor.row_factory = None
            await cursor.execute(sql.replace("$", "?"), params)
            return list(await cursor.fetchall())

    async def on_sqlalchemy(sql: str, *params: Any) -> Sequence[Any]:
        named = {f"p{n}": value for n, value in enumerate(params, 1)}
        result = await connection.execute(text(sql.replace("$", ":p")), named)
        return list(result) if result.returns_rows else []

    if _is(connection, "aiosqlite", "Connection"):
        return Borrowed("sqlite", on_aiosqlite, connection)
    if _is(connection, "asyncpg", "Connection"):
        return Borrowed("postgresql", connection.fetch, connection)
    if _is(connection, "sqlalchemy.ext.asyncio", "AsyncConnection"):
        driver = (await connection.get_raw_connection()).driver_connection
        return Borrowed(connection.dialect.name, on_sqlalchemy, driver)
    raise UsageError(
        "connection= takes an aiosqlite or asyncpg connection, or SQLAlchemy's AsyncSession or "
        f"AsyncConnection, but got {type(connection).__module__}.{type(connection).__name__}."
    )
