"""Ways of timing that the comparison and the feature scenarios share."""

import asyncio
import itertools
import time

from benchmarks.processes import Child, MeasurementFailed

SLOTS = 100
BATCH = 1000


def check_count(what: str, found: int, expected: int) -> None:
    if found != expected:
        raise MeasurementFailed(f"Expected {expected:,} {what}, but the store has {found:,}.")


def percentile(values: list[float], percent: int) -> float:
    return sorted(values)[len(values) * percent // 100]


def show(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 or isinstance(value, int) else f"{value:.3g}"


async def until(condition) -> float:
    """The time at which `await condition()` first holds, to about 1% of the wait."""
    began = time.monotonic()
    while not await condition():
        await asyncio.sleep(max(0.001, (time.monotonic() - began) / 100))
    return time.monotonic()


async def from_callers(send, items, callers: int) -> None:
    """Await `send(item)` for every item, from that many concurrent callers."""
    remaining = iter(items)

    async def caller():
        for item in remaining:
            await send(item)

    await asyncio.gather(*(caller() for _ in range(callers)))


async def repeat_for(seconds: float, send, callers: int) -> tuple[int, float]:
    """Await `send(0)`, `send(1)` and so on for about that long. Returns calls and seconds."""
    calls, began = itertools.count(), time.monotonic()
    in_time = iter(lambda: time.monotonic() < began + seconds, False)
    await from_callers(send, (next(calls) for _ in in_time), callers)
    return next(calls), time.monotonic() - began


async def start_delay(send_stamp, worker: Child) -> float:
    """Milliseconds from calling enqueue until the handler starts."""
    await send_stamp(time.monotonic_ns())
    return await worker.next("delay") * 1000


async def idle_samples(sample, count: int) -> list[float]:
    """Take samples, each once the worker is idle again, after a few that warm it up."""
    warm_up, samples = 5, []
    for index in range(warm_up + count):
        # Uneven pauses cannot fall into step with a polling worker.
        await asyncio.sleep(0.005 + index % 7 / 1000)
        samples.append(await sample())
    return samples[warm_up:]


async def idle_cpu(worker: Child, seconds: float) -> float:
    """The worker's share of one core, in percent, once it has settled."""
    await asyncio.sleep(1)
    before = await worker.cpu_seconds()
    await asyncio.sleep(seconds)
    return (await worker.cpu_seconds() - before) / seconds * 100
