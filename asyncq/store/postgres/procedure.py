"""The stored procedure that commits an optimistic transaction. It holds no rule about jobs.

A call brings all the steps at once, and the answer leaves after the lock is released. So the lock
never waits for a client. While it is in demand, it does not wait for the disk either: the changes
commit unsynced, and a second, empty commit then waits until all that came before it is stored.
"""

from asyncq.store.interface import Meta
from asyncq.store.postgres.expressions import (
    LOCK_SPACE,
    LOCK_TIMEOUT,
    NOBODY_FOLLOWS_EVENTS,
    ORIGIN,
    SERVER_TIME,
    SYNC_THE_COMMIT,
    WRITER_SETTINGS,
    has_gone_back,
    note_commit,
    set_all,
)
from asyncq.store.provisional import SPAN
from asyncq.values.times import MILLISECOND, SECOND

# The first of the answer's numbers is one of these, or else the step that failed, from 1.
PASSED, OUTDATED, NEEDS_LOCK, REHEARSED = 0, -1, -2, -3
NOT_STORED = "asyncq stored nothing"  # the hint of an error that came before the commit

# A call's numbers, in this order.
NUMBERS = (
    *("lock_key", "writer", "serial", "sender", "base", "changed"),
    *("now", "deadline", "has_own_clock"),
    *("tell_work", "tell_events", "seen_job", "seen_event", "job_count", "first_due", "last_job"),
    *("add_last_event", "add_last_revision", "add_notices", "add_last_move", "add_folded"),
)
# These follow. Each is NULL, unless the transaction relies on it.
RELIED_ON = ("format", "epoch", "last_lane", "next_due", "last_move", "folded", "notices")

_N = {name: f"given[{n}]" for n, name in enumerate((*NUMBERS, *RELIED_ON), 1)}
_SET_LOCALLY = set_all(WRITER_SETTINGS | LOCK_TIMEOUT, "LOCAL")
_META = ", ".join(f"meta.{name}" for name in Meta.__slots__ if name != "origin")


def _final(offset: str) -> str:
    return f"""CASE ({offset}) / {SPAN} WHEN 0 THEN ids[{offset}]
        WHEN 1 THEN answers[{offset} - {SPAN}]
        WHEN 2 THEN before.last_event + {offset} - {2 * SPAN}
        ELSE before.last_revision + {offset} - {3 * SPAN} END"""


