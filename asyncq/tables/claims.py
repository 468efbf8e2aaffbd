"""Reading the jobs at the heads of lanes, and recording claims and plain successes.

Whether those go to the claim log or straight to the job rows is decided here alone.
"""

import copy
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import islice, starmap
from typing import NamedTuple, Protocol

from pydantic_core import from_json

from asyncq.store import provisional
from asyncq.store.interface import Reader, Rows
from asyncq.store.optimistic import OptimisticTransaction
from asyncq.tables import bulk, claim_log, counts
from asyncq.tables.job_row import ARGS, JobRow
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.workflows import BEGUN

STREAK = 200  # plain successes in a row, after which a worker starts to use the log
CHECKPOINT_AFTER = 2_000  # claims and successes; it bounds how long a checkpoint holds the lock
_RIVALLED = 100  # times as many, on PostgreSQL, after a sign of another worker's claims
_ALONE = 8  # times as many, for a worker that keeps nobody waiting: large checkpoints are cheaper
_MOST_LOSSES = 2  # races in a row, after which a poll does without the log
_MOST_LOGGED_RESULTS = 20_000  # characters in one poll

# A lane is read for a job's first six fields. A job for which the rest matter shows no arguments.
_PLAIN = "linked = 0 AND started_at IS NULL AND trace IS NULL AND workflow IS NULL"
JOB_FIELDS = f"id, CASE WHEN {_PLAIN} THEN args END, run_at, lane, session, run_at - created_at"
FROM_HEAD = "FROM asyncq_jobs WHERE lane = {} AND id + 0 >= {} AND worker IS NULL ORDER BY id + 0"
_HEAD = FROM_HEAD + " LIMIT $3"
_ONE_LANE = f"SELECT {JOB_FIELDS} {_HEAD.format('$1', '$2')}"
_WANTED = "unnest($1::bigint[], $2::bigint[]) AS v(id, head)"
_MANY_LANES = {
    "postgres": f"SELECT j.* FROM {_WANTED}, "
    f"LATERAL (SELECT {JOB_FIELDS} {_HEAD.format('v.id', 'v.head')}) j",
    "sqlite": f"SELECT j.{JOB_FIELDS} FROM {_WANTED} CROSS JOIN asyncq_jobs j "
    f"WHERE j.id IN (SELECT id {_HEAD.format('v.id', 'v.head')})",
}
_IN_FULL = f"""
    SELECT id, {ARGS}, run_at, lane, session, run_at - created_at,
        started_at, attempts, failures, linked, trace, snoozes, stage, workflow, entry, expires_at
    FROM asyncq_jobs WHERE id = ANY($1)
"""
_STARTED = f"CASE stage WHEN {BEGUN} THEN started_at ELSE {{}} END"
# An optimistic poll says only how many jobs it takes from each lane, so that it need not race
# other workers for the same ones. It may have begun before those jobs were enqueued.
_CLAIM_OLDEST = f"""
    WITH oldest AS MATERIALIZED (
        SELECT j.*, v.place
        FROM unnest($1::bigint[], $2::bigint[], $3::bigint[]) WITH ORDINALITY
            AS v(id, head, wanted, place),
        LATERAL (SELECT id, task, started_at {FROM_HEAD.format("v.id", "v.head")} LIMIT v.wanted) j
    ), claimed AS (
        UPDATE asyncq_jobs
        SET worker = $4, attempts = attempts + 1,
            started_at = {_STARTED.format("greatest($5, run_at)")}
        WHERE id = ANY(ARRAY(SELECT id FROM oldest))
    ), counted AS (
        INSERT INTO asyncq_counts
        SELECT task, 'again', -count(*) FROM oldest WHERE started_at IS NOT NULL GROUP BY task
        ON CONFLICT {counts.ADD_UP}
    )
    SELECT ARRAY(SELECT id FROM oldest GROUP BY id ORDER BY min(place), id)
"""
# Large arguments would prolong the lock, so the worker reads those afterwards.
_CLAIMED = """
    SELECT json_agg(json_build_array(
        id, args, run_at, lane, session, run_at - created_at,
        NULL, attempts - 1, failures, linked, trace, snoozes, stage, workflow, entry, expires_at
    ))::text FROM asyncq_jobs WHERE id = ANY($1)
"""
_NOT_FOR_THE_LOG = f"""
    SELECT WHERE cardinality($1::bigint[]) <> (
        SELECT count(*) FROM asyncq_jobs
        WHERE id = ANY($1) AND coalesce(lane, 0) = ANY($2::bigint[])
        AND worker IS NULL AND {_PLAIN}
    )
"""
_NOT_PLAIN = "SELECT id FROM asyncq_jobs WHERE id = ANY($1) AND NOT coalesce({}, FALSE)"
_CLAIM = (
    f"UPDATE asyncq_jobs SET worker = $1, started_at = {_STARTED.format('$2')}, "
    "attempts = attempts + 1 WHERE id = ANY($3)"
)


