"""The real queue and the real workers' transactions, one blocking call at a time."""

import asyncio
import itertools
from collections import defaultdict
from contextlib import suppress
from unittest.mock import patch

from asyncq import Queue
from asyncq.scheduling import board, workers
from asyncq.scheduling.exchange import Report, Standing
from asyncq.scheduling.finish import Outcome
from asyncq.scheduling.rota import Rota
from asyncq.scheduling.step import Seat
from asyncq.store.location import locate
from asyncq.store.store import Store
from asyncq.times import to_datetime
from asyncq.worker import repertoire
from tests.model.catalog import KEEP, SECOND, TASKS, define_tasks


class RolledBack(Exception):
    pass


class Worker:
    """A worker without handlers: its attempts end when, and how, the machine says."""

    def __init__(self, system, store, token, slots, tasks):
        self.token, self.slots, self.tasks = token, slots, tasks
        self.attempts = {}  # the claimed rows, by job id
        self.told_to_cancel = set()
        self.wake_at = 0
        self._system, self._store = system, store
        abilities = repertoire.abilities(system.queue, [system.tasks[t] for t in tasks])
        self._seat = Seat(token, slots, abilities, [])
        self._standing = Standing()
        self._report = Report()

    def end_attempt(self, job, kind, wait=0, hold=False):
        row = self.attempts.pop(job.id)
        result = str(job.note) if kind == "succeeded" else None
        if result and not row[board.LINKED]:
            self._report.results[job.id] = result
            return
        outcome = Outcome(job.id, kind, row[board.ATTEMPTS] + 1, result, wait=wait)
        if kind in ("failed", "retry"):
            outcome = outcome._replace(error="It went wrong.")
        if hold:
            limit = self._system.queue.registry.all_limits(self._system.tasks[job.task])[0]
            key = str(job.key) if TASKS[job.task].rates[0].keyed else None
            outcome = outcome._replace(hold=(limit, limit.gate(key)))
        self._report.outcomes.append(outcome)

    def step(self, after_rollback=False):
        report, self._report = self._report, Report()
        report.free = self.slots - len(self.attempts)

        async def step_in_vain(tx):
            await self._seat.step(tx, self._standing, report)
            raise RolledBack

        if after_rollback:
            with suppress(RolledBack):
                self._system.call(self._store.write, step_in_vain)
        among_peers, are_peers = [False], Rota.are_peers

        def noting(rota):
            among_peers.append(are_peers(rota))
            return among_peers[-1]

        with patch.object(Rota, "are_peers", noting):
            orders = self._system.call(self._store.write, self._seat.step, self._standing, report)
        self._standing, self.wake_at = orders.standing, orders.wake_at
        self.told_to_cancel.update(orders.cancel)
        claimed = [row for _, rows in orders.claims for row in rows]
        if among_peers[-1]:  # whole rounds were dealt at once, so judge them round by round
            turns = defaultdict(itertools.count)
            claimed.sort(key=lambda row: next(turns[row[board.LANE]]))
        self.attempts |= {row[board.ID]: row for row in claimed}
        return claimed

    def leave(self):
        outcomes = [Outcome(job, "stopped") for job in self.attempts]
        self._system.call(self._store.write, workers.leave, self.token, outcomes, {}, "unstarted")


class System:
    def __init__(self, url, clock):
        self._loop = asyncio.new_event_loop()
        # The application's, which some workers share, and that of a second process.
        self._stores = [Store(locate(url), durable=False, clock=clock) for _ in range(2)]
        self._tokens = itertools.count(1)
        self.queue = Queue(url, keep=KEEP / SECOND)
        self.queue.store = self._stores[0]
        self.tasks = define_tasks(self.queue)

    def close(self):
        for store in self._stores:
            self.call(store.close)
        self._loop.close()

    def call(self, function, *args, **options):
        async def call():
            return await function(*args, **options)

        return self._loop.run_until_complete(call())

    def new_worker(self, slots, tasks):
        token = next(self._tokens)
        return Worker(self, self._stores[token % 2], token, slots, tasks)

    def recover(self, worker):
        return self.call(self.queue.store.write, workers.recover, worker.token)

    def enqueue(self, verb, calls, options):
        made = [self.tasks[call.task](call.key, call.note) for call in calls]
        given = options._asdict() | {
            "delay": options.delay / SECOND or None,
            "at": options.at and to_datetime(options.at),
        }
        if verb == "enqueue":
            return [self.call(self.queue.enqueue, *made, **given).id]
        return [job.id for job in self.call(getattr(self.queue, verb), made, **given)]
