"""Storing failed attempts.

In an outage, thousands of attempts fail with the same traceback, apart from its messages. So a
traceback is split into its frames and its messages, and each distinct text is stored once.
"""

import json
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import chain, zip_longest
from typing import NamedTuple

from asyncq.store.interface import Reader
from asyncq.tables import bulk
from asyncq.tables.unit_of_work import UnitOfWork
from asyncq.values.checks import digest
from asyncq.values.info import Failure
from asyncq.values.times import to_datetime

# Python indents the lines of frames, also behind the bars that it draws beside a group's members.
_FRAMES = re.compile(r"((?:^ *\|?  +File .*\n(?:^(?: *\| )?  [^|+\n].*\n)*+)+)", re.MULTILINE)
_TEXT = "(SELECT t.text FROM asyncq_texts t WHERE t.id = f.{})"
_READ = f"""
    SELECT attempt, at, error, traceback, {_TEXT.format("frames")}, {_TEXT.format("messages")}
    FROM asyncq_failures f WHERE job = $1 ORDER BY at, attempt
"""
_DROP_UNUSED = """
    DELETE FROM asyncq_texts WHERE id = ANY($1)
    AND (SELECT 1 FROM asyncq_failures f WHERE f.frames = asyncq_texts.id LIMIT 1) IS NULL
    AND (SELECT 1 FROM asyncq_failures f WHERE f.messages = asyncq_texts.id LIMIT 1) IS NULL
"""


class FailedAttempt(NamedTuple):
    job: int
    attempt: int
    error: str
    traceback: str


@lru_cache(256)  # the log and the store each need it
def split(traceback: str) -> tuple[list[str], list[str]]:
    """Its runs of frames, and the text before, between and after them."""
    parts = _FRAMES.split(traceback)
    return parts[1::2], parts[::2]


async def record(work: UnitOfWork, failed: Sequence[FailedAttempt]) -> None:
    texts: dict[int, str] = {}

    @cache
    def id_of(*parts: str) -> int:
        text = json.dumps(parts, ensure_ascii=False)
        texts[text_id := int(digest(text), 16) >> 65] = text
        return text_id

    rows = []
    for job, attempt, error, traceback in failed:
        frames, messages = split(traceback)
        rows.append((job, attempt, work.now, "", "", id_of(*frames), id_of(error, *messages)))
    await bulk.insert(
        work, "asyncq_texts", {"id": [*texts], "text": [*texts.values()]}, "DO NOTHING"
    )
    columns = "job attempt at error traceback frames messages"
    await bulk.insert_rows(work, "asyncq_failures", columns, rows)


async def read(reader: Reader, job: int) -> list[Failure]:
    failures = []
    for attempt, at, error, traceback, frames, messages in await reader.fetch(_READ, job):
        if messages:  # format 1 stored the error and the traceback whole
            error, *between = json.loads(messages)
            traceback = "".join(chain(*zip_longest(between, json.loads(frames), fillvalue="")))
        failures.append(Failure(attempt, to_datetime(at), error, traceback))
    return failures


async def delete(work: UnitOfWork, jobs: list[int]) -> None:
    sql = "SELECT frames, messages FROM asyncq_failures WHERE job = ANY($1)"
    if rows := await work.fetch_bulk(sql, jobs):
        await work.write("DELETE FROM asyncq_failures WHERE job = ANY($1)", jobs)
        await work.write(_DROP_UNUSED, list({text for row in rows for text in row if text}))
