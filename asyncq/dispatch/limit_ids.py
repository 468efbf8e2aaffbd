"""Telling which of a deploy's unnamed limits is which of those before it.

A limit's debt is stored under its id. So each takes over the id of the stored limit that is most
like it, however the list was reordered, and whatever else was added to it or removed.
"""

import math
from collections.abc import Iterable, Mapping, Sequence

from asyncq.dispatch.lane import KnownTask
from asyncq.values.limits import Limit


def identify(
    tasks: Iterable[KnownTask], stored: Mapping[str, Sequence[Limit]]
) -> Mapping[Limit, Limit]:
    """Each unnamed limit with the id that it has in the store."""
    identified: dict[Limit, Limit] = {}
    of_queue: list[Limit] = []
    for names, limits, *_ in tasks:
        before = next(filter(None, map(stored.get, names)), ())
        identified |= _match(_unnamed(limits, shared=False), _unnamed(before, shared=False))
        of_queue = _unnamed(limits, shared=True)
    everywhere = [limit for limits in stored.values() for limit in limits]
    return identified | _match(of_queue, _unnamed(everywhere, shared=True))


def _unnamed(limits: Iterable[Limit], shared: bool) -> list[Limit]:
    return [limit for limit in dict.fromkeys(limits) if limit.shared == shared and not limit.named]


def _match(limits: list[Limit], before: list[Limit]) -> dict[Limit, Limit]:
    ids: dict[Limit, str] = {}
    pairs = [(new, old) for new in limits for old in before if _kind(new) == _kind(old)]
    for new, old in sorted(pairs, key=lambda pair: _difference(*pair)):
        if new not in ids and old.id not in ids.values():
            ids[new] = old.id
    for new in limits:
        fresh = new.id
        while new not in ids and fresh in ids.values():  # a changed limit has inherited it
            fresh += "+"
        ids.setdefault(new, fresh)
    return {limit: limit._replace(id=ids[limit]) for limit in limits}


def _kind(limit: Limit) -> tuple[bool, bool]:
    return not limit.interval, limit.key_id is None


def _difference(new: Limit, old: Limit) -> tuple[bool, float, int]:
    pace = abs(math.log((new.interval or 1) / (old.interval or 1)))
    return new.key_id != old.key_id, pace, abs(new.size - old.size)
