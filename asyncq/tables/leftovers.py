"""Rows that outlive their use: idle keys' rates, sessions that ended long ago, and the like."""

from typing import NamedTuple

from asyncq.store.interface import Reader
from asyncq.tables import activity, lanes, requests, result_waits, settings, staged_batches, twins
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.times import HOUR, MINUTE

_NOW = "CAST($1 AS BIGINT)"
_WEEK = 7 * 24 * HOUR
# A rate that was changed since a bucket was written may fill it later than its row says.
_IS_FULL = f"""
    full_at < {_NOW} - {MINUTE} AND held_until < {_NOW}
    AND (written_at > {settings.LAST_CHANGE} OR full_at < {_NOW} - {_WEEK})
"""
_NO_JOBS = "NOT EXISTS (SELECT 1 FROM asyncq_sessions s WHERE s.digest = t.digest)"


class Kind(NamedTuple):
    table: str
    key: str
    is_stale: str  # of a row `t`
    is_worth_a_look: str = "TRUE"


def kinds(keep_sessions: int) -> list[Kind]:
    return [
        Kind("asyncq_rates", "gate", _IS_FULL),
        Kind("asyncq_requests", "name", f"{_NOW} > 0 AND {requests.HAS_NO_JOB}"),
        Kind("asyncq_requests", "name", f"{_NOW} > 0 AND {requests.LACKS_FIRST_ROW}"),
        Kind("asyncq_settings", "name", f"is_set = 0 AND at < {_NOW} - {_WEEK}"),
        Kind("asyncq_ended_sessions", "digest", f"at < {_NOW} - {keep_sessions} AND {_NO_JOBS}"),
        Kind("asyncq_activity", "at", f"at < {_NOW} - {activity.KEPT}"),
        Kind("asyncq_latest_args", "twin", f"{_NOW} > 0 AND {twins.NO_LONGER_NEEDED}"),
        Kind("asyncq_waits", "id", f"{_NOW} > 0 AND NOT {result_waits.IS_LIVE}"),
        Kind(
            "asyncq_batch_pages",
            "id",
            f"at < {_NOW} - {24 * HOUR} AND {staged_batches.HAS_NO_BATCH}",
        ),
        # A worker closes the lanes that it empties, but some tasks have no worker any more.
        Kind("asyncq_lanes", "name", f"{_NOW} > 0 AND {lanes.IS_EMPTY}", lanes.HAS_SURPLUS),
        Kind("asyncq_edges", "child", f"{_NOW} > 0 AND {staged_batches.IS_FOR_NO_PAGE}"),
    ]


async def find(reader: Reader, kind: Kind, limit: int) -> list[object]:
    stale = f"{kind.is_worth_a_look} AND {kind.is_stale}"
    sql = f"SELECT DISTINCT {kind.key} FROM {kind.table} t WHERE {stale} LIMIT {limit}"
    return await reader.column(sql, await reader.time())


async def delete(work: UnitOfWork, kind: Kind, keys: list[object]) -> None:
    """Those of the rows that are still stale."""
    sql = f"DELETE FROM {kind.table} AS t WHERE {kind.is_stale} AND {kind.key} = ANY($2)"
    await work.write(sql, work.now, keys)
