"""Bodies that hang on hinges, sliders, welds and ball joints, placed from those joints' coordinates.

A hinge's or slider's coordinate and speed are integrated in place of its body's position, attitude and velocities. So
such a joint never drifts open. A body on a ball joint keeps its own attitude, and only its position follows.

With r from the parent's datum to the pivot, s from the body's own, and e the axis of a coordinate q,

    position = parent's + r - s        spin = parent's + e dq/dt on a hinge        r grows by e q on a slider
"""

from roadster.engine.elements.joints import BALL, HINGE, SLIDER, Joint
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import Lanes, Mask, Vec3, cross, dot, lanes, vec, where, zero
from roadster.engine.model import Engine, Link
from roadster.engine.rigid_body import (
    carry_along,
    find_attitude,
    place,
    rotation_gain,
    scaled_rotation,
    times_quaternion,
)
from roadster.engine.series import cos_sin


@inlined
def has_coordinate(link: Link) -> bool:
    return link.hangs and link.joint.kind <= SLIDER


@inlined
def _axis_B(link: Link, joint: Joint) -> Vec3:
    """In the parent's axes, and the way in which the link moves as the coordinate grows."""
    return -joint.frame_B.x if link.reversed else joint.other_frame_B.x


@inlined
def _turn_hinge(link: Link, joint: Joint) -> None:
    axis_B, scalar, vector = _axis_B(link, joint), link.rest_scalar, link.rest_vector
    cosine, sine = cos_sin(0.5 * joint.coordinate.now.x)
    link.scalar = scalar * cosine - dot(axis_B, vector) * sine
    link.vector = vector * cosine + (axis_B * scalar + cross(axis_B, vector)) * sine


@inlined
def _note_length(link: Link) -> None:
    """Those that hang on it have quaternions of the same length, and so need not wait for a division."""
    link.gain = rotation_gain(link.body.quaternion_scalar.now.x, link.body.quaternion_vector.now)


@inlined
def _hang(link: Link) -> None:
    body, parent, joint = link.body, link.parent.body, link.joint
    coordinate, speed = joint.coordinate.now.x, joint.speed.now.x
    reach = parent.R @ (joint.arm_B if link.reversed else joint.other_arm_B)
    spin, sliding = parent.spin, zero()
    if has_coordinate(link):
        link.freedoms[0].axis = axis = parent.R @ _axis_B(link, joint)
        joint.way, joint.position, joint.velocity = -axis if link.reversed else axis, coordinate, speed
        joint.coordinate.rate = vec(speed, 0.0, 0.0)
        if joint.kind == HINGE:
            link.twirl, spin = cross(spin, axis) * speed, spin + axis * speed
        else:
            reach, sliding = reach + axis * coordinate, axis * speed
    if joint.kind == BALL:
        find_attitude(body)
        _note_length(link)
    else:
        scalar, vector = times_quaternion(parent, link.scalar, link.vector)
        body.quaternion_scalar.now, body.quaternion_vector.now, link.gain = scalar, vector, link.parent.gain
        body.R = scaled_rotation(scalar.x, vector, link.gain)
        body.spin, body.rates_B, body.momentum.now = spin, body.R.T @ spin, spin * body.inertia_B.x.x
    arm = body.R @ (joint.other_arm_B if link.reversed else joint.arm_B)
    sweep, own_sweep = cross(parent.spin, reach) + sliding, cross(body.spin, arm)
    body.position.now = parent.position.now + (reach - arm)
    body.velocity.now = parent.velocity.now + (sweep - own_sweep)
    link.arm, link.reach = arm, reach - link.parent.arm
    link.swing = cross(parent.spin, sweep + sliding) - cross(body.spin, own_sweep)
    carry_along(body)


@separate
def pose_links(engine: Engine) -> None:
    """`orient` every body, after placing those that hang."""
    for link in engine.tree.links:  # These do not wait for each other, so the processor can overlap them.
        if link.hangs and link.joint.kind == HINGE:
            _turn_hinge(link, link.joint)
    for link in engine.tree.links:
        if link.hangs:
            _hang(link)
        else:
            place(link.body)
            _note_length(link)


@separate
def move_links(engine: Engine, chosen: Mask, in_speed: bool) -> None:
    """Add what the last solve found to the coordinates, or to their speeds."""
    for link in engine.tree.links:
        if has_coordinate(link):
            track = link.joint.speed if in_speed else link.joint.coordinate
            track.now = vec(where(chosen, track.now.x + link.along, track.now.x), 0.0, 0.0)
    pose_links(engine)


@inlined
def carried_motion(link: Link) -> tuple[Vec3, Vec3]:
    """The motion that a link has if its joint does not move."""
    parent = link.parent
    return parent.shift + cross(parent.turn, link.reach), parent.turn


@compiled
def motion_along(link: Link, accelerating: bool) -> Lanes:
    if not has_coordinate(link):
        return lanes(0.0)
    shift, turn = carried_motion(link)
    if link.joint.kind == HINGE:
        return dot(link.freedoms[0].axis, link.turn - turn)
    return dot(link.freedoms[0].axis, link.shift - shift - (link.swing if accelerating else zero()))
