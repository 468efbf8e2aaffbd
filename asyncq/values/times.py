"""Inside asyncq, instants and durations are whole microseconds. This converts at the edges."""

import math
from datetime import UTC, datetime, timedelta
from typing import Any

from asyncq.values.checks import real_number
from asyncq.values.errors import UsageError, bad_option

type Duration = float | timedelta

MILLISECOND = 1_000
SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
NEVER = 2**62

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_LONGEST_SECONDS = 1000 * 365 * 86400
LATEST = (datetime.max.replace(tzinfo=UTC) - _EPOCH) // _MICROSECOND


def duration(what: str, value: Any, *, positive: bool = False) -> int:
    seconds = value.total_seconds() if isinstance(value, timedelta) else real_number(value)
    if not 0 <= seconds <= _LONGEST_SECONDS or (positive and seconds == 0):
        floor = "above 0" if positive else "from 0"
        raise bad_option(what, f"seconds or a timedelta, {floor} and up to 1,000 years", value)
    return math.ceil(round(seconds * SECOND, 3))


def instant(what: str, value: Any) -> int:
    if not isinstance(value, datetime):
        raise bad_option(what, "a datetime with a time zone", value)
    if value.utcoffset() is None:
        raise UsageError(
            f"{what} needs a time zone, but got the naive {value}. "
            "Write datetime(..., tzinfo=UTC), or call .astimezone() on it."
        )
    return min((value - _EPOCH) // _MICROSECOND, LATEST)


def to_datetime(microseconds: int) -> datetime:
    return _EPOCH + microseconds * _MICROSECOND


def to_text(microseconds: int) -> str:
    return to_datetime(microseconds).strftime("%Y-%m-%d %H:%M:%S UTC")
