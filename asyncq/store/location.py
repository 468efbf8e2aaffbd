"""From what a user writes to where the store is."""

import os
import re
from typing import NamedTuple

from asyncq.errors import UsageError, bad_option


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
    if separator and family in ("postgres", "postgresql"):
        return Location(False, f"postgresql://{rest}", f"postgresql://{_hide_password(rest)}")
    if separator and family == "sqlite" and rest.startswith("/"):
        text = rest[1:]
    elif separator or re.match(r"(postgres(ql)?|sqlite):|host=|dbname=", text):
        shown = f"{scheme}://{_hide_password(rest)}" if separator else re.split("[:=]", text)[0]
        raise UsageError(
            f"The store URL {shown!r} is not understood; "
            "give a path, sqlite:///path or postgresql://user:password@host/database."
        )
    if text in ("", ":memory:") or "\0" in text:
        raise UsageError(
            f"The store must be a file, not {text!r}; in tests, use asyncq.testing.sandbox."
        )
    path = os.path.abspath(os.path.expanduser(text))
    return Location(True, path, path)


def _hide_password(rest: str) -> str:
    rest = re.sub(r"([?&]\w*password=)[^&]*", r"\1***", rest)
    credentials, at, place = rest.rpartition("@")
    return f"{credentials.partition(':')[0]}{at}{place}"
