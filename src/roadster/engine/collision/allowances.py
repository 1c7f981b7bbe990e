"""How far two bodies may close in a step, and whether a step kept to that.

The bodies of one assembly mostly travel together, so between those only their motion about its root counts.
"""

from roadster.engine.codes import HUGE
from roadster.engine.jit.compiler import compiled, inlined
from roadster.engine.jit.lanes import Lanes, Mask, across, dot, lanes, least, mask, most, sqrt, where
from roadster.engine.model import Body, Engine


@inlined
def closing_room(body: Body, other: Body) -> Lanes:
    room = body.allowance + other.allowance
    if body.jointed and other.jointed and body.root.index == other.root.index:
        return least(body.stir + other.stir, room)
    return room


@inlined
def _note_paces(engine: Engine, body: Body) -> None:
    speed, stir, spin = lanes(0.0), lanes(0.0), lanes(0.0)
    for stage in range(engine.method.stages + 1):
        velocity, rates = body.position.slopes[stage], across(body.turns.slopes[stage], body.round_B)
        speed, spin = most(speed, dot(velocity, velocity)), most(spin, dot(rates, rates))
        if body.jointed:
            velocity -= body.root.position.slopes[stage]
            stir = most(stir, dot(velocity, velocity))
    sweep = sqrt(spin) * body.reach
    body.pace, body.stir_pace = sqrt(speed) + sweep, sqrt(stir) + sweep


@compiled
def overran(engine: Engine, accepted: Mask) -> Mask:
    """The lanes in which a body moved further than the choice of pairs allowed for. Those keep its paces."""
    found = mask(False)
    for body in engine.bodies:
        _note_paces(engine, body)
        beyond = body.pace * engine.step > body.allowance
        if body.jointed and (len(body.contacts) or len(body.surfaces) or len(body.hulls)):
            beyond |= body.stir_pace * engine.step > body.stir
        found |= beyond & (body.pace < HUGE)
    for body in engine.bodies:
        again = accepted & found
        body.pace, body.stir_pace = where(again, body.pace, 0.0), where(again, body.stir_pace, 0.0)
    return found
