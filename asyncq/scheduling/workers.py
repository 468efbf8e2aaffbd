"""Workers' rows: joining, what they publish for each other, and recovery after their death."""

import json
import os
import socket
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from asyncq.limits import Limit
from asyncq.scheduling.books import Books
from asyncq.scheduling.finish import Kind, Outcome, finish, note_progress, prepare_follow_ups
from asyncq.scheduling.notices import give_notice
from asyncq.store import bulk
from asyncq.store.interface import Reader, Transaction
from asyncq.store.schema import TASK_KEY


async def join(tx: Transaction, token: int, slots: int) -> int:
    """Add a worker. If it has a row from before the store went back, its jobs there are over."""
    await leave(tx, token, [], {}, "stopped")
    tx.meta.notices += 1
    row = {"id": tx.meta.notices, "token": token, "host": socket.gethostname(), "pid": os.getpid()}
    row |= {
        "slots": slots,
        "started_at": tx.now,
        "seen_at": tx.now,
        "tasks": "[]",
        "schedules": "[]",
    }
    await bulk.insert(tx, "asyncq_workers", row)
    return tx.meta.notices


async def describe(
    tx: Transaction, worker: int, limits: Mapping[str, Sequence[Limit]], schedules: list[str]
) -> None:
    sql = "UPDATE asyncq_workers SET tasks = $2, schedules = $3 WHERE id = $1"
    await tx.write(sql, worker, json.dumps(list(limits)), json.dumps(schedules))
    # So that a process without the code can say which limit holds a job back.
    described = [(task, json.dumps(its_limits)) for task, its_limits in limits.items()]
    replace = f"({TASK_KEY}) DO UPDATE SET limits = excluded.limits"
    await bulk.insert_rows(tx, "asyncq_tasks", "task limits", described, replace)


async def paused_tasks(reader: Reader) -> frozenset[str]:
    return frozenset(await reader.column("SELECT task FROM asyncq_tasks WHERE paused = 1"))


async def running_jobs(reader: Reader) -> list[int]:
    lists = await reader.column("SELECT running FROM asyncq_workers")
    return [job for listed in lists for job in json.loads(listed)]


async def read_others(
    reader: Reader, worker: int, own_tasks: Collection[str]
) -> tuple[Counter[str], dict[str, int]]:
    """How full other workers have each concurrency gate, and where other tasks are waiting."""
    held: Counter[str] = Counter()
    rivals: dict[str, int] = {}
    sql = "SELECT holds, wants FROM asyncq_workers WHERE id <> $1"
    for holds, wants in await reader.fetch(sql, worker):
        held.update(json.loads(holds))
        for gate, (tasks, served_at) in json.loads(wants).items():
            if any(task not in own_tasks for task in tasks):
                rivals[gate] = min(served_at, rivals.get(gate, served_at))
    return held, rivals


async def recover(tx: Transaction, token: int) -> int:
    """Put back the jobs of a dead worker, and tell how many there were."""
    if await tx.find_present([token]):
        return 0  # it came back while this waited for the write lock
    stopping = await tx.value("SELECT stopping FROM asyncq_workers WHERE token = $1", token)
    return await leave(tx, token, [], {}, "stopped" if stopping else "crashed")


async def leave(
    tx: Transaction,
    token: int,
    outcomes: list[Outcome],
    progress: Mapping[int, tuple[float, str | None]],
    the_rest: Kind,
    going: Collection[int] = (),
) -> int:
    """Remove a worker. Its jobs meet their `outcomes`, or if they have none, `the_rest`.

    If some are still `going`, it stays on for just those.
    """
    count = 0
    sql = "SELECT id, running FROM asyncq_workers WHERE token = $1"
    for worker, listed in await tx.fetch(sql, token):
        books = Books(tx)
        await prepare_follow_ups(books, outcomes)
        await note_progress(books, worker, progress)
        await finish(books, worker, outcomes)
        running = [job for job in json.loads(listed) if job not in going]
        await finish(books, worker, [Outcome(job, the_rest) for job in running])
        await books.close()
        if going:
            sql = "UPDATE asyncq_workers SET running = $2, wants = '{}', stopping = 1 WHERE id = $1"
            await tx.write(sql, worker, json.dumps(list(going)))
        else:
            await tx.write("DELETE FROM asyncq_workers WHERE id = $1", worker)
        give_notice(tx)
        count += len(running)
    return count
