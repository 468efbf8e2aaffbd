"""Letting workflows know that something has come for them.

One that a worker has in memory gets mail. One that is parked is woken: these functions give its
row, for the caller to place.
"""

from collections.abc import Sequence

from asyncq.lifecycle import answers
from asyncq.tables import handles, history, infos, mail
from asyncq.tables.job_row import JobRow
from asyncq.tables.mail import News
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.workflows import PARKED


async def tell(work: UnitOfWork, news: Sequence[News]) -> list[JobRow]:
    rows = await work.load(dict.fromkeys(each.workflow for each in news))
    holders = {row.id: row.worker for row in rows if row.worker is not None}
    if addressed := [(holders[each.workflow], each) for each in news if each.workflow in holders]:
        await mail.post(work, addressed)
    return wake(rows)


def wake(rows: list[JobRow]) -> list[JobRow]:
    parked = [row for row in rows if row.pending == PARKED]
    for row in parked:
        row.pending, row.wake_at = 0, None
        row.attempts -= 1  # its claim will count one
    return parked


async def tell_of_endings(work: UnitOfWork, rows: list[JobRow]) -> list[JobRow]:
    news = [News(row.workflow, step=row.id) for row in rows if row.workflow]
    if awaited := [row.id for row in rows if row.awaited]:
        news += await answer_watches(work, await history.find_watches(work, awaited))
    return await tell(work, news) if news else []


async def answer_watches(work: UnitOfWork, watches: list[tuple[int, history.Place]]) -> list[News]:
    """For jobs that have ended, and whose results workflows await."""
    if not watches:
        return []
    await work.flush()
    ended = await handles.read_statuses(work, list({job for job, _ in watches}))
    texts = {job.id: answers.of_success(job) for job in ended if job.state == "succeeded"}
    for info in await infos.read(work, [job.id for job in ended if job.id not in texts]):
        texts[info.id] = answers.of_failure(info)
    for job, place in watches:
        await history.answer(work, place, texts[job])
    return [News(place.workflow, seq=place.seq) for _, place in watches]
