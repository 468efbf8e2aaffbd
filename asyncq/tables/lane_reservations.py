"""Keeping workers that decide at the same time from all choosing the same few jobs.

Every worker has the same lanes next in turn. If those hold a job or two each, only one commit in a
round could pass. So a worker that has lost such a race reserves lanes as it reads them, and others
pass those over. A reservation is only advice. It ends with that poll's commit, or soon runs out.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

from pydantic_core import from_json

from asyncq.tables.claims import FROM_HEAD, JOB_FIELDS, ReadyJob
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.times import MILLISECOND

LASTS = 100 * MILLISECOND
_ENOUGH_FOR_ALL = 32  # jobs in a lane, which then needs no reservation

_RESERVE = f"""
    WITH wanted AS MATERIALIZED (
        SELECT * FROM unnest($1::bigint[], $2::bigint[]) WITH ORDINALITY AS v(version, head, place)
    ), got AS MATERIALIZED (
        SELECT v.*, l.id FROM wanted v, LATERAL (
            SELECT id FROM asyncq_lanes
            WHERE version = v.version AND (reserved_until <= $4 OR reserved_by = $3)
            FOR UPDATE SKIP LOCKED
        ) l LIMIT $6
    ), reserved AS (
        UPDATE asyncq_lanes SET reserved_by = $3, reserved_until = $5 WHERE version = ANY(ARRAY(
            SELECT version FROM got v WHERE (
                SELECT 1 {FROM_HEAD.format("v.id", "v.head")} OFFSET {_ENOUGH_FOR_ALL} LIMIT 1
            ) IS NULL
        ))
    ), reached AS (
        SELECT CASE count(*) WHEN $6 THEN max(place) ELSE cardinality($1) END AS place FROM got
    )
    SELECT (SELECT place FROM reached), ARRAY(SELECT id FROM got),
        ARRAY(SELECT id FROM asyncq_lanes WHERE version = ANY($1[:(SELECT place FROM reached)])),
        to_json(ARRAY(
            SELECT j.* FROM got v, LATERAL (
                SELECT json_build_array({JOB_FIELDS}) {FROM_HEAD.format("v.id", "v.head")} LIMIT $7
            ) j
        ))::text,
        set_config('synchronous_commit', 'off', true)
"""


class WantedLane(Protocol):
    id: int
    name: str
    version: int
    head: int


class Reservation[Lane](NamedTuple):
    got: list[Lane]
    jobs: list[ReadyJob]  # from the heads of those
    of_others: list[Lane]
    gone: list[Lane]  # closed, or given a new version


async def reserve[Lane: WantedLane](
    work: UnitOfWork, worker: int, wanted: Sequence[Lane], count: int, depth: int
) -> Reservation[Lane]:
    """Go through `wanted` until `count` lanes are this worker's."""
    assert work.optimistic
    columns = [lane.version for lane in wanted], [lane.head for lane in wanted]
    [(reached, got, still_open, jobs, _)] = await work.optimistic.advise(
        _RESERVE, *columns, worker, work.now, work.now + LASTS, count, depth
    )
    result = Reservation[Lane]([], ReadyJob.from_heads(from_json(jobs)), [], [])
    fates = dict.fromkeys(still_open, result.of_others) | dict.fromkeys(got, result.got)
    for lane in wanted[:reached]:
        fates.get(lane.id, result.gone).append(lane)
    return result


async def release(work: UnitOfWork, lanes: Collection[WantedLane]) -> None:
    if lanes:
        sql = "UPDATE asyncq_lanes SET reserved_until = 0 WHERE name = ANY($1)"
        await work.write(sql, [lane.name for lane in lanes])
