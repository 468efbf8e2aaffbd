"""Formatting and logging the tracebacks of failed attempts."""

import logging
import traceback

from asyncq.checks import printable

_stacks: dict[tuple[object, ...], str] = {}


def format_error(error: BaseException) -> str:
    """As `traceback.format_exception`, which takes up to a millisecond, but with a cache.

    When a service is down, thousands of jobs fail at the same place.
    """
    chained = error.__cause__ or (error.__context__ and not error.__suppress_context__)
    if chained or isinstance(error, BaseExceptionGroup):
        return "".join(traceback.format_exception(error))
    places, link = [], error.__traceback__
    while link:
        code = link.tb_frame.f_code
        places.append((code, code.co_filename, link.tb_lasti))
        link = link.tb_next
    if (key := tuple(places)) not in _stacks:
        if len(_stacks) > 200:
            _stacks.clear()
        _stacks[key] = "".join(traceback.format_tb(error.__traceback__))
    last_lines = "".join(traceback.format_exception_only(error))
    return f"Traceback (most recent call last):\n{_stacks[key]}{last_lines}"


def log_error(
    log: logging.Logger, level: int, message: str, error: BaseException | None, trace: str
) -> None:
    """Log with `trace` as the traceback's text. Error trackers also get `error`, if it is given."""
    info = (type(error), error, error.__traceback__) if error is not None else None
    record = log.makeRecord(log.name, level, __file__, 0, "%s", (message,), info)
    record.exc_text = printable(trace.rstrip(), lines=True)
    log.handle(record)
