"""Connection options, gathered as libpq gathers them: from the URL, a service, the environment."""

import configparser
import os
from urllib.parse import unquote, unquote_plus

from asyncpg import ClientConfigurationError

from asyncq.store.location import Location
from asyncq.store.postgres.hosts import split_host
from asyncq.values.errors import StoreError

type Options = dict[str, str]

# libpq's options, each with the variable that stands in for it.
_VARIABLES = {
    name: f"PG{name.replace('_', '').upper()}"
    for name in (
        *("host", "hostaddr", "port", "user", "password", "passfile", "service"),
        *("sslmode", "requiressl", "sslnegotiation", "sslsni", "sslcertmode", "sslcert", "sslkey"),
        *("sslrootcert", "sslcrl", "sslcrldir", "ssl_min_protocol_version"),
        *("ssl_max_protocol_version", "channel_binding", "require_auth", "requirepeer"),
        *("gssencmode", "gsslib", "krbsrvname", "min_protocol_version", "target_session_attrs"),
    )
} | {"dbname": "PGDATABASE"}
_LIBPQ_OPTIONS = {*_VARIABLES, "sslpassword"}

_CHECK_CERTIFICATE = (
    "end the URL's options with sslmode=verify-full&sslrootcert=system, which checks the server's "
    "certificate instead (if your provider has its own CA, give that file in place of system)"
)
# What asyncpg cannot enforce: the values that ask nothing of it, and what to do about the others.
_UNSUPPORTED = {
    "channel_binding": (("disable", "prefer"), _CHECK_CERTIFICATE),
    "gssencmode": (("disable", "prefer"), _CHECK_CERTIFICATE),
    "require_auth": ((), _CHECK_CERTIFICATE),
    "requirepeer": ((), "let the permissions of the socket's folder keep other users out"),
    "sslcertmode": (("allow",), "name the certificate to send in sslcert"),
    "sslcrldir": ((), "join the revocation lists into one file, named in sslcrl"),
    "sslsni": (("1",), "name the host by its address, which TLS does not announce"),
    "hostaddr": ((), "give the address as the host"),
    "min_protocol_version": (("3.0",), "let the server accept protocol 3.0"),
}
# Other drivers' options. asyncpg would pass them on to the server, which refuses them.
# With client_encoding it would obey, and fail on text outside that encoding.
_IGNORED = (
    *("connect_timeout", "keepalives", "pgbouncer", "supa", "client_encoding"),
    *("prepared_statement_cache_size", "statement_cache_size", "connection_limit", "pool_timeout"),
)
_OTHER_NAMES = {"database": "dbname", "schema": "search_path", "currentSchema": "search_path"}
_OTHER_SSL_MODES = {"true": "require", "no-verify": "require", "false": "disable"}


def gather_options(location: Location) -> Options:
    """The options under libpq's names. Any other name is a setting for the server."""
    given = _from_url(location.address)
    environment = {name: value for name, var in _VARIABLES.items() if (value := os.getenv(var))}
    service = given.get("service") or environment.get("service")
    options = {"application_name": "asyncq"}
    for source in (environment, _from_service(service) if service else {}, given):
        options |= _with_sslmode(source)
    options.pop("service", None)
    for name, (harmless, advice) in _UNSUPPORTED.items():
        if (value := options.pop(name, None)) and value not in harmless:
            raise StoreError(
                f"The store {location.name} cannot be used (asyncq cannot enforce {name}={value}); "
                f"take it out of the URL, the service file or ${_VARIABLES[name]}, and {advice}."
            )
    return options


def _from_url(url: str) -> Options:
    address, _, query = url.removeprefix("postgresql://").partition("?")
    credentials, _, place = address.rpartition("@")
    user, _, password = credentials.partition(":")
    servers, _, dbname = place.partition("/")
    hosts, ports = zip(*map(split_host, servers.split(",")), strict=True)
    parts = {"user": user, "password": password, "dbname": dbname, "host": ",".join(hosts)}
    parts["port"] = ",".join(ports) if any(ports) else ""
    return {name: unquote(value) for name, value in parts.items() if value} | _from_query(query)


def _from_query(query: str) -> Options:
    options: Options = {}
    for pair in query.split("&"):
        key, _, text = pair.partition("=")
        name = _OTHER_NAMES.get(unquote(key), unquote(key))
        # To libpq, + is itself. In a server setting it is how urlencode() writes a space.
        literal = name in _LIBPQ_OPTIONS or name == "application_name" or "%20" in text
        value = unquote(text) if literal else unquote_plus(text)
        if value and not name.startswith(_IGNORED):
            repeated = name == "host" and name in options  # SQLAlchemy's way to name several
            options[name] = f"{options[name]},{value}" if repeated else value
    return options


def _from_service(service: str) -> Options:
    """asyncpg reads this file too, but passes over the options that it does not know."""
    path = os.getenv("PGSERVICEFILE") or os.path.expanduser("~/.pg_service.conf")
    services = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        services.read(path)
    except configparser.Error:  # its text quotes the line, which may hold a password
        raise ClientConfigurationError(f"the service file {path} is malformed") from None
    if service not in services:
        raise ClientConfigurationError(f"the service {service!r} is not in {path}")
    entries = services[service].items()
    return {name: value for name, value in entries if name in _LIBPQ_OPTIONS and value}


def _with_sslmode(source: Options) -> Options:
    """Other ways to ask for TLS become sslmode, and never weaken one that is given."""
    options = dict(source)
    ssl, required = options.pop("ssl", None), options.pop("requiressl", "0") != "0"
    if mode := options.get("sslmode") or ssl or ("require" if required else None):
        options["sslmode"] = _OTHER_SSL_MODES.get(mode, mode)
    return options
