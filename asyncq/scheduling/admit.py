"""Turning drafts into stored jobs."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import itemgetter

from asyncq.checks import digest
from asyncq.drafts import Draft, Options, Policy, Ref, Submission
from asyncq.errors import AsyncqError, JobNotFound, QueueFull
from asyncq.info import QUEUED, RETRYABLE
from asyncq.scheduling import twins
from asyncq.scheduling.books import PAGE, Books
from asyncq.scheduling.lookup import resolve
from asyncq.scheduling.rows import Parent, Row
from asyncq.scheduling.transitions import end, join_session, place


async def admit(
    books: Books, submissions: Sequence[Submission], *, may_refuse: bool
) -> list[Sequence[int] | AsyncqError]:
    """Store each submission and give its jobs' ids.

    Where no caller is there to hear of a refusal, `max_waiting` gives way, and an unknown parent
    fails the job.
    """
    ids = await books.tx.reserve_ids(sum([len(drafts) for drafts, _ in submissions]))
    admission = Admission(books, may_refuse=may_refuse, newest=True)
    await admission.prepare(submissions)
    results: list[Sequence[int] | AsyncqError] = []
    start = 0
    for options, run in groupby(submissions, itemgetter(1)):
        if admission.plain and not options.batch:
            # Single enqueues that cannot merge or be refused are cheaper as one submission.
            drafts = [submission[0][0] for submission in run]
            its_ids = ids[start : start + len(drafts)]
            await admission.add(Submission(drafts, options), its_ids)
            results += zip(its_ids)
            start += len(drafts)
            continue
        for submission in run:
            stop = start + len(submission[0])
            results.append(await admission.add(submission, ids[start:stop]))
            start = stop
    await admission.store()
    return results


class Admission:
    def __init__(self, books: Books, *, may_refuse: bool, newest: bool) -> None:
        self.parents: dict[Ref, Parent | Row] = {}
        self._books = books
        self._may_refuse = may_refuse
        self._newest = newest
        self.plain = False
        self._room: dict[str, int] = {}  # by task, for those with max_waiting
        self._twins: dict[twins.Identity, Row | None] = {}
        self._alike: dict[tuple[Policy, str | None, Options, int], Row] = {}
        self._unplaced: dict[int, Row] = {}
        self._doomed: dict[int, tuple[Row, str]] = {}
        self._held = 0

    async def prepare(self, submissions: Sequence[Submission]) -> None:
        """Read in bulk what the submissions will need."""
        special = [
            (draft, options)
            for drafts, options in submissions
            for draft in drafts
            if draft[3] or draft[4] or draft[0].max_waiting
        ]
        refs = {ref for _, options in submissions for ref in options.after}
        self.plain = not (special or refs)
        if self.plain:
            return
        refs.update(ref for draft, _ in special for ref in draft[4])
        jobs = await resolve(self._books.tx, refs)
        rows = {}
        async for page in self._books.pages(sorted(set(jobs.values()))):
            for parent in page:
                parent.linked = 1
                rows[parent.id] = Parent(parent.id, parent.state)
        self.parents = {ref: rows[job] for ref, job in jobs.items() if job in rows}
        await self._books.flush()  # from here on, `_twins` knows what has changed
        await self._find_twins(special[:PAGE])
        if self._may_refuse:
            await self._measure_room({draft[0] for draft, _ in special})

    async def add(self, submission: Submission, ids: Sequence[int]) -> Sequence[int] | AsyncqError:
        drafts, options = submission
        if self._may_refuse and not self.plain and (refusal := await self._refusal(submission)):
            return refusal
        stream = ids[0] if options.batch else 0
        separate = options.after or options.chain or not self._newest
        session = (digest(options.session), options.session) if options.session else None
        given = list(ids)
        previous = None
        for start in range(0, len(drafts), PAGE):
            page = drafts[start : start + PAGE]
            if not self.plain and not options.chain:
                await self._find_twins((draft, options) for draft in page)
            alike = last_policy = last_keys = None
            for n, draft in enumerate(page, start):
                policy, args, keys, twin, parents = draft
                if separate or twin or parents or policy.as_user:
                    row = await self._add_one(ids[n], draft, options, stream, previous)
                    given[n] = row.id
                    if options.chain:
                        previous, row.linked = row, 1
                    if not self._newest:  # from the inbox, where a later one may depend on it
                        self.parents[ids[n], None], row.linked = row, 1
                    continue
                if alike is None or policy is not last_policy or keys != last_keys:
                    alike = self._like(ids[n], draft, options, stream)
                    last_policy, last_keys = policy, keys
                alike[0].append(ids[n])
                alike[1].append(args)
                if session:
                    self._books.sessions.append((ids[n], *session))
            self._held += len(page)
            if self._held >= PAGE:
                await self.store()
                await self._books.turn_page()
        return given

    async def store(self) -> None:
        books, doomed = self._books, self._doomed.values()
        rows = [*self._alike.values(), *self._unplaced.values()]
        newest = self._newest and not any(row.stored for row in rows)
        await place(books, rows, newest)
        for state in ("failed", "skipped") if doomed else ():
            ending = [row for row, how in doomed if how == state and row.finished_at is None]
            await end(books, ending, state)
        self._twins, self._alike, self._unplaced, self._doomed, self._held = {}, {}, {}, {}, 0

    def _like(
        self, job_id: int, draft: Draft, options: Options, stream: int
    ) -> tuple[list[int], list[str]]:
        traits = (draft[0], draft[2], options, stream)
        row = self._alike.get(traits)
        if row is None:
            row = self._alike[traits] = self._new_row(job_id, draft, options, stream)
            row.alike = ([], [])
            if options.session:
                row.session = options.session
            self._books.add(row)
        assert row.alike
        return row.alike

    def _new_row(self, job_id: int, draft: Draft, options: Options, stream: int) -> Row:
        now = self._books.now
        row = Row.new(job_id, draft[0], draft[1], now)
        if options.delay or options.at is not None:
            delayed = min(options.enqueued_at or now, now) + options.delay
            row.not_before = delayed if options.at is None else options.at
            row.run_at = max(row.run_at, row.not_before)
            if options.at is not None:
                row.wait_kind = "at"
        if options.priority is not None:
            row.priority = options.priority
        if stream:
            row.stream = stream
        if draft[2] or options.group or options.trace:
            row.keys = draft[2]
            row.grp, row.trace = options.group, options.trace
        return row

    async def _add_one(
        self, job_id: int, draft: Draft, options: Options, stream: int, previous: Row | None
    ) -> Row:
        parents, unknown = self._parents_of(draft, options, previous)
        row = self._new_row(job_id, draft, options, stream)
        twin = None
        if draft[3] and unknown is None:
            if draft[0].twins_differ:
                meta = self._books.tx.meta
                row.revision = meta.last_revision = meta.last_revision + 1
            identity = twins.identity(draft, options, parents)
            if identity not in self._twins and all(parent.stored for parent in parents):
                self._twins |= await twins.find(self._books, {identity})
            if (twin := self._twins.get(identity)) is None:
                self._twins[identity] = row
                row.twin, _, row.merge_key = identity
                row.linked = 1
        if twin is None:
            self._books.add(row)
            self._await_parents(row, parents, unknown)
        else:
            if twins.merge(twin, row, draft[0]) and twin.id not in self._doomed:
                self._unplaced[twin.id] = twin
            row = twin
        self._books.edges += [(parent.id, row.id) for parent in parents]
        if options.session:
            join_session(self._books, row, options.session)
        return row

    def _await_parents(self, row: Row, parents: list[Parent | Row], unknown: int | None) -> None:
        if parents:
            row.pending = sum([parent.state != "succeeded" for parent in parents])
        if unknown is not None:
            row.error = f"It depends on job {unknown}, which does not exist."
            self._doomed[row.id] = row, "failed"
        elif lost := next((parent for parent in parents if parent.state in RETRYABLE), None):
            row.error = f"Job {lost.id}, which it depends on, ended {lost.state}."
            self._doomed[row.id] = row, "skipped"
        else:
            self._unplaced[row.id] = row

    def _parents_of(
        self, draft: Draft, options: Options, previous: Row | None = None
    ) -> tuple[list[Parent | Row], int | None]:
        """A draft's parents, and the id of one that is unknown."""
        parents: dict[int, Parent | Row] = {previous.id: previous} if previous else {}
        unknown = None
        # In a chain, the later steps follow `after` by way of the first.
        for ref in draft[4] if previous else options.after + draft[4]:
            if parent := self.parents.get(ref):
                parents[parent.id] = parent
            else:
                unknown = ref[0]
        return list(parents.values()), unknown

    def _identity(self, draft: Draft, options: Options) -> twins.Identity:
        return twins.identity(draft, options, self._parents_of(draft, options)[0])

    async def _find_twins(self, drafts: Iterable[tuple[Draft, Options]]) -> None:
        wanted = {self._identity(draft, options) for draft, options in drafts if draft[3]}
        if wanted := {identity for identity in wanted if identity not in self._twins}:
            self._twins |= await twins.find(self._books, wanted)

    async def _measure_room(self, policies: set[Policy]) -> None:
        self._room = {policy.task: policy.max_waiting for policy in policies if policy.max_waiting}
        if self._room:
            sql = "SELECT task, name, n FROM asyncq_counts WHERE task = ANY($1)"
            for task, name, n in await self._books.tx.fetch(sql, list(self._room)):
                self._room[task] += n if name == "again" else -n if name in QUEUED else 0

    async def _refusal(self, submission: Submission) -> AsyncqError | None:
        drafts, options = submission
        for refs in (options.after, *[draft[4] for draft in drafts if draft[4]]):
            for ref in refs:
                if ref not in self.parents:
                    return JobNotFound(ref[0])
        if not self._room:
            return None
        bounded = [draft for draft in drafts if draft[0].max_waiting]
        await self._find_twins((draft, options) for draft in bounded)
        new: dict[object, Policy] = {}
        for n, draft in enumerate(bounded):
            if not draft[3] or (options.chain and draft is not drafts[0]):
                new[n] = draft[0]
            elif self._twins[identity := self._identity(draft, options)] is None:
                new[identity] = draft[0]
        needed = Counter(new.values())
        for policy, count in needed.items():
            if count > self._room[policy.task]:
                return QueueFull(
                    f"Task {policy.task!r} may have {policy.max_waiting:,} unstarted jobs "
                    f"(max_waiting), which leaves no room for {count:,} more. Try again later."
                )
        for policy, count in needed.items():
            self._room[policy.task] -= count
        return None
