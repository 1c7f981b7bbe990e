"""Recording a single run at given times. The run fills every lane, so the lanes take successive samples."""

import math

from roadster.engine.codes import FAR, POINT_SURFACE
from roadster.engine.collision.pairs import hull_to_box
from roadster.engine.collision.surfaces import surface_gap
from roadster.engine.constraints.drift import close_joints
from roadster.engine.constraints.reactions import find_reactions
from roadster.engine.dynamics import evaluate
from roadster.engine.elements.commands import apply_commands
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
    dot,
    floor,
    lanes,
    least,
    mask,
    only,
    sign,
    sqrt,
    vec,
    where,
    zero,
)
from roadster.engine.jit.layout import LANES
from roadster.engine.model import Body, Engine
from roadster.engine.model.tape import NODES
from roadster.engine.rigid_body import angular_acceleration_B, rotation_matrix

_IN_PLANE = 1e-7  # a nose that passes the vertical more closely than this has gone over it, not round it
_TAN_EIGHTH_PI = math.tan(math.pi / 8)
_NODES = tuple((1 - math.cos(math.pi * (node + 0.5) / NODES)) / 2 for node in range(NODES))  # Chebyshev's, in 0 to 1


@inlined
def _nearest_turn(angle: Lanes, expected: Lanes) -> Lanes:
    return angle + math.tau * floor((expected - angle) / math.tau + 0.5)


@inlined
def _angle(rise: Lanes, run: Lanes) -> Lanes:
    """atan2 in all lanes at once. Symmetry and one halving bring the tangent under 0.2, where its series is short."""
    steep = abs(rise) > abs(run)
    low, high = where(steep, abs(run), abs(rise)), where(steep, abs(rise), abs(run))
    wide = low > _TAN_EIGHTH_PI * high
    low, high = where(wide, low - high, low), where(wide, low + high, high)
    tangent, series = low / (high + sqrt(low * low + high * high) + 1e-300), lanes(0.0)
    for power in range(21, 0, -2):
        series = 2.0 / power - series * (tangent * tangent)
    angle = series * tangent + where(wide, math.pi / 4, 0.0)
    angle = where(steep, math.pi / 2 - angle, angle)
    return sign(rise) * where(run < 0.0, math.pi - angle, angle)


@compiled
def _take_bearings(engine: Engine) -> None:
    for body in engine.bodies:
        pitch, yaw = body.angles.y[0], body.angles.z[0]
        body.bearing = vec(math.cos(yaw), math.sin(yaw), math.cos(pitch))


@compiled
def _unwrapped_angles(body: Body) -> Vec3:
    """The 3-2-1 angles that continue those at the start of the step."""
    R = rotation_matrix(body.quaternion_scalar.now.x, body.quaternion_vector.now)
    before, nose, cosine, sine = body.angles, R.x, body.bearing.x, body.bearing.y
    ahead, aside = nose.x * cosine - nose.y * sine, -nose.x * sine - nose.y * cosine
    branch = where(abs(aside) < _IN_PLANE, sign(ahead), sign(body.bearing.z))
    level = sqrt(ahead * ahead + aside * aside)
    vertical = (abs(aside) < _IN_PLANE) & (level < 1e-3)
    ahead, aside = where(vertical, 1.0, branch * ahead), where(vertical, 0.0, branch * aside)
    turned, pitch = _angle(aside, ahead), _nearest_turn(_angle(nose.z, branch * level), before.y)
    starboard = vec(-sine * ahead - cosine * aside, sine * aside - cosine * ahead, 0.0)  # of any length
    roll = _angle(-dot(R.z, starboard), dot(R.y, starboard))
    return vec(_nearest_turn(roll, before.x + turned * nose.z), pitch, before.z + turned)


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
    if len(engine.joints):
        find_reactions(engine)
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


@compiled
def _evaluate_samples(engine: Engine, time: Lanes) -> None:
    engine.busy, engine.sampling = mask(True), True
    if engine.solver.jointed:
        apply_commands(engine, time)  # for the motors' speeds
        close_joints(engine)
    evaluate(engine, time, True)
    engine.sampling = False


@separate
def ask_at_nodes(engine: Engine, until: float) -> None:
    """Find what users' functions answer through the step just taken, since they may not be asked after the run."""
    tape = engine.tape
    for first in range(0, NODES, LANES):
        elapsed = lanes(0.0)
        for lane in range(LANES):
            elapsed = where(only(lane), _NODES[first + lane] * (until - engine.time), elapsed)
        interpolate(engine, engine.tracks, elapsed / engine.step)
        _evaluate_samples(engine, engine.time + elapsed)
        for index in range(len(tape.answer_words)):
            for lane in range(LANES):
                tape.answers[index * NODES + first + lane] = engine.block[tape.answer_words[index] + lane]


@compiled
def _recall_answers(engine: Engine, share: Lanes) -> None:
    """Put in place the polynomial through the answers at the nodes. A constant comes out exactly."""
    tape = engine.tape
    for index in range(len(tape.answer_words)):
        first, change = tape.answers[index * NODES], lanes(0.0)
        for node in range(1, NODES):
            term = lanes(tape.answers[index * NODES + node] - first)
            for other in range(NODES):
                if other != node:
                    term *= (share - _NODES[other]) * (1.0 / (_NODES[node] - _NODES[other]))
            change += term
        for lane in range(LANES):
            engine.block[tape.answer_words[index] + lane] = first + change[lane]


@separate
def record(engine: Engine, until: float, at_end: bool) -> None:
    """Write the samples before a time: from the step just taken, or `at_end` from the state that it left."""
    times, words, samples = engine.sample_times, engine.block, engine.samples
    stride, count = len(times) + LANES, engine.sample_count
    _take_bearings(engine)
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
            if engine.detailed and engine.tape.playing:
                _recall_answers(engine, (time - engine.time) / (until - engine.time))
        if engine.detailed:
            _evaluate_samples(engine, time)
            _observe(engine)
        for body in engine.sampled_bodies:
            body.sampled_angles = _unwrapped_angles(body)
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
    _take_bearings(engine)
    for body in engine.bodies:
        body.angles = _unwrapped_angles(body)
