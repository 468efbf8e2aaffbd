"""Finding and counting jobs by filter, on indexes that the hot path needs anyway.

There are two ways in. One walks a session's or a group's jobs, or all, and tests each. The other
asks the counters which tasks have jobs in which states, and goes straight to those. Jobs move
between its statements, so it must run in a snapshot.
"""

from collections.abc import Mapping, Set
from typing import Any, NamedTuple

from pydantic_core import to_json

from asyncq.store.schema import TASK_KEY
from asyncq.tables import counts, infos, requests
from asyncq.tables.bulk import same
from asyncq.tables.job_row import ARGS, STATE
from asyncq.tables.unit_of_work import JobReader
from asyncq.tables.workers import running_jobs
from asyncq.values.checks import MAX_INTEGER, digest
from asyncq.values.info import JobState

ALL_STATES = frozenset(state.value for state in JobState)
EVERYTHING = 2**62

_SHORT_WALK = 10_000  # a group of up to this many jobs is simply walked
_RARE = 500_000  # a state with up to this many jobs is searched instead of a larger group

# Given a plain `grp = ?`, SQLite puts the value into substr(grp, …), and loses that index.
_OF_GROUP = "(grp || '') = ?"
_ARGS = ARGS.replace("asyncq_jobs.id", "j.id")
_ARGS_AT_ONCE = 500
_CHOSEN = "task = ANY($1) AND coalesce(grp, '') = coalesce($2, grp, '')"  # any group, if $2 is NULL
_IN_LANE = "asyncq_jobs j WHERE j.lane = {} AND j.worker IS NULL AND j.id + 0 < {}"

type Counted = list[counts.Count]  # named for states


class Selection(NamedTuple):
    names: tuple[str, ...] = ()  # of one task; none for any task
    states: frozenset[str] = ALL_STATES
    group: str | None = None
    session: str | None = None
    as_user: bool | None = None
    workflow: int | None = None
    args: Mapping[str, Any] | None = None  # as JSON values, or sets of those
    error: str | None = None
    request: str | None = None  # an idempotency key
    created_after: int | None = None
    created_before: int | None = None

    @property
    def needs_walk(self) -> bool:
        """Whether it asks for more than a task, states and a group."""
        return any(value is not None for value in self[3:])

    @property
    def is_counted(self) -> bool:
        """Whether the counters alone can tell how many jobs match."""
        return self.group is None and not self.needs_walk


async def count(reader: JobReader, selection: Selection) -> int:
    if selection.is_counted:
        return sum(n for _, _, n in await _counted(reader, selection))
    if selection.args:
        return len(await find_ids(reader, selection))
    direct, walked = await _plan(reader, selection)
    found = len(set(await _look_up(reader, direct, selection.group, EVERYTHING, MAX_INTEGER)))
    if walked.states:
        source, _, params = _walk(walked)
        found += int(await reader.value(f"SELECT count(*) {source}", *params))
    return found


async def find_ids(
    reader: JobReader, selection: Selection, limit: int = EVERYTHING, before: int = MAX_INTEGER
) -> list[int]:
    """The ids of matching jobs, newest first."""
    if selection.args:
        return await _find_by_arguments(reader, selection, limit, before)
    direct, walked = await _plan(reader, selection)
    ids = await _look_up(reader, direct, selection.group, limit, before)
    if walked.states:
        source, order, params = _walk(walked)
        page = f"{order} < ${len(params) + 1} ORDER BY {order} DESC LIMIT ${len(params) + 2}"
        ids += await reader.column(f"SELECT j.id {source} AND {page}", *params, before, limit)
    return sorted(set(ids), reverse=True)[:limit]


async def _find_by_arguments(
    reader: JobReader, selection: Selection, limit: int, before: int
) -> list[int]:
    """The stores compare JSON in different ways, so they only narrow it down by its text."""
    source, order, params = _walk(selection)
    page = f"{order} < ${len(params) + 1} ORDER BY {order} DESC LIMIT {_ARGS_AT_ONCE}"
    wanted = (selection.args or {}).items()
    ids: list[int] = []
    while len(ids) < limit and (
        rows := await reader.fetch(f"SELECT j.id, {_ARGS} {source} AND {page}", *params, before)
    ):
        before = rows[-1][0]
        for job, text in rows:
            arguments = infos.parse_arguments(text)
            if all(name in arguments and _equal(value, arguments[name]) for name, value in wanted):
                ids.append(job)
        if len(rows) < _ARGS_AT_ONCE:
            break
    return ids[:limit]


def _equal(wanted: Any, found: Any) -> bool:
    if isinstance(wanted, Set):
        return isinstance(found, list) and wanted == {to_json(item) for item in found}
    return bool(wanted == found) and isinstance(wanted, bool) == isinstance(found, bool)


async def _plan(reader: JobReader, selection: Selection) -> tuple[Counted, Selection]:
    """What to look up directly, and what is left for a walk."""
    narrowed = selection.names or selection.states != ALL_STATES
    if selection.needs_walk or not narrowed:
        return [], selection
    group = selection.group
    if group is not None and not await _outnumbers(reader, group, _SHORT_WALK):
        return [], selection
    counted = await _counted(reader, selection)
    common = set()
    if group is not None:
        for state in selection.states - {"ready", "running"}:  # those are quick for any group
            jobs = sum(n for _, its_state, n in counted if its_state == state)
            if jobs > _RARE or (jobs > _SHORT_WALK and not await _outnumbers(reader, group, jobs)):
                common.add(state)
    direct = [each for each in counted if each.name not in common]
    return direct, selection._replace(states=frozenset(common))


