"""DBOS with blocking workflows and steps, since its async ones hand each write to a thread.

It commits each step, and nothing turns `synchronous_commit` off. Its pool does not ping before each
use. Tracing is off, and without a key it does not connect to Conductor.
"""

import asyncio
import os
import sqlite3
from contextlib import closing

from benchmarks import probe
from benchmarks.compare.adapters import POLL, Base, check_synced
from benchmarks.timing import SLOTS

# These could point it at a collector or at a hosted service, and it reads some on import.
for variable in [name for name in os.environ if name.startswith("DBOS")]:
    del os.environ[variable]

from dbos import DBOS, DBOSClient  # noqa: E402

NAME = "benchmark"

step = DBOS.step()(probe.blocking_step)


@DBOS.workflow(name="in_a_row")
def in_a_row(steps):
    probe.report_workflow()
    for number in range(steps):
        step(number)


@DBOS.workflow(name="waiter")
def waiter():
    probe.report_waiting()
    probe.report_delay(DBOS.recv())


class Postgres(Base):
    """Its signals come by NOTIFY."""

    schema, at_once = "dbos", SLOTS

    async def open(self, url):
        self.url = url

    async def install(self):
        await self._launch()  # A client does not create the tables.
        await asyncio.to_thread(DBOS.destroy)
        self.client = DBOSClient(system_database_url=self.url, application_name=NAME)
        self.callback(self.client.destroy)

    async def start_workflows(self, count, steps):
        for _ in range(count):
            await self._enqueue("in_a_row", steps)

    async def start_waiter(self):
        return (await self._enqueue("waiter")).workflow_id

    async def send(self, workflow, number):
        await self.client.send_async(workflow, number)

    async def unfinished(self):
        return self._count("workflow_status WHERE status IN ('ENQUEUED', 'PENDING')")

    async def succeeded_workflows(self):
        return self._count("workflow_status WHERE status = 'SUCCESS'")

    async def recorded_steps(self):
        return self._count("operation_outputs")

    async def work_on_workflows(self, kind):
        await self._launch(signal_poll=POLL if kind == "signal" else 1)
        # Polling the queue takes time from the steps, and a lone workflow's start is not timed.
        poll = 0.02 if kind == "many" else 0.1
        await DBOS.register_queue_async(
            NAME, worker_concurrency=self.at_once, polling_interval_sec=poll
        )
        await asyncio.Event().wait()

    async def _launch(self, signal_poll=1):
        config = {
            "name": NAME,
            "application_version": "1",
            "system_database_url": self.url,
            "db_engine_kwargs": {"pool_pre_ping": False},
            "notification_listener_polling_interval_sec": signal_poll,
            "enable_otlp": False,
            "log_level": "WARNING",
        }
        DBOS(config=config)
        await asyncio.to_thread(DBOS.launch)

    def _enqueue(self, workflow, *arguments):
        options = {"queue_name": NAME, "workflow_name": workflow}
        return self.client.enqueue_async(options, *arguments)

    def _count(self, rows):
        with self.client._sys_db.engine.connect() as connection:
            return connection.exec_driver_sql(f"SELECT count(*) FROM {self.schema}.{rows}").scalar()


class Sqlite(Postgres):
    """It polls for signals every millisecond, and leaves `synchronous` at SQLite's default."""

    schema, at_once = "main", 10  # more only wait for the write lock

    async def open(self, url):
        self.url = f"sqlite:///{url}"
        with closing(sqlite3.connect(url)) as connection:
            # WAL mode saves it syncs. It has no option for that, but the file keeps the mode.
            connection.execute("PRAGMA journal_mode = WAL")
            check_synced(connection)
