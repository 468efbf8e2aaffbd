SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.asyncq_activity (
    at bigint NOT NULL,
    task text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    n bigint NOT NULL
);
ALTER TABLE ONLY public.asyncq_activity REPLICA IDENTITY FULL;
CREATE TABLE public.asyncq_commits (
    writer bigint NOT NULL,
    serial bigint,
    at bigint
);
CREATE TABLE public.asyncq_counts (
    task text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    n bigint NOT NULL
);
ALTER TABLE ONLY public.asyncq_counts REPLICA IDENTITY FULL;
CREATE TABLE public.asyncq_edges (
    parent bigint NOT NULL,
    child bigint NOT NULL
);
CREATE TABLE public.asyncq_ended_sessions (
    digest text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL
);
CREATE TABLE public.asyncq_failures (
    job bigint NOT NULL,
    attempt integer NOT NULL,
    at bigint NOT NULL,
    error text NOT NULL,
    traceback text NOT NULL
);
ALTER TABLE ONLY public.asyncq_failures REPLICA IDENTITY FULL;
CREATE TABLE public.asyncq_inbox (
    id bigint NOT NULL,
    token text NOT NULL,
    submission text NOT NULL
);
CREATE SEQUENCE public.asyncq_job_ids
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE public.asyncq_jobs (
    id bigint NOT NULL,
    lane bigint,
    worker bigint,
    state text NOT NULL COLLATE pg_catalog."C",
    task text NOT NULL COLLATE pg_catalog."C",
    linked integer DEFAULT 0 NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    crashes integer DEFAULT 0 NOT NULL,
    pending integer DEFAULT 0 NOT NULL,
    cancelling integer DEFAULT 0 NOT NULL,
    as_user integer DEFAULT 0 NOT NULL,
    rerun integer DEFAULT 1 NOT NULL,
    priority bigint DEFAULT 0 NOT NULL,
    stream bigint DEFAULT 0 NOT NULL,
    created_at bigint NOT NULL,
    run_at bigint NOT NULL,
    started_at bigint,
    finished_at bigint,
    not_before bigint,
    merge_key bigint,
    twin text COLLATE pg_catalog."C",
    grp text COLLATE pg_catalog."C",
    keys text,
    session text,
    on_finished text,
    trace text,
    progress text,
    message text,
    args text,
    error text,
    result text,
    room text
)
WITH (fillfactor='45', autovacuum_vacuum_scale_factor='0.05');
CREATE TABLE public.asyncq_journal (
    id bigint NOT NULL,
    at bigint NOT NULL,
    entries text NOT NULL
);
CREATE TABLE public.asyncq_lanes (
    name text NOT NULL COLLATE pg_catalog."C",
    id bigint NOT NULL,
    version bigint NOT NULL,
    head bigint NOT NULL,
    task text NOT NULL COLLATE pg_catalog."C",
    priority bigint NOT NULL,
    grp text,
    stream bigint NOT NULL,
    keys text,
    suspect integer NOT NULL
);
CREATE TABLE public.asyncq_meta (
    format bigint NOT NULL,
    last_job bigint NOT NULL,
    last_lane bigint NOT NULL,
    last_event bigint NOT NULL,
    next_due bigint NOT NULL,
    last_move bigint NOT NULL,
    folded bigint NOT NULL,
    notices bigint NOT NULL
);
ALTER TABLE ONLY public.asyncq_meta REPLICA IDENTITY FULL;
CREATE TABLE public.asyncq_moves (
    id bigint NOT NULL,
    worker bigint NOT NULL,
    at bigint NOT NULL,
    heads text NOT NULL,
    jobs text NOT NULL
);
CREATE TABLE public.asyncq_payloads (
    id bigint NOT NULL,
    args text NOT NULL
);
CREATE TABLE public.asyncq_rates (
    gate text NOT NULL COLLATE pg_catalog."C",
    full_at bigint NOT NULL,
    held_until bigint NOT NULL,
    written_at bigint NOT NULL,
    spacing bigint NOT NULL
);
CREATE TABLE public.asyncq_receipts (
    id bigint NOT NULL,
    token text NOT NULL,
    job bigint NOT NULL
);
CREATE TABLE public.asyncq_schedules (
    name text NOT NULL COLLATE pg_catalog."C",
    last_at bigint NOT NULL,
    job bigint,
    next_at bigint NOT NULL,
    task text NOT NULL,
    timing text NOT NULL
);
CREATE TABLE public.asyncq_sessions (
    job bigint NOT NULL,
    digest text NOT NULL COLLATE pg_catalog."C",
    session text NOT NULL
);
CREATE TABLE public.asyncq_tasks (
    task text NOT NULL COLLATE pg_catalog."C",
    paused integer DEFAULT 0 NOT NULL,
    limits text
);
ALTER TABLE ONLY public.asyncq_tasks REPLICA IDENTITY FULL;
CREATE TABLE public.asyncq_workers (
    id bigint NOT NULL,
    token bigint NOT NULL,
    host text NOT NULL,
    pid bigint NOT NULL,
    slots bigint NOT NULL,
    started_at bigint NOT NULL,
    seen_at bigint NOT NULL,
    stopping integer DEFAULT 0 NOT NULL,
    tasks text NOT NULL,
    schedules text NOT NULL,
    running text DEFAULT '[]'::text NOT NULL,
    holds text DEFAULT '{}'::text NOT NULL,
    wants text DEFAULT '{}'::text NOT NULL
);
INSERT INTO public.asyncq_commits VALUES
	(1979965017376761237, 38, 1600000000439033);
INSERT INTO public.asyncq_counts VALUES
	('work', 'failed', 1),
	('work', 'waiting', 2),
	('work', 'skipped', 1),
	('paced', 'ready', 1),
	('work', 'scheduled', 1),
	('paced', 'running', 0),
	('paced', 'succeeded', 1),
	('save', 'scheduled', 1),
	('save', 'again', 1),
	('save', 'ready', 0),
	('save', 'running', 0),
	('save', 'succeeded', 1),
	('work', 'running', 10),
	('work', 'succeeded', 234),
	('work', 'ready', 157);
INSERT INTO public.asyncq_edges VALUES
	(1, 2),
	(3, 4),
	(4, 5);
