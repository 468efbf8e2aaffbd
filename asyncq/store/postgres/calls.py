"""Turning an optimistic transaction's steps into the arguments of the stored procedure."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic_core import to_json

from asyncq.store import provisional
from asyncq.store.interface import NeedsLock
from asyncq.store.optimistic import Step
from asyncq.store.provisional import Kind

_KINDS = {
    "write": "w",
    "check": "k",
    "shortcut": "s",
    "define": "d",
    "collect": "c",
    "rehearse": "r",
}
_MOST_CHARACTERS = 100_000_000
_PLACEHOLDER = re.compile(r"\$(\d+)")


class Arguments(NamedTuple):
    preparations: list[str]
    kinds: str  # a letter for each step
    templates: list[str]  # for format()
    expected: list[str]
    ends: list[int]  # of each step's parameters
    params: list[str | None]
    marked: list[int]  # those that hold provisional numbers; negative for arrays


class Statements:
    """Those that one connection has sent. Each is planned once, unless a pooler is in the way."""

    def __init__(self, can_prepare: bool) -> None:
        self._can_prepare = can_prepare
        self._templates: dict[str, str] = {}

    def __len__(self) -> int:
        return len(self._templates)

    def encode(self, steps: Sequence[Step]) -> Arguments:
        params: list[str | None] = []
        ends, marked = [], []
        for step in steps:
            for value in step.params:
                if type(value) is list:
                    text, is_provisional = _array(value)
                    if is_provisional:
                        marked.append(-len(params) - 1)
                elif value is None or isinstance(value, str):
                    text = value and _checked(value)
                else:
                    text = str(int(value))
                    if value in provisional.RANGE:
                        marked.append(len(params) + 1)
                params.append(text)
            ends.append(len(params))
        if sum(map(len, filter(None, params))) > _MOST_CHARACTERS:
            raise NeedsLock
        preparations: list[str] = []
        templates = [self._templates.get(s.sql) or self._add(s, preparations) for s in steps]
        kinds = "".join([_KINDS[step.kind] for step in steps])
        expected = [str(step.expected) for step in steps]
        return Arguments(preparations, kinds, templates, expected, ends, params, marked)

    def _add(self, step: Step, preparations: list[str]) -> str:
        if self._can_prepare:
            name = f"asyncq_step_{len(self._templates)}"
            preparations.append(f"PREPARE {name} AS {step.sql}")
            values = f"({', '.join(['%L'] * len(step.params))})" if step.params else ""
            template = f"EXECUTE {name}{values}"
        else:
            template = _PLACEHOLDER.sub(r"%\1$L", step.sql.replace("%", "%%"))
        self._templates[step.sql] = template
        return template


def _array(items: list[Any]) -> tuple[str | None, bool]:
    """A list as PostgreSQL spells an array, and whether it holds a provisional number.

    A run of new jobs' ids is only their places, as in `1:10`.
    """
    first = next((item for item in items if item is not None), 0)
    if not isinstance(first, str):
        start = first - Kind.JOB.base
        if 0 < start < provisional.SPAN and items == [*range(first, first + len(items))]:
            return f"{start}:{start + len(items) - 1}", True
        text = "{" + to_json(items).decode()[1:-1] + "}"
        return text, provisional.DIGITS in text
    if None in items:
        return _checked("{" + ",".join(map(_quoted, items)) + "}"), False
    # No stored text holds a NUL, so all items can be escaped in one go.
    return _checked("{" + _quoted("\0".join(items)).replace("\0", '","') + "}"), False


def _quoted(text: str | None) -> str:
    return "NULL" if text is None else '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _checked(text: str) -> str:
    if provisional.DIGITS in text:
        raise NeedsLock
    return text
