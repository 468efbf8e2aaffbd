"""The tables, and the numbered migrations that lead to them. Times are microseconds since 1970."""

from collections.abc import Awaitable, Callable
from typing import Any

from asyncq.values.errors import StoreError
from asyncq.values.times import NEVER

_SPELLING = {
    "sqlite": {
        "id": "INTEGER PRIMARY KEY",
        "text": "TEXT",
        "keyed": "WITHOUT ROWID",
        "roomy": "",
        # A success clears this, so the row need not grow, which would split its full page.
        "room": f"DEFAULT '{'.' * 20}'",
        "task": "task",
        "by_id": "",  # every SQLite index ends with the row's id
        "only_postgres": "--",
    },
    "postgres": {
        "id": "BIGINT PRIMARY KEY",
        "text": 'TEXT COLLATE "C"',
        "keyed": "",
        # Room on the page lets a claim rewrite a row without touching any index.
        "roomy": "WITH (fillfactor = 45, autovacuum_vacuum_scale_factor = 0.05)",
        # An index entry holds 2,700 bytes, and a name of 1,024 characters may have more.
        "task": "hashtextextended(task, 0)",
        # Queries say `id + 0` where the planner must not be tempted by the primary key.
        "by_id": ", (id + 0)",
        "room": "",
        "only_postgres": "",
    },
}

