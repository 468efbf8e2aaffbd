"""A workflow's history, as users see it."""

from datetime import datetime

from pydantic_core import from_json

from asyncq.store.interface import Reader
from asyncq.tables import history, workflows
from asyncq.values.times import LATEST, to_datetime
from asyncq.values.workflows import ENTRY_KINDS, EntryKind, HistoryEntry, Record


async def entries(reader: Reader, workflow: int) -> list[HistoryEntry]:
    log = (await history.read(reader, [workflow]))[workflow]
    steps = await workflows.read_step_times(reader, workflow)
    standings = await workflows.read_standings(reader, [workflow])
    ended_at = standings[0].finished_at if standings else None
    endings = {record.entry: record for record in log if record.kind in ("seen", "dropped")}
    found = []
    for position, asked in enumerate(record for record in log if record.kind in ENTRY_KINDS):
        job, started_at = _job_of(asked), None
        if step := steps.get(position):
            job, state, started_at, finished_at = step
        else:
            state, finished_at = _ending(asked, endings.get(position), ended_at)
        times = map(_datetime, (asked.due, started_at, finished_at))
        kind: EntryKind = asked.kind  # type: ignore[assignment]
        found.append(
            HistoryEntry(position, kind, asked.name, job, state, to_datetime(asked.at), *times)
        )
    return found


def _job_of(asked: Record) -> int | None:
    if asked.kind == "enqueue" and isinstance(ids := from_json(asked.answer or "0"), list):
        return int(ids[0])
    return int(asked.detail or 0) if asked.kind in ("result", "send") else None


def _ending(asked: Record, ending: Record | None, ended_at: int | None) -> tuple[str, int | None]:
    if asked.kind == "change":
        return "succeeded", asked.at
    if asked.answer:
        return "failed" if asked.answer.startswith("{") else "succeeded", asked.answered_at
    if ending is None:
        return "waiting" if ended_at is None else "cancelled", ended_at
    if ending.kind == "dropped":
        return "cancelled", ending.at
    return "succeeded" if asked.kind == "sleep" or ending.ref else "expired", ending.at


def _datetime(microseconds: int | None) -> datetime | None:
    return None if microseconds is None else to_datetime(min(microseconds, LATEST))
