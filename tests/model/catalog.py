"""The machine's tasks, as plain facts for the model and as real tasks for a queue."""

from typing import NamedTuple

from asyncq import Concurrency, Ordered, Rate

MILLISECOND = 1_000
SECOND = 1_000_000
KEEP = 10 * SECOND


def cost_of(note):
    """None, a part of a permit, and more than any burst."""
    return (1, 0, 2, 0.5, 5)[note % 5]


class Limit(NamedTuple):
    name: str
    size: int
    interval: int = 0  # 0 for a concurrency
    keyed: bool = False
    costs: bool = False

    def for_task(self):
        key = "key" if self.keyed else None
        if self.interval:
            per, cost = self.interval / SECOND, cost_of if self.costs else None
            return Rate.every(per, burst=self.size, key=key, name=self.name, cost=cost)
        return Concurrency(self.size, key=key, name=self.name)


class Spec(NamedTuple):
    limits: tuple[Limit, ...] = ()
    unique: bool = False
    debounce: int = 0
    debounce_max: int = 0
    rerun: bool = True
    order: Ordered | None = None
    expires: int | None = None

    @property
    def rates(self):
        return [limit for limit in self.limits if limit.interval]


SHARED_RATE = Limit("shared rate", 1, SECOND)
SHARED_SEAT = Limit("shared seat", 1, keyed=True)

TASKS = {
    "plain": Spec(),
    "other": Spec(),
    "fragile": Spec(rerun=False),
    "unique": Spec(unique=True),
    "debounced": Spec(unique=True, debounce=2 * SECOND, debounce_max=3 * SECOND),
    "ticker": Spec((Limit("ticker", 1, SECOND),)),
    "bucket": Spec((Limit("bucket", 3, SECOND, keyed=True),)),
    "pair": Spec((Limit("pair", 2, keyed=True),)),
    "paced": Spec((SHARED_RATE,)),
    "seated": Spec((SHARED_SEAT,)),
    "both": Spec((SHARED_RATE, SHARED_SEAT)),
    "ordered": Spec(order=Ordered("key", name="shared order")),
    "lenient": Spec(order=Ordered("key", name="shared order", halt=False)),
    "serial": Spec((Limit("serial", 2, SECOND),), rerun=False, order=Ordered(name="serial")),
    "fleeting": Spec(unique=True, expires=2 * SECOND),
    "metered": Spec((Limit("metered", 3, SECOND, costs=True),)),
}


def define_tasks(queue):
    async def handler(key: int, note: int) -> int:
        raise AssertionError("The machine decides each outcome, so no handler runs.")

    return {
        name: queue.task(
            handler,
            name=name,
            rate=[limit.for_task() for limit in spec.rates],
            concurrency=[limit.for_task() for limit in spec.limits if not limit.interval],
            unique="key" if spec.unique else False,
            debounce=spec.debounce / SECOND or None,
            debounce_max=spec.debounce_max / SECOND or None,
            rerun=spec.rerun,
            ordered=spec.order or False,
            expires=spec.expires and spec.expires / SECOND,
        )
        for name, spec in TASKS.items()
    }
