"""The records that the engine runs on. SI units; vectors are in world axes unless their name ends in `_B`.

In each record the packer fills the fields above the blank line. The engine fills those below it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from roadster.engine.layout import Ref, Struct, Table, inline

if TYPE_CHECKING:
    from roadster.engine.lanes import Lanes, Mask, Mat3, Vec3


class Track(Struct):
    """Three of the integrated numbers."""

    start: Vec3  # at the start of the step
    unit: Lanes  # the size below which its error is measured absolutely
    relative: float  # how much of its own size adds to that

    now: Vec3  # where forces are being evaluated
    rate: Vec3  # the derivative there
    end: Vec3
    slopes: Table[Vec3] = inline(16)  # Runge-Kutta stages
    dense: Table[Vec3] = inline(7)  # interpolation coefficients


class Extreme(Struct):
    """The least value that a gauge has shown, and when."""

    value: Lanes
    time: Lanes


class Signal(Struct):
    """A function of the state that is followed through each step.

    A guard switches something when it falls below zero, and is scaled so that -1 is as late as that may be found.
    A gauge feeds an `Extreme`; a peak is followed as its negative.
    """

    extreme: Ref[Extreme]
    slack: float  # a gauge's dip is not pursued when it is less than this part of its level,
    floor: float  # or of this

    value: Lanes
    low: Lanes  # value and rate at the start of the interval being searched,
    low_rate: Lanes
    high: Lanes  # at its end,
    high_rate: Lanes
    far: Lanes  # and at the end of what remains of the step
    far_rate: Lanes


class Peak(Struct):
    gauge: Signal
    extreme: Extreme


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


class Edge(Struct):
    first: int
    second: int


class Face(Struct):
    normal_B: Vec3
    vertex: int  # one that lies in it


class Hull(Struct):
    """A convex polyhedron: a hard core inside a skin that acts as a bump stop."""

    vertices_B: Table[Vec3]
    core_B: Table[Vec3]
    edges: Table[Edge]
    faces: Table[Face]
    skin: Lanes
    stiffness: Lanes
    damping: Lanes
    friction: Lanes
    obstacles_only: bool
    fragile: bool


class Body(Struct):
    index: int  # -1 for the world
    first_feature: int  # numbers its contacts, or its hull's vertices or edges, among all bodies'
    mass: Lanes
    inertia_B: Mat3
    inverse_mass: Vec3  # by world axis: zero along a locked one
    inverse_inertia_B: Mat3  # zero about locked axes
    free_turns: Vec3  # one for each world axis that it may turn about
    reach: Lanes  # from the centre of mass to its furthest contact, hull point or solid
    carries_obstacle: bool
    position: Track
    velocity: Track
    momentum: Track  # angular, about the centre of mass
    quaternion_vector: Track
    quaternion_scalar: Track  # in x
    thrust_impulse: Track  # in x
    turns: Track
    angular_impulse: Track
    contacts: Table[Contact]
    thrusters: Table[Thruster]
    fans: Table[Fan]
    hulls: Table[Hull]  # these three hold one item or none
    aeros: Table[Aero]
    controllers: Table[Controller]
    customs: Table[Custom]
    surfaces: Table[Surface]
    triggers: Table[Trigger]
    peak_force: Peak  # specific force
    peak_load: Peak
    peak_depth: Peak
    clearance: Extreme
    angles: Vec3  # unwrapped roll, pitch and yaw at the start of the step

    R: Mat3
    rates_B: Vec3
    spin: Vec3
    force: Vec3  # all but gravity
    moment: Vec3
    applied: Vec3
    custom_force: Vec3
    mobility: Mat3  # inverse inertia in world axes
    kick: Vec3  # response to the rigid contacts' forces or impulses
    twist: Vec3
    last_kick: Vec3
    last_twist: Vec3
    crowd: Lanes  # rigid contacts being solved on it
    stress: Lanes  # the largest squared response to any one of them
    allowance: Lanes  # how far its points may move in this step without meeting an unwatched solid
    pace: Lanes  # their top speed in an attempt that overran that
    sweep_low: float  # its extent along the sweep axis, over all lanes
    sweep_high: float
    supported: Mask
    airborne: Mask
    takeoff_time: Lanes
    flight_time: Lanes  # the longest flight that has ended, and the state at its end
    touchdown_time: Lanes
    touchdown_position: Vec3
    touchdown_R: Mat3
    touchdown_normal: Vec3
    touchdown_speed: Lanes
    touchdown_rate: Lanes
    crashed: Mask
    crash_time: Lanes
    crash_speed: Lanes
    scraping: Mask
    scrapes: Lanes
    final_rate: Lanes
    sampled_angles: Vec3  # these are filled for samples only
    acceleration_B: Vec3  # angular
    contact_force: Vec3
    hull_load: Lanes
    obstacle_distance: Lanes


class Surface(Struct):
    """A plane faces along its z axis. A box or arc is a solid whose running face does."""

    owner: Ref[Body]
    index: int
    name: int
    shape: int
    moves: bool
    obstacle: bool
    road: int  # shared by joined surfaces; zero for one that stands alone
    friction: Lanes
    restitution: Lanes
    origin_B: Vec3  # a plane's point, a box's centre, an arc's axis
    axes_B: Mat3
    half: Vec3  # half a box's size; an arc's length, half width and half thickness
    radius: Lanes
    lip: Vec3  # direction from an arc's axis to its lip, in its own axes
    corners: Table[Vec3]  # in its own axes
    edges: Table[Edge]

    origin: Vec3
    axes: Mat3


class Pair(Struct):
    """Two features that are, or may soon be, in contact. Pairs come and go as bodies move."""

    key: int
    pairing: int
    law: int
    body: Ref[Body]
    other: Ref[Body]
    contact: Ref[Contact]
    partner: Ref[Contact]
    surface: Ref[Surface]
    own_feature: int
    other_feature: int
    other_name: int
    of_hull: bool
    of_spheres: bool
    rolls: bool
    both_move: bool
    on_road: bool  # a support on a joined surface
    first_rival: int  # the places in `pairs` of its contact's other surfaces
    last_rival: int
    face_only: bool  # it engages only through the running face
    stiffness: Lanes
    damping: Lanes
    grip_damping: Lanes
    grip_fluidity: Lanes  # its inverse
    sharpness: Lanes  # turns a force into a guard
    friction: Lanes
    restitution: Lanes
    near: Mask
    wanted: Mask
    touching: Mask
    was_touching: Mask
    pushing: Mask
    slipping: Mask
    skidding: Mask  # past the brake's force
    spent: Mask  # inside a surface that it did not enter through the face
    shadowed: Mask  # a joined surface is deeper
    face: Vec3  # the solid's face that it is held to, in the solid's axes, or zero
    preload: Lanes  # depth that it already had when it engaged; if rigid, when it lifted
    gap: Lanes
    inside: Lanes  # distance to the edge of the region where `gap` holds
    rival_gap: Lanes
    normal: Vec3
    arm: Vec3
    velocity: Vec3  # of the body's point relative to the other's
    load: Lanes
    force: Vec3
    energy: Lanes
    stretch: Track  # of the tangential spring
    gap_guard: Signal
    grip_guard: Signal
    brake_guard: Signal  # of a rigid contact: its breaking loose
    gauge: Signal
    solving: Mask  # the rest serves rigid contacts
    striking: Mask
    bias: Vec3
    slip_bias: Vec3  # kept apart, because it can be large enough to drown the normal part
    least_load: Lanes
    normal_step: Lanes
    tangent_step: Lanes
    grip_limit: Lanes  # friction available whatever the load
    grip_ratio: Lanes
    drive: Lanes
    brake: Lanes
    change: Vec3
    trend: Vec3
    warm: Vec3  # the force at the start of the step
    held_load: Lanes
    warmed: Mask
    rebound: Lanes
    impulse: Vec3
    impact_speed: Lanes
    impact_energy: Lanes
    last_impact: Lanes


class Command(Struct):
    """One action on one part."""

    index: int
    action: int
    in_body_frame: bool
    owner: Ref[Body]
    trigger: Ref[Trigger]
    thruster: Ref[Thruster]
    contact: Ref[Contact]
    fan: Ref[Fan]
    wing: Ref[Wing]
    value: Vec3  # a number is its x
    arm_B: Vec3
    start: Lanes
    end: Lanes
    edge: Lanes
    waves: bool
    frequency: Lanes  # angular
    phase: Lanes
    times: Table[float]  # a curve, or empty
    levels: Table[float]

    live: bool
    began: Lanes
    ramp: Lanes  # between two breakpoints the smoothstep's argument is ramp + ramp_rate * (t - ramp_time)
    ramp_rate: Lanes
    ramp_time: Lanes
    level: Lanes  # and the curve is level + level_rate * (t - level_time)
    level_rate: Lanes
    level_time: Lanes


class Trigger(Struct):
    """A moment that commands count their times from: the run's start, or an event."""

    kind: int
    part: int  # -1 for any
    time: Lanes  # infinite until it happens
    commands: Table[Command]
    order: Table[Lanes]  # the commands' indices by start

    cursor: Lanes


