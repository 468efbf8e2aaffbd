"""The models that `queue.overview()` and `queue.history()` give."""

from asyncq.values.overview import (
    FlowShare,
    Histogram,
    LimitUse,
    Overview,
    Sample,
    ScheduleSummary,
    Setting,
    TaskSummary,
    WorkerState,
    WorkerSummary,
)

__all__ = [
    "FlowShare", "Histogram", "LimitUse", "Overview", "Sample", "ScheduleSummary", "Setting",
    "TaskSummary", "WorkerState", "WorkerSummary",
]  # fmt: skip
