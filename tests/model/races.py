"""The model's steps again, with another's transaction between one's reads and its commit."""

from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule

from tests.model.catalog import SECOND
from tests.model.machine import (
    QueueMachine,
    calls,
    choose,
    has_jobs,
    options,
    picks,
    rates,
    seats,
    slots,
    waits,
)

endings = st.sampled_from(["succeeded", "succeeded", "succeeded", "retry", "failed"])


class RacingMachine(QueueMachine):
    def _workers(self, beside_the_application):
        own = self.run.system.client.store
        while not (
            found := [w for w in self.run.workers if (w.store is own) == beside_the_application]
        ):
            self.run.join(3)
        return found

    def _poll(self, worker, count, kind, wait=0, meanwhile=None):
        self.run.poll(worker, self.run.running(worker)[:count], kind, wait, meanwhile=meanwhile)

    @rule(pick=picks, count=slots, kinds=st.tuples(endings, endings), wait=waits)
    def polls_race(self, pick, count, kinds, wait):
        first, second = (choose(self._workers(bool(n % 2)), pick // 2) for n in (pick, pick + 1))
        self._poll(first, count, kinds[0], wait, lambda: self._poll(second, count, kinds[1]))

    @rule(
        pick=picks,
        count=slots,
        kind=endings,
        calls=st.lists(calls, min_size=1, max_size=3),
        options=options,
    )
    def enqueue_during_poll(self, pick, count, kind, calls, options):
        worker = choose(self._workers(False), pick)
        self._poll(worker, count, kind, 0, lambda: self._submit("enqueue_many", calls, options))

    @precondition(has_jobs)
    @rule(
        pick=picks,
        count=slots,
        kind=endings,
        verb=st.sampled_from(["cancel", "retry", "delete", "pause", "reschedule"]),
    )
    def change_during_poll(self, pick, count, kind, verb):
        def change():
            if verb == "pause":
                return self.pause_or_resume(pick)
            if verb == "reschedule":
                return self.reschedule(pick, {"delay": count % 2 * SECOND})
            return self.run.change(verb, choose(list(self.model.jobs.values()), pick))

        self._poll(choose(self._workers(False), pick), count, kind, 0, change)

    @rule(pick=picks, count=slots, kind=endings, rate=st.none() | rates, seats=seats)
    def throttle_during_poll(self, pick, count, kind, rate, seats):
        worker = choose(self._workers(False), pick)
        subject = self._subject(pick)
        self.model.now += 1
        self._poll(worker, count, kind, 0, lambda: self.run.throttle(subject, rate, seats))

    @rule(pick=picks, count=slots, kind=endings, call=calls, options=options)
    def poll_during_enqueue(self, pick, count, kind, call, options):
        worker = choose(self._workers(False), pick)
        with self.run.system.interrupted(lambda: self._poll(worker, count, kind)):
            self._submit("enqueue", [call], options)

    @precondition(has_jobs)
    @rule(
        pick=picks, count=slots, kind=endings, verb=st.sampled_from(["cancel", "retry", "delete"])
    )
    def poll_during_change(self, pick, count, kind, verb):
        worker = choose(self._workers(False), pick)
        with self.run.system.interrupted(lambda: self._poll(worker, count, kind)):
            self.run.change(verb, choose(list(self.model.jobs.values()), pick))
