"""Time asyncq's features, each in a new process on an empty store."""

import argparse
import os
import sys
from contextlib import ExitStack
from unittest.mock import patch

from benchmarks.features import catalog
from benchmarks.features.kit import DRAIN, SCENARIOS
from benchmarks.features.slow_sync import slow_sync
from benchmarks.processes import MeasurementFailed, isolated
from benchmarks.stores import Stores
from benchmarks.timing import show


class Run:
    def __init__(self, options: argparse.Namespace, stores: Stores) -> None:
        self.options, self.stores = options, stores
        self._plain: dict | None = None

    def measure(self, name: str) -> dict:
        scenario, stores = SCENARIOS[name], self.stores
        timeout = self.options.timeout + (900 if scenario.long else 0)
        with ExitStack() as stack:
            if scenario.slow_sync:
                stack.enter_context(slow_sync())
                stores = stack.enter_context(Stores())  # A server of its own, on the slow disk.
            url = stack.enter_context(stores.new(self.options.store))
            stack.enter_context(patch.dict(os.environ, ASYNCQ_URL=url))
            return isolated(catalog.run, name, self.options.jobs, timeout=timeout)

    def plain(self) -> dict:
        """The median of three plain drains, since every ratio rests on it."""
        if self._plain is None:
            runs = [self.measure("drain") for _ in range(3)]
            self._plain = sorted(runs, key=lambda figures: figures[DRAIN])[1]
        return self._plain

    def describe(self, name: str) -> str:
        figures = self.plain() if name == "drain" else self.measure(name)
        parts = [
            f"{value if isinstance(value, str) else show(value)} {label}"
            for label, value in figures.items()
        ]
        if DRAIN in figures and name != "drain":
            parts.insert(1, f"{figures[DRAIN] / self.plain()[DRAIN]:.2f}x plain")
        return "; ".join(parts)


def parse_options() -> argparse.Namespace:
    long = ", ".join(name for name, scenario in SCENARIOS.items() if scenario.long)
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.features",
        description=__doc__,
        epilog=f"Scenarios: {', '.join(SCENARIOS)}. These run only when named: {long}.",
    )
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--store", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--jobs", type=int, default=100_000, help="default: %(default)s")
    parser.add_argument("--timeout", type=float, default=600, help="seconds for each scenario")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in SCENARIOS]:
        parser.error(f"no scenario is named {unknown[0]!r}; --help lists them")
    if options.jobs < 100:
        parser.error("--jobs must be at least 100")
    return options


def main() -> int:
    options, failed = parse_options(), False
    names = options.names or [
        name
        for name, scenario in SCENARIOS.items()
        if not scenario.long and scenario.only_on in (None, options.store)
    ]
    with Stores() as stores:
        run = Run(options, stores)
        for name in names:
            try:
                print(f"{name:<24}{run.describe(name)}", flush=True)
            except MeasurementFailed as error:
                failed = True
                print(f"{name:<24}FAILED", flush=True)
                print(error, file=sys.stderr)
    return failed


if __name__ == "__main__":
    sys.exit(main())
