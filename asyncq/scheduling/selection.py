"""Finding and counting jobs by filter, on indexes that the hot path needs anyway."""

from typing import Any, NamedTuple

from asyncq.checks import MAX_INTEGER, digest
from asyncq.info import JobState
from asyncq.scheduling.infos import STATE
from asyncq.scheduling.workers import running_jobs
from asyncq.store.interface import Reader
from asyncq.store.schema import TASK_KEY

ALL_STATES = frozenset(state.value for state in JobState)
EVERYTHING = 2**62


class Selection(NamedTuple):
    task: str | None = None
    states: frozenset[str] = ALL_STATES
    group: str | None = None
    session: str | None = None
    as_user: bool | None = None


async def count(reader: Reader, selection: Selection) -> int:
    if selection.group is None and selection.session is None and selection.as_user is None:
        return sum(n for _, _, n in await _counted(reader, selection))
    source, _, params = _search(selection)
    return int(await reader.value(f"SELECT count(*) {source}", *params))


async def find_ids(
    reader: Reader, selection: Selection, limit: int = EVERYTHING, before: int = MAX_INTEGER
) -> list[int]:
    """The ids of matching jobs, newest first."""
    by_counters = selection.task is not None or selection.states != ALL_STATES
    if selection.group or selection.session or selection.as_user is not None or not by_counters:
        source, order, params = _search(selection)
        page = f"{order} < ${len(params) + 1} ORDER BY {order} DESC LIMIT ${len(params) + 2}"
        return await reader.column(f"SELECT j.id {source} AND {page}", *params, before, limit)

    counted = await _counted(reader, selection)
    ids: list[int] = []
    for task, state, _ in counted:
        if state not in ("ready", "running"):
            ids += await reader.column(
                f"SELECT id FROM asyncq_jobs WHERE {TASK_KEY} = hashtextextended($1, 0) "
                "AND state = $2 AND lane IS NULL AND id + 0 < $3 ORDER BY id + 0 DESC LIMIT $4",
                *(task, state, before, limit),
            )
    if tasks := [task for task, state, _ in counted if state == "running"]:
        running = [job for job in await running_jobs(reader) if job < before]
        sql = "SELECT id FROM asyncq_jobs WHERE id = ANY($1) AND task = ANY($2)"
        ids += await reader.column(sql, running, tasks)
    if tasks := [task for task, state, _ in counted if state == "ready"]:
        ids += await _ready(reader, tasks, limit, before)
    return sorted(set(ids), reverse=True)[:limit]


async def _counted(reader: Reader, selection: Selection) -> list[tuple[str, str, int]]:
    sql = "SELECT task, name, n FROM asyncq_counts WHERE name = ANY($1) AND n > 0"
    rows = await reader.fetch(sql, list(selection.states))
    return [(task, state, n) for task, state, n in rows if selection.task in (None, task)]


async def _ready(reader: Reader, tasks: list[str], limit: int, before: int) -> list[int]:
    in_lane = "FROM asyncq_jobs j WHERE j.lane = {} AND j.worker IS NULL AND j.id + 0 < $2"
    if limit == EVERYTHING:
        sql = f"SELECT j.id FROM asyncq_lanes l CROSS JOIN {in_lane[5:].format('l.id')}"
        return await reader.column(f"{sql} AND l.task = ANY($1)", tasks, before)
    newest = f"SELECT j.id {in_lane} ORDER BY j.id + 0 DESC LIMIT "
    lanes = await reader.fetch(
        f"SELECT l.id, coalesce(({newest.format('l.id')} 1), 0) AS newest FROM asyncq_lanes l "
        "WHERE l.task = ANY($1) ORDER BY newest DESC LIMIT $3",
        *(tasks, before, limit),
    )
    ids: list[int] = []
    for lane, its_newest in lanes:
        if len(ids) == limit and its_newest < ids[-1]:
            break
        ids += await reader.column(newest.format("$1") + "$3", lane, before, limit)
        ids = sorted(ids, reverse=True)[:limit]
    return ids


def _search(selection: Selection) -> tuple[str, str, list[Any]]:
    """The FROM and WHERE for a selection, the id as its index has it, and the parameters."""
    source, order = "asyncq_jobs j", "j.id"
    conditions = ["TRUE"]
    params: list[Any] = []

    def require(condition: str, value: Any) -> None:
        params.append(value)
        conditions.append(condition.replace("?", f"${len(params)}"))

    if selection.session is not None:
        source, order = "asyncq_sessions s CROSS JOIN asyncq_jobs j", "s.job"
        require("s.digest = ? AND j.id = s.job", digest(selection.session))
    elif selection.group is not None:
        order = "j.id + 0"
        require("substr(grp, 1, 200) = ? AND grp IS NOT NULL", selection.group[:200])
    if selection.group is not None:
        require("grp = ?", selection.group)
    if selection.task is not None:
        require("task = ?", selection.task)
    if selection.states != ALL_STATES:
        require(f"({STATE}) = ANY(?)", list(selection.states))
    if selection.as_user is not None:
        require("as_user = ?", int(selection.as_user))
    return f"FROM {source} WHERE {' AND '.join(conditions)}", order, params
