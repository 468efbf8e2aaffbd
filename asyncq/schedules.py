"""When a recurring job is due."""

from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

lazy from cronsim import CronSim, CronSimError

from asyncq.checks import check_name, digest
from asyncq.drafts import Submission
from asyncq.errors import UsageError, bad_option
from asyncq.times import NEVER, SECOND, Duration, duration, instant, to_datetime

_NICKNAMES = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}


class Schedule:
    def __init__(
        self,
        submission: Submission,
        fingerprint: str,
        cron: str | None,
        every: Duration | None,
        timezone: str,
        name: str | None,
    ) -> None:
        if (cron is None) == (every is None):
            raise UsageError('A schedule needs exactly one of cron="…" and every=seconds.')
        self.submission = submission
        self._zone = _zone(timezone)
        self._every = 0 if every is None else duration("every", every, positive=True)
        if cron is None:
            self.timing = f"every {self._every / SECOND:g} s"
        else:
            self._cron = _NICKNAMES.get(check_name("cron", cron).strip().lower(), cron)
            self.timing = f"{cron} ({self._zone})"
            if self.next_after(0) == NEVER:
                raise UsageError(f"The cron expression {cron!r} never fires.")
        self.task = submission.drafts[0][0].task
        unnamed = f"{self.task[:100]}-{digest(fingerprint + self.timing)[:8]}"
        self.name = unnamed if name is None else check_name("A schedule's name", name)

    def next_after(self, last: int) -> int:
        if self._every:
            return last + self._every
        try:
            ticks = CronSim(self._cron, to_datetime(last).astimezone(self._zone))
        except CronSimError as error:
            raise UsageError(
                f"{self._cron!r} is not a cron expression ({error}). Give five fields, such as "
                f'"30 2 * * *", or one of {", ".join(_NICKNAMES)}.'
            ) from None
        # In the hour that the clocks repeat, cronsim may answer with a time that has passed.
        return next((at for at in map(_microseconds, ticks) if at > last), NEVER)

    def latest(self, last: int, now: int) -> int:
        """What to count on from after firing at `now`: missed ticks are dropped, with no drift."""
        return now - (now - last) % self._every if self._every else now


def _microseconds(tick: datetime) -> int:
    return instant("tick", tick)


def _zone(timezone: Any) -> ZoneInfo:
    try:
        return timezone if isinstance(timezone, ZoneInfo) else ZoneInfo(str(timezone))
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise bad_option("timezone", 'an IANA name such as "Europe/Paris"', timezone) from None
