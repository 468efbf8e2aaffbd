"""Cron schedules in time zones: across clock changes, and without the system's zone data."""

import os
import subprocess
import sys
import tomllib
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from asyncq.testing import sandbox
from tests.support.handlers import Runs
from tests.support.stores import sqlite_only

# A zone, and a local time shortly before its clocks change.
SPRING = ("Europe/Berlin", "2030-03-31 00:50")  # 02:00 becomes 03:00
AUTUMN = ("Europe/Berlin", "2030-10-27 00:50")  # 03:00 becomes 02:00
HALF_FORWARD = ("Australia/Lord_Howe", "2030-10-06 00:50")  # 02:00 becomes 02:30
HALF_BACK = ("Australia/Lord_Howe", "2030-04-07 00:50")  # 02:00 becomes 01:30
MIDNIGHT_FORWARD = ("America/Santiago", "2030-09-07 22:50")  # 00:00 becomes 01:00
MIDNIGHT_BACK = ("America/Santiago", "2030-04-06 22:50")  # 00:00 becomes 23:00


@sqlite_only
@pytest.mark.parametrize(
    ("cron", "change", "expected"),
    [
        ("0 30 2 * * *", SPRING, "03:00"),
        ("0 30 2 * * *", AUTUMN, "02:30"),
        ("10,40 30 2 * * *", SPRING, "03:00"),
        ("0 30 1-3 * * *", SPRING, "01:30 03:00 03:30"),
        ("0 15,45 1,2 * * SUN", AUTUMN, "01:15 01:45 02:15 02:45"),
        ("30 */2 * * *", SPRING, "03:00 04:30"),
        ("30 */2 * * *", AUTUMN, "02:30"),
        ("0 15 2 * * *", HALF_FORWARD, "02:30"),
        ("0 45 1 * * *", HALF_BACK, "01:45"),
        ("*/30 3 * * *", HALF_FORWARD, "03:00 03:30"),
        ("0 0 0 * * *", MIDNIGHT_FORWARD, "01:00"),
        ("0 30 23 * * *", MIDNIGHT_BACK, "23:30"),
        ("0 30 * * * *", SPRING, "01:30 03:30 04:30 05:30"),
        ("0 30 * * * *", AUTUMN, "01:30 02:30 02:30 03:30"),
        ("30 0-23 * * *", SPRING, "01:30 03:30 04:30 05:30"),
        ("30 0-23 * * *", AUTUMN, "01:30 02:30 02:30 03:30"),
        ("*/30 2 * * *", SPRING, "03:00"),
        ("*/30 2 * * *", AUTUMN, "02:00 02:30 02:00 02:30"),
    ],
)
async def test_the_local_times_of_the_next_four_hours(queue, url, cron, change, expected):
    zone = ZoneInfo(change[0])
    start = datetime.fromisoformat(change[1]).replace(tzinfo=zone).astimezone(UTC)
    async with sandbox(queue, now=start, url=url) as box:
        runs = Runs(queue, box)
        queue.schedule(runs.task()(), cron=cron, timezone=change[0])
        await box.advance(4 * 3600)
    moments = (start + timedelta(seconds=round(time)) for time in runs.times())
    assert " ".join(f"{moment.astimezone(zone):%H:%M}" for moment in moments) == expected


@pytest.mark.parametrize(("zone", "tzdata"), [("UTC", False), ("Europe/Paris", True)])
def test_a_schedule_needs_no_zone_data_from_the_system(zone, tzdata):
    script = f"""if True:
        import sys
        if not {tzdata}:
            sys.modules["tzdata"] = None
        import asyncq
        queue = asyncq.Queue()
        @queue.task
        async def tidy() -> None: ...
        queue.schedule(tidy(), cron="@daily", timezone={zone!r})
    """
    subprocess.run(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONTZPATH": ""}, check=True
    )
    # Another package may have brought it into this environment.
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
    assert any(name.startswith("tzdata") for name in project["project"]["dependencies"])
