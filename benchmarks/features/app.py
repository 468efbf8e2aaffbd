"""The queue and tasks that the scenarios use. Each scenario's store comes from $ASYNCQ_URL."""

import logging
import os
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel

from asyncq import Concurrency, Queue, Rate, current_job
from benchmarks import probe

queue = Queue(keep=float(os.environ.get("BENCH_KEEP", timedelta(days=7).total_seconds())))

noop = queue.task(probe.noop)
nap = queue.task(probe.nap)
stamp = queue.task(probe.stamp)


def variant(name: str, **options):
    """The no-op under another name, so that its options are the only difference."""
    return queue.task(name=name, **options)(probe.noop)


PACE = 1000
throttled = variant("throttled", rate=Rate.every(3600))
throttled_by_key = variant("throttled_by_key", rate=Rate.every(3600, key="to"))
paced = variant("paced", rate=Rate(PACE))
loose_rate = variant("loose_rate", rate=Rate(10**7, burst=10**7, key="to"))
loose_concurrency = variant("loose_concurrency", concurrency=Concurrency(1000, key="to"))
unique = variant("unique", unique=True)
ordered = variant("ordered", ordered="to")
by_plan = variant("by_plan", rate=Rate(10**6, burst=10**6, key="to", name="plan"))


@queue.batch(size=100, wait=0)
async def in_batches(numbers: list[int]) -> None:
    for _ in numbers:
        probe.count_start()


@queue.task
def in_thread(number: int, to: str) -> None:
    probe.count_start()


@queue.task(executor="process")
def in_process(number: int, to: str) -> None:
    pass


@queue.task(retries=1, backoff=0)
async def fails_once(number: int, to: str) -> None:
    probe.count_start()
    if current_job().attempt == 1:
        raise ValueError("failing on purpose")


@queue.task(retries=0)
async def tenth_fails(number: int, to: str) -> None:
    probe.count_start()
    if number % 10 == 0:
        raise ValueError("failing on purpose")


class Line(BaseModel):
    product: str
    quantity: int


class Order(BaseModel):
    number: int
    placed: datetime
    lines: list[Line]

    @classmethod
    def example(cls, number: int) -> Order:
        lines = [Line(product=f"product {index}", quantity=index) for index in range(5)]
        return cls(number=number, placed=datetime.now(UTC), lines=lines)


@queue.task
async def ship(order: Order) -> None:
    probe.count_start()


async def work(slots: int, quiet: bool) -> None:
    if quiet:
        # Failures are still formatted and written, as they would be in production.
        logging.basicConfig(filename=os.devnull)
    await queue.worker(concurrency=slots).run()
