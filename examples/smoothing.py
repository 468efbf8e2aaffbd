"""Smoothing: 100 requests of 10 ms arrive at once, and a rate spreads them over a second.

Run it with: python examples/smoothing.py
"""

import asyncio
import tempfile
import time

import asyncq
from asyncq import Queue, Rate

in_flight: set[int] = set()


@asyncq.task(rate=Rate(100, per=1))
async def handle(request: int) -> int:
    """Work for 10 ms, and tell how many requests were in flight at the start."""
    in_flight.add(request)
    concurrency = len(in_flight)
    await asyncio.sleep(0.01)
    in_flight.remove(request)
    return concurrency


def report(title: str, concurrencies: list[int], began: float) -> None:
    print(
        f"{title:<18} {len(concurrencies)} requests in {time.monotonic() - began:.2f} s, "
        f"peak concurrency {max(concurrencies)}"
    )


async def main(folder: str) -> None:
    began = time.monotonic()
    # An awaited call runs right here, with no queue and no limits.
    report("Without the queue:", await asyncio.gather(*map(handle, range(100))), began)

    queue = Queue(f"{folder}/jobs.db")
    queue.include(handle)
    # There is a slot for every request, so it is the rate alone that spreads them.
    async with queue, queue.worker(concurrency=100):
        began = time.monotonic()
        jobs = await queue.enqueue_many(handle(request) for request in range(100))
        report("With the queue:", [await job.result() for job in jobs], began)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(folder))
