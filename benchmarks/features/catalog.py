"""Every scenario. Importing a module registers those that it defines."""

from benchmarks.features import (  # noqa: F401
    basics,
    bulk,
    footprint,
    limits,
    shapes,
    steering,
    web,
    workflows,
)
from benchmarks.features.app import queue
from benchmarks.features.kit import SCENARIOS


async def run(name: str, jobs: int) -> dict:
    async with queue:
        await queue.count(unfinished=True)  # Opening the store is no part of any figure.
        return await SCENARIOS[name].function(jobs)
