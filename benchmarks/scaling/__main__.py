"""Print the tables on scaling that docs/performance.md has."""

import argparse
from statistics import median

from benchmarks.processes import isolated
from benchmarks.scaling import held_lanes, shapes, stalls
from benchmarks.stores import Stores
from benchmarks.timing import show


def measure_shapes(stores: Stores, chosen: list[str], runs: int) -> None:
    samples = {shape: [] for shape in ("plain", *chosen)}
    for _ in range(runs):
        for shape, rates in samples.items():
            with stores.new("postgres-distant") as url:
                rates.append(isolated(shapes.drain, url, shape, timeout=120))
    print("| eight workers across a network | jobs/s | share of plain |\n|---|--:|--:|")
    for shape, rates in samples.items():
        share = median(rates) / median(samples["plain"])
        print(f"| {shape} | {show(median(rates))} | {share:.2f} |", flush=True)


def measure_stalls(stores: Stores, chosen: list[str], kinds: list[str], jobs: int) -> None:
    print("| change | store | takes, s | longest enqueue, ms | longest start, ms |")
    print("|---|---|--:|--:|--:|")
    for change in chosen:
        for kind in kinds:
            with stores.new(kind) as url:
                stall = isolated(stalls.beside, url, change, jobs, timeout=900)
            figures = map(show, (stall.seconds, stall.enqueue * 1000, stall.start * 1000))
            print(f"| {change} | {kind} | {' | '.join(figures)} |", flush=True)


def measure_held_lanes(stores: Stores, chosen: list[str], kinds: list[str], lanes: int) -> None:
    print("| a drain beside | store | first job, s | share of plain | MB |\n|---|---|--:|--:|--:|")
    for kind in kinds:
        for held in chosen:
            with stores.new(kind) as url, stores.new(kind) as empty:
                figures = isolated(held_lanes.measure, url, empty, held, lanes, timeout=1200)
            print(f"| {held} | {kind} | {' | '.join(map(show, figures))} |", flush=True)


def main() -> None:
    names = [*shapes.SHAPES, *stalls.CHANGES, *held_lanes.KINDS]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scaling", description=__doc__)
    parser.add_argument("--only", nargs="+", default=names, choices=names, metavar="NAME")
    parser.add_argument("--store", choices=["sqlite", "postgres"], help="but for the eight workers")
    parser.add_argument("--jobs", type=int, default=1_000_000, help="in a large change, or held")
    parser.add_argument("--runs", type=int, default=3, help="of each drain")
    options = parser.parse_args()
    kinds = [options.store] if options.store else ["sqlite", "postgres"]
    with Stores() as stores:
        if chosen := [shape for shape in shapes.SHAPES if shape in options.only]:
            measure_shapes(stores, chosen, options.runs)
        if chosen := [change for change in stalls.CHANGES if change in options.only]:
            measure_stalls(stores, chosen, kinds, options.jobs)
        if chosen := [held for held in held_lanes.KINDS if held in options.only]:
            measure_held_lanes(stores, chosen, kinds, options.jobs)


if __name__ == "__main__":
    main()
