"""The signals that were sent to workflows, and the lines of workflows that pass them on."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from asyncq.store.interface import Reader
from asyncq.tables import bulk
from asyncq.tables.unit_of_work import UnitOfWork

_SINCE = f"""
    SELECT s.id, s.workflow, s.name, s.value, s.sent_at, s.seen
    FROM unnest($1::bigint[], $2::bigint[]) AS v(id, known) CROSS JOIN asyncq_signals s
    WHERE {bulk.same("s.workflow", "v.id")} AND s.id + 0 > v.known ORDER BY s.id + 0
"""
_LINES = """
    SELECT id, origin,
        (SELECT max(successor) FROM asyncq_successions o WHERE o.origin = s.origin)
    FROM asyncq_successions s WHERE id = ANY($1)
"""
_LAST_IN_LINE = "SELECT origin FROM asyncq_successions WHERE id = ANY($1) AND successor IS NULL"
PASS_ON = "UPDATE asyncq_signals SET workflow = $1 WHERE workflow = ANY($2) AND seen IS NULL"


class SignalRow(NamedTuple):
    id: int
    workflow: int
    name: str
    value: str
    sent_at: int
    seen: int | None  # where in the workflow's log


class Line(NamedTuple):
    origin: int
    latest: int


async def add(work: UnitOfWork, rows: Sequence[tuple[int, str, str, int, str | None]]) -> None:
    numbered = [(work.next_revision(), *row) for row in rows]
    await bulk.insert_rows(
        work, "asyncq_signals", "id workflow name value sent_at digest", numbered
    )


async def find_digests(reader: Reader, digests: list[str]) -> set[str]:
    sql = "SELECT digest FROM asyncq_signals WHERE digest = ANY($1)"
    return set(await reader.column(sql, digests))


async def read_since(reader: Reader, known: Mapping[int, int]) -> list[SignalRow]:
    """In the order sent, each workflow's signals with higher ids than the one that it knows."""
    return list(map(SignalRow._make, await reader.fetch(_SINCE, list(known), list(known.values()))))


async def mark_seen(work: UnitOfWork, seqs: Mapping[int, int]) -> None:
    await bulk.update_later(work, "asyncq_signals", {"id": list(seqs), "seen": list(seqs.values())})


async def mark_unseen(work: UnitOfWork, workflow: int, from_seq: int) -> None:
    sql = "UPDATE asyncq_signals SET seen = NULL WHERE workflow = $1 AND seen >= $2"
    await work.write(sql, workflow, from_seq)


async def read_lines(reader: Reader, workflows: Collection[int]) -> dict[int, Line]:
    """For those of the workflows that have a predecessor or a successor."""
    rows = await reader.fetch(_LINES, list(workflows))
    return {workflow: Line(origin, latest) for workflow, origin, latest in rows}


async def pass_on(work: UnitOfWork, successors: Mapping[int, int]) -> None:
    lines = await read_lines(work, successors)
    for workflow, successor in successors.items():
        origin = lines[workflow].origin if workflow in lines else workflow
        rows = [(workflow, origin, successor), (successor, origin, None)]
        renew = bulk.replacing("id", "successor")
        await bulk.insert_rows(work, "asyncq_successions", "id origin successor", rows, renew)
        await work.write(PASS_ON, successor, [workflow])


async def erase(work: UnitOfWork, workflows: list[int]) -> None:
    await work.write("DELETE FROM asyncq_signals WHERE workflow = ANY($1)", workflows)
    if origins := await work.column(_LAST_IN_LINE, workflows):
        await work.write("DELETE FROM asyncq_successions WHERE origin = ANY($1)", origins)
