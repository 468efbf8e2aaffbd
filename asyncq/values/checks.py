"""The stated limits on sizes, and the checks that options share."""

import math
from contextlib import suppress
from numbers import Integral
from typing import Any
lazy import hashlib
lazy from uuid import UUID

from asyncq.values.errors import UsageError, bad_option

MAX_PAYLOAD_BYTES = 16 * 1024 * 1024
MAX_DEPTH = 100
MAX_NAME = 1024
MAX_ERROR_BYTES = 64 * 1024
MAX_INTEGER = 2**63 - 1


def check_name(what: str, value: Any) -> str:
    """Check a name, group or session id. Messages omit the value: it may be a credential."""
    if not isinstance(value, str):
        fix = " Pass str(value)." if isinstance(value, int | UUID) else ""
        raise UsageError(f"{what} must be a string, not {type(value).__name__}.{fix}")
    if not value:
        raise UsageError(f"{what} must not be empty.")
    if len(value) > MAX_NAME:
        raise UsageError(f"{what} has {len(value):,} characters; the limit is {MAX_NAME:,}.")
    if not value.isprintable() and storable(value) != value:
        raise UsageError(f"{what} must not contain NUL or a lone surrogate.")
    return str.__str__(value)  # the plain text of a str subclass, such as an enum member


def check_integer(what: str, value: Any, least: int = -MAX_INTEGER) -> int:
    whole = isinstance(value, int | Integral) and not isinstance(value, bool)
    if not whole or not least <= int(value) <= MAX_INTEGER:
        floor = "" if least == -MAX_INTEGER else f", {least} or more"
        raise bad_option(what, f"a whole number of at most 64 bits{floor}", value)
    return int(value)


def real_number(value: Any) -> float:
    """Any kind of number as a float, such as NumPy's. Anything else is NaN, and so in no range."""
    if not isinstance(value, bool):
        with suppress(TypeError, ValueError, OverflowError):
            return math.fsum([value])  # unlike float(), it parses no text
    return math.nan


def storable(text: str, limit: int = MAX_ERROR_BYTES) -> str:
    """Text that both stores accept: NUL and lone surrogates escaped, cut at `limit` bytes."""
    data = text[:limit].replace("\0", "\\x00").encode(errors="backslashreplace")
    return data[:limit].decode(errors="ignore")


def printable(text: object, *, lines: bool = False) -> str:
    """Text with what a terminal could act on spelt out as escapes. `lines` keeps its newlines."""
    plain = str(text)
    if (plain.replace("\n", "") if lines else plain).isprintable():
        return plain
    kept = "\n\t" if lines else ""
    return "".join(c if c.isprintable() or c in kept else repr(c)[1:-1] for c in plain)


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()


def shorten(text: str, most: int) -> str:
    """A stand-in for `text` that is as unique as it is, and short enough for an index."""
    return text if len(text) <= most else f"{text[: most - 32]}…{digest(text)}"