_FORMAT_1 = (
    f"""
CREATE TABLE asyncq_meta (
    format BIGINT NOT NULL, last_job BIGINT NOT NULL, last_lane BIGINT NOT NULL,
    last_event BIGINT NOT NULL, next_due BIGINT NOT NULL, last_move BIGINT NOT NULL,
    folded BIGINT NOT NULL, notices BIGINT NOT NULL
);
INSERT INTO asyncq_meta VALUES (0, 0, 0, 0, {NEVER}, 0, 0, 0);
"""
    + """
-- A running job is stored as 'ready' with a worker, so that a claim changes no indexed column.
CREATE TABLE asyncq_jobs (
    id {id}, lane BIGINT, worker BIGINT, state {text} NOT NULL, task {text} NOT NULL,
    linked INTEGER NOT NULL DEFAULT 0, attempts INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0, crashes INTEGER NOT NULL DEFAULT 0,
    pending INTEGER NOT NULL DEFAULT 0, cancelling INTEGER NOT NULL DEFAULT 0,
    as_user INTEGER NOT NULL DEFAULT 0, rerun INTEGER NOT NULL DEFAULT 1,
    priority BIGINT NOT NULL DEFAULT 0, stream BIGINT NOT NULL DEFAULT 0,
    created_at BIGINT NOT NULL, run_at BIGINT NOT NULL, started_at BIGINT, finished_at BIGINT,
    not_before BIGINT, merge_key BIGINT, twin {text}, grp {text}, keys TEXT, session TEXT,
    on_finished TEXT, trace TEXT, progress TEXT, message TEXT, args TEXT, error TEXT, result TEXT,
    room TEXT {room}
) {roomy};
CREATE INDEX asyncq_jobs_lane ON asyncq_jobs (lane{by_id}) WHERE lane IS NOT NULL;
CREATE INDEX asyncq_jobs_task ON asyncq_jobs ({task}, state{by_id}) WHERE lane IS NULL;
CREATE INDEX asyncq_jobs_due ON asyncq_jobs (run_at) WHERE state = 'scheduled';
CREATE INDEX asyncq_jobs_twin ON asyncq_jobs (twin, state, pending, merge_key)
    WHERE twin IS NOT NULL AND finished_at IS NULL;
CREATE INDEX asyncq_jobs_next_twin ON asyncq_jobs (twin{by_id})
    WHERE twin IS NOT NULL AND state = 'waiting' AND pending = 0;
CREATE INDEX asyncq_jobs_group ON asyncq_jobs (substr(grp, 1, 200){by_id}) WHERE grp IS NOT NULL;

-- Large arguments live apart, so that a job's changes of state do not copy them.
CREATE TABLE asyncq_payloads (id {id}, args TEXT NOT NULL);
CREATE TABLE asyncq_edges (parent BIGINT, child BIGINT, PRIMARY KEY (parent, child)) {keyed};
CREATE INDEX asyncq_edges_child ON asyncq_edges (child);
CREATE TABLE asyncq_failures (
    job BIGINT NOT NULL, attempt INTEGER NOT NULL, at BIGINT NOT NULL,
    error TEXT NOT NULL, traceback TEXT NOT NULL
);
CREATE INDEX asyncq_failures_job ON asyncq_failures (job);

-- Every session that asked for a job, by digest. There are several after a merge.
CREATE TABLE asyncq_sessions (
    job BIGINT, digest {text}, session TEXT NOT NULL, PRIMARY KEY (job, digest)
) {keyed};
CREATE INDEX asyncq_sessions_digest ON asyncq_sessions (digest, job);
CREATE TABLE asyncq_ended_sessions (digest {text} PRIMARY KEY, at BIGINT NOT NULL) {keyed};

CREATE TABLE asyncq_lanes (
    name {text} PRIMARY KEY, id BIGINT NOT NULL, version BIGINT NOT NULL, head BIGINT NOT NULL,
    task {text} NOT NULL, priority BIGINT NOT NULL, grp TEXT, stream BIGINT NOT NULL, keys TEXT,
    suspect INTEGER NOT NULL
) {keyed};
CREATE INDEX asyncq_lanes_version ON asyncq_lanes (version);
CREATE TABLE asyncq_rates (
    gate {text} PRIMARY KEY, full_at BIGINT NOT NULL, held_until BIGINT NOT NULL,
    written_at BIGINT NOT NULL, spacing BIGINT NOT NULL
) {keyed};
CREATE TABLE asyncq_tasks (
    task {text} NOT NULL, paused INTEGER NOT NULL DEFAULT 0, limits TEXT
);
CREATE UNIQUE INDEX asyncq_tasks_key ON asyncq_tasks ({task});
CREATE TABLE asyncq_schedules (
    name {text} PRIMARY KEY, last_at BIGINT NOT NULL, job BIGINT, next_at BIGINT NOT NULL,
    task TEXT NOT NULL, timing TEXT NOT NULL
) {keyed};
CREATE TABLE asyncq_workers (
    id {id}, token BIGINT NOT NULL, host TEXT NOT NULL, pid BIGINT NOT NULL, slots BIGINT NOT NULL,
    started_at BIGINT NOT NULL, seen_at BIGINT NOT NULL, stopping INTEGER NOT NULL DEFAULT 0,
    tasks TEXT NOT NULL, schedules TEXT NOT NULL, running TEXT NOT NULL DEFAULT '[]',
    holds TEXT NOT NULL DEFAULT '{{}}', wants TEXT NOT NULL DEFAULT '{{}}'
);

CREATE TABLE asyncq_counts (task {text} NOT NULL, name {text} NOT NULL, n BIGINT NOT NULL);
CREATE UNIQUE INDEX asyncq_counts_key ON asyncq_counts ({task}, name);
CREATE TABLE asyncq_moves (
    id {id}, worker BIGINT NOT NULL, at BIGINT NOT NULL, heads TEXT NOT NULL, jobs TEXT NOT NULL
);
CREATE TABLE asyncq_journal (id {id}, at BIGINT NOT NULL, entries TEXT NOT NULL);
CREATE TABLE asyncq_activity (
    at BIGINT NOT NULL, task {text} NOT NULL, name {text} NOT NULL, n BIGINT NOT NULL
);
CREATE UNIQUE INDEX asyncq_activity_key ON asyncq_activity (at, {task}, name);

-- Jobs enqueued inside an application's transaction, and what became of them.
CREATE TABLE asyncq_inbox (id {id}, token TEXT NOT NULL, submission TEXT NOT NULL);
CREATE TABLE asyncq_receipts (id {id}, token TEXT NOT NULL, job BIGINT NOT NULL);
CREATE INDEX asyncq_receipts_job ON asyncq_receipts (job);

{only_postgres} CREATE SEQUENCE asyncq_job_ids;
{only_postgres} CREATE TABLE asyncq_commits (writer BIGINT PRIMARY KEY, serial BIGINT, at BIGINT);
-- Without this, a database that publishes all tables refuses to change those with no primary key.
{only_postgres} ALTER TABLE asyncq_meta REPLICA IDENTITY FULL;
{only_postgres} ALTER TABLE asyncq_failures REPLICA IDENTITY FULL;
{only_postgres} ALTER TABLE asyncq_tasks REPLICA IDENTITY FULL;
{only_postgres} ALTER TABLE asyncq_counts REPLICA IDENTITY FULL;
{only_postgres} ALTER TABLE asyncq_activity REPLICA IDENTITY FULL;
"""
)

