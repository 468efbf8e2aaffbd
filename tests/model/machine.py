"""The steps that hypothesis chooses from."""

from contextlib import ExitStack
from unittest.mock import patch

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from asyncq.lifecycle import cascades, staging
from asyncq.tables import claims, unit_of_work
from tests.model import audit
from tests.model.catalog import KEEP, MILLISECOND, SECOND, TASKS
from tests.model.limits import Size
from tests.model.lockstep import FLOOD, START, Lockstep
from tests.model.reference import LOST, Options

picks = st.integers(0, 11)  # counts from the newest of whatever there is to choose from
tasks = st.sampled_from(list(TASKS))
keys = st.integers(0, 1)
calls = st.tuples(picks, keys)
waits = st.sampled_from([0, SECOND, 3 * SECOND])
groups = st.sampled_from([None, None, "a", "b"])
slots = st.sampled_from([1, 2, 3, 6])
turns = st.lists(st.sampled_from([0, 0, 0, 1, 2]), min_size=2, max_size=8)  # of workers
task_sets = st.sampled_from([tuple(TASKS), tuple(TASKS), tuple(TASKS)[::2], tuple(TASKS)[1::2]])
options = st.builds(
    Options,
    after=st.just(()) | st.lists(picks, max_size=2).map(tuple),
    delay=st.sampled_from([0, 0, 0, 0, SECOND, 4 * SECOND]),
    at=st.sampled_from([None] * 6 + [START + 2 * SECOND, START + 15 * SECOND]),
    group=groups,
    priority=st.sampled_from([0, 0, 0, 1, -1]),
    expires=st.sampled_from([None] * 6 + [SECOND, 3 * SECOND]),
    expires_at=st.sampled_from([None] * 9 + [START + 3 * SECOND]),
    idempotency_key=st.sampled_from([None, None, None, "k"]),
)
rates = st.builds(Size, st.integers(1, 4), st.sampled_from([SECOND // 2, SECOND, 2 * SECOND]))
seats = st.sampled_from([None, 1, 2])
moves = st.sampled_from(
    [
        *({"delay": 0}, {"delay": 2 * SECOND}, {"at": START + 15 * SECOND}),
        *({"priority": 1}, {"priority": -1}, {"delay": 0, "priority": 1}),
    ]
)


def choose(things, pick):
    return things[-1 - pick % len(things)]


def has_jobs(machine):
    return machine.model.jobs


def has_attempts(machine):
    return any(worker.attempts for worker in machine.run.workers)


class QueueMachine(RuleBasedStateMachine):
    def __init__(self, url):
        super().__init__()
        self.run = Lockstep(url)
        self.model = self.run.model
        self.unwatched_steps = 0
        self._cleanups = ExitStack()
        self._cleanups.callback(self.run.system.close)

    def teardown(self):
        self._cleanups.close()

    @initialize(
        mix=st.lists(tasks, min_size=1, max_size=4),
        workers=st.lists(st.tuples(slots, task_sets), min_size=1, max_size=3),
        streak=st.sampled_from([0, 1, 3, claims.STREAK]),
        checkpoint_after=st.sampled_from([claims.CHECKPOINT_AFTER, 25, 6, 1]),
        page=st.sampled_from([unit_of_work.PAGE, 1, 2]),
        unwatched=st.sampled_from([0, 0, 30]),
    )
    def begin(self, mix, workers, streak, checkpoint_after, page, unwatched):
        # Small values send even a few jobs through the log that is meant for fast drains.
        self._cleanups.enter_context(
            patch.multiple(claims, STREAK=streak, CHECKPOINT_AFTER=checkpoint_after)
        )
        self._cleanups.enter_context(patch.object(unit_of_work, "PAGE", page))
        if page < 10:
            self._cleanups.enter_context(patch.object(cascades, "PIECE", page * 2))
            self._cleanups.enter_context(patch.object(staging, "PAGE", page * 12))
        self.unwatched_steps = unwatched
        self.mix = mix  # few tasks in a run, so that their jobs meet
        for worker in workers:
            self.run.join(*worker)

    # Reading

    @invariant()
    def agrees_with_the_model(self):
        if self.unwatched_steps:
            self.unwatched_steps -= 1
        else:
            self.look(audit.all_jobs)

    @rule(view=st.sampled_from(audit.VIEWS))
    def look(self, view):
        self.run.system.call(view, self.run.system.queue, self.model)

    @rule(steps=st.integers(2, 12))
    def look_away(self, steps):
        """A read makes a checkpoint of the claim log, which could hide a fault."""
        self.unwatched_steps = steps

    # Producers

    def _submit(self, verb, calls, options):
        ids = list(self.model.jobs)
        running = [job.id for job in self.model.where(lambda job: job.worker)] or ids
        after = tuple(choose(running if n % 2 else ids, n // 2) for n in options.after if ids)
        options = options._replace(after=after, delay=0 if options.at else options.delay)
        # Twins that are skipped at once merge only within a page, which the model does not know.
        doomed = any(self.model.jobs[job].ending in LOST for job in after)
        with patch.object(staging, "PAGE", 10_000 if doomed else staging.PAGE):
            self.run.enqueue(verb, [(choose(self.mix, pick), key) for pick, key in calls], options)

    @rule(call=calls, options=options)
    def enqueue(self, call, options):
        self._submit("enqueue", [call], options)

    @rule(calls=st.lists(calls, min_size=2, max_size=8), options=options)
    def enqueue_many(self, calls, options):
        self._submit("enqueue_many", calls, options)

    @rule(calls=st.lists(calls, min_size=2, max_size=4), options=options)
    def chain(self, calls, options):
        self._submit("chain", calls, options)

    @precondition(lambda self: self.model.requests)
    @rule(pick=picks, options=options)
    def repeat_request(self, pick, options):
        task, key = choose(list(self.model.requests), pick)
        self.run.enqueue(
            "enqueue", [(task, 0)], options._replace(after=(), delay=0, idempotency_key=key)
        )

    @precondition(lambda self: self.model.where(lambda job: job.spec.unique))
    @rule(pick=picks, priority=st.integers(-1, 1), delay=waits, same_parents=st.booleans())
    def merge(self, pick, priority, delay, same_parents):
        twin = choose(self.model.where(lambda job: job.spec.unique), pick)
        after = tuple(sorted(parent.id for parent in twin.parents if same_parents))
        options = Options(after, 0 if twin.at else delay, twin.at, None, priority)
        self.run.enqueue("enqueue", [(twin.task, twin.key)], options)

    @precondition(lambda self: self.model.where(lambda job: job.spec.unique and job.worker))
    @rule(pick=picks, kind=st.sampled_from(["retry", "snoozed", "failed"]), wait=waits)
    def overtake(self, pick, kind, wait):
        """Newer arguments arrive while a twin runs, and then that twin does not succeed."""
        twin = choose(self.model.where(lambda job: job.spec.unique and job.worker), pick)
        self.run.enqueue("enqueue", [(twin.task, twin.key)], Options())
        [worker] = [worker for worker in self.run.workers if worker.token == twin.worker]
        self.run.poll(worker, [twin], kind, wait)

    # Workers

    def _end_attempts(self, pick, count, *outcome, **how):
        worker = choose([worker for worker in self.run.workers if worker.attempts], pick)
        running = self.run.running(worker)
        jobs = dict.fromkeys(choose(running, pick // 3 + n) for n in range(count))
        self.run.poll(worker, jobs, *outcome, **how)

    @rule(pick=picks, after_rollback=st.booleans())
    def claim(self, pick, after_rollback):
        self.run.poll(choose(self.run.workers, pick), after_rollback=after_rollback)

    @rule()
    def all_claim(self):
        for worker in self.run.workers:
            self.run.poll(worker)

    @precondition(has_attempts)
    @rule(pick=picks, count=slots, after_rollback=st.sampled_from([False, False, True]))
    def succeed(self, pick, count, after_rollback):
        self._end_attempts(pick, count, "succeeded", after_rollback=after_rollback)

    @precondition(has_attempts)
    @rule(pick=picks, count=slots, kind=st.sampled_from(["retry", "failed"]), backoff=waits)
    def fail(self, pick, count, kind, backoff):
        self._end_attempts(pick, count, kind, backoff)

    @precondition(has_attempts)
    @rule(pick=picks, wait=waits, hold=st.booleans())
    def snooze(self, pick, wait, hold):
        self._end_attempts(pick, 1, "snoozed", wait, hold)

    @rule(
        pick=picks,
        how=st.sampled_from(["crashed", "superseded", "stopped"]),
        times=st.sampled_from([1, 1, 2, 4]),
        slots=slots,
        known=task_sets,
    )
    def crash(self, pick, how, times, slots, known):
        worker = choose(self.run.workers, pick)
        for _ in range(times):
            self.run.remove(worker, how)
            self.run.join(slots, known)
            worker = self.run.workers[-1]

    @rule(turns=turns, unwatched=st.integers(1, 6))
    def sprint(self, turns, unwatched):
        """Leave a fast drain half done, for the next steps to run into."""
        for pick in turns:
            worker = choose(self.run.workers, pick)
            self.run.poll(worker, self.run.running(worker))
            self.model.now += MILLISECOND // 10
        self.unwatched_steps = max(self.unwatched_steps, unwatched)

    @rule(size=st.integers(15, 45), group=groups, turns=turns, unwatched=st.integers(1, 6))
    def rush(self, size, group, turns, unwatched):
        self.run.enqueue("enqueue_many", [("plain", 0)] * size, Options(group=group))
        self.sprint(turns, unwatched)

    # Operators

    @precondition(has_jobs)
    @rule(pick=picks, running=st.booleans())
    def cancel(self, pick, running):
        likely = self.model.where(lambda job: job.worker if running else job.queued)
        pick = -1 - pick // 2 if pick % 2 else pick // 2  # the next to start, or the newest
        self.run.change("cancel", choose(likely or list(self.model.jobs.values()), pick))

    @precondition(lambda self: self.model.where(lambda job: job.ending in LOST))
    @rule(pick=picks)
    def retry(self, pick):
        self.run.change(
            "retry", choose(self.model.where(lambda job: job.ending in LOST), -pick - 1)
        )

    @precondition(has_jobs)
    @rule(pick=picks)
    def delete(self, pick):
        likely = self.model.where(lambda job: job.ending)
        self.run.change("delete", choose(likely or list(self.model.jobs.values()), pick))

    @precondition(has_jobs)
    @rule(verb=st.sampled_from(["retry", "delete", "cancel"]), pick=picks)
    def change_by_filter(self, verb, pick):
        job = choose(list(self.model.jobs.values()), pick)
        self.run.change_all(verb, *job.flow)

    @precondition(has_jobs)
    @rule(pick=picks, move=moves)
    def reschedule(self, pick, move):
        likely = self.model.where(lambda job: job.queued) if pick % 4 else []
        self.run.reschedule(choose(likely or list(self.model.jobs.values()), pick), **move)

    def _subject(self, pick):
        tasks = [("task", task) for task in (*self.mix, "plain")]
        return choose([*tasks, ("group", "b"), ("group", "a")], pick)

    @rule(pick=picks)
    def pause_or_resume(self, pick):
        subject = self._subject(pick)
        self.run.set_paused(subject, subject not in self.model.paused)

    @rule(pick=picks, rate=st.none() | rates, seats=seats)
    def throttle(self, pick, rate, seats):
        self.model.now += 1  # a bucket tells by the time whether it was written before a change
        self.run.throttle(self._subject(pick), rate, seats)

    @precondition(lambda self: any(TASKS[task].limits for task in self.mix))
    @rule(pick=picks, key=st.none() | keys, size=rates, lifts=st.sampled_from([False] * 3 + [True]))
    def set_limit(self, pick, key, size, lifts):
        limit = choose([limit for task in self.mix for limit in TASKS[task].limits], pick)
        size = size if limit.interval else Size(size.permits)
        self.model.now += 1
        self.run.set_limit(limit, key if limit.keyed else None, None if lifts else size)

    @rule(wait=st.sampled_from([0, KEEP - SECOND, KEEP]))
    def prune(self, wait):
        self.model.now += wait
        self.run.prune()

    @rule(milliseconds=st.sampled_from([1, 400, 999, 1_000, 1_003, 1_040, 2_000, 70_000]))
    def pass_time(self, milliseconds):
        self.model.now += milliseconds * MILLISECOND

    # Nothing starves

    @precondition(has_jobs)
    @rule()
    def drain(self):
        def unfinished():
            return self.model.where(lambda job: job.ending is None)

        self.run.run_until(lambda: not unfinished(), rounds=20 + 8 * len(unfinished()))

    @precondition(lambda self: {"paced", "seated", "both", "ticker"} & set(self.mix))
    @rule(pick=picks, duration=st.sampled_from([0, 700 * MILLISECOND, 1_300 * MILLISECOND]))
    def flood(self, pick, duration):
        """A lone job starts soon, however many others want its slots and its limits."""
        task = choose(self.mix, pick)
        rivals = ["paced", "seated"] if task == "both" else [task, "other"]
        # A worker whose slots are all taken asks no other worker to keep a permit for it.
        may_be_outrun = self.model.where(lambda job: job.ending is None) and any(
            task not in worker.tasks for worker in self.run.workers
        )
        passed_by = self.run.race(task, rivals, duration)
        shares_by_count = (
            any(not rate.costs for rate in TASKS[task].rates) and not TASKS[task].order
        )
        if shares_by_count and not (task == "both" and may_be_outrun):
            assert passed_by <= FLOOD // 2, f"a {task} job waited for {passed_by} of another flow"
        self.run.change_all("cancel", "group", "flood")
        self.run.change_all("delete", "group", "flood")
