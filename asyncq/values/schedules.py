"""When a recurring job is due."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

lazy from cronsim import CronSim, CronSimError

from asyncq.values.checks import check_name, digest, shorten
from asyncq.values.drafts import Submission
from asyncq.values.errors import UsageError, bad_option
from asyncq.values.times import NEVER, SECOND, Duration, duration, instant, to_datetime

_NICKNAMES = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}


class Timing:
    def __init__(self, cron: str | None, every: Duration | None, timezone: str) -> None:
        if (cron is None) == (every is None):
            raise UsageError('A schedule needs exactly one of cron="…" and every=seconds.')
        zone = _zone(timezone)
        self._every = 0 if every is None else duration("every", every, positive=True)
        if cron is None:
            self.text = f"every {self._every / SECOND:g} s"
        else:
            expression = _NICKNAMES.get(check_name("cron", cron).strip().lower(), cron)
            self.text = f"{cron} ({zone})"
            self._cron = _parse_cron(expression, zone)
        self.definition = json.dumps([cron, self._every or None, str(zone)])

    @staticmethod
    @lru_cache(1024)
    def defined_by(definition: str) -> Timing:
        cron, every, zone = json.loads(definition)
        return Timing(cron, every and timedelta(microseconds=every), zone)

    def next_after(self, last: int) -> int:
        return last + self._every if self._every else self._cron.next_after(last)

    def latest(self, last: int, now: int) -> int:
        """What to count on from after firing at `now`: missed ticks are dropped, with no drift."""
        return now - (now - last) % self._every if self._every else now


class Schedule(NamedTuple):
    name: str
    submission: Submission
    timing: Timing

    @property
    def task(self) -> str:
        return self.submission.drafts[0].policy.task

    @property
    def key(self) -> str:
        return key_of(self.name)


def key_of(name: str) -> str:
    """A schedule's name as the store has it."""
    return shorten(check_name("A schedule's name", name), 300)


def default_name(task: str, fingerprint: str, timing: Timing) -> str:
    return f"{task[:100]}-{digest(fingerprint + timing.text)[:8]}"


@lru_cache(1024)
def _parse_cron(expression: str, zone: tzinfo) -> _Cron:
    cron = _Cron(expression, zone)
    if cron.next_after(0) == NEVER:
        raise UsageError(f"The cron expression {expression!r} never fires.")
    return cron


class _Cron:
    """cronsim matches readings of the clock, and this decides what a clock change does to them.

    cronsim's own rules for that depend on the number of fields, and assume shifts of an hour.
    """

    def __init__(self, expression: str, zone: tzinfo) -> None:
        try:
            parsed = CronSim(expression, datetime.min)
        except CronSimError as error:
            raise UsageError(
                f"{expression!r} is not a cron expression ({error}). Give five fields, such as "
                f'"30 2 * * *", or one of {", ".join(_NICKNAMES)}.'
            ) from None
        self._expression, self._zone = expression, zone
        self._every_hour = len(parsed.hours) == 24
        # An interval goes on through an hour that is repeated. A time of day fires only once.
        self._is_interval = self._every_hour or expression.split()[-5].startswith("*")

    def next_after(self, last: int) -> int:
        reading = to_datetime(last).astimezone(self._zone).replace(tzinfo=None)
        first, second = self._instants(reading)
        tick = self._first(reading, last)
        if self._is_interval and last < second <= tick:
            # The clock goes back before that tick, so readings before this one come again.
            return self._first(reading - timedelta(microseconds=second - first), last)
        return tick

    def _first(self, reading: datetime, last: int) -> int:
        matches = CronSim(self._expression, reading)
        return next((at for match in matches for at in self._ticks(match) if at > last), NEVER)

    def _ticks(self, reading: datetime) -> Iterator[int]:
        first, second = self._instants(reading)
        if first <= second:
            yield first
            if self._is_interval:
                yield second
        elif not self._every_hour:  # it is skipped, so it fires once the clock has jumped
            while first > second:
                reading += timedelta(minutes=1)
                first, second = self._instants(reading)
            yield first

    def _instants(self, reading: datetime) -> tuple[int, int]:
        """Equal, or in order if the clock shows this twice, or reversed if it never does."""
        first, second = (reading.replace(tzinfo=self._zone, fold=fold) for fold in (0, 1))
        return instant("tick", first), instant("tick", second)


def _zone(timezone: Any) -> tzinfo:
    if str(timezone) == "UTC":
        return UTC
    try:
        return timezone if isinstance(timezone, ZoneInfo) else ZoneInfo(str(timezone))
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise bad_option("timezone", 'an IANA name such as "Europe/Paris"', timezone) from None
