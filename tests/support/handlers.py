"""Tasks for tests whose worker is in the test's own process."""

import asyncio
from collections import defaultdict
from typing import NamedTuple

import pytest

from asyncq import Fail, current_job
from tests.support.waiting import result, until

Label = int | str


def about(seconds):
    """Virtual times, give or take the timer lateness that a rate may make up."""
    return pytest.approx(seconds, abs=0.01)


class Start(NamedTuple):
    task: str
    label: Label
    time: float


class Runs:
    """Defines tasks that return at once, and records each start in the sandbox's seconds."""

    def __init__(self, queue, box):
        self.queue, self.box, self.began = queue, box, box.now
        self.starts = []

    def task(self, name="work", *, failures=0, **options):
        """A task that returns its label, after raising on its first `failures` attempts."""

        @self.queue.task(name=name, **options)
        async def record(label: Label = 0, key: str = "") -> Label:
            self.note(label, name)
            if current_job().attempt <= failures:
                raise RuntimeError("not yet")
            return label

        return record

    def broken(self, name="broken", **options):
        """A task whose jobs fail on their first attempt, and succeed when retried by hand."""
        tried = set()

        @self.queue.task(name=name, **options)
        async def fail_once(label: Label = 0) -> Label:
            if current_job().id not in tried:
                tried.add(current_job().id)
                raise Fail("broken for now")
            return label

        return fail_once

    def note(self, label, task=""):
        self.starts.append(Start(task, label, (self.box.now - self.began).total_seconds()))

    @property
    def labels(self):
        return [start.label for start in self.starts]

    def times(self, task=None):
        return [start.time for start in self.starts if task in (None, start.task)]

    def time_of(self, label):
        (time,) = [start.time for start in self.starts if start.label == label]
        return time


class Gate:
    """Defines tasks whose jobs keep running until the test lets them through, by label."""

    def __init__(self, queue):
        self.queue = queue
        self.started, self.running, self.peak = [], [], 0
        self._passes = defaultdict(asyncio.Event)

        @queue.task(priority=-1000)
        async def probe() -> None: ...

        self._probe = probe

    def task(self, name="work", **options):
        @self.queue.task(name=name, **options)
        async def wait(label: Label = 0, key: str = "") -> Label:
            await self.wait(label)
            return label

        return wait

    async def wait(self, label):
        self.started.append(label)
        self.running.append(label)
        self.peak = max(self.peak, len(self.running))
        try:
            await self._passes[label].wait()
        finally:
            self.running.remove(label)

    def open(self, *labels):
        for label in labels:
            self._passes[label].set()

    async def has_started(self, count):
        await until(lambda: len(self.started) >= count)

    async def settle(self):
        """Return once the worker has started all that it may. It needs one free slot."""
        await result(await self.queue.enqueue(self._probe()))
