"""Finding the gate of a rate that a handler names, to hold it or to settle its cost."""

from collections.abc import Sequence
from typing import Any

from asyncq.lifecycle.endings import Hold, Settlement
from asyncq.tasks.registry import Registry
from asyncq.tasks.task import Task
from asyncq.values.keys import Key, limit_key
from asyncq.values.limits import Limit, Rate


def find(registry: Registry, task: Task[Any, Any], rate: Rate) -> tuple[Rate, Limit | None]:
    """The rate as the task has it. It may be written out again, or come from a child process."""
    limits = registry.limits_of(task)
    if rate not in limits:
        shape = (rate.step, rate.burst, rate.name)
        rates = (own for own in limits if isinstance(own, Rate))
        rate = next((own for own in rates if (own.step, own.burst, own.name) == shape), rate)
    return rate, limits.get(rate)


def gate_of(limit: Limit, rate: Rate, values: dict[str, Any]) -> Hold:
    key = None if rate.key is None else limit_key(Key(rate.key).value(values))
    return Hold(limit, limit.gate(key))


def settlement(
    limit: Limit, rate: Rate, amount: float, arguments: Sequence[dict[str, Any]]
) -> Settlement:
    """`arguments` are those of each job that the attempt runs."""
    cost = 1 if rate.cost is None else sum(map(float, map(Key(rate.cost).value, arguments)))
    return Settlement(gate_of(limit, rate, arguments[0]), amount - cost)
