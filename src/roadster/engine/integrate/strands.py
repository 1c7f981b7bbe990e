"""One run's tracks, taken out of the lanes so that the implicit method can use those for states of its own choosing.

A single run fills every lane, so it evaluates four such states at once. A run of a batch takes them in turn in its own
lane, and gets the same bits.
"""

from roadster.engine.dynamics import evaluate
from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import Lanes, Mask, Vec3, anywhere, clip, dot, lanes, mask, most, only, sqrt, vec, where
from roadster.engine.jit.layout import LANES
from roadster.engine.jit.records import resized
from roadster.engine.model import Engine, System
from roadster.engine.model.implicit import MOST_UNKNOWNS

_SAG_SHARE = 0.05  # m/s^2. Over the fastest rate squared, it is a small part of what the stiffest support sinks.
_FINEST_NUDGE, _COARSEST_NUDGE = 1e-11, 1e-8  # of a strand's scale
_LEAST_NUDGE = 1e-12  # of its size


@inlined
def spread(vector: Vec3, lane: int) -> Vec3:
    """One lane's vector, in every lane."""
    return vec(vector.x[lane], vector.y[lane], vector.z[lane])


@inlined
def own_lanes(engine: Engine, system: System) -> Mask:
    return only(system.lane) | engine.mirrored


@compiled
def gather(engine: Engine, system: System, lane: int) -> bool:
    """List a lane's tracks. Returns whether there is room for them."""
    integrals, count, size = len(engine.tracks) - len(engine.states), 0, 0
    for index in range(len(engine.tracks)):
        track = engine.tracks[index]
        if track.idle[lane]:
            continue
        size += 3 * (index >= integrals)
        if size > MOST_UNKNOWNS:
            return False
        system.strands = resized(system.strands, count + 1)
        strand, start, unit = system.strands[count], spread(track.start, lane), lanes(track.unit[lane])
        strand.track, strand.start, strand.unit, count = track, start, unit, count + 1
        strand.scale = sqrt(unit * unit + track.relative * dot(start, start))
        strand.weight = 1.0 / (strand.scale * strand.scale * engine.tolerance[lane] ** 2)
    system.lane, system.integrals, system.size = lane, count - size // 3, size
    return True


@compiled
def try_states(engine: Engine, system: System, times: Lanes) -> None:
    """From the four states in each strand's `trial` to their `rate`."""
    lane, own, failed = system.lane, own_lanes(engine, system), engine.solver.failed
    engine.busy, engine.sampling, engine.solver.failed = own, True, mask(False)
    for slot in range(1 if engine.mirrored else LANES):
        for strand in system.strands:
            track = strand.track
            track.now = strand.trial if engine.mirrored else where(own, spread(strand.trial, slot), track.now)
        evaluate(engine, times if engine.mirrored else where(own, times[slot], engine.time), False)
        for strand in system.strands:
            rate = strand.track.rate
            strand.rate = rate if engine.mirrored else where(only(slot), spread(rate, lane), strand.rate)
    system.unsolved |= anywhere(engine.solver.failed & own)
    engine.sampling, engine.solver.failed = False, failed  # A state that is only tried cannot fail the run.
    system.work += LANES


@inlined
def _component(vector: Vec3, axis: int) -> Lanes:
    return vector.x if axis == 0 else vector.y if axis == 1 else vector.z


@inlined
def _nudge(system: System, first: int, share: Lanes) -> Lanes:
    """Move one number of the state in each of the four trials. Returns how far, in units."""
    moved = lanes(1.0)
    for strand in system.strands:
        strand.trial = strand.base
    for column in range(first, min(first + LANES, system.size)):
        strand, axis, slot = system.strands[system.integrals + column // 3], column % 3, only(column - first)
        nudge = most(share * strand.scale, _LEAST_NUDGE * sqrt(dot(strand.base, strand.base)))
        direction = vec(1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2))
        strand.trial = where(slot, strand.base + direction * nudge, strand.trial)
        moved = where(slot, _component(strand.trial - strand.base, axis) / strand.unit, moved)
    return moved


@compiled
def differentiate(engine: Engine, system: System, time: float) -> None:
    """Find the Jacobian at the strands' `base`, by finite differences."""
    size, fastest = system.size, lanes(system.fastest)
    share = clip(_SAG_SHARE / (fastest * fastest), _FINEST_NUDGE, _COARSEST_NUDGE)
    for strand in system.strands:
        strand.trial = strand.base
    try_states(engine, system, lanes(time))
    for strand in system.strands:
        strand.base_rate = strand.rate
    for first in range(0, size, LANES):
        moved = _nudge(system, first, share)
        try_states(engine, system, lanes(time))
        for row in range(size):
            strand = system.strands[system.integrals + row // 3]
            slopes = _component(strand.rate - strand.base_rate, row % 3) / (moved * strand.unit)
            for slot in range(min(LANES, size - first)):
                system.jacobian[row * size + first + slot] = slopes[slot]
    system.outdated, system.factored_step = False, 0.0
