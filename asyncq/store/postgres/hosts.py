"""Finding the right server among the hosts that a URL names."""

import asyncio
import errno
import re
import ssl
from collections.abc import Awaitable, Callable
from typing import NamedTuple

import asyncpg

type Connection = asyncpg.Connection[asyncpg.Record]

_HEAD_START = 0.5  # seconds for which a host is tried before the next one is tried beside it
_ROLE = "SELECT pg_is_in_recovery(), current_setting('transaction_read_only') = 'on'"
# The values of target_session_attrs, as tests of whether a server is a standby, and read-only.
_FITS: dict[str, Callable[[bool, bool], bool]] = {
    "any": lambda standby, read_only: True,
    "read-write": lambda standby, read_only: not read_only,
    "read-only": lambda standby, read_only: read_only,
    "primary": lambda standby, read_only: not standby,
    "standby": lambda standby, read_only: standby,
    "prefer-standby": lambda standby, read_only: standby,
}


class Host(NamedTuple):
    name: str | None  # None leaves it to asyncpg's default
    port: int | None


type Dial = Callable[[Host], Awaitable[Connection]]

_last_chosen: dict[tuple[tuple[Host, ...], str], Host] = {}


def split_host(text: str) -> tuple[str, str]:
    """A name and its port, which may be empty. A folder or a bare IPv6 address has none."""
    found = re.fullmatch(r"\[(.*)\](?::(.*))?|([^/:]*):([^:]*)", text)
    return (found[1] or found[3] or "", found[2] or found[4] or "") if found else (text, "")


def list_hosts(names: str, ports: str) -> tuple[Host, ...]:
    entries, numbers = [split_host(name) for name in names.split(",")], ports.split(",")
    if len(numbers) not in (1, len(entries)):
        raise asyncpg.ClientConfigurationError(f"{len(numbers)} ports for {len(entries)} hosts")
    hosts = []
    for place, (name, own_port) in enumerate(entries):
        port = own_port or numbers[place % len(numbers)]
        hosts.append(Host(name or None, int(port) if port else None))
    return tuple(dict.fromkeys(hosts))


async def choose_host(hosts: tuple[Host, ...], wanted: str | None, dial: Dial) -> Connection:
    """Connect to a host that is as `wanted`: by default, the writable one among several."""
    wanted = wanted or ("read-write" if len(hosts) > 1 else "any")
    if wanted not in _FITS:
        raise asyncpg.ClientConfigurationError(
            f"target_session_attrs must be one of {', '.join(_FITS)}"
        )
    if len(hosts) == 1 and wanted in ("any", "prefer-standby"):
        return await dial(hosts[0])
    last = _last_chosen.get((hosts, wanted))
    in_order = sorted(hosts, key=lambda host: host != last)

    async def dial_if_fit(host: Host) -> Connection:
        connection = await dial(host)
        if wanted != "prefer-standby" or host != last:  # a mere preference stays where it settled
            await _require(connection, wanted)
        return connection

    try:
        chosen, connection = await _race(in_order, dial_if_fit)
    except Exception:
        if wanted != "prefer-standby":
            raise
        chosen, connection = await _race(in_order, dial)
    _last_chosen[hosts, wanted] = chosen
    return connection


async def _require(connection: Connection, wanted: str) -> None:
    try:
        # asyncpg's own check trusts what was announced at login, which a pooler repeats from an
        # earlier server. Outside a transaction, a pooler may switch sessions within one query.
        await connection.execute("BEGIN", timeout=5)
        [role] = await connection.fetch(_ROLE, timeout=5)
        await connection.execute("COMMIT", timeout=5)
        if not _FITS[wanted](*role):
            raise asyncpg.TargetServerAttributeNotMatched(f"none of its hosts is {wanted}")
    except BaseException:
        connection.terminate()
        raise


async def _race(hosts: list[Host], dial: Dial) -> tuple[Host, Connection]:
    """The first host to give a connection. A silent one holds up the others only briefly."""
    untried = list(hosts)
    dialling: dict[asyncio.Future[Connection], Host] = {}
    errors: dict[Host, BaseException] = {}

    def start(host: Host) -> None:
        dialling[asyncio.ensure_future(dial(host))] = host

    try:
        while len(errors) < len(hosts):
            if untried:
                start(untried.pop(0))
            done, _ = await asyncio.wait(
                dialling, timeout=_HEAD_START, return_when=asyncio.FIRST_COMPLETED
            )
            for attempt in [attempt for attempt in dialling if attempt in done]:
                host = dialling.pop(attempt)
                if (error := attempt.exception()) is None:
                    return host, attempt.result()
                errors[host] = error
            if not done:  # while one is silent, another may come back or be promoted
                for host, error in errors.items():
                    if _rank(error) <= _DOWN and host not in dialling.values():
                        start(host)
        raise max((errors[host] for host in hosts), key=_rank)
    finally:
        for attempt in dialling:
            attempt.cancel()
            attempt.add_done_callback(_discard)


def _discard(attempt: asyncio.Future[Connection]) -> None:
    if not attempt.cancelled() and attempt.exception() is None:
        attempt.result().terminate()


_UNFIT, _DOWN, _UNREACHABLE, _REJECTED = range(4)


def _rank(error: BaseException) -> int:
    """Which failure speaks for all the hosts.

    A worker keeps its jobs while the server is down, so a host that is down must not hide one
    that is out of reach: that may be the new primary, where others are taking the jobs over.
    """
    if isinstance(error, asyncpg.TargetServerAttributeNotMatched):
        return _UNFIT
    if _is_down(error):
        return _DOWN
    if isinstance(error, OSError) and not isinstance(error, ssl.SSLError):
        return _UNREACHABLE
    return _REJECTED


def _is_down(error: BaseException) -> bool:
    restarting = (asyncpg.CannotConnectNowError, asyncpg.ConnectionDoesNotExistError)
    return (
        isinstance(error, (ConnectionError, FileNotFoundError, *restarting))
        # asyncio reports a name with several addresses in one plain OSError.
        or f"[Errno {errno.ECONNREFUSED}]" in str(error)
    )
