"""A write-behind log that spares a fast drain most of its page writes.

Taking turns scatters each claim over the tables, and a commit pays for every page that it
touches. So while a worker runs through plain jobs at full speed, each poll appends one row here
instead: what it claimed, and what succeeded. That row is as durable as any other. Now and then a
*checkpoint* brings the job rows up to date, with one update for each job and one write a page.

Only jobs that nothing is linked to pass through the log. No other layer knows of it: `UnitOfWork`
and `JobStore.read_jobs` make a checkpoint before anything looks at a job's row.

The log is the table `asyncq_moves`. `Meta.last_move` counts its claims and successes, and
`Meta.folded` those up to the last checkpoint.
"""

from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

from pydantic_core import from_json, to_json

from asyncq.store.interface import Reader, Transaction
from asyncq.tables import bulk

SUCCEEDED = {"state": "succeeded", "lane": None, "worker": None, "room": None}
IS_AHEAD = "last_move > folded"  # of the job rows; an expression on asyncq_meta


@dataclass(slots=True)
class Entry:
    """What one poll adds to the log."""

    worker: int = 0
    claimed: list[int] = field(default_factory=list)
    heads: dict[int, int] = field(default_factory=dict)  # by lane
    succeeded: list[int] = field(default_factory=list)
    results: list[str | None] = field(default_factory=list)


async def append(tx: Transaction, entry: Entry) -> None:
    tx.meta.last_move += len(entry.claimed) + len(entry.succeeded)
    jobs = to_json([entry.claimed, entry.succeeded, entry.results if any(entry.results) else None])
    await tx.write(
        "INSERT INTO asyncq_moves VALUES ($1, $2, $3, $4, $5)",
        *(tx.meta.last_move, entry.worker, tx.now, to_json(entry.heads).decode(), jobs.decode()),
    )


async def read_heads(reader: Reader, after: int = 0) -> dict[int, int]:
    """How far each lane has been claimed in the log since that position."""
    heads: dict[str, int] = {}
    sql = "SELECT heads FROM asyncq_moves WHERE id > $1 ORDER BY id"
    for (text,) in await reader.peek(sql, after):
        heads |= from_json(text)
    return {int(lane): head for lane, head in heads.items()}


async def checkpoint(tx: Transaction, unwritten: Entry | None = None) -> None:
    """Bring the job rows up to date with the log, and with an entry that is not in it yet."""
    meta = tx.meta
    log: list[Any] = []
    if meta.last_move > meta.folded:
        sql = "SELECT worker, at, jobs FROM asyncq_moves WHERE id > $1 ORDER BY id"
        rows = await tx.peek(sql, meta.folded)
        log = [(worker, at, *from_json(jobs)) for worker, at, jobs in rows]
        if (
            sum(len(claimed) + len(ended) for _, _, claimed, ended, _ in log)
            != meta.last_move - meta.folded
        ):
            tx.need_lock()  # another has added to the log, or made a checkpoint
        await tx.write("DELETE FROM asyncq_moves WHERE id > $1", meta.folded)
    if unwritten:
        log.append((unwritten.worker, tx.now, [], unwritten.succeeded, unwritten.results))
    meta.folded = meta.last_move

    # A success is logged only while its claim is still in the log.
    claims: dict[int, tuple[int, int]] = {}
    done: list[tuple[int, int, int, str | None]] = []
    for worker, at, claimed, succeeded, results in log:
        started = [claims.pop(job)[1] for job in succeeded]
        done += zip(succeeded, started, repeat(at), results or repeat(None))
        claims |= dict.fromkeys(claimed, (worker, at))
    if done:
        done.sort()  # in the order of the table's pages
        columns = bulk.by_column("id started_at finished_at result", done)
        await bulk.update_later(tx, "asyncq_jobs", columns | SUCCEEDED | {"attempts": 1})
    if claims:
        running = bulk.by_column("worker started_at", claims.values())
        await bulk.update_later(tx, "asyncq_jobs", {"id": list(claims), **running, "attempts": 1})
