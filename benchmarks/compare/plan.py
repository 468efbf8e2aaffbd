"""What is compared with what, and the ratios that asyncq aims for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from benchmarks.compare import distant_trials, trials, workflow_trials


@dataclass(frozen=True)
class Contender:
    adapter: str
    store: str
    backlog: int = 30_000
    """Jobs in a drain. The slow queues get fewer, to keep the run short."""
    workflows: int = 1_000
    """Workflows of 10 steps, likewise."""
    steps: int = 2_000
    """Steps in the long workflow."""


CONTENDERS = {
    "asyncq": Contender("asyncq:Adapter", "sqlite"),
    "blitzq": Contender("blitzq:Adapter", "redis"),
    "blitzq-volatile": Contender("blitzq:Adapter", "redis-volatile"),
    "ardiq": Contender("ardiq:Adapter", "redis", 10_000),
    "ardiq-volatile": Contender("ardiq:Adapter", "redis-volatile", 10_000),
    "huey": Contender("huey:Adapter", "sqlite", 3_000),
    "tinyjobs": Contender("tinyjobs:Adapter", "sqlite", 3_000),
    "tinyjobs-unsynced": Contender("tinyjobs:AsShipped", "sqlite", 3_000),
    "cairnq": Contender("cairnq:Adapter", "sqlite", 3_000),
    "asyncq-postgres": Contender("asyncq:Adapter", "postgres"),
    "pgqueuer": Contender("pgqueuer:Adapter", "postgres"),
    "pgqueuer-capped": Contender("pgqueuer:Capped", "postgres", 10_000),
    "oban": Contender("oban:Adapter", "postgres", 10_000),
    "asyncq-distant": Contender("asyncq:Adapter", "postgres-distant", steps=200),
    "pgqueuer-distant": Contender("pgqueuer:Distant", "postgres-distant"),
    "dura": Contender("dura:Adapter", "sqlite", workflows=500),
    "dbos": Contender("dbos:Sqlite", "sqlite", workflows=150),
    "absurd": Contender("absurd_sdk:Adapter", "postgres", workflows=400),
    "pgtask": Contender("pgtask:Adapter", "postgres", workflows=400),
    "dbos-postgres": Contender("dbos:Postgres", "postgres", workflows=150),
}


def rival(peer: str) -> str:
    """The asyncq that a peer is compared with."""
    by_store = {"postgres": "asyncq-postgres", "postgres-distant": "asyncq-distant"}
    return by_store.get(CONTENDERS[peer].store, "asyncq")


@dataclass(frozen=True)
class Work:
    title: str
    unit: str
    trial: Callable
    targets: dict[str, float]
    """For each of these peers, how many times better asyncq should be."""
    others: tuple[str, ...] = ()
    runs: int = 5

    @property
    def contenders(self) -> list[str]:
        peers = [*self.targets, *self.others]
        return [name for name in CONTENDERS if name in peers or name in map(rival, peers)]


def distant(title: str, unit: str, target: float, trial: Callable, **sizes: int) -> Work:
    targets = {"pgqueuer-distant": target}
    return Work(f"Across a network: {title}", unit, partial(trial, **sizes), targets, runs=3)


WORKS = {
    "drain": Work(
        "Drain",
        "jobs/s",
        trials.drain,
        {"blitzq": 2, "huey": 8, "tinyjobs": 8, "pgqueuer": 2},
        ("blitzq-volatile", "ardiq", "tinyjobs-unsynced", "cairnq", "pgqueuer-capped", "oban"),
        runs=3,
    ),
    "enqueue-100": Work(
        "Enqueue from 100 callers",
        "jobs/s",
        trials.enqueue_100,
        {"ardiq": 2, "oban": 5},
        ("ardiq-volatile", "blitzq", "cairnq", "pgqueuer"),
    ),
    "enqueue-batches": Work(
        "Enqueue in batches of 1,000",
        "jobs/s",
        trials.enqueue_batches,
        {"ardiq": 2, "pgqueuer": 1.5},
        ("ardiq-volatile", "blitzq", "oban"),
    ),
    "enqueue-1": Work(
        "Enqueue from one caller",
        "jobs/s",
        trials.enqueue_1,
        {"cairnq": 2},
        ("ardiq", "huey", "tinyjobs", "pgqueuer"),
        runs=3,
    ),
    "latency": Work(
        "Enqueue to start",
        "ms",
        trials.latency,
        {"blitzq": 1},
        ("blitzq-volatile", "ardiq", "pgqueuer"),
        runs=3,
    ),
    "idle": Work("Idle worker", "% of a core", trials.idle, {"blitzq": 1}, runs=3),
    "fairness": Work(
        "A lone job's wait behind a flood of another task's 10 ms jobs",
        "ms",
        trials.fairness,
        {},
        ("blitzq", "pgqueuer-capped"),
        runs=3,
    ),
    "distant-drain-1": distant(
        "drain, 1 worker", "jobs/s", 2, distant_trials.drain, workers=1, slots=10, jobs=3_000
    ),
    "distant-drain-8": distant(
        "drain, 8 workers", "jobs/s", 2, distant_trials.drain, workers=8, slots=10, jobs=6_000
    ),
    "distant-drain-8x100": distant(
        "drain, 8 workers with 100 slots",
        "jobs/s",
        1.5,
        distant_trials.drain,
        workers=8,
        slots=100,
        jobs=30_000,
    ),
    "distant-producers": distant(
        "30 producers beside 3 workers", "jobs/s", 2, distant_trials.many_producers
    ),
    "distant-producer": distant(
        "one producer beside 3 workers", "ms", 0.9, distant_trials.one_producer
    ),
    "workflows": Work(
        "Workflows of 10 steps",
        "steps/s",
        workflow_trials.many,
        {"dura": 2, "dbos": 2, "absurd": 2, "pgtask": 2, "dbos-postgres": 2},
        ("asyncq-distant",),
        runs=3,
    ),
    "workflow-long": Work(
        "One long workflow",
        "steps/s",
        workflow_trials.long,
        {"dbos": 2, "dbos-postgres": 2},
        ("dura", "absurd", "asyncq-distant"),
        runs=3,
    ),
    "workflow-signal": Work(
        "From a signal to its workflow going on",
        "ms",
        workflow_trials.signal,
        {"dura": 2, "dbos": 2, "absurd": 2, "pgtask": 2, "dbos-postgres": 2},
        ("asyncq-distant",),
        runs=3,
    ),
}
