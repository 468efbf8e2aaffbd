"""Jobs whose durations fall in step with a rate, so that no lucky moment ever comes."""

from contextlib import closing

import pytest

from tests.model.catalog import MILLISECOND, TASKS
from tests.model.lockstep import Lockstep


@pytest.mark.parametrize(
    ("task", "rivals", "slots", "milliseconds"),
    [
        ("paced", ["paced", "plain"], [1], 700),
        ("both", ["paced", "seated"], [1], 700),
        ("both", ["paced", "seated"], [2], 1_300),
        ("both", ["paced", "seated"], [1, 1], 1_300),
    ],
)
def test_a_lone_job_gets_a_permit_ahead_of_a_backlog(url, task, rivals, slots, milliseconds):
    run = Lockstep(url)
    with closing(run.system):
        for count in slots:
            run.join(count)
        assert run.race(task, rivals, milliseconds * MILLISECOND) <= 4


def test_a_worker_that_always_loses_the_race_for_a_rate_still_serves_its_line(url):
    run = Lockstep(url)
    with closing(run.system):
        run.join(2, ("paced", "both"))  # it steps first, but the next one holds the seat
        assert run.race("both", ["paced", "seated"], 700 * MILLISECOND) <= 4


@pytest.mark.parametrize("milliseconds", [700, 1_300])
@pytest.mark.parametrize("slots", [1, 2])
@pytest.mark.parametrize("winner", [("paced", "seated"), ("paced", "both"), tuple(TASKS)])
def test_a_worker_that_always_claims_first_starves_no_job(tmp_path, winner, slots, milliseconds):
    run = Lockstep(str(tmp_path / "jobs.db"))
    with closing(run.system):
        run.join(slots, winner)
        run.join(slots)
        for _ in range(2):  # the second meets what the workers remember of the first
            assert run.race("both", ["paced", "seated"], milliseconds * MILLISECOND) <= 8
            run.change_all("cancel", "group", "flood")
            run.change_all("delete", "group", "flood")
