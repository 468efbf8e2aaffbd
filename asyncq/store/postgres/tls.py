"""The TLS options that asyncpg cannot be given as they are."""

import os
import ssl

from asyncpg import ClientConfigurationError

from asyncq.store.postgres.options import Options


def check_files(options: Options) -> None:
    """asyncpg's error would name no file, and look like a Unix socket that is gone."""
    mode = options.get("sslmode", "prefer")
    if options.get("sslrootcert") == "system":
        names = ["sslcert", "sslkey", "sslcrl"]
    elif mode in ("allow", "prefer"):
        names = ["sslcert", "sslkey"]
    else:
        names = [] if mode == "disable" else ["sslcert", "sslkey", "sslcrl", "sslrootcert"]
    for name in names:
        if name in options and not os.path.exists(options[name]):
            raise ClientConfigurationError(f"the file given as {name} does not exist")


def system_context(options: Options) -> ssl.SSLContext:
    """For sslrootcert=system. Given a context, asyncpg applies no other TLS option to it."""
    if options.get("sslmode") == "disable":
        raise ClientConfigurationError("sslrootcert=system needs TLS, but sslmode is disable")
    # create_default_context() would refuse some certificates that libpq accepts.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_default_certs()
    context.set_alpn_protocols(["postgresql"])
    if certificate := options.get("sslcert") or _default_file("postgresql.crt"):
        key = options.get("sslkey") or _default_file("postgresql.key")
        context.load_cert_chain(certificate, key, options.get("sslpassword", ""))
    if revoked := options.get("sslcrl") or _default_file("root.crl"):
        context.load_verify_locations(revoked)
        context.verify_flags |= ssl.VERIFY_CRL_CHECK_CHAIN
    if version := options.get("ssl_min_protocol_version"):
        context.minimum_version = _tls_version(version)
    if version := options.get("ssl_max_protocol_version"):
        context.maximum_version = _tls_version(version)
    return context


def _default_file(name: str) -> str | None:
    path = os.path.expanduser(f"~/.postgresql/{name}")
    return path if os.path.exists(path) else None


def _tls_version(name: str) -> ssl.TLSVersion:
    try:
        return ssl.TLSVersion[name.replace(".", "_")]
    except KeyError:
        raise ClientConfigurationError(f"{name} is no version of TLS") from None
