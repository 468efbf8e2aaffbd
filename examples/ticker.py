"""A ticker: ten requests come 300 ms apart, and are served one a second, in order.

Run it with: python examples/ticker.py
"""

import asyncio
import tempfile
import time

import asyncq
from asyncq import Queue, Rate

began = time.monotonic()


def say(text: str) -> None:
    print(f"{time.monotonic() - began:5.2f} s  {text}", flush=True)


@asyncq.task(rate=Rate.every(1))
async def serve(request: int) -> None:
    say(f"            served {request}")


async def main(folder: str) -> None:
    queue = Queue(f"{folder}/jobs.db")
    queue.include(serve)
    async with queue, queue.worker():
        for request in range(1, 11):
            say(f"offered {request}")
            job = await queue.enqueue(serve(request))
            await asyncio.sleep(0.3)
        await job.result()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(folder))
