"""A sprung contact or hull that gives way for good.

A slider lies in series with all its springs and dampers. It is still until their loads add up to `force`, and then
moves just fast enough to hold them there. Each feature that touches meanwhile keeps what it has lost, and once one has
lost `depth` the slider stops. The work is the load times the slider's travel.
"""

from roadster.engine.codes import FAR, FEATURES, HYSTERESIS
from roadster.engine.collision.features import loss, measure_features
from roadster.engine.collision.pairs import relative_velocity
from roadster.engine.elements.supports import giving, spring_of
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import Mask, anywhere, dot, lanes, least, most, vec, where, zero
from roadster.engine.ledger import add_work, term
from roadster.engine.model import Engine, Feature, Pair
from roadster.engine.model.solids import Crush

CRUSH_WORK = term("crush")


@inlined
def _is_of(crush: Crush, feature: Feature) -> bool:
    return feature.solid.crushes and feature.solid.crush.number == crush.number


@inlined
def _involves(crush: Crush, pair: Pair) -> bool:
    return pair.pairing == FEATURES and anywhere(pair.touching) and (_is_of(crush, pair.own) or _is_of(crush, pair.far))


@compiled
def _give(engine: Engine, crush: Crush) -> None:
    excess, damping, stiffness, pressing, left = -crush.force, lanes(0.0), lanes(1e-300), lanes(0.0), lanes(FAR)
    for pair in engine.pairs:
        if _involves(crush, pair):
            measure_features(pair)
            elastic, _, factor = spring_of(pair)
            pushing, inward = pair.touching & pair.pushing, -dot(relative_velocity(pair), pair.normal) - giving(pair)
            excess += where(pushing, elastic + pair.damping * factor * inward, 0.0)
            damping += where(pushing, pair.damping * factor, 0.0)
            stiffness += where(pushing, pair.stiffness * factor, 0.0)
            pressing += where(pushing, pair.stiffness * factor * inward, 0.0)
            lost = loss(pair, pair.own if _is_of(crush, pair.own) else pair.far)
            left = where(pair.touching, least(crush.depth - lost, left), left)
    # Without a damper the load cannot tell the speed, which is then the one that keeps it as it is.
    speed = where(damping > 0.0, excess / damping, pressing / stiffness)
    crush.given.rate = vec(where(crush.yielding, speed, 0.0), 0.0, 0.0)
    spare = where(damping > 0.0, excess / stiffness, where(excess > -1e-3 * crush.force, speed * 1e-3, -1.0))
    waiting = most(most(-excess / stiffness, -speed * 1e-3), 2.0 / engine.sharpness - left)
    crush.guard.value = least(where(crush.yielding, least(spare, left), waiting), 1.0) * engine.sharpness + HYSTERESIS


@separate
def give_way(engine: Engine) -> None:
    """Find the sliders' speeds, before the pairs' forces. Of two that press on each other the weaker comes first."""
    for crush in engine.crush:
        crush.given.rate = zero()
    for crush in engine.crush:
        _give(engine, crush)


@separate
def book_crushing(engine: Engine) -> None:
    for pair in engine.pairs:
        if pair.pairing == FEATURES and anywhere(pair.touching):
            add_work(engine, CRUSH_WORK, where(pair.touching, -pair.load * giving(pair), 0.0))


@inlined
def switch(engine: Engine, crush: Crush) -> Mask:
    flipped = engine.busy & (crush.guard.value < 0.0)
    crush.yielding ^= flipped
    return flipped
