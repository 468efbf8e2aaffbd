"""What a body has asked for, as its worker keeps track of it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from asyncq.values.info import JobInfo
from asyncq.values.workflows import Record


class Ending(NamedTuple):
    """How a step ended."""

    job: int
    at: int
    result: str | None
    failure: JobInfo | None = None


class Entry:
    __slots__ = (
        "args",
        "is_asked",
        "is_dropped",
        "is_over",
        "news",
        "on_end",
        "position",
        "record",
    )

    def __init__(self, position: int, record: Record) -> None:
        self.position, self.record = position, record
        self.args: str | None = None  # of a recorded step
        self.news: Any = None  # an `Ending`, an answer or a signal
        self.on_end: Callable[[], object] | None = None
        self.is_asked = self.is_over = False
        self.is_dropped = False  # the log says so

    def __str__(self) -> str:
        return (
            f"{describe(self.record.kind, self.record.name, self.args)} at position {self.position}"
        )


def describe(kind: str, name: str | None, args: str | None = None) -> str:
    if kind == "step":
        shown = (args or "")[1:-1]
        return f"the step {name}({shown[:200]}{'…' * (len(shown) > 200)})"
    words = {"signal": "a wait for signal", "result": "a job's result", "enqueue": "an enqueue of"}
    return words.get(kind, f"a {kind}") + (f" {name!r}" if name else "")
