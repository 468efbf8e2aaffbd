"""SQL and settings that both the connections and the stored procedure use."""

SERVER_TIME = "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint"
# The store's files, and then the server's run: its start, and the end of any recovery.
ORIGIN = """concat_ws(' ',
    concat_ws('/', (SELECT oid FROM pg_database WHERE datname = current_database()),
        pg_relation_filenode('asyncq_meta'), pg_relation_filenode(to_regclass('asyncq_job_ids'))),
    extract(epoch FROM pg_postmaster_start_time()), pg_last_wal_replay_lsn())"""
# A role, a database or the server may have turned syncing off. Stricter settings stay.
SYNC_THE_COMMIT = """set_config('synchronous_commit',
    replace(current_setting('synchronous_commit'), 'off', 'on'), true)"""
LOCK_SPACE = 1634957667  # the first half of the write lock's key; the second names the schema
# A NOTIFY wakes every session that listens to any channel, so none is sent for events that nobody
# follows. A follower's lock waits for the commits that have already decided so.
FOLLOW_EVENTS = "SELECT pg_advisory_lock_shared(1634957668, 0)"
NOBODY_FOLLOWS_EVENTS = "pg_try_advisory_xact_lock(1634957668, 0)"

# A queue's tables go from empty to millions of rows between two ANALYZEs. Every statement is
# written for an index, so rule out the plans that would suit only the stale statistics.
PLANNER_SETTINGS = {
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "enable_hashjoin": "off",
    "enable_mergejoin": "off",
    "enable_material": "off",
    "plan_cache_mode": "force_generic_plan",
    "jit": "off",
}
# Statistics of an empty table would also make it read the whole of a covering index.
WRITER_SETTINGS = PLANNER_SETTINGS | {"enable_indexonlyscan": "off"}
LOCK_TIMEOUT = {"lock_timeout": "1s"}


def set_all(settings: dict[str, str], scope: str) -> str:
    return "".join(f"SET {scope} {name} = '{value}'; " for name, value in settings.items())


def has_gone_back(origin: str, seen_job: str, seen_event: str) -> str:
    """Whether the row `meta` may lack commits. `continuity.holds` is its opposite in Python."""
    return (
        f"(meta.origin IS DISTINCT FROM {origin} "
        f"OR meta.last_job < {seen_job} OR meta.last_event < {seen_event})"
    )


def note_commit(row: str) -> str:
    """It writes nothing if the client gave this commit up for lost, and so raised its serial."""
    return f"""INSERT INTO asyncq_commits AS note {row}
        ON CONFLICT (writer) DO UPDATE SET serial = excluded.serial, at = excluded.at,
            job_ids = excluded.job_ids, numbers = excluded.numbers
        WHERE note.serial < excluded.serial"""