class Event(Struct):
    kind: int
    body: int
    part: int
    other: int
    numbers: Table[float] = inline(10)  # t, speed, impulse, energy, point, normal


class Method(Struct):
    kind: int
    stages: int  # before the one at the step's end
    all_stages: int  # with that one and those that only interpolation needs
    weights: Table[float]  # 16 to a stage
    nodes: Table[float]
    error_weights: Table[float]  # two rows of 16
    dense_weights: Table[float]  # 16 to a row
    step: float  # of the fixed-step methods


class Engine(Struct):
    method: Method
    duration: Lanes
    tolerance: Lanes
    max_step: Lanes
    sharpness: Lanes  # one over the distance within which a switch is located
    gauge_slack: float
    gravity: Lanes
    air_density: Lanes
    standard_air: bool
    steady_wind: Vec3
    seed: Lanes
    ghost: bool  # obstacles are measured but not struck
    culls: bool
    has_roads: bool
    has_hulls: bool
    has_extras: bool  # fans, aerodynamics or users' forces
    has_feedback: bool
    step_limit: float
    world: Body
    no_surface: Surface  # stands in for one in a pair of spheres
    bodies: Table[Body]
    surfaces: Table[Surface]  # the world's come first
    triggers: Table[Trigger]
    contacts: Table[Ref[Contact]]
    sweep_order: Table[Ref[Body]]
    boundless: Table[Ref[Surface]]
    work_pushes: Track  # thrust, applied, drive
    work_contacts: Track  # friction, damping, suction
    work_others: Track  # aerodynamic, users', spare
    peak_kinetic: Peak
    tracks: Table[Ref[Track]]
    states: Table[Ref[Track]]  # the tail of `tracks`: those that forces depend on
    sampled_tracks: Table[Ref[Track]]  # all that plain samples need
    guards: Table[Ref[Signal]]
    gauges: Table[Ref[Signal]]
    own_states: int  # how many of each list are not the pairs'
    own_guards: int
    own_gauges: int
    pairs: Table[Ref[Pair]]  # by key; past its end lie the spare ones
    pool: Table[Pair]
    rigid_pairs: Table[Ref[Pair]]
    solving: Table[Ref[Pair]]
    live: Table[Ref[Command]]  # by index
    block: Table[float]  # all of this memory
    reset_words: Table[int]  # what a new run sets, the same for all runs
    reset_values: Table[float]
    varied_words: Table[int]  # and what differs by run
    varied_values: Table[float]
    runs: int
    outcome_words: Table[int]  # what is copied out when a run ends
    outcomes: Table[float]
    mirrored: bool  # one run fills every lane, and is recorded
    sample_times: Table[float]
    sample_words: Table[int]
    samples: Table[float]  # a row for each word, padded by LANES
    detailed: bool  # samples need forces as well as the state
    events: Table[Event]

    pool_used: int
    planes_watched: bool
    event_count: int
    sample_count: int
    sampling: bool
    next_run: int
    waited: int  # steps for which a lane has stood free
    finished_runs: int
    halt: int  # a status that stops every lane
    resting: bool  # some rigid contact is closed
    interpolating: bool  # the step's interpolant is ready
    thrusting: bool
    triggered: bool  # an event has changed the commands' timing
    run: Lanes
    running: Mask
    fresh: Mask  # the run has only just been loaded
    stale: Mask  # the state or the modes changed since the last evaluation
    busy: Mask  # lanes whose evaluation will be used
    status: Lanes
    culprit: Vec3  # names of the two parts, and the depth, of a start inside a surface
    culprit_body: Lanes
    time: Lanes
    step: Lanes
    proposal: Lanes
    cap: Lanes  # limits on the step: from the state,
    stride: Lanes  # and from the choice of pairs
    next_break: Lanes
    next_tick: Lanes
    rejected: Mask
    steps: Lanes
    attempts: Lanes
    checkpoint: Lanes  # the time when its pace was last judged
    stalls: Lanes  # events in a row that took no time
    wind: Vec3
    kinetic: Lanes
    potential: Lanes
    spring: Lanes
    first_energy: Vec3  # those three at the start
    last_energy: Vec3  # and at the last restart
    work_impact: Lanes
    work_edge: Lanes
    probe_time: Lanes  # for evaluations asked for from outside
