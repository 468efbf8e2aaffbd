"""Tenants on three plans share an API's quota of tokens, and one of them upgrades in mid-run.

Run it with: python examples/tenants.py [SECONDS BEFORE AND AFTER THE UPGRADE]
"""

import asyncio
import random
import sys
import tempfile
import time
from collections import Counter
from typing import NamedTuple

import asyncq
from asyncq import Queue, Rate, current_job

QUOTA = 20_000  # tokens a second, for all tenants together
BURST = 1000
ROW = 0.5  # seconds for each row of the chart
WIDTH = 60


class Plan(NamedTuple):
    weight: int  # the tenant's share, while others want the quota too
    cap: int  # tokens a second, even if nobody else does


PLANS = {"free": Plan(1, 3000), "team": Plan(3, 10_000), "business": Plan(6, QUOTA)}
TENANTS = {"acme": "business", "birch": "team", "cedar": "free"}
MARKS = dict(zip(TENANTS, "#=.", strict=True))

quota = Rate(QUOTA, burst=BURST, name="quota", cost="estimate")
cap = Rate(PLANS["free"].cap, burst=BURST, name="cap", key="tenant", cost="estimate")

billed: Counter[str] = Counter()


async def mock_api(tenant: str, max_tokens: int) -> int:
    """Answer, and tell how many tokens that took."""
    await asyncio.sleep(0.02)
    used = round(max_tokens * random.uniform(0.6, 1))
    billed[tenant] += used
    return used


@asyncq.task(rate=[quota, cap])
async def complete(tenant: str, estimate: int) -> None:
    used = await mock_api(tenant, estimate)
    for rate in (quota, cap):
        current_job().spent(rate, used)  # the rest of the estimate goes back


async def set_plan(queue: Queue, tenant: str, name: str) -> None:
    """Any process may do this, such as the one that hears from your billing system."""
    plan = PLANS[name]
    await queue.set_weight(plan.weight, group=tenant)
    await queue.set_limit("cap", Rate(plan.cap, burst=BURST), key=tenant)
    print(f"{MARKS[tenant]} {tenant} is on the {name} plan, with weight {plan.weight}")


async def chart(seconds: float) -> None:
    start = billed.copy()
    for _ in range(max(round(seconds / ROW), 1)):
        before = billed.copy()
        await asyncio.sleep(ROW)
        used = billed - before
        bar = "".join(MARKS[t] * round(WIDTH * used[t] / (QUOTA * ROW)) for t in TENANTS)
        print(f"  {used.total() / ROW:6,.0f} tokens/s  {bar}", flush=True)
    used = billed - start
    shares = ", ".join(f"{t} {used[t] / (used.total() or 1):.0%}" for t in TENANTS)
    print(f"Shares: {shares}\n")


async def main(folder: str, seconds: float) -> None:
    async with Queue(f"{folder}/jobs.db") as queue:
        queue.include(complete)
        for tenant, plan in TENANTS.items():
            await set_plan(queue, tenant, plan)
            backlog = range(round(400 * seconds))  # more than any tenant can finish
            calls = (complete(tenant, random.randint(100, 200)) for _ in backlog)
            await queue.enqueue_many(calls, group=tenant)
        began = time.monotonic()
        async with queue.worker(concurrency=20):
            await chart(seconds)
            await set_plan(queue, "cedar", "business")
            await chart(seconds)
        allowed = BURST + QUOTA * (time.monotonic() - began)
    print(f"Together they used {billed.total() / allowed:.0%} of the quota.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(folder, float(sys.argv[1]) if sys.argv[1:] else 4))
