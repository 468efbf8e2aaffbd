"""Measure asyncq and its peers in one run, and print Markdown tables."""

import argparse
import json
import os
import platform
import sqlite3
import sys
import time
from importlib.metadata import distributions
from pathlib import Path

from benchmarks.compare import report, trials
from benchmarks.compare.plan import CONTENDERS, WORKS, Work
from benchmarks.processes import MeasurementFailed, isolated
from benchmarks.stores import Stores


def measure(work: Work, names: list[str], stores: Stores, quick: bool) -> dict:
    samples, errors = {name: [] for name in names}, {}
    runs, scale = (1, 0.25) if quick else (work.runs, 1)
    for run in range(runs):
        # Taking turns, back and forth, spreads the machine's drift over all of them.
        for name in names[:: -1 if run % 2 else 1]:
            if name in errors:
                continue
            contender = CONTENDERS[name]
            try:
                with stores.new(contender.store) as url:
                    figure = isolated(trials.run, work.trial, contender, url, scale, timeout=60)
                samples[name].append(figure)
            except (MeasurementFailed, FileNotFoundError) as error:
                errors[name] = str(error)
                print(f"{name} failed: {error}", file=sys.stderr)
    return report.summarize(work, samples, errors)


def describe_setup() -> dict:
    packages = {"uvloop", *(each.adapter.partition(":")[0] for each in CONTENDERS.values())}
    packages = {name.replace("_", "-") for name in packages}
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "cores": os.process_cpu_count(),
        "python": platform.python_version(),
        "sqlite": sqlite3.sqlite_version,
        **{each.name: each.version for each in distributions() if each.name in packages},
    }


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.compare", description=__doc__)
    parser.add_argument(
        "--only",
        nargs="+",
        default=[],
        choices=[*WORKS, *CONTENDERS],
        metavar="NAME",
        help="kinds of work, queues, or both: %(choices)s",
    )
    parser.add_argument("--quick", action="store_true", help="one run, at a quarter of the size")
    parser.add_argument("--out", type=Path, help="write the results to this JSON file")
    options = parser.parse_args()
    if options.out and not options.out.parent.is_dir():
        parser.error(f"--out needs a folder that exists, and {options.out.parent} does not")
    queues = [name for name in CONTENDERS if name in options.only] or CONTENDERS

    began, works = time.monotonic(), {}
    with Stores() as stores:
        for key in [key for key in WORKS if key in options.only] or WORKS:
            if names := [name for name in WORKS[key].contenders if name in queues]:
                works[key] = measure(WORKS[key], names, stores, options.quick)
                print(report.table(works[key]), flush=True)
    if not works:
        parser.error("none of those queues takes part in those kinds of work")
    setup = describe_setup() | {"quick": options.quick, "seconds": round(time.monotonic() - began)}
    print(", ".join(f"{name} {value}" for name, value in setup.items()))
    if options.out:
        options.out.write_text(json.dumps({"setup": setup, "works": works}, indent=1) + "\n")
    return any(row["error"] for work in works.values() for row in work["rows"])


if __name__ == "__main__":
    sys.exit(main())
