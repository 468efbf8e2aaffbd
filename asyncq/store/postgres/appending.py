"""The one change that takes no lock at all: adding rows to the inbox."""

from asyncq.store.postgres.expressions import (
    ORIGIN,
    SERVER_TIME,
    SYNC_THE_COMMIT,
    has_gone_back,
    note_commit,
)

# It gives the ids, and whether the inbox seemed empty; or no row, if it has stored nothing.
_APPEND = f"""
    WITH drawn AS MATERIALIZED (
        SELECT last_job, ARRAY(
            SELECT nextval('asyncq_job_ids') + id_offset FROM unnest($1::text[])
        ) AS ids
        FROM asyncq_meta meta
        WHERE format = $2 AND epoch = $3 AND NOT {has_gone_back(ORIGIN, "$4", "$5")}
    ), noted AS (
        {note_commit(f"SELECT $6, $7, {SERVER_TIME}, ids FROM drawn WHERE ids[1] > last_job")}
        RETURNING job_ids, at
    ), added AS (
        INSERT INTO asyncq_inbox SELECT id, '', text FROM noted, unnest(job_ids, $1) AS v(id, text)
    )
    SELECT job_ids, at, (
        SELECT id FROM asyncq_inbox WHERE id > job_ids[1] - 1000 ORDER BY id DESC LIMIT 1
    ) IS NULL, {{sync}} FROM noted
"""
APPEND = {True: _APPEND.format(sync=SYNC_THE_COMMIT), False: _APPEND.format(sync="NULL")}
