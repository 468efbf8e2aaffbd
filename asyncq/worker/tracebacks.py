"""Formatting the tracebacks of failed attempts."""

import traceback

from asyncq.values.errors import describe

_stacks: dict[tuple[object, ...], str] = {}


def format_error(error: BaseException) -> str:
    try:
        return _format(error)
    except BaseException:  # formatting reads attributes of the exception, which is user code
        cause = f"{describe(error.__cause__)}\n\n" if error.__cause__ else ""
        return cause + _with_frames(error, describe(error) + "\n")


def _format(error: BaseException) -> str:
    """As `traceback.format_exception`, which takes up to a millisecond, but with a cache.

    When a service is down, thousands of jobs fail at the same place.
    """
    chained = error.__cause__ or (error.__context__ and not error.__suppress_context__)
    if chained or isinstance(error, BaseExceptionGroup):
        return "".join(traceback.format_exception(error))
    return _with_frames(error, "".join(traceback.format_exception_only(error)))


def _with_frames(error: BaseException, last_lines: str) -> str:
    places, link = [], error.__traceback__
    while link:
        code = link.tb_frame.f_code
        places.append((code, code.co_filename, link.tb_lasti))
        link = link.tb_next
    if (key := tuple(places)) not in _stacks:
        if len(_stacks) > 200:
            _stacks.clear()
        _stacks[key] = "".join(traceback.format_tb(error.__traceback__))
    return f"Traceback (most recent call last):\n{_stacks[key]}{last_lines}"