class ReadyJob(NamedTuple):
    """As it was before its claim. Only the first fields are sure to be right until then."""

    id: int
    args: str
    run_at: int
    lane: int
    session: str | None
    delay: int  # from its enqueue to `run_at`
    started_at: int | None = None
    attempts: int = 0
    failures: int = 0
    linked: int = 0
    trace: str | None = None
    snoozes: int = 0
    stage: int = 0
    workflow: int | None = None
    entry: int | None = None
    expires_at: int | None = None

    @classmethod
    def from_heads(cls, rows: Rows) -> list[ReadyJob]:
        return [tuple.__new__(cls, (*row, *_DEFAULTS)) for row in rows]  # quicker than a call

    @classmethod
    def of_new_step(cls, row: JobRow) -> ReadyJob:
        start = (row.id, row.args, row.run_at, 0, row.session, 0, None, 0, 0, row.linked, row.trace)
        return tuple.__new__(cls, (*start, 0, 0, row.workflow, row.entry, None))

    def with_id(self, job: int) -> ReadyJob:
        return tuple.__new__(ReadyJob, (job, *self[1:]))

    @classmethod
    def unread(cls, job: int) -> ReadyJob:
        return tuple.__new__(cls, (job, None, 0, 0, None, 0, *_DEFAULTS))


_DEFAULTS = tuple(ReadyJob._field_defaults.values())


class ClaimedLane(Protocol):
    id: int
    head: int
    task: str
    taken_from: int  # its head before this poll


class HeadReader:
    """Reads lanes for one cache of them, and follows how far other workers have claimed."""

    def __init__(self) -> None:
        self.seen = 0  # a position in the log
        self.has_rivals = False
        self.are_exact = True  # whether its reads will still be right at the commit

    async def first_jobs(
        self, work: UnitOfWork, heads: Mapping[int, int], depth: int
    ) -> list[ReadyJob]:
        """Up to `depth` jobs from each lane's head on, in no order."""
        # Jobs that the log has as claimed lie before the heads, so no checkpoint is needed.
        if len(heads) == 1:
            rows = await work.raw.peek(_ONE_LANE, *heads, *heads.values(), depth)
        else:
            sql = _MANY_LANES[work.dialect]
            rows = await work.raw.peek(sql, list(heads), list(heads.values()), depth)
        return ReadyJob.from_heads(rows)

    def earlier_reads_hold(self, work: UnitOfWork) -> bool:
        """Whether this worker is in a fast drain, and nothing else has touched a ready job.

        While the log is empty, an optimistic poll uses them as a sign that the lanes have jobs.
        """
        has_log = work.meta.folded < work.meta.last_move
        were_exact, self.are_exact = self.are_exact, has_log or not work.optimistic
        return not self.are_exact or (has_log and were_exact and work.meta.last_move <= self.seen)

    async def claimed_by_others(self, work: UnitOfWork) -> dict[int, int]:
        """The new heads of lanes that others have claimed from since this was last asked."""
        if (known := max(self.seen, work.meta.folded)) >= work.meta.last_move:
            return {}
        if work.optimistic and work.optimistic.known.last_move != work.meta.last_move:
            work.need_lock()  # another worker's entry in this very transaction would not show
        self.seen = work.meta.last_move
        return await claim_log.read_heads(work.raw, known)