async def _outnumbers(reader: JobReader, group: str, jobs: int) -> bool:
    sql = "SELECT 1 FROM asyncq_jobs WHERE substr(grp, 1, 200) = $1 AND grp IS NOT NULL"
    return bool(await reader.value(f"{sql} LIMIT 1 OFFSET $2", group[:200], jobs))


async def _counted(reader: JobReader, selection: Selection) -> Counted:
    found = await counts.of_states(reader, selection.states)
    return [each for each in found if not selection.names or each.task in selection.names]


async def _look_up(
    reader: JobReader, counted: Counted, group: str | None, limit: int, before: int
) -> list[int]:
    """At least the newest `limit` of the counted jobs, in no order."""
    ids: list[int] = []
    of_group, its_name = (
        ("", ()) if group is None else (f"AND {_OF_GROUP}".replace("?", "$5"), (group,))
    )
    for task, state, _ in counted:
        if state not in ("ready", "running"):
            ids += await reader.column(
                f"SELECT id FROM asyncq_jobs WHERE {TASK_KEY} = hashtextextended($1, 0) "
                f"AND state = $2 AND lane IS NULL AND id + 0 < $3 {of_group} "
                "ORDER BY id + 0 DESC LIMIT $4",
                *(task, state, before, limit, *its_name),
            )
    if tasks := [task for task, state, _ in counted if state == "running"]:
        running = [job for job in await running_jobs(reader) if job < before]
        sql = f"SELECT id FROM asyncq_jobs WHERE id = ANY($3) AND {_CHOSEN}"
        ids += await reader.column(sql, tasks, group, running)
    if tasks := [task for task, state, _ in counted if state == "ready"]:
        ids += await _ready(reader, tasks, group, limit, before)
    return ids


async def _ready(
    reader: JobReader, tasks: list[str], group: str | None, limit: int, before: int
) -> list[int]:
    lanes = f"(SELECT id FROM asyncq_lanes WHERE {_CHOSEN}) l"
    if limit == EVERYTHING:
        sql = f"SELECT j.id FROM {lanes} CROSS JOIN {_IN_LANE.format('l.id', '$3')}"
        return await reader.column(sql, tasks, group, before)
    newest = f"SELECT j.id FROM {_IN_LANE} ORDER BY j.id + 0 DESC LIMIT "
    candidates = await reader.fetch(
        f"SELECT l.id, coalesce(({newest.format('l.id', '$3')} 1), 0) AS newest FROM {lanes} "
        "ORDER BY newest DESC LIMIT $4",
        *(tasks, group, before, limit),
    )
    ids: list[int] = []
    for lane, its_newest in candidates:
        if len(ids) == limit and its_newest < ids[-1]:
            break
        ids += await reader.column(newest.format("$1", "$2") + "$3", lane, before, limit)
        ids = sorted(ids, reverse=True)[:limit]
    return ids


def _walk(selection: Selection) -> tuple[str, str, list[Any]]:
    """The FROM and WHERE for a selection, the id as its index has it, and the parameters."""
    source, order = "asyncq_jobs j", "j.id"
    conditions = ["TRUE"]
    params: list[Any] = []

    def require(condition: str, value: Any) -> None:
        params.append(value)
        conditions.append(condition.replace("?", f"${len(params)}"))

    if selection.workflow is not None:
        order = "j.id + 0"
        require("workflow = ? AND workflow IS NOT NULL", selection.workflow)
    if selection.session is not None:
        source, order = "asyncq_sessions s CROSS JOIN asyncq_jobs j", "s.job"
        require(f"s.digest = ? AND {same('j.id', 's.job')}", digest(selection.session))
    elif selection.group is not None:
        order = "j.id + 0"
        require("substr(grp, 1, 200) = ? AND grp IS NOT NULL", selection.group[:200])
    if selection.group is not None:
        require(_OF_GROUP, selection.group)
    if selection.names:
        require("task = ANY(?)", list(selection.names))
    if selection.states != ALL_STATES:
        require(f"({STATE}) = ANY(?)", list(selection.states))
    if selection.as_user is not None:
        require("as_user = ?", int(selection.as_user))
    for name, value in (selection.args or {}).items():
        text = to_json(name) + b":" + (to_json(value) if isinstance(value, str | int) else b"")
        require(f"strpos({_ARGS}, ?) > 0", text.decode())
    if selection.error is not None:
        require("strpos(error, ?) > 0", selection.error)
    if selection.request is not None:
        require(
            f"j.id IN (SELECT {requests.JOB} FROM asyncq_requests r WHERE r.name = ?)",
            selection.request,
        )
    if selection.created_after is not None:
        require("created_at > ?", selection.created_after)
    if selection.created_before is not None:
        require("created_at < ?", selection.created_before)
    return f"FROM {source} WHERE {' AND '.join(conditions)}", order, params
