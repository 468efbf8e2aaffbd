"""The real queue and the real workers' transactions, one blocking call at a time."""

import asyncio
import itertools
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from unittest.mock import patch

from asyncq import Queue
from asyncq.client.queue import client_of
from asyncq.dispatch.dispatcher import Dispatcher
from asyncq.dispatch.fair_queue import FairQueue
from asyncq.dispatch.poll import PollRequest, WorkerSnapshot
from asyncq.lifecycle import crash_recovery, resuming
from asyncq.lifecycle.endings import Hold, Outcome
from asyncq.store.location import locate
from asyncq.store.postgres.optimistic import PostgresOptimisticTransaction
from asyncq.tables import lane_reservations
from asyncq.tables.job_store import JobStore
from asyncq.values.times import to_datetime
from asyncq.worker import task_selection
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
        self.knew_all = True  # in its last poll
        self._system, self.store = system, store
        known = task_selection.for_dispatcher(system.client, [system.tasks[t] for t in tasks])
        self._dispatcher = Dispatcher(token, slots, known, [])
        self._snapshot = WorkerSnapshot()
        self._request = PollRequest()

    def end_attempt(self, job, kind, wait=0, hold=False):
        row = self.attempts.pop(job.id)
        result = str(job.note) if kind == "succeeded" else None
        if result and not row.linked:
            self._request.results[job.id] = result
            return
        outcome = Outcome(job.id, kind, row.attempts + 1, result, wait=wait)
        if kind in ("failed", "retry"):
            outcome = outcome._replace(error="It went wrong.")
        if hold:
            limit = self._system.client.registry.all_limits(self._system.tasks[job.task])[0]
            key = str(job.key) if TASKS[job.task].rates[0].keyed else None
            outcome = outcome._replace(hold=Hold(limit, limit.gate(key)))
        self._request.outcomes.append(outcome)

    def poll(self, after_rollback=False):
        request, self._request = self._request, PollRequest()
        request.free_slots = self.slots - len(self.attempts)

        async def poll_in_vain(work):
            await self._dispatcher.poll(work, self._snapshot, request)
            raise RolledBack

        if after_rollback:
            with suppress(RolledBack), patch.object(lane_reservations, "LASTS", 0):
                self._system.call(self.store.write, poll_in_vain)
        among_peers, are_peers = [False], FairQueue.are_peers

        def noting(queue):
            among_peers.append(are_peers(queue))
            return among_peers[-1]

        with patch.object(FairQueue, "are_peers", noting):
            response = self._system.call(
                self.store.write, self._dispatcher.poll, self._snapshot, request
            )
        self._snapshot, self.wake_at = response.snapshot, response.wake_at
        if left := response.has_left_cascades:
            self._system.call(resuming.finish_cascades, self.store)
            self.wake_at = 0
        self.knew_all = not left
        self.told_to_cancel.update(response.cancel)
        claimed = [row for _, rows in response.claims for row in rows]
        if among_peers[-1]:  # whole rounds were dealt at once, so judge them round by round
            turns = defaultdict(itertools.count)
            claimed.sort(key=lambda row: next(turns[row.lane]))
        self.attempts |= {row.id: row for row in claimed}
        return claimed

    def leave(self):
        outcomes = [Outcome(job, "stopped") for job in self.attempts]
        self._system.call(
            self.store.write, crash_recovery.leave, self.token, outcomes, {}, "unstarted"
        )
        self._system.call(resuming.finish_cascades, self.store)


class System:
    def __init__(self, url, clock):
        self._loop = asyncio.new_event_loop()
        # The application's, which some workers share, and that of a second process.
        self._stores = [JobStore(locate(url), durable=False, clock=clock) for _ in range(2)]
        self._tokens = itertools.count(1)
        self.queue = Queue(url, keep=KEEP / SECOND)
        self.client = client_of(self.queue)
        self.client.store = self._stores[0]
        self.tasks = define_tasks(self.queue)

    def close(self):
        for store in self._stores:
            self.call(store.close)
        self._loop.close()

    def call(self, function, *args, **options):
        async def call():
            return await function(*args, **options)

        return (
            asyncio.run(call())
            if self._loop.is_running()
            else self._loop.run_until_complete(call())
        )

    @contextmanager
    def interrupted(self, *actions):
        """Run one action just before each optimistic commit. They must use the other store."""
        commit, ran = PostgresOptimisticTransaction.commit, []
        actions = [action for action in actions if action]

        async def commit_late(tx):
            if len(ran) < len(actions) and all(ran) and not tx.has_nothing_to_commit:
                ran.append(None)  # while it runs
                with ThreadPoolExecutor(1) as thread:
                    outcome = thread.submit(actions[len(ran) - 1])
                ran[-1] = outcome
            await commit(tx)

        # The referee does not know of reservations, which may change the order for a moment.
        with (
            patch.object(PostgresOptimisticTransaction, "commit", commit_late),
            patch.object(lane_reservations, "LASTS", 0 if actions else lane_reservations.LASTS),
        ):
            yield ran
        for future in ran:
            future.result()

    def new_worker(self, slots, tasks):
        token = next(self._tokens)
        return Worker(self, self._stores[token % 2], token, slots, tasks)

    def recover(self, worker):
        count = self.call(self.client.store.write, crash_recovery.recover, worker.token)
        self.call(resuming.finish_cascades, self.client.store)
        return count

    def enqueue(self, verb, calls, options):
        made = [self.tasks[call.task](call.key, call.note) for call in calls]
        given = options._asdict() | {
            "delay": options.delay / SECOND or None,
            "at": options.at and to_datetime(options.at),
            "expires": options.expires and options.expires / SECOND,
        }
        if expires_at := given.pop("expires_at"):
            given["expires"] = to_datetime(expires_at)
        if verb == "enqueue":
            return [self.call(self.queue.enqueue, *made, **given).id]
        return [job.id for job in self.call(getattr(self.queue, verb), made, **given)]
