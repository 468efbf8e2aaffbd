"""Workers' rows: who they are, what they run, and what they publish for each other."""

import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from asyncq.store.interface import Reader
from asyncq.tables import bulk
from asyncq.tables.unit_of_work import UnitOfWork

_ALL = """
    SELECT id, token, host, pid, slots, started_at, seen_at, stopping, slotless,
        tasks, schedules, running, holds
    FROM asyncq_workers
"""
_SET_ALL = """
    UPDATE asyncq_workers
    SET running = {}, holds = $3, wants = $4, stopping = $5, seen_at = $6, slotless = $7
    WHERE id = $1
"""
# The ids may be provisional, and so cannot travel as text.
_PUBLISH = {"sqlite": _SET_ALL.format("$2"), "postgres": _SET_ALL.format("to_json($2::bigint[])")}
_OVERFULL = """
    WITH others AS MATERIALIZED (SELECT holds::jsonb FROM asyncq_workers WHERE id <> $1)
    SELECT FROM unnest($2::text[], $3::bigint[]) AS v(gate, most)
    WHERE (SELECT sum((holds ->> gate)::bigint) FROM others) > most
"""


class WorkerRow(NamedTuple):
    id: int
    token: int  # by which the operating system or the server shows that it lives
    host: str
    pid: int
    slots: int
    started_at: int
    seen_at: int
    stopping: int
    slotless: int  # how many of its running jobs are workflows, or follow the first of a batch
    tasks: list[str]
    schedules: list[str]
    running: list[int]
    holds: dict[str, int]  # how many of its jobs are in each concurrency gate


class Want(NamedTuple):
    """A worker's wait at a gate that tasks share."""

    tasks: list[str]
    served_at: int  # when it last had a permit there
    has_turn: bool = False  # a job with several limits is next, so all other workers give way
    reserved_until: int = 0  # they leave permits unused until then...
    cost: float = 1  # ...this many


async def add(work: UnitOfWork, worker: int, token: int, host: str, pid: int, slots: int) -> None:
    row = {"id": worker, "token": token, "host": host, "pid": pid, "slots": slots}
    row |= {"started_at": work.now, "seen_at": work.now, "tasks": "[]", "schedules": "[]"}
    await bulk.insert(work, "asyncq_workers", row)


async def describe(work: UnitOfWork, worker: int, tasks: list[str], schedules: list[str]) -> None:
    sql = "UPDATE asyncq_workers SET tasks = $2, schedules = $3 WHERE id = $1"
    await work.write(sql, worker, json.dumps(tasks), json.dumps(schedules))


async def publish(
    work: UnitOfWork,
    worker: int,
    running: list[int],
    slotless: int,
    holds: Mapping[str, int],
    wants: Mapping[str, Want],
    stopping: bool,
) -> None:
    texts = (to_json(part).decode() for part in (holds, wants))
    sql = _PUBLISH[work.dialect]
    jobs = to_json(running).decode() if work.dialect == "sqlite" else running
    await work.raw.write(sql, worker, jobs, *texts, int(stopping), work.now, slotless)


def require_room(work: UnitOfWork, worker: int, most_held: Mapping[str, int]) -> None:
    """What `read_others` gave may be out of date. They must hold no more of each gate than that."""
    if most_held and work.optimistic:
        work.optimistic.require_none(_OVERFULL, worker, list(most_held), list(most_held.values()))


async def keep_only_for(work: UnitOfWork, worker: int, running: Collection[int]) -> None:
    sql = "UPDATE asyncq_workers SET running = $2, wants = '{}', stopping = 1, slotless = 0"
    await work.write(f"{sql} WHERE id = $1", worker, json.dumps(list(running)))


async def remove(work: UnitOfWork, worker: int) -> None:
    await work.write("DELETE FROM asyncq_workers WHERE id = $1", worker)


async def read_all(reader: Reader) -> list[WorkerRow]:
    return list(map(_worker, await reader.fetch(f"{_ALL} ORDER BY id")))


def _worker(row: Sequence[Any]) -> WorkerRow:
    return WorkerRow._make([*row[:-4], *map(from_json, row[-4:])])


async def find(reader: Reader, token: int) -> WorkerRow | None:
    return next(map(_worker, await reader.fetch(f"{_ALL} WHERE token = $1", token)), None)


async def read_tokens(reader: Reader) -> dict[int, int]:
    """By each worker's id."""
    return dict(await reader.fetch("SELECT id, token FROM asyncq_workers"))


async def last_seen(reader: Reader, worker: int, token: int) -> int | None:
    sql = "SELECT seen_at FROM asyncq_workers WHERE id = $1 AND token = $2"
    seen_at: int | None = await reader.value(sql, worker, token)
    return seen_at


async def running_jobs(reader: Reader) -> list[int]:
    lists = await reader.column("SELECT running FROM asyncq_workers")
    return [job for listed in lists for job in from_json(listed)]


async def read_others(reader: Reader, worker: int) -> tuple[Counter[str], list[tuple[str, Want]]]:
    """How full other workers have each concurrency gate, and at which gates they wait."""
    held: Counter[str] = Counter()
    wants: list[tuple[str, Want]] = []
    sql = "SELECT holds, wants FROM asyncq_workers WHERE id <> $1"
    for holds, wanted in await reader.peek(sql, worker):
        held.update(from_json(holds))
        wants += [(gate, Want(*want)) for gate, want in from_json(wanted).items()]
    return held, wants


def give_notice(work: UnitOfWork) -> None:
    """Make every worker look again at pauses, cancels, waits for results and its own row."""
    work.meta.notices += 1
    work.announce("work")
