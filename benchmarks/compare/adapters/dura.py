"""dura on SQLite, with one thread, since more only wait for the write lock.

It polls every millisecond. It commits each step in WAL mode, and leaves `synchronous` at SQLite's
default, which `open` checks to be FULL.
"""

import threading
from functools import partial
from uuid import uuid4

from dura import DurableEngine, run_worker

from benchmarks import probe
from benchmarks.compare.adapters import POLL, Base, check_synced


def in_a_row(engine, task):
    probe.report_workflow()
    for number in range(task.params):
        step = partial(probe.blocking_step, number)
        engine.checkpoint(task_id=task.task_id, step_name=f"step {number}", fn=step)


def waiter(engine, task):
    probe.report_waiting()
    where = {"run_id": task.run_id, "task_id": task.task_id, "step_name": "wait"}
    probe.report_delay(engine.wait_for_event(event_name=task.params, **where))


class Adapter(Base):
    async def open(self, url):
        self.engine = DurableEngine(url)
        self.callback(self.engine.close)
        self.connection = self.engine._conn()
        check_synced(self.connection)

    async def start_workflows(self, count, steps):
        for _ in range(count):
            self.engine.spawn_task(name="in_a_row", params=steps)

    async def start_waiter(self):
        event = uuid4().hex
        self.engine.spawn_task(name="waiter", params=event)
        return event

    async def send(self, workflow, number):
        self.engine.emit_event(event_name=workflow, payload=number)

    async def unfinished(self):
        counts = self.engine.task_counts_by_state()
        return sum(counts.get(state, 0) for state in ("pending", "running", "sleeping"))

    async def succeeded_workflows(self):
        return self.engine.task_counts_by_state().get("completed", 0)

    async def recorded_steps(self):
        return self.connection.execute("SELECT count(*) FROM checkpoints").fetchone()[0]

    async def work_on_workflows(self, kind):
        # `run_workers` has no option for the poll interval, which is a second there.
        run_worker(
            self.engine,
            handlers={"in_a_row": in_a_row, "waiter": waiter},
            worker_id="worker",
            stop_event=threading.Event(),
            poll_interval=POLL,
        )
