"""Prometheus metrics. They are read from the store, so any one process can report for all."""

# ruff: noqa: E402
import asyncio
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import accumulate
from typing import get_args

from asyncq.client.queue import Queue
from asyncq.overview import Histogram, Overview, TaskSummary, WorkerState
from asyncq.values.checks import check_integer
from asyncq.values.errors import StoreError, UsageError, bad_option
from asyncq.values.extras import require

require("metrics", "prometheus_client")

from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

__all__ = ["QueueCollector", "serve_metrics"]

log = logging.getLogger("asyncq")


class QueueCollector(Collector):
    """Register it with a prometheus_client registry. A scrape waits `timeout` for the store."""

    def __init__(self, queue: Queue, timeout: float = 5) -> None:
        self._queue, self._timeout = queue, timeout

    def describe(self) -> list[Metric]:
        return []  # or registering it would read the store

    def collect(self) -> Iterator[Metric]:
        # On a thread of its own, because the caller's may be running an event loop.
        with ThreadPoolExecutor(1) as thread:
            overview = thread.submit(asyncio.run, self._read()).result()
        yield GaugeMetricFamily("asyncq_store_up", "1 if the store answered.", int(bool(overview)))
        if overview:
            yield from _families(overview)

    async def _read(self) -> Overview | None:
        try:
            return await asyncio.wait_for(self._queue.overview(), self._timeout)
        except (StoreError, TimeoutError) as error:
            log.warning("Metrics could not be read. %s", str(error) or "The store did not answer.")
            return None


def registry_of(queue: Queue) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(QueueCollector(queue))
    return registry


@contextmanager
def serve_metrics(queue: Queue, port: int, host: str = "127.0.0.1") -> Iterator[int]:
    """Serve `/metrics` from a thread until the block ends. Yields the port, which 0 leaves open."""
    if check_integer("The metrics port", port, 0) > 65535:
        raise bad_option("The metrics port", "at most 65535", port)
    try:
        server, thread = start_http_server(port, host, registry_of(queue))
    except (OSError, UnicodeError) as error:
        raise UsageError(
            f"Metrics cannot be served on {host}:{port} ({error}); choose another address."
        ) from None
    try:
        yield server.server_port
    finally:
        server.shutdown()
        server.server_close()
        thread.join()


def _families(overview: Overview) -> Iterator[Metric]:
    tasks = overview.tasks
    depth = GaugeMetricFamily("asyncq_jobs", "Stored jobs.", labels=["task", "state"])
    endings = CounterMetricFamily("asyncq_outcomes", "Jobs that ended.", labels=["task", "state"])
    for task in tasks:
        for state, count in task.counts.items():
            depth.add_metric([task.name, state.value], count)
        for state, count in task.endings.items():
            endings.add_metric([task.name, state.value], count)
    yield from (depth, endings)

    def by_task(name: str, meaning: str, value: Callable[[TaskSummary], float]) -> Metric:
        family = GaugeMetricFamily(f"asyncq_{name}", meaning, labels=["task"])
        for task in tasks:
            family.add_metric([task.name], value(task))
        return family

    yield by_task("oldest_wait_seconds", "The oldest due job's wait.", lambda t: t.oldest_wait or 0)
    yield by_task("task_paused", "1 while the task is paused.", lambda t: t.paused)
    yield by_task("task_workers", "Workers that take the task's jobs.", lambda t: t.workers)
    yield _histograms("wait", "From due to started.", {t.name: t.waits for t in tasks})
    yield _histograms("run", "An attempt's duration.", {t.name: t.runs for t in tasks})

    workers = GaugeMetricFamily("asyncq_workers", "Workers.", labels=["state"])
    for condition in get_args(WorkerState.__value__):
        workers.add_metric([condition], sum(w.state == condition for w in overview.workers))
    yield workers
    yield GaugeMetricFamily("asyncq_slots", "The slots of all live workers.", overview.slots)


def _histograms(name: str, meaning: str, by_task: dict[str, Histogram]) -> Metric:
    family = HistogramMetricFamily(f"asyncq_{name}_seconds", meaning, labels=["task"])
    for task, histogram in by_task.items():
        bounds = [*map(str, histogram.bounds), "+Inf"]
        buckets = list(zip(bounds, accumulate(histogram.counts), strict=True))
        family.add_metric([task], buckets, histogram.total)
    return family
