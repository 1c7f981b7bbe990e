"""The parts of a body."""

from __future__ import annotations

from typing import TYPE_CHECKING

from roadster.engine.jit.layout import Ref, Struct, Table, inline
from roadster.engine.model.signals import Peak, Signal

if TYPE_CHECKING:
    from roadster.engine.jit.lanes import Lanes, Mask, Mat3, Vec3
    from roadster.engine.model.body import Body
    from roadster.engine.model.timing import Trigger


class Contact(Struct):
    owner: Ref[Body]
    index: int
    name: int
    rigid: bool
    wheel: bool
    round: bool  # its radius is positive in some run
    arm_B: Vec3  # from the centre of mass
    radius: Lanes
    stiffness: Lanes
    damping: Lanes
    restitution: Lanes
    friction: Lanes  # infinite where it states none

    drive: Lanes
    brake: Lanes
    braking: Mask
    gap: Lanes  # these are filled for samples only
    load: Lanes
    force: Vec3
    traction: Vec3
    rolling: Lanes


class Thruster(Struct):
    name: int
    arm_B: Vec3
    limit: Lanes
    sharpness: Lanes  # turns a force into its guard
    gain: Lanes
    nominal_arm_B: Vec3  # what a controller believes
    nominal_limit: Lanes

    scheduled_B: Vec3
    feedback_from_B: Vec3  # the lag runs from here
    feedback_to_B: Vec3  # toward the controller's last order
    share: Lanes  # of the controller's demand
    steering_B: Vec3
    lifting_B: Vec3
    commanded: Lanes
    force_B: Vec3
    saturated: Mask
    guard: Signal


class Fan(Struct):
    name: int
    arm_B: Vec3
    max_gap: Lanes
    facing_cosine: Lanes

    commanded: Lanes
    nearest: Lanes  # index of the surface within reach of the skirt, or -1
    candidate: Lanes  # what `nearest` should be now
    sealed: Mask
    normal: Vec3
    force: Vec3
    gap: Lanes  # filled for samples only
    reach_guard: Signal
    facing_guard: Signal


class Wing(Struct):
    arm_B: Vec3
    normal_B: Vec3
    area: Lanes
    incidence: Lanes
    lift_slope: Lanes
    stall: Lanes
    zero_lift_drag: Lanes
    induced_drag: Lanes
    control_effect: Lanes
    max_deflection: Lanes
    angles: Table[float]  # a polar, or empty
    lifts: Table[float]
    drags: Table[float]
    polar_margin: Peak  # negative beyond the table
    deflection_margin: Peak  # negative at the stop

    commanded: Lanes
    deflection: Lanes
    angle_of_attack: Lanes
    force: Vec3


class Aero(Struct):
    linear_drag: Lanes
    drag_area_B: Vec3
    rate_damping_B: Vec3
    wings: Table[Wing]

    air_velocity_B: Vec3  # of the body through the air
    force: Vec3


class Custom(Struct):
    """A user's function, called with time, position, velocity, quaternion, rates and R; it appends force and moment."""

    address: int
    in_body_frame: bool

    exchange: Table[float] = inline(32)
    failed: bool


class Controller(Struct):
    trigger: Ref[Trigger]
    start: Lanes
    end: Lanes
    period: Lanes
    lag: Lanes
    expected_lag: Lanes
    mass: Lanes
    inertia_B: Mat3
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
