"""Keeping permits for a lane that needs several gates at once.

Lanes that need only one of those gates could take turns closing them for ever. So a lane that has
missed its turn at two gates keeps a permit at each of its gates, until they are all open together.
It keeps at all of them or at none, and the lane that has waited longest wins, so none can deadlock.
"""

from itertools import count

from asyncq.times import MILLISECOND, MINUTE
lazy from asyncq.scheduling.gates import Gate
lazy from asyncq.scheduling.rota import Lane

_LATENESS = 50 * MILLISECOND
_order = count(1)


def keep(lane: Lane, blocking: Gate, now: int) -> list[Gate]:
    """Keep the lane's permits while it waits at `blocking`. Give the gates that may have opened."""
    lane.seniority = lane.seniority or next(_order)
    freed = release(lane)
    rivals = {gate.keeper for gate in lane.gates if gate.keeper and gate.keep_until > now}
    if any(rival.seniority < lane.seniority for rival in rivals):
        return freed
    if was_just_served(lane, blocking) and blocking.last is not lane and not blocking.outrun:
        return freed  # or a stream with many keys would be served again and again
    rates = [gate for gate in lane.gates if gate.limit.interval]
    if not blocking.limit.interval:
        # Nobody knows when a running job will end, so waste no rate's permits until one does.
        spans = {gate: (now, now + MINUTE) for gate in lane.gates if gate not in rates}
    else:
        all_open = max(now, *(gate.bucket.opens_at(gate.limit) for gate in rates))
        if all_open - now > max(gate.limit.interval for gate in rates):
            return freed  # a rate is on hold
        spans = dict.fromkeys(lane.gates, (now, all_open + _LATENESS))
        for gate in rates:
            # Others may spend from it for as long as it refills in time.
            begin = max(now, all_open - gate.limit.interval + 1)
            unused_from = max(begin, gate.bucket.opens_at(gate.limit))
            spans[gate] = begin, max(unused_from + gate.limit.interval, all_open + _LATENESS)
    for rival in rivals:
        freed += release(rival)
    for gate, span in spans.items():
        gate.keeper, (gate.keep_from, gate.keep_until) = lane, span
    return freed


def release(lane: Lane) -> list[Gate]:
    kept = [gate for gate in lane.gates if gate.keeper is lane]
    for gate in kept:
        gate.keeper, gate.keep_until = None, 0
    return kept


def was_just_served(lane: Lane, gate: Gate) -> bool:
    """Whether the gate's last permit went to the lane's stream, which may have many lanes."""
    return gate.last is not None and gate.last.stream == lane.stream