# `calls.py` describes the steps.
_APPLY = f"""
CREATE OR REPLACE FUNCTION asyncq_apply(
    given bigint[], preparations text[], kinds text, templates text[], expected text[],
    ends int[], params text[], marked int[],
    OUT state bigint[], OUT ids bigint[], OUT answers bigint[], OUT collected text[],
    OUT had_to_wait boolean
) LANGUAGE plpgsql AS $$
DECLARE
    before asyncq_meta; meta asyncq_meta; status int := {PASSED}; base bigint := {_N["base"]};
    clock_now bigint; statement text; answer text; numbers bigint[]; mark int := 1; at int;
    skipped int; highest bigint;
BEGIN
    FOREACH statement IN ARRAY preparations LOOP EXECUTE statement; END LOOP;
    answer := {ORIGIN};
    had_to_wait := NOT pg_try_advisory_xact_lock({LOCK_SPACE}, {_N["lock_key"]}::int);
    IF had_to_wait THEN PERFORM pg_advisory_xact_lock({LOCK_SPACE}, {_N["lock_key"]}::int); END IF;
    SELECT * INTO before FROM asyncq_meta;
    meta := before;
    clock_now := CASE {_N["has_own_clock"]} WHEN 1 THEN {_N["now"]} ELSE {SERVER_TIME} END;
    IF {has_gone_back("answer", _N["seen_job"], _N["seen_event"])}
        OR meta.clock > clock_now + {SECOND}
    THEN
        status := {NEEDS_LOCK};
    ELSIF {_N["now"]} > clock_now + {100 * MILLISECOND} OR {_N["deadline"]} < clock_now
        OR {" OR ".join(f"meta.{name} <> {_N[name]}" for name in RELIED_ON)}
    THEN
        status := {OUTDATED};
    ELSIF {_N["job_count"]} = 1 THEN
        ids := ARRAY[nextval('asyncq_job_ids') + meta.id_offset];
    ELSIF {_N["job_count"]} > 1 THEN
        ids := ARRAY(
            SELECT nextval('asyncq_job_ids') + meta.id_offset
            FROM generate_series(1, {_N["job_count"]})
        );
    END IF;
    IF ids[1] <= meta.last_job THEN status := {NEEDS_LOCK}; END IF;

    FOR step IN 1..length(kinds) LOOP
        EXIT WHEN status <> {PASSED};
        WHILE abs(marked[mark]) <= ends[step] LOOP
            at := abs(marked[mark]);
            IF marked[mark] > 0 THEN
                params[at] := {_final("params[at]::bigint - base")};
            ELSIF params[at] NOT LIKE '{{%' THEN
                numbers := string_to_array(params[at], ':');
                params[at] := ids[numbers[1]:numbers[2]];
            ELSE
                params[at] := ARRAY(
                    SELECT CASE WHEN n > base AND n < base + {4 * SPAN}
                        THEN {_final("n - base")} ELSE n END
                    FROM unnest(params[at]::bigint[]) n
                );
            END IF;
            mark := mark + 1;
        END LOOP;
        CONTINUE WHEN step = skipped;
        statement := format(
            templates[step], VARIADIC params[coalesce(ends[step - 1], 0) + 1:ends[step]]
        );
        CASE substr(kinds, step, 1)
        WHEN 'w' THEN
            EXECUTE statement;
        WHEN 'k' THEN
            EXECUTE statement INTO answer;
            IF answer IS DISTINCT FROM expected[step] THEN status := step; END IF;
        WHEN 'r' THEN
            EXECUTE statement INTO answer;
            collected := ARRAY[answer];
            status := {REHEARSED};
        WHEN 's' THEN
            EXECUTE statement INTO numbers;
            IF cardinality(numbers)::text = expected[step] THEN
                answers := answers || numbers;
                skipped := step + 1;
            END IF;
        WHEN 'd' THEN
            EXECUTE statement INTO numbers;
            answers := answers || numbers;
            IF cardinality(numbers)::text IS DISTINCT FROM expected[step] THEN
                status := step;
            END IF;
        ELSE
            EXECUTE statement INTO answer;
            collected := array_append(collected, answer);
        END CASE;
    END LOOP;

    IF status = {PASSED} AND {_N["changed"]} = 1 THEN
        highest := ids[cardinality(ids)];
        IF highest - ids[1] + 1 = cardinality(ids) THEN ids := ids[1:1]; END IF;  -- the rest follow
        {note_commit(f"VALUES ({_N['writer']}, {_N['serial']}, {_N['now']}, ids, answers)")};
        IF NOT FOUND THEN status := {NEEDS_LOCK}; END IF;
        UPDATE asyncq_meta SET
            last_job = greatest(last_job, {_N["last_job"]}, highest),
            last_event = last_event + {_N["add_last_event"]},
            last_revision = last_revision + {_N["add_last_revision"]},
            notices = notices + {_N["add_notices"]},
            last_move = last_move + {_N["add_last_move"]},
            folded = folded + {_N["add_folded"]},
            next_due = least(next_due, {_N["first_due"]}),
            clock = greatest(clock, {_N["now"]})
        RETURNING * INTO meta;
    END IF;
    IF status = {PASSED} THEN
        IF {_N["tell_work"]} = 1 OR meta.next_due < before.next_due THEN
            PERFORM pg_notify('asyncq_work', {_N["sender"]}::text);
        ELSIF meta.last_lane > before.last_lane THEN
            PERFORM pg_notify('asyncq_work', {_N["sender"]}::text) FROM asyncq_lanes
            WHERE version > before.last_lane LIMIT 1;
        END IF;
        IF {_N["tell_events"]} = 1 AND NOT {NOBODY_FOLLOWS_EVENTS} THEN
            PERFORM pg_notify('asyncq_events', '0');
        END IF;
    END IF;
    state := ARRAY[status, {SERVER_TIME}, {_META}];
EXCEPTION WHEN OTHERS OR query_canceled THEN
    -- Without its context, which would put the statement's values in the server's log.
    RAISE USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM, HINT = '{NOT_STORED}';
END $$
"""

_COMMIT = f"""
CREATE OR REPLACE PROCEDURE asyncq_commit(
    durable boolean, proxied boolean, given bigint[], preparations text[], kinds text,
    templates text[], expected text[], ends int[], params text[], marked int[],
    INOUT state bigint[] DEFAULT NULL, INOUT ids bigint[] DEFAULT NULL,
    INOUT answers bigint[] DEFAULT NULL, INOUT collected text[] DEFAULT NULL
) LANGUAGE plpgsql AS $$
DECLARE
    applied record; ignored text;
BEGIN
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        COMMIT;
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    END IF;
    IF proxied THEN  -- a session of its own has these already
        {_SET_LOCALLY}
    END IF;
    applied := asyncq_apply(given, preparations, kinds, templates, expected, ends, params, marked);
    state := applied.state;
    collected := applied.collected;
    IF state[1] <> {PASSED} THEN
        ROLLBACK;
        RETURN;
    END IF;
    ids := applied.ids;
    answers := applied.answers;
    ignored := CASE WHEN durable AND NOT applied.had_to_wait THEN {SYNC_THE_COMMIT}
        ELSE set_config('synchronous_commit', 'off', true) END;
    COMMIT;
    IF durable AND applied.had_to_wait AND {_N["changed"]} = 1 THEN
        -- A commit waits for the disk only if it has written something, such as a row's lock.
        ignored := {SYNC_THE_COMMIT};
        PERFORM FROM asyncq_commits WHERE writer = {_N["writer"]} FOR KEY SHARE;
    END IF;
END $$
"""

CREATE = f"{_APPLY}; {_COMMIT}"
IS_MISSING = "to_regproc('asyncq_apply') IS NULL OR to_regproc('asyncq_commit') IS NULL"
CALL = "CALL asyncq_commit($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)"