INSERT INTO public.asyncq_failures VALUES
	(1, 1, 1600000000308968, 'Fail: down', 'Traceback (most recent call last):
  File "attempt.py", line 83, in run
    value = await signature.apply(self.arguments())
            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "fill.py", line 36, in work
    raise (Fail if text == "fails" else RuntimeError)("down")
asyncq.errors.Fail: down
'),
	(9, 1, 1600000000325997, 'RuntimeError: down', 'Traceback (most recent call last):
  File "attempt.py", line 83, in run
    value = await signature.apply(self.arguments())
            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "fill.py", line 36, in work
    raise (Fail if text == "fails" else RuntimeError)("down")
RuntimeError: down
');
INSERT INTO public.asyncq_jobs VALUES
	(4, NULL, NULL, 'waiting', 'work', 1, 0, 0, 0, 1, 0, 0, 1, 0, 3, 1600000000273640, 1600000000273640, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"child"}', NULL, NULL, NULL),
	(5, NULL, NULL, 'waiting', 'work', 1, 0, 0, 0, 1, 0, 0, 1, 0, 3, 1600000000273640, 1600000000273640, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	(7, 3, NULL, 'ready', 'paced', 0, 0, 0, 0, 0, 0, 0, 1, 0, 6, 1600000000285909, 1600000000285909, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"held"}', NULL, NULL, NULL),
	(1, NULL, NULL, 'failed', 'work', 1, 1, 0, 0, 0, 0, 0, 1, 0, 1, 1600000000266546, 1600000000266546, 1600000000273640, 1600000000308968, NULL, NULL, NULL, 'team', NULL, 'a session', NULL, NULL, NULL, NULL, '{"text":"fails"}', 'Fail: down', NULL, NULL),
	(2, NULL, NULL, 'skipped', 'work', 1, 0, 0, 0, 1, 0, 0, 1, 0, 1, 1600000000266546, 1600000000266546, NULL, 1600000000308968, NULL, NULL, NULL, 'team', NULL, 'a session', NULL, NULL, NULL, NULL, '{"text":"skipped"}', 'Job 1, which it depends on, ended failed.', NULL, NULL),
	(8, NULL, NULL, 'scheduled', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1600000000308968, 1600003600308968, NULL, NULL, 1600003600308968, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"delayed"}', NULL, NULL, NULL),
	(3, 2, 1, 'ready', 'work', 1, 1, 0, 0, 0, 0, 0, 1, 0, 3, 1600000000273640, 1600000000273640, 1600000000273640, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '0.5', NULL, '{"text":"hangs"}', NULL, NULL, NULL),
	(6, NULL, NULL, 'succeeded', 'paced', 0, 1, 0, 0, 0, 0, 0, 1, 0, 6, 1600000000285909, 1600000000285909, 1600000000308968, 1600000000318701, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"first"}', NULL, '"first"', NULL),
	(9, NULL, NULL, 'scheduled', 'save', 1, 1, 1, 0, 0, 0, 0, 1, 0, 0, 1600000000318701, 1600003600325997, 1600000000318701, NULL, NULL, 0, '23db07a9471595f561fe5596073bac3e', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"draft","key":"page"}', 'RuntimeError: down', NULL, NULL),
	(10, NULL, NULL, 'succeeded', 'save', 1, 1, 0, 0, 0, 0, 0, 1, 0, 0, 1600000000340842, 1600000000340842, 1600000000343921, 1600000000352950, NULL, 0, '23db07a9471595f561fe5596073bac3e', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"final","key":"page"}', NULL, '"final"', NULL),
	(20, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000370755, 1600000000373957, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 9"}', NULL, '"bulk 9"', NULL),
	(21, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000370755, 1600000000373957, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 10"}', NULL, '"bulk 10"', NULL),
	(11, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000367881, 1600000000370755, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 0"}', NULL, '"bulk 0"', NULL),
	(12, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000367881, 1600000000370755, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 1"}', NULL, '"bulk 1"', NULL),
	(13, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000367881, 1600000000370755, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 2"}', NULL, '"bulk 2"', NULL),
	(14, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000367881, 1600000000370755, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 3"}', NULL, '"bulk 3"', NULL),
	(15, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000367881, 1600000000370755, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 4"}', NULL, '"bulk 4"', NULL),
	(16, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000367881, 1600000000370755, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 5"}', NULL, '"bulk 5"', NULL),
	(17, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000367881, 1600000000370755, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 6"}', NULL, '"bulk 6"', NULL),
	(18, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000367881, 1600000000370755, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 7"}', NULL, '"bulk 7"', NULL),
	(19, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000367881, 1600000000370755, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 8"}', NULL, '"bulk 8"', NULL),
	(29, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000373957, 1600000000376209, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 18"}', NULL, '"bulk 18"', NULL),
	(30, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000373957, 1600000000376209, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 19"}', NULL, '"bulk 19"', NULL),
	(31, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000373957, 1600000000376209, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 20"}', NULL, '"bulk 20"', NULL),
	(32, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000373957, 1600000000376209, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 21"}', NULL, '"bulk 21"', NULL),
	(33, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000373957, 1600000000376209, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 22"}', NULL, '"bulk 22"', NULL),
	(34, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000373957, 1600000000376209, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 23"}', NULL, '"bulk 23"', NULL),
	(35, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000373957, 1600000000376209, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 24"}', NULL, '"bulk 24"', NULL),
	(22, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000370755, 1600000000373957, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 11"}', NULL, '"bulk 11"', NULL),
	(23, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000370755, 1600000000373957, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 12"}', NULL, '"bulk 12"', NULL),
	(24, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000370755, 1600000000373957, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 13"}', NULL, '"bulk 13"', NULL),
	(25, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000370755, 1600000000373957, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 14"}', NULL, '"bulk 14"', NULL),
	(26, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000370755, 1600000000373957, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 15"}', NULL, '"bulk 15"', NULL),
	(27, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000370755, 1600000000373957, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 16"}', NULL, '"bulk 16"', NULL),
	(28, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000370755, 1600000000373957, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 17"}', NULL, '"bulk 17"', NULL),
	(38, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000376209, 1600000000378959, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 27"}', NULL, '"bulk 27"', NULL),
	(39, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000376209, 1600000000378959, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 28"}', NULL, '"bulk 28"', NULL),
	(40, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000376209, 1600000000378959, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 29"}', NULL, '"bulk 29"', NULL),
	(41, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000376209, 1600000000378959, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 30"}', NULL, '"bulk 30"', NULL),
	(42, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000376209, 1600000000378959, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 31"}', NULL, '"bulk 31"', NULL),
	(43, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000376209, 1600000000378959, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 32"}', NULL, '"bulk 32"', NULL),
	(44, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000376209, 1600000000378959, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 33"}', NULL, '"bulk 33"', NULL),
	(36, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000373957, 1600000000376209, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 25"}', NULL, '"bulk 25"', NULL),
	(37, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000373957, 1600000000376209, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 26"}', NULL, '"bulk 26"', NULL),
	(47, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000378959, 1600000000381487, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 36"}', NULL, '"bulk 36"', NULL),
	(48, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000378959, 1600000000381487, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 37"}', NULL, '"bulk 37"', NULL),
	(45, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000376209, 1600000000378959, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 34"}', NULL, '"bulk 34"', NULL),
	(46, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000376209, 1600000000378959, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 35"}', NULL, '"bulk 35"', NULL),
	(56, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000381487, 1600000000384122, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 45"}', NULL, '"bulk 45"', NULL),
	(57, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000381487, 1600000000384122, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 46"}', NULL, '"bulk 46"', NULL),
	(58, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000381487, 1600000000384122, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 47"}', NULL, '"bulk 47"', NULL),
	(59, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000381487, 1600000000384122, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 48"}', NULL, '"bulk 48"', NULL),
	(60, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000381487, 1600000000384122, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 49"}', NULL, '"bulk 49"', NULL),
	(61, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000381487, 1600000000384122, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 50"}', NULL, '"bulk 50"', NULL),
	(62, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000381487, 1600000000384122, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 51"}', NULL, '"bulk 51"', NULL),
	(63, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000381487, 1600000000384122, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 52"}', NULL, '"bulk 52"', NULL),
	(64, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000381487, 1600000000384122, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 53"}', NULL, '"bulk 53"', NULL),
	(49, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000378959, 1600000000381487, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 38"}', NULL, '"bulk 38"', NULL),
	(50, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000378959, 1600000000381487, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 39"}', NULL, '"bulk 39"', NULL),
	(51, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000378959, 1600000000381487, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 40"}', NULL, '"bulk 40"', NULL),
	(52, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000378959, 1600000000381487, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 41"}', NULL, '"bulk 41"', NULL),
	(53, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000378959, 1600000000381487, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 42"}', NULL, '"bulk 42"', NULL),
	(54, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000378959, 1600000000381487, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 43"}', NULL, '"bulk 43"', NULL),
	(55, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000378959, 1600000000381487, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 44"}', NULL, '"bulk 44"', NULL),
	(65, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000384122, 1600000000386799, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 54"}', NULL, '"bulk 54"', NULL),
	(66, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000384122, 1600000000386799, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 55"}', NULL, '"bulk 55"', NULL),
	(67, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000384122, 1600000000386799, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 56"}', NULL, '"bulk 56"', NULL),
	(74, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000386799, 1600000000389209, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 63"}', NULL, '"bulk 63"', NULL),
	(75, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000386799, 1600000000389209, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 64"}', NULL, '"bulk 64"', NULL),
	(76, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000386799, 1600000000389209, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 65"}', NULL, '"bulk 65"', NULL),
	(77, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000386799, 1600000000389209, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 66"}', NULL, '"bulk 66"', NULL),
	(78, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000386799, 1600000000389209, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 67"}', NULL, '"bulk 67"', NULL),
	(79, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000386799, 1600000000389209, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 68"}', NULL, '"bulk 68"', NULL),
	(68, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000384122, 1600000000386799, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 57"}', NULL, '"bulk 57"', NULL),
	(69, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000384122, 1600000000386799, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 58"}', NULL, '"bulk 58"', NULL),
	(70, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000384122, 1600000000386799, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 59"}', NULL, '"bulk 59"', NULL),
	(71, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000384122, 1600000000386799, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 60"}', NULL, '"bulk 60"', NULL),
	(72, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000384122, 1600000000386799, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 61"}', NULL, '"bulk 61"', NULL),
	(73, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000384122, 1600000000386799, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 62"}', NULL, '"bulk 62"', NULL),
	(83, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000389209, 1600000000391281, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 72"}', NULL, '"bulk 72"', NULL),
	(84, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000389209, 1600000000391281, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 73"}', NULL, '"bulk 73"', NULL),
	(85, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000389209, 1600000000391281, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 74"}', NULL, '"bulk 74"', NULL),
	(86, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000389209, 1600000000391281, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 75"}', NULL, '"bulk 75"', NULL),
	(87, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000389209, 1600000000391281, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 76"}', NULL, '"bulk 76"', NULL),
	(88, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000389209, 1600000000391281, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 77"}', NULL, '"bulk 77"', NULL),
	(89, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000389209, 1600000000391281, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 78"}', NULL, '"bulk 78"', NULL),
	(90, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000389209, 1600000000391281, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 79"}', NULL, '"bulk 79"', NULL),
	(80, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000386799, 1600000000389209, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 69"}', NULL, '"bulk 69"', NULL),
	(81, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000386799, 1600000000389209, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 70"}', NULL, '"bulk 70"', NULL),
	(82, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000386799, 1600000000389209, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 71"}', NULL, '"bulk 71"', NULL),
	(92, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000391281, 1600000000393624, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 81"}', NULL, '"bulk 81"', NULL),
	(91, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000389209, 1600000000391281, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 80"}', NULL, '"bulk 80"', NULL),
	(101, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000393624, 1600000000396304, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 90"}', NULL, '"bulk 90"', NULL),
	(102, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000393624, 1600000000396304, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 91"}', NULL, '"bulk 91"', NULL),
	(103, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000393624, 1600000000396304, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 92"}', NULL, '"bulk 92"', NULL),
	(104, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000393624, 1600000000396304, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 93"}', NULL, '"bulk 93"', NULL),
	(105, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000393624, 1600000000396304, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 94"}', NULL, '"bulk 94"', NULL),
	(106, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000393624, 1600000000396304, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 95"}', NULL, '"bulk 95"', NULL),
	(107, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000393624, 1600000000396304, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 96"}', NULL, '"bulk 96"', NULL),
	(108, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000393624, 1600000000396304, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 97"}', NULL, '"bulk 97"', NULL),
	(109, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000393624, 1600000000396304, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 98"}', NULL, '"bulk 98"', NULL),
	(93, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000391281, 1600000000393624, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 82"}', NULL, '"bulk 82"', NULL),
	(94, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000391281, 1600000000393624, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 83"}', NULL, '"bulk 83"', NULL),
	(95, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000391281, 1600000000393624, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 84"}', NULL, '"bulk 84"', NULL),
	(96, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000391281, 1600000000393624, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 85"}', NULL, '"bulk 85"', NULL),
	(97, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000391281, 1600000000393624, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 86"}', NULL, '"bulk 86"', NULL),
	(98, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000391281, 1600000000393624, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 87"}', NULL, '"bulk 87"', NULL),
	(99, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000391281, 1600000000393624, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 88"}', NULL, '"bulk 88"', NULL),
	(100, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000391281, 1600000000393624, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 89"}', NULL, '"bulk 89"', NULL),
	(110, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000396304, 1600000000398759, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 99"}', NULL, '"bulk 99"', NULL),
	(111, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000396304, 1600000000398759, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 100"}', NULL, '"bulk 100"', NULL),
	(112, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000396304, 1600000000398759, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 101"}', NULL, '"bulk 101"', NULL),
	(113, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000396304, 1600000000398759, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 102"}', NULL, '"bulk 102"', NULL),
	(119, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000398759, 1600000000401997, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 108"}', NULL, '"bulk 108"', NULL),
	(120, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000398759, 1600000000401997, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 109"}', NULL, '"bulk 109"', NULL),
	(121, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000398759, 1600000000401997, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 110"}', NULL, '"bulk 110"', NULL),
	(122, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000398759, 1600000000401997, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 111"}', NULL, '"bulk 111"', NULL),
	(123, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000398759, 1600000000401997, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 112"}', NULL, '"bulk 112"', NULL),
	(114, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000396304, 1600000000398759, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 103"}', NULL, '"bulk 103"', NULL),
	(115, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000396304, 1600000000398759, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 104"}', NULL, '"bulk 104"', NULL),
	(116, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000396304, 1600000000398759, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 105"}', NULL, '"bulk 105"', NULL),
	(117, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000396304, 1600000000398759, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 106"}', NULL, '"bulk 106"', NULL),
	(118, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000396304, 1600000000398759, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 107"}', NULL, '"bulk 107"', NULL),
	(128, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000401997, 1600000000404867, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 117"}', NULL, '"bulk 117"', NULL),
	(129, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000401997, 1600000000404867, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 118"}', NULL, '"bulk 118"', NULL),
	(130, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000401997, 1600000000404867, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 119"}', NULL, '"bulk 119"', NULL),
	(131, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000401997, 1600000000404867, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 120"}', NULL, '"bulk 120"', NULL),
	(132, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000401997, 1600000000404867, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 121"}', NULL, '"bulk 121"', NULL),
	(133, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000401997, 1600000000404867, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 122"}', NULL, '"bulk 122"', NULL),
	(134, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000401997, 1600000000404867, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 123"}', NULL, '"bulk 123"', NULL),
	(135, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000401997, 1600000000404867, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 124"}', NULL, '"bulk 124"', NULL),
	(136, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000401997, 1600000000404867, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 125"}', NULL, '"bulk 125"', NULL),
	(124, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000398759, 1600000000401997, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 113"}', NULL, '"bulk 113"', NULL),
	(125, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000398759, 1600000000401997, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 114"}', NULL, '"bulk 114"', NULL),
	(126, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000398759, 1600000000401997, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 115"}', NULL, '"bulk 115"', NULL),
	(127, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000398759, 1600000000401997, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 116"}', NULL, '"bulk 116"', NULL),
	(146, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000407910, 1600000000410791, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 135"}', NULL, '"bulk 135"', NULL),
	(147, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000407910, 1600000000410791, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 136"}', NULL, '"bulk 136"', NULL),
	(148, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000407910, 1600000000410791, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 137"}', NULL, '"bulk 137"', NULL),
	(149, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000407910, 1600000000410791, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 138"}', NULL, '"bulk 138"', NULL),
	(150, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000407910, 1600000000410791, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 139"}', NULL, '"bulk 139"', NULL),
	(151, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000407910, 1600000000410791, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 140"}', NULL, '"bulk 140"', NULL),
	(152, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000407910, 1600000000410791, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 141"}', NULL, '"bulk 141"', NULL),
	(153, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000407910, 1600000000410791, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 142"}', NULL, '"bulk 142"', NULL),
	(154, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000407910, 1600000000410791, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 143"}', NULL, '"bulk 143"', NULL),
	(137, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000404867, 1600000000407910, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 126"}', NULL, '"bulk 126"', NULL),
	(138, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000404867, 1600000000407910, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 127"}', NULL, '"bulk 127"', NULL),
	(139, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000404867, 1600000000407910, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 128"}', NULL, '"bulk 128"', NULL),
	(140, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000404867, 1600000000407910, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 129"}', NULL, '"bulk 129"', NULL),
	(141, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000404867, 1600000000407910, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 130"}', NULL, '"bulk 130"', NULL),
	(142, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000404867, 1600000000407910, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 131"}', NULL, '"bulk 131"', NULL),
	(143, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000404867, 1600000000407910, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 132"}', NULL, '"bulk 132"', NULL),
	(144, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000404867, 1600000000407910, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 133"}', NULL, '"bulk 133"', NULL),
	(145, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000404867, 1600000000407910, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 134"}', NULL, '"bulk 134"', NULL),
	(155, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000410791, 1600000000414569, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 144"}', NULL, '"bulk 144"', NULL),
	(156, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000410791, 1600000000414569, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 145"}', NULL, '"bulk 145"', NULL),
	(157, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000410791, 1600000000414569, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 146"}', NULL, '"bulk 146"', NULL),
	(158, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000410791, 1600000000414569, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 147"}', NULL, '"bulk 147"', NULL),
	(159, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000410791, 1600000000414569, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 148"}', NULL, '"bulk 148"', NULL),
	(164, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000414569, 1600000000417408, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 153"}', NULL, '"bulk 153"', NULL),
	(165, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000414569, 1600000000417408, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 154"}', NULL, '"bulk 154"', NULL),
	(166, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000414569, 1600000000417408, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 155"}', NULL, '"bulk 155"', NULL),
	(167, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000414569, 1600000000417408, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 156"}', NULL, '"bulk 156"', NULL),
	(160, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000410791, 1600000000414569, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 149"}', NULL, '"bulk 149"', NULL),
	(161, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000410791, 1600000000414569, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 150"}', NULL, '"bulk 150"', NULL),
	(162, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000410791, 1600000000414569, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 151"}', NULL, '"bulk 151"', NULL),
	(163, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000410791, 1600000000414569, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 152"}', NULL, '"bulk 152"', NULL),
	(173, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000417408, 1600000000419887, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 162"}', NULL, '"bulk 162"', NULL),
	(174, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000417408, 1600000000419887, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 163"}', NULL, '"bulk 163"', NULL),
	(175, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000417408, 1600000000419887, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 164"}', NULL, '"bulk 164"', NULL),
	(176, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000417408, 1600000000419887, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 165"}', NULL, '"bulk 165"', NULL),
	(177, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000417408, 1600000000419887, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 166"}', NULL, '"bulk 166"', NULL),
	(178, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000417408, 1600000000419887, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 167"}', NULL, '"bulk 167"', NULL),
	(179, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000417408, 1600000000419887, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 168"}', NULL, '"bulk 168"', NULL),
	(180, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000417408, 1600000000419887, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 169"}', NULL, '"bulk 169"', NULL),
	(181, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000417408, 1600000000419887, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 170"}', NULL, '"bulk 170"', NULL),
	(168, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000414569, 1600000000417408, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 157"}', NULL, '"bulk 157"', NULL),
	(169, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000414569, 1600000000417408, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 158"}', NULL, '"bulk 158"', NULL),
	(170, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000414569, 1600000000417408, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 159"}', NULL, '"bulk 159"', NULL),
	(171, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000414569, 1600000000417408, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 160"}', NULL, '"bulk 160"', NULL),
	(172, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000414569, 1600000000417408, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 161"}', NULL, '"bulk 161"', NULL),
	(182, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000419887, 1600000000422382, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 171"}', NULL, '"bulk 171"', NULL),
	(191, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000422382, 1600000000425050, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 180"}', NULL, '"bulk 180"', NULL),
	(192, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000422382, 1600000000425050, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 181"}', NULL, '"bulk 181"', NULL),
	(193, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000422382, 1600000000425050, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 182"}', NULL, '"bulk 182"', NULL),
	(194, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000422382, 1600000000425050, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 183"}', NULL, '"bulk 183"', NULL),
	(195, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000422382, 1600000000425050, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 184"}', NULL, '"bulk 184"', NULL),
	(196, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000422382, 1600000000425050, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 185"}', NULL, '"bulk 185"', NULL),
	(197, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000422382, 1600000000425050, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 186"}', NULL, '"bulk 186"', NULL),
	(198, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000422382, 1600000000425050, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 187"}', NULL, '"bulk 187"', NULL),
	(183, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000419887, 1600000000422382, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 172"}', NULL, '"bulk 172"', NULL),
	(184, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000419887, 1600000000422382, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 173"}', NULL, '"bulk 173"', NULL),
	(185, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000419887, 1600000000422382, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 174"}', NULL, '"bulk 174"', NULL),
	(186, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000419887, 1600000000422382, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 175"}', NULL, '"bulk 175"', NULL),
	(187, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000419887, 1600000000422382, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 176"}', NULL, '"bulk 176"', NULL),
	(188, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000419887, 1600000000422382, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 177"}', NULL, '"bulk 177"', NULL),
	(189, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000419887, 1600000000422382, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 178"}', NULL, '"bulk 178"', NULL),
	(190, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000419887, 1600000000422382, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 179"}', NULL, '"bulk 179"', NULL),
	(200, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000425050, 1600000000427475, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 189"}', NULL, '"bulk 189"', NULL),
	(201, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000425050, 1600000000427475, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 190"}', NULL, '"bulk 190"', NULL),
	(202, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000425050, 1600000000427475, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 191"}', NULL, '"bulk 191"', NULL),
	(203, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000425050, 1600000000427475, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 192"}', NULL, '"bulk 192"', NULL),
	(204, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000425050, 1600000000427475, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 193"}', NULL, '"bulk 193"', NULL),
	(205, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000425050, 1600000000427475, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 194"}', NULL, '"bulk 194"', NULL),
	(199, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000422382, 1600000000425050, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 188"}', NULL, '"bulk 188"', NULL),
	(218, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 207"}', NULL, NULL, NULL),
	(219, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 208"}', NULL, NULL, NULL),
	(220, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 209"}', NULL, NULL, NULL),
	(221, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 210"}', NULL, NULL, NULL),
	(222, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 211"}', NULL, NULL, NULL),
	(223, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 212"}', NULL, NULL, NULL),
	(224, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 213"}', NULL, NULL, NULL),
	(225, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 214"}', NULL, NULL, NULL),
	(226, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 215"}', NULL, NULL, NULL),
	(227, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 216"}', NULL, NULL, NULL),
	(228, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 217"}', NULL, NULL, NULL),
	(209, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000427475, 1600000000429799, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 198"}', NULL, '"bulk 198"', NULL),
	(210, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000427475, 1600000000429799, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 199"}', NULL, '"bulk 199"', NULL),
	(211, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000427475, 1600000000429799, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 200"}', NULL, '"bulk 200"', NULL),
	(206, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000425050, 1600000000427475, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 195"}', NULL, '"bulk 195"', NULL),
	(207, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000425050, 1600000000427475, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 196"}', NULL, '"bulk 196"', NULL),
	(208, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000425050, 1600000000427475, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 197"}', NULL, '"bulk 197"', NULL),
	(212, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000427475, 1600000000429799, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 201"}', NULL, '"bulk 201"', NULL),
	(213, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000427475, 1600000000429799, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 202"}', NULL, '"bulk 202"', NULL),
	(214, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000427475, 1600000000429799, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 203"}', NULL, '"bulk 203"', NULL),
	(215, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000427475, 1600000000429799, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 204"}', NULL, '"bulk 204"', NULL),
	(216, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000427475, 1600000000429799, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 205"}', NULL, '"bulk 205"', NULL),
	(217, NULL, NULL, 'succeeded', 'work', 0, 1, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, 1600000000427475, 1600000000429799, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 206"}', NULL, '"bulk 206"', NULL),
	(229, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 218"}', NULL, NULL, NULL),
	(230, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 219"}', NULL, NULL, NULL),
	(231, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 220"}', NULL, NULL, NULL),
	(232, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 221"}', NULL, NULL, NULL),
	(233, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 222"}', NULL, NULL, NULL),
	(234, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 223"}', NULL, NULL, NULL),
	(235, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 224"}', NULL, NULL, NULL),
	(236, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 225"}', NULL, NULL, NULL),
	(237, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 226"}', NULL, NULL, NULL),
	(238, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 227"}', NULL, NULL, NULL),
	(239, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 228"}', NULL, NULL, NULL),
	(240, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 229"}', NULL, NULL, NULL),
	(241, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 230"}', NULL, NULL, NULL),
	(242, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 231"}', NULL, NULL, NULL),
	(243, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 232"}', NULL, NULL, NULL),
	(244, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 233"}', NULL, NULL, NULL),
	(245, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 234"}', NULL, NULL, NULL),
	(246, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 235"}', NULL, NULL, NULL),
	(247, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 236"}', NULL, NULL, NULL),
	(248, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 237"}', NULL, NULL, NULL),
	(249, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 238"}', NULL, NULL, NULL),
	(250, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 239"}', NULL, NULL, NULL),
	(251, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 240"}', NULL, NULL, NULL),
	(252, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 241"}', NULL, NULL, NULL),
	(253, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 242"}', NULL, NULL, NULL),
	(254, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 243"}', NULL, NULL, NULL),
	(255, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 244"}', NULL, NULL, NULL),
	(256, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 245"}', NULL, NULL, NULL),
	(257, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 246"}', NULL, NULL, NULL),
	(258, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 247"}', NULL, NULL, NULL),
	(259, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 248"}', NULL, NULL, NULL),
	(260, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 249"}', NULL, NULL, NULL),
	(261, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 250"}', NULL, NULL, NULL),
	(262, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 251"}', NULL, NULL, NULL),
	(263, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 252"}', NULL, NULL, NULL),
	(264, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 253"}', NULL, NULL, NULL),
	(265, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 254"}', NULL, NULL, NULL),
	(266, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 255"}', NULL, NULL, NULL),
	(267, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 256"}', NULL, NULL, NULL),
	(268, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 257"}', NULL, NULL, NULL),
	(269, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 258"}', NULL, NULL, NULL),
	(270, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 259"}', NULL, NULL, NULL),
	(271, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 260"}', NULL, NULL, NULL),
	(272, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 261"}', NULL, NULL, NULL),
	(273, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 262"}', NULL, NULL, NULL),
	(274, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 263"}', NULL, NULL, NULL),
	(275, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 264"}', NULL, NULL, NULL),
	(276, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 265"}', NULL, NULL, NULL),
	(277, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 266"}', NULL, NULL, NULL),
	(278, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 267"}', NULL, NULL, NULL),
	(279, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 268"}', NULL, NULL, NULL),
	(280, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 269"}', NULL, NULL, NULL),
	(281, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 270"}', NULL, NULL, NULL),
	(282, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 271"}', NULL, NULL, NULL),
	(283, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 272"}', NULL, NULL, NULL),
	(284, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 273"}', NULL, NULL, NULL),
	(285, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 274"}', NULL, NULL, NULL),
	(286, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 275"}', NULL, NULL, NULL),
	(287, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 276"}', NULL, NULL, NULL),
	(288, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 277"}', NULL, NULL, NULL),
	(289, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 278"}', NULL, NULL, NULL),
	(290, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 279"}', NULL, NULL, NULL),
	(291, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 280"}', NULL, NULL, NULL),
	(292, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 281"}', NULL, NULL, NULL),
	(293, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 282"}', NULL, NULL, NULL),
	(294, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 283"}', NULL, NULL, NULL),
	(295, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 284"}', NULL, NULL, NULL),
	(296, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 285"}', NULL, NULL, NULL),
	(297, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 286"}', NULL, NULL, NULL),
	(298, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 287"}', NULL, NULL, NULL),
	(299, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 288"}', NULL, NULL, NULL),
	(300, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 289"}', NULL, NULL, NULL),
	(301, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 290"}', NULL, NULL, NULL),
	(302, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 291"}', NULL, NULL, NULL),
	(303, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 292"}', NULL, NULL, NULL),
	(304, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 293"}', NULL, NULL, NULL),
	(305, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 294"}', NULL, NULL, NULL),
	(306, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 295"}', NULL, NULL, NULL),
	(307, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 296"}', NULL, NULL, NULL),
	(308, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 297"}', NULL, NULL, NULL),
	(309, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 298"}', NULL, NULL, NULL),
	(310, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 299"}', NULL, NULL, NULL),
	(311, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 300"}', NULL, NULL, NULL),
	(312, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 301"}', NULL, NULL, NULL),
	(313, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 302"}', NULL, NULL, NULL),
	(314, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 303"}', NULL, NULL, NULL),
	(315, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 304"}', NULL, NULL, NULL),
	(316, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 305"}', NULL, NULL, NULL),
	(317, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 306"}', NULL, NULL, NULL),
	(318, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 307"}', NULL, NULL, NULL),
	(319, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 308"}', NULL, NULL, NULL),
	(320, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 309"}', NULL, NULL, NULL),
	(321, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 310"}', NULL, NULL, NULL),
	(322, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 311"}', NULL, NULL, NULL),
	(323, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 312"}', NULL, NULL, NULL),
	(324, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 313"}', NULL, NULL, NULL),
	(325, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 314"}', NULL, NULL, NULL),
	(326, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 315"}', NULL, NULL, NULL),
	(327, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 316"}', NULL, NULL, NULL),
	(328, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 317"}', NULL, NULL, NULL),
	(329, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 318"}', NULL, NULL, NULL),
	(330, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 319"}', NULL, NULL, NULL),
	(331, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 320"}', NULL, NULL, NULL),
	(332, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 321"}', NULL, NULL, NULL),
	(333, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 322"}', NULL, NULL, NULL),
	(334, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 323"}', NULL, NULL, NULL),
	(335, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 324"}', NULL, NULL, NULL),
	(336, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 325"}', NULL, NULL, NULL),
	(337, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 326"}', NULL, NULL, NULL),
	(338, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 327"}', NULL, NULL, NULL),
	(339, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 328"}', NULL, NULL, NULL),
	(340, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 329"}', NULL, NULL, NULL),
	(341, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 330"}', NULL, NULL, NULL),
	(342, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 331"}', NULL, NULL, NULL),
	(343, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 332"}', NULL, NULL, NULL),
	(344, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 333"}', NULL, NULL, NULL),
	(345, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 334"}', NULL, NULL, NULL),
	(346, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 335"}', NULL, NULL, NULL),
	(347, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 336"}', NULL, NULL, NULL),
	(348, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 337"}', NULL, NULL, NULL),
	(349, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 338"}', NULL, NULL, NULL),
	(350, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 339"}', NULL, NULL, NULL),
	(351, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 340"}', NULL, NULL, NULL),
	(352, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 341"}', NULL, NULL, NULL),
	(353, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 342"}', NULL, NULL, NULL),
	(354, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 343"}', NULL, NULL, NULL),
	(355, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 344"}', NULL, NULL, NULL),
	(356, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 345"}', NULL, NULL, NULL),
	(357, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 346"}', NULL, NULL, NULL),
	(358, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 347"}', NULL, NULL, NULL),
	(359, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 348"}', NULL, NULL, NULL),
	(360, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 349"}', NULL, NULL, NULL),
	(361, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 350"}', NULL, NULL, NULL),
	(362, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 351"}', NULL, NULL, NULL),
	(363, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 352"}', NULL, NULL, NULL),
	(364, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 353"}', NULL, NULL, NULL),
	(365, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 354"}', NULL, NULL, NULL),
	(366, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 355"}', NULL, NULL, NULL),
	(367, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 356"}', NULL, NULL, NULL),
	(368, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 357"}', NULL, NULL, NULL),
	(369, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 358"}', NULL, NULL, NULL),
	(370, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 359"}', NULL, NULL, NULL),
	(371, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 360"}', NULL, NULL, NULL),
	(372, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 361"}', NULL, NULL, NULL),
	(373, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 362"}', NULL, NULL, NULL),
	(374, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 363"}', NULL, NULL, NULL),
	(375, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 364"}', NULL, NULL, NULL),
	(376, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 365"}', NULL, NULL, NULL),
	(377, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 366"}', NULL, NULL, NULL),
	(378, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 367"}', NULL, NULL, NULL),
	(379, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 368"}', NULL, NULL, NULL),
	(380, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 369"}', NULL, NULL, NULL),
	(381, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 370"}', NULL, NULL, NULL),
	(382, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 371"}', NULL, NULL, NULL),
	(383, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 372"}', NULL, NULL, NULL),
	(384, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 373"}', NULL, NULL, NULL),
	(385, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 374"}', NULL, NULL, NULL),
	(386, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 375"}', NULL, NULL, NULL),
	(387, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 376"}', NULL, NULL, NULL),
	(388, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 377"}', NULL, NULL, NULL),
	(389, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 378"}', NULL, NULL, NULL),
	(390, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 379"}', NULL, NULL, NULL),
	(391, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 380"}', NULL, NULL, NULL),
	(392, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 381"}', NULL, NULL, NULL),
	(393, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 382"}', NULL, NULL, NULL),
	(394, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 383"}', NULL, NULL, NULL),
	(395, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 384"}', NULL, NULL, NULL),
	(396, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 385"}', NULL, NULL, NULL),
	(397, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 386"}', NULL, NULL, NULL),
	(398, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 387"}', NULL, NULL, NULL),
	(399, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 388"}', NULL, NULL, NULL),
	(400, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 389"}', NULL, NULL, NULL),
	(401, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 390"}', NULL, NULL, NULL),
	(402, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 391"}', NULL, NULL, NULL),
	(403, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 392"}', NULL, NULL, NULL),
	(404, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 393"}', NULL, NULL, NULL),
	(405, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 394"}', NULL, NULL, NULL),
	(406, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 395"}', NULL, NULL, NULL),
	(407, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 396"}', NULL, NULL, NULL),
	(408, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 397"}', NULL, NULL, NULL),
	(409, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 398"}', NULL, NULL, NULL),
	(410, 6, NULL, 'ready', 'work', 0, 0, 0, 0, 0, 0, 0, 1, 0, 11, 1600000000361060, 1600000000361060, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"text":"bulk 399"}', NULL, NULL, NULL);
INSERT INTO public.asyncq_journal VALUES
	(1, 1600000000308968, '[["failed",[1],null,null,["3d0ed039ded0bd56e0c967f3ac3c4408"]],["skipped",[2],null,null,["3d0ed039ded0bd56e0c967f3ac3c4408"]]]'),
	(2, 1600000000318701, '[["running",[3],"0.5",null,[]],["succeeded",[6],null,null,[]]]'),
	(3, 1600000000352950, '[["succeeded",[10],null,null,[]]]'),
	(4, 1600000000370755, '[["succeeded",[11,12,13,14,15,16,17,18,19],null,null,[]]]'),
	(5, 1600000000373957, '[["succeeded",[20,21,22,23,24,25,26,27,28],null,null,[]]]'),
	(6, 1600000000376209, '[["succeeded",[29,30,31,32,33,34,35,36,37],null,null,[]]]'),
	(7, 1600000000378959, '[["succeeded",[38,39,40,41,42,43,44,45,46],null,null,[]]]'),
	(8, 1600000000381487, '[["succeeded",[47,48,49,50,51,52,53,54,55],null,null,[]]]'),
	(9, 1600000000384122, '[["succeeded",[56,57,58,59,60,61,62,63,64],null,null,[]]]'),
	(10, 1600000000386799, '[["succeeded",[65,66,67,68,69,70,71,72,73],null,null,[]]]'),
	(11, 1600000000389209, '[["succeeded",[74,75,76,77,78,79,80,81,82],null,null,[]]]'),
	(12, 1600000000391281, '[["succeeded",[83,84,85,86,87,88,89,90,91],null,null,[]]]'),
	(13, 1600000000393624, '[["succeeded",[92,93,94,95,96,97,98,99,100],null,null,[]]]'),
	(14, 1600000000396304, '[["succeeded",[101,102,103,104,105,106,107,108,109],null,null,[]]]'),
	(15, 1600000000398759, '[["succeeded",[110,111,112,113,114,115,116,117,118],null,null,[]]]'),
	(16, 1600000000401997, '[["succeeded",[119,120,121,122,123,124,125,126,127],null,null,[]]]'),
	(17, 1600000000404867, '[["succeeded",[128,129,130,131,132,133,134,135,136],null,null,[]]]'),
	(18, 1600000000407910, '[["succeeded",[137,138,139,140,141,142,143,144,145],null,null,[]]]'),
	(19, 1600000000410791, '[["succeeded",[146,147,148,149,150,151,152,153,154],null,null,[]]]'),
	(20, 1600000000414569, '[["succeeded",[155,156,157,158,159,160,161,162,163],null,null,[]]]'),
	(21, 1600000000417408, '[["succeeded",[164,165,166,167,168,169,170,171,172],null,null,[]]]'),
	(22, 1600000000419887, '[["succeeded",[173,174,175,176,177,178,179,180,181],null,null,[]]]'),
	(23, 1600000000422382, '[["succeeded",[182,183,184,185,186,187,188,189,190],null,null,[]]]'),
	(24, 1600000000425050, '[["succeeded",[191,192,193,194,195,196,197,198,199],null,null,[]]]'),
	(25, 1600000000427475, '[["succeeded",[200,201,202,203,204,205,206,207,208],null,null,[]]]'),
	(26, 1600000000429799, '[["succeeded",[209,210,211,212,213,214,215,216,217],null,null,[]]]'),
	(27, 1600000000433577, '[["succeeded",[218,219,220,221,222,223,224,225,226],null,null,[]]]'),
	(28, 1600000000436256, '[["succeeded",[227,228,229,230,231,232,233,234,235],null,null,[]]]'),
	(29, 1600000000439033, '[["succeeded",[236,237,238,239,240,241,242,243,244],null,null,[]]]');
INSERT INTO public.asyncq_lanes VALUES
	('(''paced'', 0, None, 6, None, 0)', 3, 3, 6, 'paced', 0, NULL, 6, NULL, 0),
	('(''work'', 0, None, 11, None, 0)', 6, 6, 11, 'work', 0, NULL, 11, NULL, 0);
INSERT INTO public.asyncq_meta VALUES
	(1, 410, 6, 29, 1600003600308968, 63, 0, 1);
INSERT INTO public.asyncq_moves VALUES
	(9, 1, 1600000000429799, '{"6":227}', '[[218,219,220,221,222,223,224,225,226],[],null]'),
	(27, 1, 1600000000433577, '{"6":236}', '[[227,228,229,230,231,232,233,234,235],[218,219,220,221,222,223,224,225,226],["\"bulk 207\"","\"bulk 208\"","\"bulk 209\"","\"bulk 210\"","\"bulk 211\"","\"bulk 212\"","\"bulk 213\"","\"bulk 214\"","\"bulk 215\""]]'),
	(45, 1, 1600000000436256, '{"6":245}', '[[236,237,238,239,240,241,242,243,244],[227,228,229,230,231,232,233,234,235],["\"bulk 216\"","\"bulk 217\"","\"bulk 218\"","\"bulk 219\"","\"bulk 220\"","\"bulk 221\"","\"bulk 222\"","\"bulk 223\"","\"bulk 224\""]]'),
	(63, 1, 1600000000439033, '{"6":254}', '[[245,246,247,248,249,250,251,252,253],[236,237,238,239,240,241,242,243,244],["\"bulk 225\"","\"bulk 226\"","\"bulk 227\"","\"bulk 228\"","\"bulk 229\"","\"bulk 230\"","\"bulk 231\"","\"bulk 232\"","\"bulk 233\""]]');
INSERT INTO public.asyncq_payloads VALUES
	(5, '{"text":"large xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"}');
INSERT INTO public.asyncq_rates VALUES
	('rate#0:paced', 11600000000308968, 0, 1600000000308968, 10000000000000000);
INSERT INTO public.asyncq_sessions VALUES
	(1, '3d0ed039ded0bd56e0c967f3ac3c4408', 'a session'),
	(2, '3d0ed039ded0bd56e0c967f3ac3c4408', 'a session');
INSERT INTO public.asyncq_tasks VALUES
	('work', 0, '[]'),
	('save', 0, '[]'),
	('paced', 0, '[["rate#0:paced", "the rate of ''paced'' (1 per 1e+10 s)", 1, 10000000000000000, null, false]]');
INSERT INTO public.asyncq_workers VALUES
	(1, 2437427218854267817, 'host', 28363, 10, 1600000000237357, 1600000000439033, 0, '["work", "save", "paced"]', '[]', '[3,245,246,247,248,249,250,251,252,253]', '{}', '{}');
SELECT pg_catalog.setval('public.asyncq_job_ids', 410, true);
ALTER TABLE ONLY public.asyncq_commits
    ADD CONSTRAINT asyncq_commits_pkey PRIMARY KEY (writer);
ALTER TABLE ONLY public.asyncq_edges
    ADD CONSTRAINT asyncq_edges_pkey PRIMARY KEY (parent, child);
ALTER TABLE ONLY public.asyncq_ended_sessions
    ADD CONSTRAINT asyncq_ended_sessions_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.asyncq_inbox
    ADD CONSTRAINT asyncq_inbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.asyncq_jobs
    ADD CONSTRAINT asyncq_jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.asyncq_journal
    ADD CONSTRAINT asyncq_journal_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.asyncq_lanes
    ADD CONSTRAINT asyncq_lanes_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.asyncq_moves
    ADD CONSTRAINT asyncq_moves_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.asyncq_payloads
    ADD CONSTRAINT asyncq_payloads_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.asyncq_rates
    ADD CONSTRAINT asyncq_rates_pkey PRIMARY KEY (gate);
ALTER TABLE ONLY public.asyncq_receipts
    ADD CONSTRAINT asyncq_receipts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.asyncq_schedules
    ADD CONSTRAINT asyncq_schedules_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.asyncq_sessions
    ADD CONSTRAINT asyncq_sessions_pkey PRIMARY KEY (job, digest);
ALTER TABLE ONLY public.asyncq_workers
    ADD CONSTRAINT asyncq_workers_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX asyncq_activity_key ON public.asyncq_activity USING btree (at, hashtextextended(task, (0)::bigint), name);
CREATE UNIQUE INDEX asyncq_counts_key ON public.asyncq_counts USING btree (hashtextextended(task, (0)::bigint), name);
CREATE INDEX asyncq_edges_child ON public.asyncq_edges USING btree (child);
CREATE INDEX asyncq_failures_job ON public.asyncq_failures USING btree (job);
CREATE INDEX asyncq_jobs_due ON public.asyncq_jobs USING btree (run_at) WHERE (state = 'scheduled'::text);
CREATE INDEX asyncq_jobs_group ON public.asyncq_jobs USING btree (substr(grp, 1, 200), ((id + 0))) WHERE (grp IS NOT NULL);
CREATE INDEX asyncq_jobs_lane ON public.asyncq_jobs USING btree (lane, ((id + 0))) WHERE (lane IS NOT NULL);
CREATE INDEX asyncq_jobs_next_twin ON public.asyncq_jobs USING btree (twin, ((id + 0))) WHERE ((twin IS NOT NULL) AND (state = 'waiting'::text) AND (pending = 0));
CREATE INDEX asyncq_jobs_task ON public.asyncq_jobs USING btree (hashtextextended(task, (0)::bigint), state, ((id + 0))) WHERE (lane IS NULL);
CREATE INDEX asyncq_jobs_twin ON public.asyncq_jobs USING btree (twin, state, pending, merge_key) WHERE ((twin IS NOT NULL) AND (finished_at IS NULL));
CREATE INDEX asyncq_lanes_version ON public.asyncq_lanes USING btree (version);
CREATE INDEX asyncq_receipts_job ON public.asyncq_receipts USING btree (job);
CREATE INDEX asyncq_sessions_digest ON public.asyncq_sessions USING btree (digest, job);
CREATE UNIQUE INDEX asyncq_tasks_key ON public.asyncq_tasks USING btree (hashtextextended(task, (0)::bigint));