class ClaimWriter:
    """One worker's. Each poll calls `begin`, then records what it has, and then calls `end`."""

    def __init__(self) -> None:
        self.heads = HeadReader()
        self._streak = 0
        self._losses = 0  # tries of this poll that were not committed
        self._logged: set[int] = set()  # running jobs whose claims were in the log...
        self._logged_since = 0  # ...when its last checkpoint was this one
        self._checkpoint_is_due = False
        self._last_job: int | None = None
        self._others_wrote_at = 0
        self._folded: int | None = None  # as its last poll left it
        self._finishers: tuple[Callable[[], None], ...] = ()

    def copy(self) -> ClaimWriter:
        """To go back to, if the poll is not committed."""
        writer = copy.copy(self)
        writer._logged, writer.heads = set(self._logged), copy.copy(self.heads)
        writer._losses += 1
        return writer

    def note_rival(self) -> None:
        """Workers that run side by side without the lock would conflict at every log entry."""
        self._streak = -STREAK * _RIVALLED

    async def forget(self, work: UnitOfWork) -> None:
        """For when the last poll may not have been committed."""
        await work.checkpoint()
        self.heads, self._streak, self._logged, self._finishers = HeadReader(), 0, set(), ()

    def begin(self, work: UnitOfWork) -> None:
        """A checkpoint comes sooner if others have lately written, as they would wait for it."""
        meta, most = work.meta, CHECKPOINT_AFTER * _ALONE
        if work.dialect == "postgres" and self._folded not in (None, meta.folded):
            self.note_rival()
        if self._losses >= _MOST_LOSSES:  # any new lane fails a log entry, and an import has many
            self._streak = min(self._streak, 0)
        self._losses = 0
        self.heads.has_rivals = self._streak < 0
        if self._last_job is None:
            self._others_wrote_at, self._last_job = -most, meta.last_job
        elif meta.last_move != self.heads.seen or meta.last_job != self._last_job:
            self._others_wrote_at, self._last_job = meta.last_move, meta.last_job
        alone = meta.last_move - self._others_wrote_at >= most
        ahead = meta.last_move - meta.folded
        self._checkpoint_is_due = ahead >= (most if alone else CHECKPOINT_AFTER)

    async def record_successes(
        self, work: UnitOfWork, worker: int, results: Mapping[int, str | None]
    ) -> list[int]:
        """Mark as succeeded those jobs that nothing is linked to, and give their ids.

        Such a job's ending has no consequences, so there is no need to read it first.
        """
        self._streak += len(results)
        if sum(map(len, filter(None, results.values()))) > _MOST_LOGGED_RESULTS:
            await work.checkpoint()
        # No rule has seen a job whose claim is still in the log, so none can have linked it.
        if self._logged:
            work.raw.rely_on("last_move", "folded")
        unseen = self._logged if work.meta.folded == self._logged_since else ()
        if logged := [job for job in results if job in unseen]:
            values = [results[job] for job in logged]
            work.log_entry = claim_log.Entry(worker, succeeded=logged, results=values)
        if len(logged) == len(results):
            return logged
        ids = [job for job in results if job not in unseen]
        still_plain = f"worker = {worker} AND linked = 0"
        if work.optimistic and work.optimistic.is_retry:  # the first try takes it for granted
            others = await work.raw.column(_NOT_PLAIN.format(still_plain), ids)
            ids = sorted(set(ids).difference(others))
        ended = {"result": [results[job] for job in ids], "finished_at": work.now, "error": None}
        changes = {"id": ids, **ended, **claim_log.SUCCEEDED}
        if await bulk.update(work.raw, "asyncq_jobs", changes, still_plain) < len(ids):
            rows = await work.load(ids)
            ids = [row.id for row in rows if row.finished_at == work.now and not row.linked]
        return logged + ids

    async def record_claims(
        self,
        work: UnitOfWork,
        worker: int,
        claims: Sequence[tuple[ClaimedLane, list[ReadyJob]]],
        free_slots: int,
        uneventful: bool,
    ) -> None:
        """Make the jobs this worker's, and complete their fields.

        A poll is `uneventful` if the worker had nothing to tell but plain successes.
        """
        if self._checkpoint_is_due:  # only now, so that what was read ahead has served
            await work.checkpoint()
        if not uneventful:
            self._streak = min(self._streak, 0)
        ids = [job.id for _, jobs in claims for job in jobs]
        partial = [job.id for _, jobs in claims for job in jobs if job.args is None]
        for lane, jobs in claims:
            work.counts[lane.task, "ready"] -= len(jobs)
            work.counts[lane.task, "running"] += len(jobs)
        tx = work.optimistic
        if not partial and self._streak >= STREAK and 0 < free_slots <= len(ids):
            if tx:
                tx.rely_on("last_lane", "last_move", "folded")
            if tx and not self.heads.are_exact:
                tx.require_none(_NOT_FOR_THE_LOG, ids, list({lane.id for lane, _ in claims}))
            entry = work.log_entry = work.log_entry or claim_log.Entry(worker)
            entry.claimed, entry.heads = ids, {lane.id: lane.head for lane, _ in claims}
            if self._logged_since != work.meta.folded:
                self._logged, self._logged_since = set(), work.meta.folded
            self._logged.update(ids)
            return
        if ids or work.log_entry:
            await work.checkpoint()  # no queued job's row may change while the log holds anything
        if ids and tx:
            # A lane that the transaction has entered may be one of the others, by a second id.
            self._claim_oldest(tx, worker, [c for c in claims if c[0].id in provisional.RANGE])
            self._claim_oldest(tx, worker, [c for c in claims if c[0].id not in provisional.RANGE])
        elif ids:
            await _complete(work, claims, partial)
            await work.raw.write(_CLAIM, worker, work.now, ids)

    def _claim_oldest(
        self,
        tx: OptimisticTransaction,
        worker: int,
        claims: Sequence[tuple[ClaimedLane, list[ReadyJob]]],
    ) -> None:
        """The jobs get provisional ids, and are replaced by the real ones in `committed`."""
        if not claims:
            return
        by_lane: dict[ClaimedLane, list[list[ReadyJob]]] = {}
        for lane, jobs in claims:
            by_lane.setdefault(lane, []).append(jobs)
        turns = [jobs for its_turns in by_lane.values() for jobs in its_turns]
        expected = [job.id for jobs in turns for job in jobs]
        wanted = [sum(map(len, its_turns)) for its_turns in by_lane.values()]
        lanes, heads = [lane.id for lane in by_lane], [lane.taken_from for lane in by_lane]
        ids = tx.define(len(expected), _CLAIM_OLDEST, lanes, heads, wanted, worker, tx.now)
        rows = tx.collect(_CLAIMED, list(ids))
        _deal(turns, map(ReadyJob.unread, ids))

        def finish() -> None:
            found = {row[0]: row for row in from_json(rows())}
            claimed = tx.final(ids)
            _deal(turns, (tuple.__new__(ReadyJob, found[job]) for job in claimed))
            if claimed != expected and lanes[0] not in provisional.RANGE:
                self.note_rival()

        self._finishers += (finish,)

    def committed(self) -> None:
        for finish in self._finishers:
            finish()
        self._finishers = ()

    async def end(self, work: UnitOfWork, running: Collection[int]) -> None:
        self._logged.intersection_update(running)
        knew_all = max(self.heads.seen, work.meta.folded) == work.meta.last_move
        await work.complete()
        if knew_all:
            self.heads.seen = work.meta.last_move
        self._folded = work.meta.folded


