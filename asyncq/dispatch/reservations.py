"""Reserving permits for a lane that needs several gates at once.

Lanes that need only one of those gates could take turns closing them for ever. So a lane that has
missed its turn at two gates reserves a permit at each of its gates, until all are open together.
It reserves at all or at none, and the lane that has waited longest wins, so none can deadlock.
"""

from itertools import count

from asyncq.dispatch.lane import Gate, Lane
from asyncq.values.limits import FINE
from asyncq.values.times import MILLISECOND, MINUTE
from asyncq.values.token_bucket import needed

_LATENESS = 50 * MILLISECOND
_order = count(1)


def reserve(lane: Lane, blocking: Gate, now: int) -> list[Gate]:
    """Reserve permits while the lane waits at `blocking`. Give the gates that may have opened."""
    lane.seniority = lane.seniority or next(_order)
    freed = release(lane)
    rivals = {
        gate.reserved_for for gate in lane.gates if gate.reserved_for and gate.reserved_until > now
    }
    if any(rival.seniority < lane.seniority for rival in rivals):
        return freed
    if was_just_served(lane, blocking) and blocking.last is not lane and not blocking.outrun:
        return freed  # or a stream with many keys would be served again and again
    rates = [gate for gate in lane.gates if gate.limit.interval]
    if not blocking.limit.interval:
        # Nobody knows when a running job will end, so waste no rate's permits until one does.
        spans = {gate: (now, now + MINUTE) for gate in lane.gates if gate not in rates}
    else:
        refills = {gate: -(-needed(gate.limit, gate.cost_for(lane)) // FINE) for gate in rates}
        all_open = max(now, *(gate.opens_for(lane) for gate in rates))
        if all_open - now > max(refills.values()):
            return freed  # a rate is on hold
        spans = dict.fromkeys(lane.gates, (now, all_open + _LATENESS))
        for gate in rates:
            # Others may spend from it for as long as it refills in time.
            begin = max(now, all_open - refills[gate] + 1)
            unused_from = max(begin, gate.opens_for(lane))
            spans[gate] = begin, max(unused_from + refills[gate], all_open + _LATENESS)
    for rival in rivals:
        freed += release(rival)
    for gate, span in spans.items():
        gate.reserved_for, (gate.reserved_from, gate.reserved_until) = lane, span
    return freed


def release(lane: Lane) -> list[Gate]:
    reserved = [gate for gate in lane.gates if gate.reserved_for is lane]
    for gate in reserved:
        gate.reserved_for, gate.reserved_until = None, 0
    return reserved


def was_just_served(lane: Lane, gate: Gate) -> bool:
    """Whether the gate's last permit went to the lane's stream, which may have many lanes."""
    return gate.last is not None and gate.last.stream == lane.stream
