"""What handlers in other processes did, in their own words and not the store's."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from tests.support.waiting import until


@dataclass(frozen=True)
class Journal:
    """A log and some gates in a folder. It can be a task's argument."""

    folder: Path

    def write(self, event, label=""):
        # One short append is atomic, so processes need no lock.
        with (self.folder / "journal").open("a") as file:
            file.write(json.dumps([event, label, os.getpid()]) + "\n")

    def entries(self):
        path = self.folder / "journal"
        whole_lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return [json.loads(line) for line in whole_lines]

    def events(self, label):
        return [event for event, its_label, _ in self.entries() if its_label == label]

    def pids(self, event, label=None):
        return [pid for e, its, pid in self.entries() if e == event and label in (None, its)]

    async def has(self, event, label=None, count=1):
        """Wait for `count` such entries, and return the ids of the processes that wrote them."""
        await until(lambda: len(self.pids(event, label)) >= count)
        return self.pids(event, label)

    def open(self, *labels):
        for label in labels:
            (self.folder / f"open-{label}").touch()

    def is_open(self, label):
        return (self.folder / f"open-{label}").exists()
