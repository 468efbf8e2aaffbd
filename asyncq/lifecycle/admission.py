"""Turning drafts into stored jobs."""

import secrets
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import count as count_from
from itertools import groupby
from operator import attrgetter

from asyncq.lifecycle import deduplication
from asyncq.lifecycle.deduplication import Parent
from asyncq.lifecycle.transitions import end, place
from asyncq.tables import handles, requests, sessions
from asyncq.tables.job_row import Alike, JobRow
from asyncq.tables.requests import Earlier
from asyncq.tables.staged_batches import Batch
from asyncq.tables.twins import Identity
from asyncq.tables.unit_of_work import PAGE, UnitOfWork
from asyncq.values.checks import digest
from asyncq.values.drafts import Draft, Idempotency, JobRef, Options, Policy, Submission
from asyncq.values.errors import AsyncqError, JobNotFound, QueueFull, UsageError
from asyncq.values.info import RETRYABLE


async def admit(
    work: UnitOfWork,
    submissions: Sequence[Submission],
    *,
    may_refuse: bool,
    batch: Batch | None = None,
) -> list[Sequence[int] | AsyncqError]:
    """Store each submission and give its jobs' ids.

    Where no caller is there to hear of a refusal, `max_waiting` gives way, and an unknown parent
    fails the job. With a `batch`, the one submission is its next page.
    """
    ids = await work.reserve_ids(sum([len(drafts) for drafts, _ in submissions]))
    admission = Admission(work, may_refuse=may_refuse, newest=True, batch=batch)
    await admission.prepare(submissions)
    results: list[Sequence[int] | AsyncqError] = []
    start = 0
    for options, run in groupby(submissions, attrgetter("options")):
        if admission.plain and not (options.batch or options.idempotency):
            # Single enqueues that cannot merge or be refused are cheaper as one submission.
            drafts = [submission.drafts[0] for submission in run]
            its_ids = ids[start : start + len(drafts)]
            await admission.add(Submission(drafts, options), its_ids)
            results += zip(its_ids)
            start += len(drafts)
            continue
        for submission in run:
            stop = start + len(submission.drafts)
            results.append(await admission.add(submission, ids[start:stop]))
            start = stop
    await admission.store()
    return results


async def link_parents(work: UnitOfWork, refs: Collection[JobRef]) -> dict[JobRef, Parent]:
    """Those of the jobs that exist. From now on, their endings have consequences."""
    jobs = await handles.resolve(work, refs)
    rows = {}
    async for page in work.pages(sorted(set(jobs.values()))):
        for parent in page:
            parent.linked = 1
            rows[parent.id] = Parent(parent.id, parent.state)
    return {ref: rows[job] for ref, job in jobs.items() if job in rows}


def queue_full(policy: Policy, count: int) -> QueueFull:
    return QueueFull(
        f"Task {policy.task!r} may have {policy.max_waiting:,} unstarted jobs "
        f"(max_waiting), which leaves no room for {count:,} more. Try again later."
    )


