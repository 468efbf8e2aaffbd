"""Time what operators ask of a large store, and what an open dashboard costs a drain."""

import argparse
import os
import sys
import time
from contextlib import nullcontext
from statistics import median

from asyncq import Queue
from asyncq.client.queue import client_of
from benchmarks import big_store
from benchmarks.features import app
from benchmarks.features.app import queue
from benchmarks.features.kit import DRAIN, calls, drained, seconds_for
from benchmarks.processes import MeasurementFailed, isolated, start
from benchmarks.stores import Stores
from benchmarks.timing import show
from benchmarks.viewer import keep_open, visitor

TARGET_MS = 200
BIG = big_store.BIG_GROUP

FILTERS = [
    {},
    *({"state": state} for state in ("ready", "scheduled", "running", "failed", "succeeded")),
    {"unfinished": True},
    {"task": "nap"},
    {"session": "nobody"},
    {"group": "tenant-7"},
    {"group": "tenant-7", "state": "ready"},
    {"group": BIG},
    *({"group": BIG, "state": state} for state in ("ready", "failed", "cancelled", "succeeded")),
    {"group": BIG, "task": "task-3"},
    {"group": BIG, "task": "nap"},
]
PAGES = ["/", "/?span=1h", "/jobs", "/jobs?state=ready", "/metrics"]
PAGES += [f"/matching/retry?group={BIG}", f"/matching/cancel?group={BIG}"]


async def time_queries() -> None:
    async def report(name: str, ask) -> None:
        times = [await seconds_for(ask()) * 1000 for _ in range(5)]
        verdict = "" if median(times) < TARGET_MS else f"  misses {TARGET_MS} ms"
        print(f"{name:<48}{median(times):>7.1f} ms, at worst {max(times):.0f}{verdict}", flush=True)

    async with Queue(create=False) as observer, visitor(observer) as client:
        [last_child] = await observer.jobs(state="waiting", limit=1)
        [hub] = await observer.job(last_child.id).parents()
        await report("status", observer.overview)
        for filters in FILTERS:
            words = " ".join(f"{name}={value}" for name, value in filters.items())
            await report(f"jobs {words}", lambda filters=filters: observer.jobs(**filters))
        for page in (*PAGES, f"/jobs/{hub.id}"):
            await report(f"GET {page}", lambda page=page: client.get(page))


async def time_drains(jobs: int, rounds: int) -> None:
    held = await queue.count(unfinished=True)
    rates: dict[bool, list[float]] = {False: [], True: []}
    shares = []
    for n in range(2 * rounds):
        watched = n % 4 in (1, 2)  # each goes first in turn, as the store grows
        await queue.enqueue_many(calls(app.noop, jobs))
        async with start(keep_open, count=int(watched)) as viewers:
            for viewer in viewers:
                await viewer.next("refresh")
                began, used = time.monotonic(), await viewer.cpu_seconds()
            rates[watched].append((await drained(jobs, held=held))[DRAIN])
            for viewer in viewers:
                shares.append((await viewer.cpu_seconds() - used) / (time.monotonic() - began))
    for watched, name in ((False, "drain"), (True, "drain with an open dashboard")):
        each = ", ".join(map(show, sorted(rates[watched])))
        print(f"{name:<48}{show(median(rates[watched])):>7} jobs/s, of {each}")
    print(f"{'slowed by':<48}{1 - median(rates[True]) / median(rates[False]):>7.1%}")
    print(f"{'dashboard process, share of a core':<48}{median(shares):>7.1%}", flush=True)


async def measure(options: argparse.Namespace) -> None:
    async with queue:
        if not await queue.count():
            await big_store.fill(options.jobs)
        print(f"{await queue.count():,} jobs in {client_of(queue).store.name}", flush=True)
        await time_queries()
        if options.rounds:
            await time_drains(options.drain, options.rounds)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.operating", description=__doc__)
    parser.add_argument("--store", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--url", help="a store of its own to keep, filled only if it is empty")
    parser.add_argument("--jobs", type=int, default=5_000_000, help="stored; default: %(default)s")
    parser.add_argument("--drain", type=int, default=200_000, help="jobs; default: %(default)s")
    parser.add_argument("--rounds", type=int, default=5, help="of drains; default: %(default)s")
    options = parser.parse_args()
    if options.jobs < 5000:
        parser.error("--jobs must be at least 5000")
    with Stores() as stores:
        store = nullcontext(options.url) if options.url else stores.new(options.store)
        with store as os.environ["ASYNCQ_URL"]:
            try:
                isolated(measure, options, timeout=3600)
            except MeasurementFailed as error:
                print(error, file=sys.stderr)
                return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
