"""Connecting to PostgreSQL with a URL as providers hand it out, and explaining its errors."""

import re
import ssl
from contextlib import AsyncExitStack
from typing import Any
from urllib.parse import urlencode

import asyncpg

from asyncq.store.location import Location
from asyncq.store.postgres import tls
from asyncq.store.postgres.hosts import Host, choose_host, list_hosts
from asyncq.store.postgres.options import gather_options
from asyncq.values.errors import StoreError, StoreUnavailable

type Connection = asyncpg.Connection[asyncpg.Record]

# With these the server ends a session, and frees its locks, 30 s after its machine falls silent.
KEEPALIVES = {
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "4",
    "tcp_user_timeout": "30000",
}

NO_ANSWER = 20.0  # seconds after which a silent connection counts as broken
_CONNECT_TIMEOUT = 5.0  # seconds, for each host

# Broken connections, rollbacks, too many connections, lock timeouts, and shutdowns.
_PASSING_STATES = ("08", "40", "53300", "55P03", "57", "25P03", "25006")
_CHECK_LOGIN = "check the user and the password in its URL"
_CHECK_DATABASE = "create the database, or correct its name in the URL"
_ADVICE_BY_STATE = {
    "28P01": _CHECK_LOGIN,
    "28000": f"{_CHECK_LOGIN}, and that the server allows this login",
    "3D000": _CHECK_DATABASE,
    "42501": "grant the role that privilege, or connect as the store's owner",
}
# PgBouncer gives all its errors one state, and a refusal of TLS has none.
_ADVICE_BY_TEXT = {
    "authentication failed|no such user": _CHECK_LOGIN,
    "no such database": _CHECK_DATABASE,
    "unsupported startup parameter": "set that option on the role, and take it out of the URL",
    "rejected SSL upgrade": "turn TLS on at the server, or change sslmode in the URL",
    "certificate verify failed": "check the host and sslrootcert in its URL",
    "PEM lib|KEY_VALUES_MISMATCH": "check sslcert, sslkey and sslpassword in its URL",
}


async def connect(location: Location, **options: Any) -> Connection:
    try:
        connection = await _connect(location, options)
    except ssl.SSLError:  # some are ValueErrors too
        raise
    except (ValueError, IndexError, OverflowError) as error:
        # Only asyncpg's own messages are known not to quote the URL.
        cause = str(error) if isinstance(error, asyncpg.ClientConfigurationError) else "malformed"
    else:
        _require_utf8(connection, location)
        return connection
    raise StoreError(
        f"The URL of the store {location.name} is not valid ({cause.splitlines()[0]}); "
        "check its host, port and options."
    )


async def _connect(location: Location, driver_options: dict[str, Any]) -> Connection:
    options = gather_options(location)
    hosts = list_hosts(options.pop("host", ""), options.pop("port", ""))
    wanted = options.pop("target_session_attrs", None)
    options["target_session_attrs"] = "any"  # or asyncpg would apply $PGTARGETSESSIONATTRS as well
    tls.check_files(options)
    context = tls.system_context(options) if options.get("sslrootcert") == "system" else None

    async def dial(host: Host) -> Connection:
        connection: Connection = await asyncpg.connect(
            f"postgresql://?{urlencode(options)}",
            host=host.name,
            port=host.port,
            ssl=context,
            timeout=_CONNECT_TIMEOUT,
            **driver_options,
        )
        return connection

    return await choose_host(hosts, wanted, dial)


def _require_utf8(connection: Connection, location: Location) -> None:
    """Other encodings refuse some text. SQL_ASCII counts bytes, so lookups by prefix miss jobs."""
    if (encoding := connection.get_settings().server_encoding) != "UTF8":
        connection.terminate()
        raise StoreError(
            f"The store {location.name} cannot be used (its database has the encoding {encoding}, "
            "and asyncq needs UTF8); make a new database with "
            "`createdb --encoding=UTF8 --locale=C --template=template0 NEW`, move any jobs there "
            "with `pg_dump --encoding=UTF8 OLD | psql NEW`, and name it in the URL."
        )


def explain(error: Exception, location: Location) -> StoreError | None:
    store, state = f"The store {location.name}", getattr(error, "sqlstate", None) or ""
    detail = str(error).split("\n")[0].rstrip(".") or type(error).__name__
    if state == "55P03":
        return StoreUnavailable(f"{store} is locked by another transaction.")
    # asyncpg's internal error is how it meets a server's last words between two queries.
    if type(error) is asyncpg.InternalClientError or (
        type(error) is asyncpg.InterfaceError and "closed" in detail
    ):
        return StoreUnavailable(f"{store} closed the connection.")
    out_of_reach = state.startswith(_PASSING_STATES) or isinstance(
        error, OSError | asyncpg.InternalClientError | asyncpg.TargetServerAttributeNotMatched
    )
    advice = _ADVICE_BY_STATE.get(state)
    if out_of_reach:
        advice = next((a for text, a in _ADVICE_BY_TEXT.items() if re.search(text, detail)), None)
    if advice:
        return StoreError(f"{store} cannot be used ({detail}); {advice}.")
    if out_of_reach:
        hint = "" if state else "; check that its server runs, and can be reached from here"
        return StoreUnavailable(f"{store} is unavailable ({detail}){hint}.")
    if state:
        return StoreError(f"{store} cannot be used ({detail}).")
    return None


async def is_proxied(connection: Connection) -> bool:
    return bool(await _backend(connection) != connection.get_server_pid())


async def pools_transactions(location: Location) -> bool:
    """Whether a pooler lends the server's sessions out for one transaction at a time."""
    async with AsyncExitStack() as stack:

        async def client() -> Connection:
            connection = await connect(location, statement_cache_size=0, command_timeout=5)
            stack.callback(connection.terminate)
            return connection

        first = await client()
        if not await is_proxied(first):
            return False
        backend, second = await _backend(first), await client()
        for _ in range(10):  # in a busy pool, one round can look like session mode by chance
            await second.execute("BEGIN")  # takes the first one's session, if it was only lent
            taken = await second.fetchval("SELECT pg_backend_pid()") == backend
            lent = taken or await _backend(first) != backend
            await second.execute("COMMIT")
            if lent:
                return True
        return False


async def _backend(connection: Connection) -> int:
    # A pooler may switch sessions between parse and bind.
    await connection.execute("BEGIN")
    backend = int(await connection.fetchval("SELECT pg_backend_pid()"))
    await connection.execute("COMMIT")
    return backend
