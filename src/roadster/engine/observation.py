"""What only columns need, worked out after an evaluation."""

from roadster.engine.angles import unwrapped_angles
from roadster.engine.codes import FAR, FEATURES
from roadster.engine.collision.nearby import lowest_gap
from roadster.engine.collision.pairs import counts, hull_to_box
from roadster.engine.collision.surfaces import surface_gap
from roadster.engine.constraints.reactions import find_reactions
from roadster.engine.elements.friction import rolling_direction
from roadster.engine.elements.hooks import observe
from roadster.engine.jit.compiler import compiled, separate
from roadster.engine.jit.lanes import (
    across,
    anywhere,
    dot,
    lanes,
    least,
    mask,
    where,
    zero,
)
from roadster.engine.model import Body, Engine
from roadster.engine.rigid_body import angular_acceleration_B


@compiled
def _observe_gaps(engine: Engine, body: Body) -> None:
    body.obstacle_distance = lanes(FAR)
    for contact in body.contacts:
        contact.gap, contact.load, contact.force, contact.traction = lanes(FAR), lanes(0.0), zero(), zero()
        contact.rolling = lanes(0.0)
    for surface in engine.surfaces:
        if surface.owner.index == body.index:
            continue
        for contact in body.contacts:
            if contact.shaped:
                gap = lowest_gap(engine, contact.solid, surface)
            else:
                gap = surface_gap(surface, body.position.now + body.R @ contact.arm_B, zero())[0] - contact.radius
            contact.gap = least(gap, contact.gap)
        if surface.obstacle and len(body.hulls):
            body.obstacle_distance = least(hull_to_box(body, surface, mask(True), zero())[0], body.obstacle_distance)


@separate
def observe_all(engine: Engine) -> None:
    """Gather, by body and by part, what an evaluation leaves spread over the pairs."""
    for body in engine.bodies:
        body.sampled_angles = unwrapped_angles(body)
        body.acceleration_B = angular_acceleration_B(body, body.momentum.rate)
        body.contact_force, body.hull_load = zero(), lanes(0.0)
        _observe_gaps(engine, body)
    observe(engine)
    if len(engine.joints):
        find_reactions(engine)
    for pair in engine.pairs:
        load, force = where(pair.touching, pair.load, 0.0), where(pair.touching, pair.force, 0.0)
        pair.body.contact_force += force
        pair.other.contact_force -= force
        if pair.other_is_hull:
            pair.other.hull_load += load
        if pair.of_hull:
            pair.body.hull_load += load
            continue
        pair.contact.rolling += where(pair.touching, dot(force, rolling_direction(pair)), 0.0)
        for side in range(2 if pair.of_parts and not pair.other_is_hull else 1):
            contact, own = (pair.partner if side else pair.contact), (-force if side else force)
            if pair.of_parts or anywhere(pair.touching):
                counted = pair.touching | (counts(pair) & (pair.of_parts and pair.pairing == FEATURES))
                contact.gap = least(where(counted | (pair.pairing != FEATURES), pair.gap, FAR), contact.gap)
            contact.load += load
            contact.force += own
            contact.traction += across(own, pair.normal)