_FORMAT_2 = """
ALTER TABLE asyncq_meta ADD COLUMN last_revision BIGINT NOT NULL DEFAULT 0;
ALTER TABLE asyncq_meta ADD COLUMN clock BIGINT NOT NULL DEFAULT 0;
ALTER TABLE asyncq_meta ADD COLUMN epoch BIGINT NOT NULL DEFAULT 0;
ALTER TABLE asyncq_meta ADD COLUMN id_offset BIGINT NOT NULL DEFAULT 0;
ALTER TABLE asyncq_meta ADD COLUMN origin TEXT;

ALTER TABLE asyncq_jobs ADD COLUMN snoozes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE asyncq_jobs ADD COLUMN awaited INTEGER NOT NULL DEFAULT 0;
ALTER TABLE asyncq_jobs ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;
ALTER TABLE asyncq_jobs ADD COLUMN refused_at BIGINT;
ALTER TABLE asyncq_jobs ADD COLUMN refused_by TEXT;
ALTER TABLE asyncq_jobs ADD COLUMN wait_kind TEXT;
ALTER TABLE asyncq_lanes ADD COLUMN awaited INTEGER NOT NULL DEFAULT 0;
ALTER TABLE asyncq_lanes ADD COLUMN refused_by TEXT;
ALTER TABLE asyncq_lanes ADD COLUMN reserved_by BIGINT NOT NULL DEFAULT 0;
ALTER TABLE asyncq_lanes ADD COLUMN reserved_until BIGINT NOT NULL DEFAULT 0;
ALTER TABLE asyncq_receipts ADD COLUMN was_stored INTEGER NOT NULL DEFAULT 0;

-- Format 1 does not tell a delay from an `at`. Taken for an `at`, neither can start early.
UPDATE asyncq_jobs
SET wait_kind = CASE WHEN started_at IS NULL THEN 'at' WHEN failures > 0 THEN 'retry' END
WHERE state <> 'succeeded' AND (not_before IS NOT NULL OR started_at IS NOT NULL);

-- The newest arguments that a unique key has run with, while an older twin may yet run.
CREATE TABLE asyncq_latest_args (
    twin {text} PRIMARY KEY, revision BIGINT NOT NULL, args TEXT NOT NULL, keys TEXT
);
CREATE INDEX asyncq_jobs_lost_twin ON asyncq_jobs (twin)
    WHERE twin IS NOT NULL AND finished_at IS NOT NULL AND state <> 'succeeded';
UPDATE asyncq_jobs
SET revision = id, merge_key = CASE WHEN started_at IS NULL THEN merge_key ELSE 0 END
WHERE twin IS NOT NULL AND state <> 'succeeded';
UPDATE asyncq_meta SET last_revision = coalesce((SELECT max(id) FROM asyncq_jobs), 0);
INSERT INTO asyncq_latest_args
SELECT twin, id, coalesce(args, (SELECT p.args FROM asyncq_payloads p WHERE p.id = j.id)), keys
FROM asyncq_jobs j WHERE id IN (
    SELECT max(id) FROM asyncq_jobs
    WHERE started_at IS NOT NULL AND twin IN (SELECT twin FROM asyncq_jobs WHERE revision > 0)
    GROUP BY twin
);

UPDATE asyncq_workers SET wants = '{{}}';

-- The parts of tracebacks, by digest, so that failures with one cause share them.
CREATE TABLE asyncq_texts (id {id}, text TEXT NOT NULL);
ALTER TABLE asyncq_failures ADD COLUMN frames BIGINT;
ALTER TABLE asyncq_failures ADD COLUMN messages BIGINT;
CREATE INDEX asyncq_failures_frames ON asyncq_failures (frames) WHERE frames IS NOT NULL;
CREATE INDEX asyncq_failures_messages ON asyncq_failures (messages) WHERE messages IS NOT NULL;

-- An edge is `met` if its parent had succeeded before it was added. See `lifecycle/cascades.py`.
ALTER TABLE asyncq_edges ADD COLUMN met INTEGER NOT NULL DEFAULT 0;
CREATE TABLE asyncq_cascades (
    job BIGINT, kind {text}, after BIGINT NOT NULL, cause TEXT, at BIGINT NOT NULL,
    PRIMARY KEY (job, kind)
) {keyed};

-- Large enqueues. See `lifecycle/staging.py`.
CREATE TABLE asyncq_batch_pages (id {id}, at BIGINT NOT NULL, submission TEXT NOT NULL);
CREATE TABLE asyncq_batches (
    id {id}, next_page BIGINT NOT NULL, end_page BIGINT NOT NULL, last_job BIGINT NOT NULL,
    revision BIGINT NOT NULL, at BIGINT NOT NULL
);

-- Set while the session's jobs are being expired, newest first.
ALTER TABLE asyncq_ended_sessions ADD COLUMN before_job BIGINT;
CREATE INDEX asyncq_ended_sessions_busy ON asyncq_ended_sessions (at) WHERE before_job IS NOT NULL;

-- What a commit would have answered, for a client whose connection broke.
{only_postgres} ALTER TABLE asyncq_commits ADD COLUMN job_ids BIGINT[], ADD COLUMN numbers BIGINT[];

-- Running jobs whose handlers await another job's result.
CREATE TABLE asyncq_waits (
    id {id}, waiter BIGINT NOT NULL, worker BIGINT NOT NULL, job BIGINT NOT NULL
);

-- What operators have set at run time. See `values/settings.py`.
CREATE TABLE asyncq_settings (
    name {text} PRIMARY KEY, version BIGINT NOT NULL, subject TEXT NOT NULL, value TEXT NOT NULL,
    is_set INTEGER NOT NULL, at BIGINT NOT NULL
) {keyed};
CREATE INDEX asyncq_settings_version ON asyncq_settings (version);
-- The parts of a microsecond, and the burst that the row was written under.
ALTER TABLE asyncq_rates ADD COLUMN full_rest BIGINT NOT NULL DEFAULT 0;
ALTER TABLE asyncq_rates ADD COLUMN spacing_rest BIGINT NOT NULL DEFAULT 0;
ALTER TABLE asyncq_rates ADD COLUMN burst BIGINT NOT NULL DEFAULT 0;

ALTER TABLE asyncq_tasks ADD COLUMN keep BIGINT;
ALTER TABLE asyncq_jobs ADD COLUMN expires_at BIGINT;
ALTER TABLE asyncq_jobs ADD COLUMN batch INTEGER NOT NULL DEFAULT 0;
ALTER TABLE asyncq_lanes ADD COLUMN batch INTEGER NOT NULL DEFAULT 0;

-- Jobs that run in order. See `lifecycle/ordering.py`.
ALTER TABLE asyncq_jobs ADD COLUMN line {text};
ALTER TABLE asyncq_jobs ADD COLUMN line_place BIGINT;
ALTER TABLE asyncq_jobs ADD COLUMN line_turn INTEGER;
ALTER TABLE asyncq_jobs ADD COLUMN halts INTEGER NOT NULL DEFAULT 0;
CREATE INDEX asyncq_jobs_line ON asyncq_jobs (line, line_turn, line_place)
    WHERE line_turn IS NOT NULL;

-- The jobs of enqueues that had an idempotency key.
CREATE TABLE asyncq_requests (
    name {text}, scope {text}, n BIGINT, job BIGINT NOT NULL, fingerprint TEXT NOT NULL,
    PRIMARY KEY (name, scope, n)
) {keyed};

-- A schedule that is defined in code has no `definition`.
ALTER TABLE asyncq_schedules ADD COLUMN submission TEXT;
ALTER TABLE asyncq_schedules ADD COLUMN definition TEXT;
ALTER TABLE asyncq_schedules ADD COLUMN paused INTEGER NOT NULL DEFAULT 0;
CREATE INDEX asyncq_schedules_due ON asyncq_schedules (next_at) WHERE definition IS NOT NULL;
CREATE INDEX asyncq_schedules_in_code ON asyncq_schedules (name) WHERE definition IS NULL;
CREATE INDEX asyncq_schedules_job ON asyncq_schedules (job) WHERE job IS NOT NULL;

-- Workflows, and their steps.
ALTER TABLE asyncq_jobs ADD COLUMN stage INTEGER NOT NULL DEFAULT 0;
ALTER TABLE asyncq_jobs ADD COLUMN wake_at BIGINT;
ALTER TABLE asyncq_jobs ADD COLUMN awaits TEXT;
ALTER TABLE asyncq_jobs ADD COLUMN workflow BIGINT;
ALTER TABLE asyncq_jobs ADD COLUMN entry BIGINT;
ALTER TABLE asyncq_workers ADD COLUMN slotless BIGINT NOT NULL DEFAULT 0;
ALTER TABLE asyncq_lanes ADD COLUMN resumed INTEGER NOT NULL DEFAULT 0;
CREATE INDEX asyncq_jobs_wake ON asyncq_jobs (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX asyncq_jobs_step ON asyncq_jobs (workflow, entry) WHERE workflow IS NOT NULL;
CREATE TABLE asyncq_history (
    workflow BIGINT, seq BIGINT, kind TEXT NOT NULL, at BIGINT NOT NULL, entry BIGINT, name TEXT,
    detail TEXT, due BIGINT, ref BIGINT, answer TEXT, answered_at BIGINT,
    PRIMARY KEY (workflow, seq)
) {keyed};
CREATE INDEX asyncq_history_watch ON asyncq_history (ref) WHERE kind = 'result' AND answer IS NULL;
CREATE TABLE asyncq_signals (
    id {id}, workflow BIGINT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL,
    sent_at BIGINT NOT NULL, digest {text}, seen BIGINT
);
CREATE INDEX asyncq_signals_workflow ON asyncq_signals (workflow{by_id});
CREATE INDEX asyncq_signals_digest ON asyncq_signals (digest) WHERE digest IS NOT NULL;
-- Workflows that go on with `then` of themselves, each under the first of its line.
CREATE TABLE asyncq_successions (id {id}, origin BIGINT NOT NULL, successor BIGINT);
CREATE INDEX asyncq_successions_origin ON asyncq_successions (origin, successor);
-- The concurrency gates that workflows occupy from their first start to their ending.
CREATE TABLE asyncq_permits (gate {text}, job BIGINT, PRIMARY KEY (gate, job)) {keyed};
CREATE INDEX asyncq_permits_job ON asyncq_permits (job);
-- News for the workflows that a worker has in memory.
CREATE TABLE asyncq_mail (
    worker BIGINT, id BIGINT, workflow BIGINT NOT NULL, step BIGINT, seq BIGINT,
    PRIMARY KEY (worker, id)
) {keyed};
"""

