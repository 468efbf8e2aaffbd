"""Absurd on psycopg, with the schema that absurdctl carries.

Each step is a commit of its own, to logged tables, and nothing turns `synchronous_commit` off.
It has no notifications, so a lone workflow's worker polls every millisecond.
"""

import asyncio
from functools import partial
from uuid import uuid4

from absurd_sdk import Absurd, AsyncAbsurd
from absurdctl import BUNDLED_SCHEMA_SQL
from psycopg import Connection

from benchmarks import probe
from benchmarks.compare.adapters import POLL, Base

CLIENTS = BATCH = 10


def in_a_row(steps, context):
    probe.report_workflow()
    for number in range(steps):
        context.step(f"step {number}", partial(probe.blocking_step, number))


async def in_a_row_async(steps, context):
    probe.report_workflow()
    for number in range(steps):
        await context.step(f"step {number}", partial(probe.step, number))


def waiter(event, context):
    probe.report_waiting()
    probe.report_delay(context.await_event(event))


class Adapter(Base):
    async def open(self, url):
        self.url = url
        self.connection = self.enter_context(Connection.connect(url, autocommit=True))
        self.app = Absurd(self.connection)
        self.app.register_task("in_a_row")(in_a_row)
        self.app.register_task("waiter")(waiter)

    async def install(self):
        self.connection.execute(BUNDLED_SCHEMA_SQL)
        self.app.create_queue()

    async def start_workflows(self, count, steps):
        for _ in range(count):
            self.app.spawn("in_a_row", steps)

    async def start_waiter(self):
        event = uuid4().hex
        self.app.spawn("waiter", event)
        return event

    async def send(self, workflow, number):
        self.app.emit_event(workflow, number)

    async def unfinished(self):
        return self._count("t_default WHERE state IN ('pending', 'running', 'sleeping')")

    async def succeeded_workflows(self):
        return self._count("t_default WHERE state = 'completed'")

    async def recorded_steps(self):
        return self._count("c_default")

    def _count(self, rows):
        return self.connection.execute(f"SELECT count(*) FROM absurd.{rows}").fetchone()[0]

    async def work_on_workflows(self, kind):
        if kind != "many":
            self.app.start_worker(poll_interval=POLL)
        else:
            # A client has one connection, so its own `concurrency` cannot overlap commits.
            await asyncio.gather(*(self._work_in_batches() for _ in range(CLIENTS)))

    async def _work_in_batches(self):
        app = AsyncAbsurd(self.url)
        app.register_task("in_a_row")(in_a_row_async)
        await app.start_worker(batch_size=BATCH)
