"""Making a call from a task's name and its arguments as JSON."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
lazy import difflib

from asyncq.values.errors import AsyncqError, InvalidArguments, SessionMissing, UsageError, describe
lazy from asyncq import Call, Queue, Task


def find_task(queue: Queue, name: str) -> Task[Any, Any]:
    tasks = queue.tasks
    if name not in tasks:
        nearest = difflib.get_close_matches(name, tasks, 1, 0)
        hint = f"did you mean {nearest[0]!r}?" if nearest else "import the module that defines it."
        raise UsageError(f"The queue has no task {name!r}; {hint}")
    return tasks[name]


@contextmanager
def asking_for_session(task: str) -> Iterator[None]:
    try:
        yield
    except SessionMissing:
        raise UsageError(f"Task {task!r} runs as a user; give that user's --session.") from None


def parse_call(task: Task[Any, Any], text: str, place: str) -> Call[Any]:
    """`place` begins the message of an error."""
    try:
        arguments = json.loads(text, object_pairs_hook=_without_repeats)
        if isinstance(arguments, dict):
            return task(**arguments)
        problem = 'is not a JSON object; give the arguments by name, as in {"name": "value"}.'
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        problem = f"is not valid JSON ({cause}); it must be one whole object."
    except AsyncqError as error:
        problem = f"does not fit. {error}"
    except Exception as error:  # from the application's validators, or JSON nested too deep
        problem = f"cannot be used ({describe(error)})."
    raise InvalidArguments(f"{place} {problem}")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for name, value in pairs:
        if name in members:
            raise InvalidArguments(f"It gives {name!r:.100} twice.")
        members[name] = value
    return members
