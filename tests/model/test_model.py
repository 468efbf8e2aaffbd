"""The scheduling rules against a reference model.

The default run is short and seeded. ASYNCQ_TEST_EXAMPLES=5000 makes it long and random.
ASYNCQ_TEST_SHRINK=1 also shrinks a failure, which takes minutes.
"""

import asyncio
import itertools
import logging
import os
from contextlib import closing

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.model.machine import QueueMachine
from tests.model.races import RacingMachine
from tests.support.stores import is_postgres, postgres_connection, postgres_only

LONG = int(os.environ.get("ASYNCQ_TEST_EXAMPLES", 0))

SETTINGS = settings(
    max_examples=LONG or 20,
    stateful_step_count=60 if LONG else 40,
    derandomize=not LONG,
    database=None,
    phases=list(Phase) if os.environ.get("ASYNCQ_TEST_SHRINK") else [Phase.generate],
    deadline=None,
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)


def empty_stores(url):
    async def clear():
        async with postgres_connection(url) as connection:
            await connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")

    while is_postgres(url):
        with closing(asyncio.new_event_loop()) as loop:
            loop.run_until_complete(clear())
        yield url
    yield from (f"{url}.{n}" for n in itertools.count())


@pytest.fixture(autouse=True)
def no_optimistic_try_fails_by_mistake(caplog):
    """It would be tried again under the lock, which hides the fault but for its cost."""
    caplog.set_level(logging.DEBUG, "asyncq")
    yield
    messages = {record.getMessage() for record in caplog.get_records("call")}
    assert not {text for text in messages if "optimistic" in text and "RolledBack" not in text}


@pytest.mark.timeout(0 if LONG else 300)
def test_the_queue_does_what_the_model_does(url):
    stores = empty_stores(url)
    run_state_machine_as_test(lambda: QueueMachine(next(stores)), settings=SETTINGS)


@postgres_only
@pytest.mark.timeout(0 if LONG else 300)
def test_transactions_that_overlap_act_as_if_one_came_first(url):
    stores = empty_stores(url)
    run_state_machine_as_test(lambda: RacingMachine(next(stores)), settings=SETTINGS)
