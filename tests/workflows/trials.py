"""Running a generated program in the sandbox, and keeping what its bodies and steps saw."""

from collections import Counter, defaultdict
from random import Random
from typing import Any

from asyncq import Fail, JobInfo, Snooze, current_job
from tests.workflows.programs import SIGNALS, Interpreter, generate

_ROOT = "0"


class App:
    """The tasks. They serve one trial at a time."""

    trial: Trial

    def __init__(self, queue):
        self.queue = queue

        async def interpret(path: str, is_alone: bool = True) -> Any:
            interpreter = Interpreter(self.trial, path, is_alone)
            self.trial.runs[path].append(interpreter.notes)
            return await interpreter.run(self.trial.programs[path], path)

        @queue.task
        async def note_ending(info: JobInfo) -> None:
            self.trial.endings[info.id] += 1

        @queue.task
        async def work(path: str, fails: bool = False) -> str:
            self.trial.take_time(path)
            if fails:
                raise Fail(path)
            return f"did {path}"

        @queue.task
        async def take_ticket(root: str) -> int:
            """Equal calls with different results, which end out of order."""
            tickets = self.trial.tickets[root]
            ticket = tickets.setdefault(current_job().id, len(tickets))
            self.trial.take_time(f"ticket {ticket} of {root}")
            return ticket

        @queue.task
        async def echo(path: str, token: str) -> str:
            self.trial.done[path] += 1
            return path

        # An `advance` ends by parking all workflows, so jobs do what comes from outside.
        @queue.task
        async def send(job: int, signal: int, value: int) -> None:
            await queue.job(job).send(SIGNALS[signal], value)

        @queue.task
        async def cancel(job: int) -> None:
            await queue.job(job).cancel()

        self.interpret = queue.workflow(interpret, name="interpret", on_finished=note_ending)
        self.hurry = queue.workflow(interpret, name="hurry", on_finished=note_ending, timeout=12)
        self.work, self.take_ticket, self.echo = work, take_ticket, echo
        self.send, self.cancel = send, cancel


class Trial:
    """Without `ties`, no two things take equally long, so the program can go only one way."""

    def __init__(self, app, seed, *, ties=False):
        self.app, self._seed, self._ties = app, seed, ties
        self.programs = {_ROOT: generate(seed)}
        self.runs = defaultdict(list)  # for each workflow, the notes of each run of its body
        self.done = Counter()  # steps and enqueued jobs
        self.endings = Counter()
        self.tickets = defaultdict(dict)
        self._snoozed = set()

    def dice(self, name):
        return Random(f"{self._seed} {name}")

    def seconds(self, name):
        dice = self.dice(name)
        return dice.choice([0, 4, 4]) if self._ties else dice.randrange(10**5, 10**6) / 10**5

    def take_time(self, name):
        if (job := current_job().id) not in self._snoozed and self.seconds(name):
            self._snoozed.add(job)
            raise Snooze(self.seconds(name))
        self.done[name] += 1

    async def run(self, box):
        app, dice, queue = self.app, self.dice("outside"), self.app.queue
        app.trial, self.began = self, box.now
        fate = dice.choice(["cancel", "timeout", None, None, None])
        job = await queue.enqueue((app.hurry if fate == "timeout" else app.interpret)(_ROOT))
        for n in range(4):
            await queue.enqueue(app.send(job.id, n % 2, n), delay=n * self.seconds(f"signal {n}"))
        if fate == "cancel":
            await queue.enqueue(app.cancel(job.id), delay=2 * self.seconds("cancel"))
        await box.advance(3_600)
        self.info = await job.info()
        self.result = await job.result() if self.info.state == "succeeded" else None
        self.jobs = [info for info in await queue.jobs(limit=1_000) if info.id >= job.id]
        return self
