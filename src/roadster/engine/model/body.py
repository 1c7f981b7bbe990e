"""A rigid body. Its position, its velocity and every arm are those of its datum.

That is its centre of mass at the start, and stays fixed in it. Only tanks move the centre of mass away from there.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from roadster.engine.jit.layout import Ref, Struct, Table
from roadster.engine.model.signals import Extreme, Peak, Track

if TYPE_CHECKING:
    from roadster.engine.elements.thrusters import Thruster
    from roadster.engine.jit.lanes import Lanes, Mask, Mat3, Vec3
    from roadster.engine.model.constraints import Node
    from roadster.engine.model.parts import Contact, Controller
    from roadster.engine.model.shapes import Hull, Surface
    from roadster.engine.model.solids import Solid
    from roadster.engine.model.tanks import Tankage
    from roadster.engine.model.timing import Trigger


class Body(Struct):
    index: int  # -1 for the world
    first_feature: int  # numbers its contacts, or its hull's vertices or edges, among all bodies'
    mass: Lanes
    inertia_B: Mat3
    inverse_mass: Vec3  # by world axis: zero along a locked one
    inverse_inertia_B: Mat3  # zero about locked axes
    free_turns: Vec3  # one for each world axis that it may turn about
    reach: Lanes  # from the centre of mass to its furthest contact, hull point or solid
    round_B: Vec3  # an axis through its datum that all of those are round about, or zero
    carries_obstacle: bool
    crushable: Lanes  # the most that it can lose
    shift: Ref[Node]  # its unknowns, in a scenario with constraints
    turn: Ref[Node]
    bulk_middle_B: Vec3  # an ellipsoid that it is taken to fill, for warnings only
    bulk_half_B: Vec3
    bulk_reach: Lanes
    jointed: bool  # a joint other than a rope or spring makes it one of an assembly,
    root: Ref[Body]
    next_joined: Ref[Body]  # which is a ring of these
    anchored: bool  # it is joined to the world
    adjoining: Table[int]  # the bodies that it does not touch, because they share a joint or are told not to
    held: bool  # only the solve accelerates it, and `inertia_B` is a stand-in that scales its `momentum`
    posed: bool  # its whole state follows from the coordinates of the joints that it hangs on
    hollow: bool  # it is not held, and lacks inertia about the axes that `idle_B` keeps
    idle_B: Mat3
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
    hulls: Table[Hull]  # these three hold one item or none
    tankage: Table[Tankage]
    controllers: Table[Controller]
    surfaces: Table[Surface]
    solids: Table[Solid]
    triggers: Table[Trigger]
    peak_force: Peak  # specific force
    peak_load: Peak
    peak_depth: Peak
    peak_tilt: Peak  # as its `lean`
    clearance: Extreme
    angles: Vec3  # unwrapped roll, pitch and yaw at the start of the step

    R: Mat3
    rates_B: Vec3
    spin: Vec3
    offset_B: Vec3  # from the datum to the centre of mass
    offset: Vec3
    force: Vec3  # all but gravity
    moment: Vec3
    allowance: Lanes  # how far its points may move in this step without meeting an unwatched solid
    pace: Lanes  # their top speed in an attempt that overran that
    stir: Lanes  # the same two as seen from the root of its assembly
    stir_pace: Lanes
    sweep_low: float  # its extent along the sweep axis, over all lanes
    sweep_high: float
    group: Lanes  # the same for those of an assembly that no released joint has parted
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
    missed_time: Lanes  # when a support first met an edge that it could not ride over, and whose
    missed_surface: Lanes
    travel: Lanes  # the most that its bulk moves in the step just taken
    trespass_time: Lanes  # when it first went into a surface, and which
    trespass_surface: Lanes
    overlap_time: Lanes  # and into a later body
    overlap_body: Lanes
    impact_speed: Lanes  # the fastest approach at a touch, and when
    impact_time: Lanes
    scraping: Mask
    scrapes: Lanes
    final_rate: Lanes
    sampled_angles: Vec3  # these are filled for samples only
    bearing: Vec3  # from `angles`: the cosine and sine of the yaw, and the cosine of the pitch
    acceleration_B: Vec3  # angular
    contact_force: Vec3
    hull_load: Lanes
    obstacle_distance: Lanes

    embedded = True
    scratch = (
        *("inertia_B", "inverse_inertia_B", "idle_B", "free_turns", "bulk_middle_B", "bulk_half_B", "round_B"),
        *("R", "rates_B", "spin", "force", "moment", "sampled_angles", "acceleration_B", "contact_force"),
        *("touchdown_position", "touchdown_R", "touchdown_normal", "allowance", "pace", "stir", "stir_pace"),
    )
