"""A write-behind log that spares a fast drain most of its page writes.

Taking turns scatters each claim over the tables, and a commit pays for every page that it
touches. So while a worker runs through plain jobs at full speed, each step appends one row here
instead: what it claimed, and what succeeded. That row is as durable as any other. Now and then
the log is *folded* into the job rows, with one update for each job and one write for each page.

Only jobs that nothing is linked to pass through it, and it is folded before any rule or reader
looks at a job row. The one exception is a claim, which skips logged jobs by their lanes' heads.
"""

from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

from pydantic_core import from_json, to_json

from asyncq.store import bulk
from asyncq.store.interface import Transaction

STREAK = 200  # plain successes in a row, after which a worker starts to use the log
FOLD_AFTER = 2_000  # moves; it bounds how long a fold holds the write lock
ALONE = 8  # times as many, for a worker that keeps nobody waiting: large folds are cheaper

SUCCEEDED = {"state": "succeeded", "lane": None, "worker": None, "room": None}


@dataclass(slots=True)
class Move:
    """What one step adds to the log."""

    worker: int = 0
    claimed: list[int] = field(default_factory=list)
    heads: dict[int, int] = field(default_factory=dict)  # by lane
    succeeded: list[int] = field(default_factory=list)
    results: list[str | None] = field(default_factory=list)


async def append(tx: Transaction, move: Move) -> None:
    tx.meta.last_move += len(move.claimed) + len(move.succeeded)
    jobs = to_json([move.claimed, move.succeeded, move.results if any(move.results) else None])
    await tx.write(
        "INSERT INTO asyncq_moves VALUES ($1, $2, $3, $4, $5)",
        *(tx.meta.last_move, move.worker, tx.now, to_json(move.heads).decode(), jobs.decode()),
    )


async def read_heads(tx: Transaction, after: int) -> dict[int, int]:
    """How far each lane has been claimed in the log since move `after`."""
    heads: dict[str, int] = {}
    for text in await tx.column("SELECT heads FROM asyncq_moves WHERE id > $1 ORDER BY id", after):
        heads |= from_json(text)
    return {int(lane): head for lane, head in heads.items()}


async def fold(tx: Transaction, unwritten: Move | None = None) -> None:
    """Bring the job rows up to date with the log, and with a move that is not in it yet."""
    meta = tx.meta
    log: list[Any] = []
    if meta.last_move > meta.folded:
        sql = "SELECT worker, at, jobs FROM asyncq_moves WHERE id > $1 ORDER BY id"
        rows = await tx.fetch_bulk(sql, meta.folded)
        log = [(worker, at, *from_json(jobs)) for worker, at, jobs in rows]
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
