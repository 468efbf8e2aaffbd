"""pgtask, with 100 slots and its default pool of 10. It is woken by NOTIFY.

Each step is a commit of its own, to logged tables, and nothing turns `synchronous_commit` off.
"""

from functools import partial

from pgtask import Client, TaskRegistry, Worker
from psycopg import Connection

from benchmarks import probe
from benchmarks.compare.adapters import Base
from benchmarks.timing import SLOTS

tasks = TaskRegistry()


@tasks.task("in_a_row")
async def in_a_row(task, steps):
    probe.report_workflow()
    for number in range(steps):
        await task.step("step", partial(probe.step, number), occurrence=number)


@tasks.task("waiter")
async def waiter(task, _):
    probe.report_waiting()
    probe.report_delay(await task.wait_for_signal("wait", "go"))


class Adapter(Base):
    async def open(self, url):
        self.url = url
        self.client = await Client.connect(url)
        self.connection = self.enter_context(Connection.connect(url, autocommit=True))

    async def install(self):
        await self.client.migrate()

    async def start_workflows(self, count, steps):
        await self.client.enqueue_many([in_a_row.request(steps)] * count)

    async def start_waiter(self):
        return await self.client.enqueue(waiter.request(None))

    async def send(self, workflow, number):
        await workflow.signal("go", number)

    async def unfinished(self):
        return self._count("tasks WHERE state IN ('pending', 'running', 'waiting')")

    async def succeeded_workflows(self):
        return self._count("tasks WHERE state = 'succeeded'")

    async def recorded_steps(self):
        return self._count("checkpoints")

    def _count(self, rows):
        return self.connection.execute(f"SELECT count(*) FROM pgtask.{rows}").fetchone()[0]

    async def work_on_workflows(self, kind):
        await Worker(self.url, tasks, concurrency=SLOTS).run()
