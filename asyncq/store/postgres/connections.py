"""Connecting to PostgreSQL with a URL as providers hand it out, and explaining its errors."""

from typing import Any, TypeAlias
from urllib.parse import parse_qsl, urlencode

import asyncpg

from asyncq.errors import StoreError, StoreUnavailable
from asyncq.store.location import Location

Connection: TypeAlias = "asyncpg.Connection[asyncpg.Record]"

# asyncpg would pass these on to the server, which refuses them.
_CLIENT_ONLY = (
    *("channel_binding", "connect_timeout", "gssencmode", "keepalives", "pgbouncer", "supa"),
    *("prepared_statement_cache_size", "statement_cache_size", "connection_limit", "pool_timeout"),
)
# Broken connections, rollbacks, too many connections, lock timeouts, and shutdowns.
_PASSING_STATES = ("08", "40", "53300", "55P03", "57", "25P03", "25006")
_SERVER_STOPPING = ("57P01", "57P02", "57P03")


async def connect(location: Location, **options: Any) -> Connection:
    address, _, query = location.address.partition("?")
    settings = {"application_name": "asyncq"}
    for name, value in parse_qsl(query):
        if name == "ssl":
            settings["sslmode"] = {"true": "require", "false": "disable"}.get(value, value)
        elif not name.startswith(_CLIENT_ONLY):
            settings[name] = value
    try:
        url = f"{address}?{urlencode(settings)}"
        connection: Connection = await asyncpg.connect(url, timeout=5, **options)
        return connection
    except ValueError as error:
        # A stray character in a password ends up in the message about some other part.
        cause = error if isinstance(error, asyncpg.ClientConfigurationError) else "it is malformed"
        raise StoreError(
            f"The URL of the store {location.name} is not valid ({cause}); "
            "check its options, and percent-encode any special characters in its password."
        ) from None


def explain(error: Exception, location: Location) -> StoreError | None:
    state = getattr(error, "sqlstate", None) or ""
    detail = str(error).split("\n")[0] or type(error).__name__
    if state == "55P03":
        return StoreUnavailable(f"The store {location.name} is locked by another transaction.")
    if state.startswith(_PASSING_STATES) or isinstance(
        error, OSError | asyncpg.InternalClientError | asyncpg.TargetServerAttributeNotMatched
    ):
        return StoreUnavailable(f"The store {location.name} cannot be reached ({detail}).")
    if type(error) is asyncpg.InterfaceError and "closed" in detail:
        return StoreUnavailable(f"The store {location.name} closed the connection.")
    if state:
        return StoreError(f"The store {location.name} refused: {detail}.")
    return None


def says_server_is_stopping(notice: object) -> bool:
    """Whether an error or a warning is the server's word that it is going down, or coming up."""
    states = (getattr(n, "sqlstate", None) for n in (notice, getattr(notice, "__cause__", None)))
    return any(state in _SERVER_STOPPING for state in states)


async def is_proxied(connection: Connection) -> bool:
    return bool(await _backend(connection) != connection.get_server_pid())


async def pools_transactions(location: Location) -> bool:
    """Whether a pooler lends the server's sessions out for one transaction at a time."""
    first = await connect(location, statement_cache_size=0)
    try:
        if not await is_proxied(first):
            return False
        backend = await _backend(first)
        second = await connect(location, statement_cache_size=0)
        try:
            await second.execute("BEGIN")  # takes the first one's session, if it was only lent
            if await second.fetchval("SELECT pg_backend_pid()") == backend:
                return True
            return await _backend(first) != backend
        finally:
            await second.close(timeout=1)
    finally:
        await first.close(timeout=1)


async def _backend(connection: Connection) -> int:
    async with connection.transaction():  # a pooler may switch sessions between parse and bind
        return int(await connection.fetchval("SELECT pg_backend_pid()"))
