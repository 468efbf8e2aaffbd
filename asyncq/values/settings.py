"""What operators have set at run time, and what that comes to for a job.

A setting is named for its kind and its subject, such as the weight of one group.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from asyncq.values.checks import shorten
from asyncq.values.limits import FINE, Limit
from asyncq.values.times import NEVER

# A `limit` resizes one of the code's. A `rate` and a `concurrency` are the parts of a throttle.
type Kind = Literal["limit", "rate", "concurrency", "weight", "pause"]

EVERYTHING = "*"
_MOST_CHANGES = 100
THROTTLE = "throttle "  # how the ids of their limits begin


def of_group(group: str) -> str:
    return f"g{group}"


def of_task(task: str) -> str:
    return f"t{task}"


def name_of(kind: Kind, subject: str) -> str:
    """The subject is a group, a task, `EVERYTHING`, or for a `limit` its id or one of its gates."""
    return f"{kind}:{shortened(subject)}"


def shortened(subject: str) -> str:
    return shorten(subject, 400)


def describe(subject: str) -> str:
    if subject == EVERYTHING:
        return "the queue"
    return f"{'group' if subject[0] == 'g' else 'task'} {subject[1:]!r}"


class Size(NamedTuple):
    """The value of a limit or of a throttle's part."""

    size: int  # 0 once it is lifted
    step: int
    text: str
    changes: Sequence[Sequence[int]] = ()  # as in `Limit`

    def after(self, earlier: Sequence[Sequence[int]], now: int, size: int, step: int) -> Size:
        """As it replaces that size and step. A bucket is converted only when it is next read."""
        is_news = size and step and (size, step) != self[:2]
        changes = [*earlier, (now, size, step)] if is_news else earlier
        # A bucket that has had time to fill has forgotten all that came before.
        starts = [n for n in range(1, len(changes)) if _has_filled(changes[n - 1][0], *changes[n])]
        return self._replace(changes=changes[max(starts, default=0) :][-_MOST_CHANGES:])


def _has_filled(since: int, at: int, size: int, step: int) -> bool:
    return (at - since) * FINE > 100 * size * step  # with room for a debt


_UNSET = Size(0, 0, "")


class Binding(NamedTuple):
    """A gate that a job must pass."""

    limit: Limit
    gate: str
    cost: float = 1


class Settings:
    """All of them, or as many as are needed."""

    def __init__(self, values: Iterable[tuple[str, Any]] = ()) -> None:
        self._values = dict(values)
        self.has_throttles = any(name.startswith(("rate", "concurrency")) for name in self._values)

    def __bool__(self) -> bool:
        return bool(self._values)

    def set(self, name: str, value: Any) -> None:
        if value is None:
            self._values.pop(name, None)
        else:
            self._values[name] = value
            self.has_throttles |= name.startswith(("rate", "concurrency"))

    def update(self, other: Settings) -> None:
        for name, value in other._values.items():
            self.set(name, value)

    def get(self, kind: Kind, subject: str) -> Any:
        return self._values.get(name_of(kind, subject)) if self._values else None

    def is_paused(self, group: str | None) -> bool:
        return group is not None and bool(self._values and self.get("pause", of_group(group)))

    def weight(self, task: str, group: str | None) -> float:
        """That of a job's flow."""
        return self.get("weight", of_task(task) if group is None else of_group(group)) or 1

    def resized(self, limit: Limit, gate: str) -> Limit:
        if not (self._values and limit.named):
            return limit
        common = Size(*self.get("limit", limit.id) or _UNSET)
        own = Size(*(gate != limit.id and self.get("limit", gate)) or _UNSET)
        # A key is not touched by changes for all keys while it has a size of its own.
        begin = own.changes[0][0] if own.changes else 0
        end = NEVER if own.size else own.changes[-1][0] if own.changes else 0
        changes = [*(each for each in common.changes if not begin <= each[0] <= end), *own.changes]
        if (chosen := own if own.size else common).size:
            label = f"{limit.label.rpartition(' (')[0]} (set to {chosen.text})"
            return _with_size(limit, chosen._replace(changes=changes), label)
        return _with_size(limit, Size(limit.size, limit.step, "", changes), limit.label)

    def throttles(self, task: str, group: str | None, is_workflow: bool = False) -> list[Binding]:
        found = []
        for subject in _subjects(task, group) if self.has_throttles else ():
            is_group = subject[0] == "g"
            for kind in ("rate", "concurrency"):
                # A workflow takes no slot, and would keep its own steps from the group's.
                if (value := self.get(kind, subject)) and not (
                    is_workflow and is_group and kind != "rate"
                ):
                    size, gate = Size(*value), THROTTLE + name_of(kind, subject)
                    label = f"the throttle of {describe(subject)} ({size.text})"
                    found.append(
                        Binding(
                            _with_size(Limit(gate, "", 0, 0, None, is_group), size, label), gate
                        )
                    )
        return found

    def bind(self, limits: Sequence[Limit], keys: Mapping[str, str]) -> list[Binding]:
        """The gates of those of the code's limits for which a job has the key."""
        found = []
        for limit in limits:
            if limit.key_id is None or limit.key_id in keys:
                gate = limit.gate(limit.key_id and keys[limit.key_id])
                cost = float(keys.get(limit.cost_id, 1)) if limit.cost_id else 1
                found.append(Binding(self.resized(limit, gate), gate, cost))
        return found


def names_for(
    task: str, group: str | None, limits: Sequence[Limit], keys: Mapping[str, str]
) -> list[str]:
    """The settings that could bear on a job."""
    kinds: tuple[Kind, ...] = ("rate", "concurrency", "weight", "pause")
    names = [name_of(kind, subject) for kind in kinds for subject in _subjects(task, group)]
    for limit, gate, _ in Settings().bind(limits, keys):
        names += [name_of("limit", limit.id), name_of("limit", gate)] if limit.named else []
    return [*names, name_of("pause", EVERYTHING)]


def _subjects(task: str, group: str | None) -> tuple[str, ...]:
    return (of_task(task),) if group is None else (of_task(task), of_group(group))


def _with_size(limit: Limit, size: Size, label: str) -> Limit:
    changes: Any = tuple(sorted(map(tuple, size.changes)))
    interval = -(-size.step // FINE)
    return Limit(
        limit.id,
        label,
        size.size,
        interval,
        limit.key_id,
        limit.shared,
        size.step,
        limit.cost_id,
        changes,
    )