async def add_large_arguments(reader: Reader, turns: list[list[ReadyJob]]) -> bool:
    """For jobs that an optimistic poll has claimed. Those of a running job do not change."""
    ids = [job.id for jobs in turns for job in jobs if job.args is None]
    found = dict(await reader.fetch("SELECT id, args FROM asyncq_payloads WHERE id = ANY($1)", ids))
    for jobs in turns:
        jobs[:] = [job._replace(args=found.get(job.id, job.args or "")) for job in jobs]
    return True


def _deal(turns: list[list[ReadyJob]], jobs: Iterator[ReadyJob]) -> None:
    for turn in turns:
        turn[:] = islice(jobs, len(turn))


async def _complete(
    work: UnitOfWork, claims: Sequence[tuple[ClaimedLane, list[ReadyJob]]], partial: list[int]
) -> None:
    """Read those jobs in full."""
    if not partial:
        return
    in_full = {job.id: job for job in starmap(ReadyJob, await work.fetch(_IN_FULL, partial))}
    for lane, jobs in claims:
        jobs[:] = [in_full.get(job.id, job) for job in jobs]
        work.counts[lane.task, "again"] -= sum(job.started_at is not None for job in jobs)


async def read_keys(work: UnitOfWork, ids: list[int]) -> Rows:
    """Each with its job's id. The claim log changes neither these nor the arguments."""
    return await work.raw.fetch_bulk("SELECT id, keys FROM asyncq_jobs WHERE id = ANY($1)", ids)


async def read_arguments(work: UnitOfWork, ids: list[int]) -> Rows:
    return await work.raw.fetch(f"SELECT id, {ARGS} FROM asyncq_jobs WHERE id = ANY($1)", ids)
