"""The parts of a body that the whole engine knows. Each element declares its own."""

from __future__ import annotations

from typing import TYPE_CHECKING

from roadster.engine.jit.layout import Ref, Struct

if TYPE_CHECKING:
    from roadster.engine.jit.lanes import Lanes, Mask, Mat3, Vec3
    from roadster.engine.model.body import Body
    from roadster.engine.model.solids import Solid
    from roadster.engine.model.timing import Trigger
    from roadster.engine.model.wheel import Wheel


class Contact(Struct):
    owner: Ref[Body]
    index: int
    name: int
    rigid: bool
    wheel: bool
    steers: bool
    treads: bool  # it spins or has a tyre
    hub: Ref[Wheel]  # if it does either
    round: bool  # its radius is positive in some run
    shaped: bool  # it is no plain point or ball
    solid: Ref[Solid]
    resists: bool
    rolling_arm: Lanes  # its resisting torques for a unit of load
    spinning: Lanes
    arm_B: Vec3  # from the centre of mass
    radius: Lanes
    stiffness: Lanes
    damping: Lanes
    restitution: Lanes
    drag: Lanes  # a wheel's rolling resistance: a brake of this times its load
    friction: Lanes  # infinite where it states none

    drive: Lanes
    brake: Lanes
    braking: Mask
    gap: Lanes  # these are filled for samples only
    load: Lanes
    force: Vec3
    traction: Vec3
    rolling: Lanes

    embedded = True


class Controller(Struct):
    trigger: Ref[Trigger]
    start: Lanes
    end: Lanes
    period: Lanes
    lag: Lanes
    expected_lag: Lanes
    full_mass: Lanes
    full_inertia_B: Mat3
    gravity: Lanes
    goal: Mat3  # attitude to end at
    bandwidth: Lanes
    damping_ratio: Lanes
    turn_axis_B: Vec3
    turn_angle: Lanes
    turn_start: Lanes  # infinite without a turn
    turn_duration: Lanes
    descends: bool
    touchdown_speed: Lanes
    touchdown_height: Lanes
    deceleration: Lanes
    descent_gain: Lanes
    steers: bool
    target: Vec3
    noisy: bool
    position_noise: Lanes
    velocity_noise: Lanes
    attitude_noise: Lanes
    rate_noise: Lanes

    mass: Lanes  # as it believes them to be now
    inertia_B: Mat3
    ticks: Lanes
    last_tick: Lanes
    turning: Mask
    turn_left: Lanes  # angle to go, and rate, when the turn began
    turn_rate: Lanes
    turn_began: Lanes
    burning: Mask
    landed: Mask
    stopped: Mask
    cut: Mask  # by a crash, without the lag
    lift: Lanes  # upward acceleration that it believes the thrusters give
