"""The job rows of workflows and of their steps.

Neither is ever in the claim log, so any reader sees them as they are.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple, cast

from asyncq.store.interface import Reader
from asyncq.tables import infos
from asyncq.tables.job_row import ARGS, STATE, JobRow
from asyncq.tables.unit_of_work import JobReader, UnitOfWork
from asyncq.values.info import JobInfo
from asyncq.values.workflows import BEGUN

_BEGIN = f"""
    UPDATE asyncq_jobs
    SET stage = {BEGUN}, linked = 1, merge_key = NULL, expires_at = NULL, wake_at = NULL
    WHERE id = ANY($1)
"""
_STEPS = "SELECT id, workflow, entry, state, finished_at, result, {} FROM asyncq_jobs WHERE {}"
_OF_WORKFLOWS = "workflow = ANY($1) AND workflow IS NOT NULL"
_OF_ONE = "workflow = $1 AND workflow IS NOT NULL"
_STANDING = """
    SELECT id, stage, worker, cancelling, crashes, awaited, finished_at, refused_at
    FROM asyncq_jobs WHERE id = ANY($1)
"""


class StepRow(NamedTuple):
    id: int
    workflow: int
    entry: int
    state: str
    finished_at: int | None
    result: str | None
    args: str | None


class StepTimes(NamedTuple):
    id: int
    state: str
    started_at: int | None
    finished_at: int | None


class Standing(NamedTuple):
    """How a workflow stands. It is lighter than a `JobRow`."""

    id: int
    stage: int
    worker: int | None
    cancelling: int
    crashes: int
    awaited: int
    finished_at: int | None
    refused_at: int | None


async def begin(work: UnitOfWork, ids: list[int]) -> None:
    """For workflows that were just claimed. Nothing merges into one that has begun."""
    await work.raw.write(_BEGIN, ids)


async def read_standings(reader: Reader, ids: Collection[int]) -> list[Standing]:
    return list(map(Standing._make, await reader.fetch_bulk(_STANDING, list(ids))))


async def read_all_steps(reader: Reader, workflows: Collection[int]) -> list[StepRow]:
    sql = _STEPS.format(ARGS, _OF_WORKFLOWS)
    return list(map(StepRow._make, await reader.fetch(sql, list(workflows))))


async def read_steps(reader: Reader, ids: list[int]) -> list[StepRow]:
    """Without their arguments."""
    return list(map(StepRow._make, await reader.fetch(_STEPS.format("NULL", "id = ANY($1)"), ids)))


async def read_infos(reader: Reader, steps: list[int]) -> list[JobInfo]:
    return await infos.read(cast(JobReader, reader), steps)


async def read_step_times(reader: Reader, workflow: int) -> dict[int, StepTimes]:
    """By position."""
    sql = f"SELECT entry, id, {STATE}, started_at, finished_at FROM asyncq_jobs WHERE {_OF_ONE}"
    return {entry: StepTimes(*times) for entry, *times in await reader.fetch(sql, workflow)}


async def find_unfinished_steps(
    reader: Reader, workflows: Collection[int]
) -> Sequence[tuple[int, int]]:
    """Each with its workflow first."""
    sql = f"SELECT workflow, id FROM asyncq_jobs WHERE {_OF_WORKFLOWS} AND finished_at IS NULL"
    return await reader.fetch_bulk(sql, list(workflows))


async def name_unfinished_steps(
    reader: Reader, workflow: int, limit: int
) -> Sequence[tuple[int, str]]:
    """The newest, with their tasks."""
    sql = f"SELECT id, task FROM asyncq_jobs WHERE {_OF_ONE} AND finished_at IS NULL"
    return await reader.fetch(f"{sql} ORDER BY entry DESC LIMIT $2", workflow, limit)


async def find_steps(reader: Reader, workflows: Collection[int], limit: int) -> list[int]:
    sql = f"SELECT id FROM asyncq_jobs WHERE {_OF_WORKFLOWS} LIMIT $2"
    return await reader.column(sql, list(workflows), limit)


async def load_steps_at(work: UnitOfWork, workflow: int, entries: list[int]) -> list[JobRow]:
    return await work.select(f"{_OF_ONE} AND entry = ANY($2)", workflow, entries)


async def load_steps_to_rewind(work: UnitOfWork, workflow: int, from_entry: int) -> list[JobRow]:
    """Those that have not succeeded, and all from that position on."""
    where = f"{_OF_ONE} AND (state <> 'succeeded' OR entry >= $2)"
    return await work.select(where, workflow, from_entry)
