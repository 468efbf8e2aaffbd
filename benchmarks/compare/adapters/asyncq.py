"""asyncq at its defaults: durable, with history kept."""

from functools import cached_property

from asyncq import Queue, Signal, current_job
from benchmarks import probe
from benchmarks.compare.adapters import Base
from benchmarks.probe import ADDRESS, HANDLERS

GO = Signal("go", int)


class Workflows:
    def __init__(self, queue):
        step = queue.task(probe.step)

        @queue.workflow
        async def in_a_row(steps: int) -> None:
            probe.report_workflow()
            for number in range(steps):
                await step(number)

        @queue.workflow
        async def waiter() -> None:
            probe.report_waiting()
            probe.report_delay(await current_job().wait(GO))

        self.step, self.in_a_row, self.waiter = step, in_a_row, waiter


class Adapter(Base):
    async def open(self, url):
        self.queue = await self.enter_async_context(Queue(url))
        self.tasks = {name: self.queue.task(handler) for name, handler in HANDLERS.items()}

    async def enqueue(self, task, number):
        await self.queue.enqueue(self.tasks[task](number, ADDRESS))

    async def enqueue_batch(self, task, numbers):
        await self.queue.enqueue_many([self.tasks[task](number, ADDRESS) for number in numbers])

    async def unfinished(self):
        return await self.queue.count(unfinished=True)

    async def work(self):
        await self.queue.worker(concurrency=self.slots).run()

    @cached_property
    def workflows(self):
        """Defined on first use, so that the other kinds of work have only their own tasks."""
        return Workflows(self.queue)

    async def start_workflows(self, count, steps):
        await self.queue.enqueue_many([self.workflows.in_a_row(steps) for _ in range(count)])

    async def start_waiter(self):
        return await self.queue.enqueue(self.workflows.waiter())

    async def send(self, workflow, number):
        await workflow.send(GO, number)

    async def succeeded_workflows(self):
        return await self.queue.count(state="succeeded") - await self.recorded_steps()

    async def recorded_steps(self):
        return await self.queue.count(task=self.workflows.step, state="succeeded")

    async def work_on_workflows(self, kind):
        Workflows(self.queue)
        await self.work()
