"""Obeying HTTP's Retry-After.

It lengthens the task's backoff. A snooze would spend no attempt, so a receiver that always asks
for a wait would keep the notice alive for ever.
"""

import re
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from asyncq.values.times import SECOND, Duration, duration

_LONGEST = 24 * 3600.0

# Set by a failing attempt. The worker then calls the backoff in that attempt's own context.
asked = ContextVar("asyncq_retry_after", default=0.0)


def obeying(backoff: Duration | Callable[[int], Duration]) -> Callable[[int], float]:
    """`backoff`, but never shorter than the receiver has asked for."""
    if not callable(backoff):
        duration("backoff", backoff)

    def wait(attempt: int) -> float:
        usual = duration("backoff", backoff(attempt) if callable(backoff) else backoff)
        return max(usual / SECOND, asked.get())

    return wait


def seconds(headers: Mapping[str, str]) -> float | None:
    """The wait that an answer asks for, if it asks in a way that can be read."""
    text = headers.get("retry-after", "")
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        return min(float(text), _LONGEST)
    if until := _date(text):
        # The receiver's clock may differ from ours.
        now = _date(headers.get("date", "")) or datetime.now(UTC)
        return min(max((until - now).total_seconds(), 0), _LONGEST)
    return None


def _date(text: str) -> datetime | None:
    try:
        date = parsedate_to_datetime(text)
    except ValueError, OverflowError:
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)