# A task's name as the indexes have it, for lookups and for ON CONFLICT.
TASK_KEY = _SPELLING["postgres"]["task"]

# Migration n takes a store from format n - 1 to format n. A released one never changes.
MIGRATIONS = [_FORMAT_1, _FORMAT_2]

# In an order that `copy` can follow. Workers, their waits and their mail belong to their own store.
TABLES = tuple(
    f"asyncq_{name}"
    for name in (
        *("jobs", "payloads", "edges", "failures", "sessions", "ended_sessions", "lanes", "rates"),
        *("tasks", "schedules", "counts", "moves", "journal", "activity", "inbox", "receipts"),
        *("latest_args", "texts", "cascades", "batch_pages", "batches"),
        *("history", "signals", "successions", "permits", "settings", "requests"),
    )
)


def check_format(found: int, store: str) -> None:
    if found > len(MIGRATIONS):
        raise StoreError(
            f"The store {store} has format {found}, from a newer asyncq; this one reads up to "
            f"format {len(MIGRATIONS)}. Upgrade asyncq. The store was left untouched."
        )


def needs_migration(found: int, store: str, create: bool) -> bool:
    check_format(found, store)
    if found == 0 and not create:
        raise no_store(store)
    return found < len(MIGRATIONS)


def no_store(store: str) -> StoreError:
    return StoreError(f"There is no asyncq store at {store}; check the URL or $ASYNCQ_URL.")


async def migrate(execute: Callable[[str], Awaitable[Any]], dialect: str, found: int) -> None:
    """Bring a store up from format `found`. The caller holds the write lock, and commits."""
    for number, script in enumerate(MIGRATIONS[found:], found + 1):
        lines = script.format(**_SPELLING[dialect]).splitlines()
        code = "\n".join(line for line in lines if not line.startswith("--"))
        for statement in filter(str.strip, code.split(";")):
            await execute(statement)
        await execute(f"UPDATE asyncq_meta SET format = {number}")
