"""Each workflow's log: what its body asked for, and what it saw, in order."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from pydantic_core import to_json

from asyncq.store.interface import Reader
from asyncq.tables import bulk
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.workflows import Record

_WRITTEN = "workflow seq kind at entry name detail due ref"
_INSERT_TWO = f"""
    INSERT INTO asyncq_history ({_WRITTEN.replace(" ", ", ")})
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9), ($10, $11, $12, $13, $14, $15, $16, $17, $18)
"""
_SELECT = f"SELECT workflow, {', '.join(Record._fields)} FROM asyncq_history"
_WATCHING = "kind = 'result' AND answer IS NULL"
_ANSWER = "UPDATE asyncq_history SET answer = {}, answered_at = $4 WHERE workflow = $1 AND seq = $2"
# The ids may be provisional, and so cannot travel as text.
_ANSWER_IDS = {"sqlite": _ANSWER.format("$3"), "postgres": _ANSWER.format("to_json($3::bigint[])")}
_ANSWERS = f"""
    SELECT h.workflow, h.entry, h.answer, h.answered_at
    FROM unnest($1::bigint[], $2::bigint[]) AS v(workflow, seq) CROSS JOIN asyncq_history h
    WHERE {bulk.same("h.workflow", "v.workflow")} AND h.seq = v.seq AND h.answer IS NOT NULL
"""
_ERASE_SOME = """
    DELETE FROM asyncq_history WHERE (workflow, seq) IN (
        SELECT workflow, seq FROM asyncq_history WHERE workflow = ANY($1) LIMIT $2
    )
"""
PASS_ON_WATCHES = f"UPDATE asyncq_history SET ref = $1 WHERE ref = ANY($2) AND {_WATCHING}"


class Place(NamedTuple):
    workflow: int
    seq: int


class Answer(NamedTuple):
    workflow: int
    entry: int
    text: str
    at: int


async def append(work: UnitOfWork, logs: Sequence[tuple[int, Sequence[Record]]]) -> None:
    if rows := [(workflow, *record[:8]) for workflow, records in logs for record in records]:
        if len(rows) == 2:  # a step of a lone workflow, for which arrays would cost more
            await work.raw.write(_INSERT_TWO, *rows[0], *rows[1])
        else:
            await bulk.insert_rows(work.raw, "asyncq_history", _WRITTEN, rows)


async def read(reader: Reader, workflows: Collection[int]) -> dict[int, list[Record]]:
    logs: dict[int, list[Record]] = {workflow: [] for workflow in workflows}
    sql = f"{_SELECT} WHERE workflow = ANY($1) ORDER BY workflow, seq"
    for workflow, *record in await reader.fetch(sql, list(workflows)):
        logs[workflow].append(tuple.__new__(Record, record))
    return logs


async def answer(work: UnitOfWork, place: Place, text: str) -> None:
    await work.write(_ANSWER.format("$3"), *place, text, work.now)


async def answer_with_ids(work: UnitOfWork, place: Place, ids: Sequence[int]) -> None:
    value = to_json(list(ids)).decode() if work.dialect == "sqlite" else list(ids)
    await work.write(_ANSWER_IDS[work.dialect], *place, value, work.now)


async def read_answers(reader: Reader, places: Sequence[Place]) -> list[Answer]:
    columns = bulk.by_column("workflow seq", places)
    return list(map(Answer._make, await reader.fetch(_ANSWERS, *columns.values())))


async def watch(work: UnitOfWork, place: Place, job: int) -> None:
    sql = "UPDATE asyncq_history SET ref = $3, answer = NULL WHERE workflow = $1 AND seq = $2"
    await work.write(sql, *place, job)


async def find_watches(work: UnitOfWork, jobs: list[int]) -> list[tuple[int, Place]]:
    sql = f"SELECT ref, workflow, seq FROM asyncq_history WHERE ref = ANY($1) AND {_WATCHING}"
    return [(job, Place(*place)) for job, *place in await work.fetch(sql, jobs)]


async def find_settled_entries(reader: Reader, workflows: list[int]) -> set[tuple[int, int]]:
    """The entries, with their workflows, whose endings those have seen or asked for."""
    sql = (
        "SELECT workflow, entry FROM asyncq_history "
        "WHERE workflow = ANY($1) AND kind IN ('seen', 'dropped')"
    )
    return {(workflow, entry) for workflow, entry in await reader.fetch_bulk(sql, workflows)}


async def forget_from(work: UnitOfWork, place: Place) -> None:
    await work.write("DELETE FROM asyncq_history WHERE workflow = $1 AND seq >= $2", *place)


async def restart_timers(work: UnitOfWork, workflow: int, seqs: list[int]) -> None:
    sql = "UPDATE asyncq_history SET due = ref + $3 WHERE workflow = $1 AND seq = ANY($2)"
    await work.write(sql, workflow, seqs, work.now)


async def erase_some(work: UnitOfWork, workflows: list[int], limit: int) -> bool:
    """Tell whether that was all."""
    sql = "SELECT 1 FROM asyncq_history WHERE workflow = ANY($1) LIMIT 1 OFFSET $2"
    has_more = await work.value(sql, workflows, limit)
    await work.write(_ERASE_SOME, workflows, limit)
    return not has_more