class Admission:
    def __init__(
        self,
        work: UnitOfWork,
        *,
        may_refuse: bool,
        newest: bool,
        batch: Batch | None = None,
        links_all: bool = False,
    ) -> None:
        self.parents: dict[JobRef, Parent | JobRow] = {}
        self._work = work
        self._may_refuse = may_refuse
        self._newest = newest
        self._links_all = links_all  # so that a later submission can depend on any of them
        self._stream = batch.id if batch else 0
        self._revisions = count_from(batch.revision + 1) if batch else None
        self.plain = False
        self._room: dict[str, int] = {}  # by task, for those with max_waiting
        self._unstarted: Mapping[str, int] = {}
        self._most_unstarted: dict[str, int] = {}  # with which what was let in still fits
        self._twins: dict[Identity, JobRow | None] = {}
        self._alike: dict[tuple[Policy, str | None, Options, int], JobRow] = {}
        self._unplaced: dict[int, JobRow] = {}
        self._ending_at_once: dict[int, tuple[JobRow, str]] = {}
        self._held = 0
        self._earlier: dict[tuple[str, str], Earlier] = {}
        self._requests: list[tuple[Idempotency, Sequence[int]]] = []

    async def prepare(self, submissions: Sequence[Submission]) -> None:
        """Read in bulk what the submissions will need."""
        special = [
            (draft, options)
            for drafts, options in submissions
            for draft in drafts
            if draft.twin or draft.parents or draft.policy.max_waiting
        ]
        if keys := {options.idempotency.key for _, options in submissions if options.idempotency}:
            self._earlier = await requests.find(self._work, keys)
        refs = {ref for _, options in submissions for ref in options.after}
        self.plain = not (special or refs)
        if self.plain:
            return
        refs.update(ref for draft, _ in special for ref in draft.parents)
        self.parents.update(await link_parents(self._work, refs))
        await self._work.flush()  # from here on, `_twins` knows what has changed
        await self._find_twins(special[:PAGE])
        if self._may_refuse:
            await self._measure_room({draft.policy for draft, _ in special})

    async def add(self, submission: Submission, ids: Sequence[int]) -> Sequence[int] | AsyncqError:
        drafts, options = submission
        if request := options.idempotency:
            return await self._add_once(
                request, Submission(drafts, options._replace(idempotency=None)), ids
            )
        if self._may_refuse and not self.plain and (refusal := await self._refusal(submission)):
            return refusal
        stream = self._stream or 1 + secrets.randbits(46) if options.batch else 0
        separate = options.after or options.chain or self._links_all
        session = (digest(options.session), options.session) if options.session else None
        given = list(ids)
        previous = None
        for start in range(0, len(drafts), PAGE):
            page = drafts[start : start + PAGE]
            if not self.plain and not options.chain:
                await self._find_twins((draft, options) for draft in page)
            alike = last_policy = last_keys = None
            for n, draft in enumerate(page, start):
                policy, args, keys, twin, parents, line = draft
                if separate or twin or parents or line or policy.as_user:
                    row = await self._add_one(ids[n], draft, options, stream, previous)
                    given[n] = row.id
                    if options.chain:
                        previous, row.linked = row, 1
                    if self._links_all:
                        self.parents[JobRef(ids[n])], row.linked = row, 1
                    continue
                if alike is None or policy is not last_policy or keys != last_keys:
                    alike = self._like(ids[n], draft, options, stream)
                    last_policy, last_keys = policy, keys
                alike.ids.append(ids[n])
                alike.args.append(args)
                if session:
                    self._work.new_sessions.append((ids[n], *session))
            self._held += len(page)
            if self._held >= PAGE:
                await self.store()
                await self._work.turn_page()
        return given

    async def _add_once(
        self, request: Idempotency, submission: Submission, ids: Sequence[int]
    ) -> Sequence[int] | AsyncqError:
        if (earlier := self._earlier.get(request[:2])) is None:
            if not isinstance(given := await self.add(submission, ids), AsyncqError):
                self._earlier[request[:2]] = Earlier(request.fingerprint, given)
                self._requests.append((request, given))
            return given
        if earlier.fingerprint == request.fingerprint:
            if self._links_all:
                unlinked = [ref for job in earlier.ids if (ref := JobRef(job)) not in self.parents]
                self.parents |= await link_parents(self._work, unlinked)
                for job, first in zip(ids, earlier.ids, strict=True):
                    self.parents[JobRef(job)] = self.parents.get(
                        JobRef(first), Parent(first, "succeeded")
                    )
            return earlier.ids
        clash = UsageError(
            "This idempotency key was used for the same task with other arguments. "
            "Give each request a key of its own."
        )
        if self._may_refuse:
            return clash
        for job, draft in zip(ids, submission.drafts, strict=True):
            row = self.parents[JobRef(job)] = self._new_row(job, draft, submission.options, 0)
            row.error = str(clash)
            self._work.add(row)
            if submission.options.session:
                sessions.join(self._work, row, submission.options.session)
            self._ending_at_once[job] = row, "failed"
        return ids

    async def add_step(self, job_id: int, draft: Draft, options: Options, stream: int) -> JobRow:
        """It neither merges nor is merged into, but takes its turn among its twins."""
        unmerged = draft._replace(twin=None) if draft.twin else draft
        row = await self._add_one(job_id, unmerged, options, stream, None)
        if draft.line:
            row.halts = 0  # its workflow decides what a failure means
        if draft.twin:
            row.twin, row.linked = deduplication.identity(draft, options, ()).twin, 1
            row.run_at = self._work.now  # even with a debounce
        return row

    def leave_unplaced(self, row: JobRow) -> None:
        """For a job that the caller has given its state."""
        del self._unplaced[row.id]

    async def store(self) -> None:
        work, ending_at_once = self._work, self._ending_at_once.values()
        work.require_unstarted(self._most_unstarted)
        if self._requests:
            await requests.add(work, self._requests)
            self._requests = []
        rows = [*self._alike.values(), *self._unplaced.values()]
        newest = self._newest and not any(row.stored for row in rows)
        if rows:
            await place(work, rows, newest)
        for state in ("failed", "skipped") if ending_at_once else ():
            rows = [row for row, how in ending_at_once if how == state and row.finished_at is None]
            await end(work, rows, state)
        self._twins, self._alike, self._unplaced, self._ending_at_once, self._held = (
            {},
            {},
            {},
            {},
            0,
        )

    def _like(self, job_id: int, draft: Draft, options: Options, stream: int) -> Alike:
        traits = (draft.policy, draft.keys, options, stream)
        row = self._alike.get(traits)
        if row is None:
            row = self._alike[traits] = self._new_row(job_id, draft, options, stream)
            row.alike = Alike([], [])
            if options.session:
                row.session = options.session
            self._work.add(row)
        assert row.alike
        return row.alike

    def _new_row(self, job_id: int, draft: Draft, options: Options, stream: int) -> JobRow:
        now = self._work.now
        row = JobRow.new(job_id, draft.policy, draft.args, now)
        if options.delay or options.at is not None:
            delayed = min(options.enqueued_at or now, now) + options.delay
            row.not_before = delayed if options.at is None else options.at
            row.run_at = max(row.run_at, row.not_before)
            if options.at is not None:
                row.wait_kind = "at"
        if options.priority is not None:
            row.priority = options.priority
        if options.expires is not None:
            row.expires_at, row.linked = now + options.expires, 1
        if options.expires_at is not None:
            row.expires_at, row.linked = options.expires_at, 1
        elif row.expires_at is not None:
            row.expires_at -= now - min(options.enqueued_at or now, now)
        if draft.line:
            row.line_place = self._work.next_revision()
            row.line, row.halts, row.linked = draft.line, int(draft.policy.halts), 1
        if stream:
            row.stream = stream
        if draft.keys or options.group or options.trace:
            row.keys = draft.keys
            row.grp, row.trace = options.group, options.trace
        return row

    async def _add_one(
        self, job_id: int, draft: Draft, options: Options, stream: int, previous: JobRow | None
    ) -> JobRow:
        parents, unknown = self._parents_of(draft, options, previous)
        row = self._new_row(job_id, draft, options, stream)
        twin = None
        if draft.twin and unknown is None:
            if draft.policy.twins_differ and self._revisions:
                row.revision = next(self._revisions)
            elif draft.policy.twins_differ:
                row.revision = self._work.next_revision()
            identity = deduplication.identity(draft, options, parents)
            if identity not in self._twins and all(parent.stored for parent in parents):
                self._twins |= await deduplication.find(self._work, {identity})
            if (twin := self._twins.get(identity)) is None:
                self._twins[identity] = row
                row.twin, _, row.merge_key = identity
                row.linked = 1
        if twin is None:
            self._work.add(row)
            self._await_parents(row, parents, unknown)
        else:
            if deduplication.merge(twin, row, draft.policy) and twin.id not in self._ending_at_once:
                self._unplaced[twin.id] = twin
            row = twin
        self._work.new_edges += [(p.id, row.id, int(p.state == "succeeded")) for p in parents]
        if options.session:
            sessions.join(self._work, row, options.session)
        return row

    def _await_parents(
        self, row: JobRow, parents: list[Parent | JobRow], unknown: int | None
    ) -> None:
        if parents:
            row.pending = sum([parent.state != "succeeded" for parent in parents])
        if unknown is not None:
            row.error = f"It depends on job {unknown}, which does not exist."
            self._ending_at_once[row.id] = row, "failed"
        elif lost := next((parent for parent in parents if parent.state in RETRYABLE), None):
            row.error = f"Job {lost.id}, which it depends on, ended {lost.state}."
            self._ending_at_once[row.id] = row, "skipped"
        else:
            self._unplaced[row.id] = row

    def _parents_of(
        self, draft: Draft, options: Options, previous: JobRow | None = None
    ) -> tuple[list[Parent | JobRow], int | None]:
        """A draft's parents, and the id of one that is unknown."""
        parents: dict[int, Parent | JobRow] = {previous.id: previous} if previous else {}
        unknown = None
        # In a chain, the later jobs follow `after` by way of the first.
        for ref in draft.parents if previous else options.after + draft.parents:
            if parent := self.parents.get(ref):
                parents[parent.id] = parent
            else:
                unknown = ref.id
        return list(parents.values()), unknown

    def _identity(self, draft: Draft, options: Options) -> Identity:
        return deduplication.identity(draft, options, self._parents_of(draft, options)[0])

    async def _find_twins(self, drafts: Iterable[tuple[Draft, Options]]) -> None:
        wanted = {self._identity(draft, options) for draft, options in drafts if draft.twin}
        if wanted := {identity for identity in wanted if identity not in self._twins}:
            self._twins |= await deduplication.find(self._work, wanted)

    async def _measure_room(self, policies: set[Policy]) -> None:
        self._room = {policy.task: policy.max_waiting for policy in policies if policy.max_waiting}
        if self._room:
            self._unstarted = await self._work.count_unstarted(self._room)
            self._room = {task: n - self._unstarted[task] for task, n in self._room.items()}

    async def _refusal(self, submission: Submission) -> AsyncqError | None:
        drafts, options = submission
        for refs in (options.after, *[draft.parents for draft in drafts if draft.parents]):
            for ref in refs:
                if ref not in self.parents:
                    return JobNotFound(ref.id)
        if not self._room:
            return None
        bounded = [draft for draft in drafts if draft.policy.max_waiting]
        await self._find_twins((draft, options) for draft in bounded)
        new: dict[object, Policy] = {}
        for n, draft in enumerate(bounded):
            if not draft.twin or (options.chain and draft is not drafts[0]):
                new[n] = draft.policy
            elif self._twins[identity := self._identity(draft, options)] is None:
                new[identity] = draft.policy
        needed = Counter(new.values())
        for policy, count in needed.items():
            if count > self._room[policy.task]:
                return queue_full(policy, count)
        for policy, count in needed.items():
            self._room[policy.task] -= count
            self._most_unstarted[policy.task] = (
                self._unstarted[policy.task] + self._room[policy.task]
            )
        return None
