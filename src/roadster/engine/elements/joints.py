"""Joints: their geometry, and the forces along a coordinate that follow from the state alone.

A hinge's or slider's coordinate q, or the length of a rod, rope or spring, is pushed by

    effort - stiffness (q - rest) - damping dq/dt - (a slipping clutch's limit, against its slip)

Dry friction and a speed motor are both clutches: they hold a velocity with up to a limit, and slip beyond it.
What holds exactly (the joint itself, its stops, its gearing and its clutches) is in `constraints/joints.py`.
"""

from __future__ import annotations

from roadster.engine.codes import CLOSED, FAR, HYSTERESIS, RIGID_SHARPNESS
from roadster.engine.jit.compiler import compiled, inlined, separate
from roadster.engine.jit.lanes import (
    Lanes,
    Mask,
    Mat3,
    Vec3,
    clip,
    cross,
    dot,
    lanes,
    least,
    mask,
    most,
    sign,
    unit,
    vec,
    where,
)
from roadster.engine.jit.layout import Ref, Struct
from roadster.engine.ledger import DAMPING_WORK, FRICTION_WORK, add_work, term
from roadster.engine.model import Body, Command, Engine, Row, Signal, Track
from roadster.engine.rigid_body import push

KINDS = ("hinge", "slider", "cylinder", "universal", "ball", "weld", "rod", "rope", "spring")
HINGE, SLIDER, CYLINDER, UNIVERSAL, BALL, WELD, ROD, ROPE, SPRING = range(9)
EFFORT, SPEED, RELEASE = range(3)
MOTOR_WORK = term("motor")


class Clutch(Struct):
    present: bool
    row: Ref[Row]

    limit: Lanes
    speed: Lanes  # that it holds,
    speed_rate: Lanes
    slipping: Mask
    way: Lanes  # the sign of its slip
    preload: Lanes  # the slip against that, which was only drift, that it began with
    effort: Lanes
    guard: Signal


class Joint(Struct):
    owner: Ref[Body]
    other: Ref[Body]
    name: int
    kind: int
    arm_B: Vec3
    other_arm_B: Vec3
    frame_B: Mat3  # its axis, its second axis and a third, fixed in each body; they coincide in the stated pose
    other_frame_B: Mat3
    heft: Lanes  # a typical effort for a unit acceleration of its coordinate,
    length: Lanes  # and what turns that coordinate into metres
    stiffness: Lanes
    rest: Lanes
    damping: Lanes
    springs: bool  # it has an effort that follows from the state
    holds_point: bool
    point_row: Ref[Row]
    holds_turn: bool
    turn_row: Ref[Row]
    follows: bool
    gear_row: Ref[Row]
    leader: Ref[Joint]
    ratio: Lanes
    offset: Lanes
    stops: bool
    stop_row: Ref[Row]
    least: Lanes
    most: Lanes
    friction: Clutch
    motor: Clutch
    releases: bool  # it may be released. Its springs, stops and friction then go too.
    linked: bool  # a link hangs on it
    coordinate: Track  # in x: of a hinge, whose turns the pose alone cannot count, or of a linked slider
    speed: Track  # of either, if it is linked

    arm: Vec3
    span: Vec3  # from its point on the other body to that on its own,
    span_rate: Vec3
    way: Vec3  # the direction of its coordinate
    position: Lanes
    velocity: Lanes
    commanded: Lanes
    releasing: Mask
    released: Mask
    effort: Lanes  # all along its coordinate that is not solved for
    held_at: Lanes  # where friction stuck
    stopped: Mask  # it rests on a stop
    preload: Lanes  # how far it was past the stop when it left
    gap_guard: Signal
    lift_guard: Signal
    strain: Lanes  # the largest effort that its motor was ever asked for, as an acceleration
    jump_time: Lanes  # when its motor first changed its speed at once
    dependent: Lanes  # how many of its equations always follow from other joints'
    force: Vec3  # these are filled for samples only
    moment: Vec3
    motor_effort: Lanes
    tension: Lanes


@inlined
def clear(engine: Engine, joint: Joint) -> None:
    motor = joint.motor
    joint.commanded, motor.limit, motor.speed, motor.speed_rate = lanes(0.0), lanes(0.0), lanes(0.0), lanes(0.0)
    joint.releasing = mask(False)


@inlined
def obey(engine: Engine, joint: Joint, command: Command, value: Vec3) -> None:
    if command.action == EFFORT:
        joint.commanded += where(joint.released, 0.0, value.x)
    elif command.action == RELEASE:
        joint.releasing |= command.active
    else:
        joint.motor.speed += value.x
        joint.motor.speed_rate += command.rate
        joint.motor.limit += where(command.active & ~joint.released, command.detail.x, 0.0)


@compiled
def measure(joint: Joint) -> None:
    body, other = joint.owner, joint.other
    arm, other_arm = body.R @ joint.arm_B, other.R @ joint.other_arm_B
    span = body.position.now - other.position.now + (arm - other_arm)
    rate = body.velocity.now - other.velocity.now + cross(body.spin, arm) - cross(other.spin, other_arm)
    joint.arm, joint.span, joint.span_rate = arm, span, rate
    if joint.linked and joint.kind <= SLIDER:  # The rest came with the pose.
        return
    joint.way = way = unit(span) if joint.kind >= ROD else other.R @ joint.other_frame_B.x
    if joint.kind == HINGE:
        joint.position, joint.velocity = joint.coordinate.now.x, dot(way, body.spin - other.spin)
    else:
        joint.position, joint.velocity = dot(way, span), dot(way, rate - cross(other.spin, span))


