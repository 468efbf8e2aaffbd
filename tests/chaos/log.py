"""What each process of a chaos run did, in its own words and not the store's."""

import json
import os
import time
from pathlib import Path
from typing import Any, NamedTuple


class Entry(NamedTuple):
    at: int  # microseconds since 1970
    process: str  # such as worker0-17; a pid could be reused
    event: str
    facts: dict[str, Any]


def now():
    return time.time_ns() // 1000


class Log:
    """A file for one process alone, so that a kill can tear only its last line."""

    def __init__(self, folder, process):
        self._process = process
        path = Path(folder, f"{process}.log")
        self._descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)

    def write(self, event, **facts):
        os.write(
            self._descriptor, json.dumps([now(), self._process, event, facts]).encode() + b"\n"
        )

    def close(self):
        os.close(self._descriptor)


def read(folder, role="*"):
    entries = []
    for path in Path(folder).glob(f"{role}-*.log"):
        whole_lines = path.read_text().split("\n")[:-1]
        entries += [Entry(*json.loads(line)) for line in whole_lines]
    return sorted(entries, key=lambda entry: entry.at)
