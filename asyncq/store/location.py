"""From what a user writes to where the store is."""

import os
import re
from typing import NamedTuple
from urllib.parse import quote, unquote

from asyncq.values.errors import UsageError, bad_option

_HOST = r"(?:\[[\w:.%]+\]|[\w.%-]*)(?::\d{1,5})?"
# The credentials end at the first @ that a well-formed remainder follows, so a password may hold
# @, /, ? or # unencoded, and no part of it is taken for a host or a database.
_SERVER = re.compile(rf"(?:(.*?)@)??({_HOST}(?:,{_HOST})*(?:/[^@?]*)?)(?:\?(\w+=.*)?)?", re.DOTALL)
# What is meant for a server, and may hold a password, must never become the name of a file.
_NO_PATH = re.compile(
    r"(postgres(ql)?|sqlite)(\+\w+)?:|(host(addr)?|dbname|user|password|port) *=", re.I
)
_NO_SCHEME = re.compile(r"[^/:]+:.*@[^/]+(/|:\d)")
# What other tools read as more than a file's name. Taking either meaning could hide a store that
# was made under the other, so both are refused.
_SQLITE_URI = re.compile(r"file:|:memory:.", re.I)
_URL_SYNTAX = re.compile(r"\?|%[0-9a-f]{2}", re.I)
_SECRET = re.compile(r"password|secret|scram_", re.I)
_FORMS = "give a path, sqlite:///path or postgresql://user:password@host:port/database."


class Location(NamedTuple):
    is_file: bool
    address: str  # an absolute path, or a URL that may hold a password
    name: str  # for messages and logs

    def __repr__(self) -> str:
        return self.name


def locate(url: str | os.PathLike[str] | None) -> Location:
    if url is None:
        url = os.environ.get("ASYNCQ_URL") or "asyncq.db"
    if not isinstance(url, str | os.PathLike):
        raise bad_option("A store's URL", "a path or a string", type(url))
    text = os.fspath(url).strip()
    scheme, separator, rest = text.partition("://")
    family = scheme.partition("+")[0].lower()
    if separator and family in ("postgres", "postgresql") and (parts := _SERVER.fullmatch(rest)):
        return _on_server(*parts.groups(""))
    if separator and family == "sqlite" and rest.startswith("/"):
        text = rest[1:]
        if "cipher" in scheme.lower():
            raise UsageError(f"asyncq cannot encrypt an SQLite store; {_FORMS}")
        if _URL_SYNTAX.search(text):
            raise _more_than_a_path("options or percent escapes")
    elif separator or _NO_PATH.match(text) or _NO_SCHEME.match(text):
        # There is no telling where the password is in a malformed URL, so show only its scheme.
        start = f" {scheme}://..." if separator and re.fullmatch(r"[\w+:'\"]+", scheme) else ""
        raise UsageError(f"The store URL{start} is not understood; {_FORMS}")
    if isinstance(url, str) and _SQLITE_URI.match(text):
        raise _more_than_a_path("the form of an SQLite URI")
    if text in ("", ":memory:") or "\0" in text:
        raise UsageError(
            f"The store must be a file, not {text!r}; in tests, use asyncq.testing.sandbox."
        )
    path = os.path.abspath(os.path.expanduser(text))
    return Location(True, path, path)


def _more_than_a_path(what: str) -> UsageError:
    return UsageError(
        f"The store URL has {what}, which asyncq does not read; give only the file, as in "
        "sqlite:///jobs.db. If your jobs are in a file whose name has all of that text, "
        "give its absolute path, without sqlite:///."
    )


def _on_server(credentials: str, place: str, query: str) -> Location:
    def url(who: str, options: list[str]) -> str:
        return f"postgresql://{who and f'{who}@'}{place}{'?' * bool(options)}{'&'.join(options)}"

    options = re.split(r"&(?=[\w%]+=)", query.rstrip("&")) if query else []
    harmless = [o for o in options if not _SECRET.search(unquote(o.partition("=")[0]))]
    address = url(quote(credentials, safe="%:"), [o.replace("&", "%26") for o in options])
    return Location(False, address, url(credentials.partition(":")[0], harmless))