@inlined
def arm_on_other(joint: Joint) -> Vec3:
    """To the joint's point on its own body, where the reaction acts too."""
    return joint.owner.position.now + joint.arm - joint.other.position.now


@inlined
def stop_gap(joint: Joint) -> tuple[Lanes, Lanes]:
    """The distance to the nearer stop, and the sign of the way that it pushes."""
    above, below = joint.position - joint.least, joint.most - joint.position
    return least(above, below), where(above < below, 1.0, -1.0)


@inlined
def is_held(clutch: Clutch) -> Mask:
    return ~clutch.slipping & (clutch.limit > 0.0) & clutch.present


@inlined
def slip_of(joint: Joint, clutch: Clutch) -> Lanes:
    return joint.velocity - clutch.speed


@inlined
def crawl(engine: Engine, joint: Joint) -> Lanes:
    """A held coordinate's slip under this is integration error."""
    return clip(30.0 * engine.tolerance, 1e-9, 1e-3) * (1.0 / joint.length + 0.1 * abs(joint.velocity))


@compiled
def _slip(engine: Engine, joint: Joint, clutch: Clutch) -> Lanes:
    slipping = clutch.slipping & (clutch.limit > 0.0)
    clutch.effort = where(slipping, -clutch.way * clutch.limit, 0.0)
    margin = (slip_of(joint, clutch) * clutch.way + clutch.preload) * joint.length * engine.sharpness
    clutch.guard.value = where(slipping, margin + HYSTERESIS, FAR)
    return clutch.effort


@inlined
def _apply_effort(engine: Engine, joint: Joint) -> None:
    body, other, drive, velocity = joint.owner, joint.other, joint.commanded, joint.velocity
    effort = -joint.stiffness * (joint.position - joint.rest) - joint.damping * velocity
    add_work(engine, DAMPING_WORK, -joint.damping * velocity * velocity)
    if joint.friction.present:
        effort += _slip(engine, joint, joint.friction)
        add_work(engine, FRICTION_WORK, joint.friction.effort * velocity)
    if joint.motor.present:
        drive += _slip(engine, joint, joint.motor)
    add_work(engine, MOTOR_WORK, drive * velocity)
    joint.effort = effort + drive
    load = joint.way * joint.effort
    if joint.kind == HINGE:
        body.moment += load
        other.moment -= load
    else:
        push(body, load, joint.arm)
        push(other, -load, arm_on_other(joint))


@separate
def load(engine: Engine, joint: Joint, time: Lanes, watching: bool) -> None:
    if joint.kind == SLIDER or not joint.linked:
        measure(joint)
    if joint.kind == HINGE and not joint.linked:
        joint.coordinate.rate = vec(joint.velocity, 0.0, 0.0)
    if joint.springs:
        _apply_effort(engine, joint)
    if joint.stops and watching:
        margin = (stop_gap(joint)[0] + joint.preload) * RIGID_SHARPNESS + HYSTERESIS
        joint.gap_guard.value, joint.lift_guard.value = where(joint.stopped, FAR, margin), lanes(FAR)


@inlined
def stored(engine: Engine, joint: Joint) -> Lanes:
    stretch = joint.position - joint.rest  # Without a spring, it may be left over from a trial state that overflowed.
    return where(joint.stiffness > 0.0, 0.5 * joint.stiffness * stretch * stretch, 0.0)


@compiled
def _switch_clutch(engine: Engine, joint: Joint, clutch: Clutch) -> Mask:
    slip, bounded = slip_of(joint, clutch), clutch.limit < 0.5 * FAR
    held, fast = engine.busy & is_held(clutch), abs(slip) > crawl(engine, joint)
    fired = engine.busy & (clutch.guard.value < 0.0)
    loosened = held & bounded & (fast | fired)
    # A jump in speed, or an impact, can reverse a slip without its passing through rest.
    reversed_ = fired & clutch.slipping & (fast | (clutch.guard.value < -4.0))
    caught = engine.busy & clutch.slipping & ((fired & ~reversed_) | ~bounded | (clutch.limit == 0.0))
    clutch.way = where(loosened | reversed_, sign(where(fast | reversed_, slip, clutch.row.motion.x)), clutch.way)
    clutch.preload = where(loosened | reversed_, most(-slip * clutch.way, 0.0), clutch.preload)
    clutch.slipping = (clutch.slipping | loosened) & ~caught
    return loosened | reversed_ | caught


@separate
def switch(engine: Engine, joint: Joint) -> Mask:
    changed = mask(False)
    if joint.friction.present:
        changed = _switch_clutch(engine, joint, joint.friction)
        joint.held_at = where(changed | engine.fresh, joint.position, joint.held_at)
    if joint.motor.present:
        changed |= _switch_clutch(engine, joint, joint.motor)
    if joint.stops:
        lifted = engine.busy & joint.stopped & (joint.lift_guard.value < 0.0)
        joint.stopped &= ~lifted
        # It leaves at no speed, so it needs a little room before rounding could count as its next impact.
        joint.preload = where(lifted, most(-stop_gap(joint)[0], 0.0) + CLOSED, joint.preload)
        changed |= lifted
    return changed
