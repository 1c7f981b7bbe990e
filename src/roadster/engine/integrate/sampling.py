"""Recording a single run at given times. The run fills every lane, so the lanes take successive samples."""

import math

from roadster.engine.codes import FAR, POINT_SURFACE
from roadster.engine.collision.pairs import hull_to_box
from roadster.engine.collision.surfaces import surface_gap
from roadster.engine.dynamics import evaluate
from roadster.engine.elements.friction import rolling_direction
from roadster.engine.elements.hooks import observe
from roadster.engine.integrate.stepper import interpolate, rewind
from roadster.engine.interrupts import spend
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Vec3,
    across,
    anywhere,
    atan2,
    cos,
    dot,
    floor,
    lanes,
    least,
    mask,
    only,
    sign,
    sin,
    sqrt,
    vec,
    where,
    zero,
)
from roadster.engine.jit.layout import LANES
from roadster.engine.model import Body, Engine
from roadster.engine.rigid_body import angular_acceleration_B, place

_IN_PLANE = 1e-7  # a nose that passes the vertical more closely than this has gone over it, not round it


@inlined
def _nearest_turn(angle: Lanes, expected: Lanes) -> Lanes:
    return angle + math.tau * floor((expected - angle) / math.tau + 0.5)


@compiled
def _unwrapped_angles(body: Body) -> Vec3:
    """The 3-2-1 angles that continue those at the start of the step."""
    before, nose = body.angles, body.R.x
    ahead = nose.x * cos(before.z) - nose.y * sin(before.z)
    aside = -nose.x * sin(before.z) - nose.y * cos(before.z)
    branch = where(abs(aside) < _IN_PLANE, sign(ahead), sign(cos(before.y)))
    level = sqrt(ahead * ahead + aside * aside)
    turned = where((abs(aside) < _IN_PLANE) & (level < 1e-3), 0.0, atan2(branch * aside, branch * ahead))
    yaw, pitch = before.z + turned, _nearest_turn(atan2(nose.z, branch * level), before.y)
    starboard = vec(-sin(yaw), -cos(yaw), 0.0)
    roll = atan2(-dot(body.R.z, starboard), dot(body.R.y, starboard))
    return vec(_nearest_turn(roll, before.x + turned * nose.z), pitch, yaw)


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
            gap = surface_gap(surface, body.position.now + body.R @ contact.arm_B, zero())[0]
            contact.gap = least(gap - contact.radius, contact.gap)
        if surface.obstacle and len(body.hulls):
            body.obstacle_distance = least(hull_to_box(body, surface, mask(True))[0], body.obstacle_distance)


@compiled
def _observe(engine: Engine) -> None:
    """Gather, by body and by part, what an evaluation leaves spread over the pairs."""
    for body in engine.bodies:
        body.sampled_angles = _unwrapped_angles(body)
        body.acceleration_B = angular_acceleration_B(body, body.momentum.rate)
        body.contact_force, body.hull_load = zero(), lanes(0.0)
        _observe_gaps(engine, body)
    observe(engine)
    for pair in engine.pairs:
        load, force = where(pair.touching, pair.load, 0.0), where(pair.touching, pair.force, 0.0)
        pair.body.contact_force += force
        pair.other.contact_force -= force
        if pair.of_hull:
            pair.body.hull_load += load
            continue
        pair.contact.rolling += where(pair.touching, dot(force, rolling_direction(pair)), 0.0)
        for side in range(1 if pair.pairing == POINT_SURFACE else 2):
            contact, own = (pair.partner if side else pair.contact), (-force if side else force)
            if pair.of_spheres or anywhere(pair.touching):
                contact.gap = least(pair.gap, contact.gap)
            contact.load += load
            contact.force += own
            contact.traction += across(own, pair.normal)


@separate
def record(engine: Engine, until: float, at_end: bool) -> None:
    """Write the samples before a time: from the step just taken, or `at_end` from the state that it left."""
    times, words, samples = engine.sample_times, engine.block, engine.samples
    stride, count = len(times) + LANES, engine.sample_count
    while count < len(times) and times[count] < until:
        time, taken = lanes(times[count]), 1
        while taken < LANES and count + taken < len(times) and times[count + taken] < until:
            time = where(only(taken), times[count + taken], time)
            taken += 1
        if at_end:
            rewind(engine)
        else:
            tracks = engine.tracks if engine.detailed else engine.sampled_tracks
            interpolate(engine, tracks, (time - engine.time) / engine.step)
        if engine.detailed:
            engine.busy, engine.sampling = mask(True), True
            evaluate(engine, time, True)
            _observe(engine)
            engine.sampling = False
        slot = count
        for word in engine.sample_words:
            for lane in range(LANES):
                samples[slot + lane] = words[word + lane]
            slot += stride
        count += taken
        spend(engine, 20 * len(engine.sample_words))
    engine.sample_count = count


@separate
def follow_angles(engine: Engine) -> None:
    """Carry the unwrapped angles to the start of the next step."""
    rewind(engine)
    for body in engine.bodies:
        place(body)
        body.angles = _unwrapped_angles(body)
