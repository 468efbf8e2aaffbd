"""Generated workflow bodies, as nested tuples, and what running one means."""

import asyncio
from contextlib import suppress
from random import Random

from asyncq import JobFailed, Signal, current_job

SIGNALS = [Signal("red", int), Signal("green", int)]

_LEAVES = {
    "step": 6,
    "failing_step": 2,
    "equal_step": 3,
    "quick_step": 1,
    "sleep": 1,
    "asyncio_sleep": 1,
    "signal": 3,
    "enqueue": 1,
    "draw": 1,
}
_PARTS = {  # the fewest and the most
    "sequence": (2, 3),
    "branch": (2, 2),
    "loop": (1, 1),
    "gather": (2, 3),
    "gather_all": (2, 3),
    "task_group": (2, 3),
    "race": (2, 3),
    "as_they_end": (2, 3),
    "timeout": (1, 1),
    "wait_for": (1, 1),
    "try_finally": (2, 2),
    "try_except": (2, 2),
    "nested": (1, 1),
}
_FAILURES = (JobFailed, TimeoutError, ExceptionGroup)


def generate(seed):
    """The seeds take turns at the outermost construct, so that a few of them cover all."""
    dice = Random(seed)

    def node(kind, depth):
        count = dice.randint(*_PARTS[kind]) if kind in _PARTS else 0
        return kind, *(node(pick(depth - 1), depth - 1) for _ in range(count))

    def pick(depth):
        if depth and dice.random() < 0.75:
            return dice.choice(list(_PARTS))
        return dice.choices(list(_LEAVES), list(_LEAVES.values()))[0]

    first = node(list(_PARTS)[seed % len(_PARTS)], 3)
    return "sequence", ("try_except", first, ("step",)), node(pick(2), 2)


class Interpreter:
    """One run of a body. A `path` names a place in the program, and the round of each loop."""

    def __init__(self, trial, root, is_alone):
        self._trial, self._root, self._job = trial, root, current_job()
        self._is_alone = is_alone
        self.notes = []

    async def run(self, node, path):
        kind, *parts = node
        try:
            value = await getattr(self, f"_{kind}")(path, *parts)
        except BaseException as error:
            self._note(path, f"{kind} raised {type(error).__name__}")
            raise
        self._note(path, f"{kind} gave {value}")
        return value

    def _note(self, path, what, particular=None):
        """`particular` must repeat on replay, but is another in another workflow."""
        if not self._job.body.is_fenced:  # putting a body aside unwinds it
            at = (self._job.now - self._trial.began).total_seconds()
            self.notes.append(((at, path, what), particular))

    def _each(self, path, parts):
        self._is_alone = False
        return [self.run(part, f"{path}.{n}") for n, part in enumerate(parts)]

    async def _take_own_instant(self, path):
        """What takes no time would tie with its like in other branches."""
        if not self._is_alone:
            await asyncio.sleep(self._trial.seconds(f"before {path}") / 10)

    async def _step(self, path):
        assert await self._trial.app.work(path) == f"did {path}"
        return path

    async def _failing_step(self, path):
        await self._trial.app.work(path, fails=True)

    async def _equal_step(self, path):
        return await self._trial.app.take_ticket(self._root)

    async def _quick_step(self, path):
        await self._take_own_instant(path)
        return await self._trial.app.echo(path, self._job.uuid().hex)

    async def _sleep(self, path):
        await self._job.sleep(self._trial.seconds(path))

    async def _asyncio_sleep(self, path):
        await asyncio.sleep(self._trial.seconds(path))

    async def _signal(self, path):
        await self._take_own_instant(path)
        signal = self._trial.dice(path).choice(SIGNALS)
        with suppress(TimeoutError):
            return await self._job.wait(signal, timeout=self._trial.seconds(path))

    async def _enqueue(self, path):
        await self._take_own_instant(path)
        job = await self._trial.app.queue.enqueue(self._trial.app.work(path))
        self._note(path, "enqueued", job.id)
        return await job.result() if self._trial.dice(path).random() < 0.5 else None

    async def _draw(self, path):
        await self._take_own_instant(path)
        self._note(path, "drew", (self._job.random.random(), self._job.uuid()))

    async def _sequence(self, path, *parts):
        return [await self.run(part, f"{path}.{n}") for n, part in enumerate(parts)]

    async def _branch(self, path, *parts):
        n = await self._trial.app.take_ticket(self._root) % 2
        return await self.run(parts[n], f"{path}.{n}")

    async def _loop(self, path, part):
        return await self._sequence(path, *[part] * self._trial.dice(path).randint(2, 3))

    async def _gather(self, path, *parts):
        return await asyncio.gather(*self._each(path, parts))

    async def _gather_all(self, path, *parts):
        values = await asyncio.gather(*self._each(path, parts), return_exceptions=True)
        return [type(v).__name__ if isinstance(v, BaseException) else v for v in values]

    async def _task_group(self, path, *parts):
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(each) for each in self._each(path, parts)]
        return [task.result() for task in tasks]

    async def _race(self, path, *parts):
        tasks = [asyncio.create_task(each) for each in self._each(path, parts)]
        done, pending = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        self._note(path, "cancels", [tasks.index(task) for task in pending])
        for task in tasks:
            task.cancel()
        if self._trial.dice(path).random() < 0.5:
            await asyncio.wait(tasks)
        return [task.result() for task in tasks if task in done]

    async def _as_they_end(self, path, *parts):
        tasks = [asyncio.create_task(each) for each in self._each(path, parts)]
        return [await each for each in asyncio.as_completed(tasks)]

    async def _timeout(self, path, part):
        async with asyncio.timeout(self._trial.seconds(path) * 1.5):
            return await self.run(part, f"{path}.0")

    async def _wait_for(self, path, part):
        with suppress(TimeoutError):
            return await asyncio.wait_for(self.run(part, f"{path}.0"), self._trial.seconds(path))

    async def _try_finally(self, path, part, cleanup):
        try:
            return await self.run(part, f"{path}.0")
        finally:
            await self.run(cleanup, f"{path}.1")

    async def _try_except(self, path, part, fallback):
        try:
            return await self.run(part, f"{path}.0")
        except _FAILURES:
            return await self.run(fallback, f"{path}.1")

    async def _nested(self, path, part):
        self._trial.programs[f"{path}.0"] = part
        return await self._trial.app.interpret(f"{path}.0", is_alone=self._is_alone)
