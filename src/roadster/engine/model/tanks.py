"""The propellant that a body carries."""

from __future__ import annotations

from typing import TYPE_CHECKING

from roadster.engine.jit.layout import Ref, Struct, Table
from roadster.engine.model.signals import Signal, Track

if TYPE_CHECKING:
    from roadster.engine.jit.lanes import Lanes, Mask, Mat3, Vec3
    from roadster.engine.model.body import Body


class Propellant(Struct):
    """What a tank holds at the start."""

    mass: Lanes
    arm_B: Vec3
    gyration_B: Vec3  # a kilogram's moments of inertia about the tank's own centre


class Tank(Struct):
    name: int
    full: Propellant
    nominal: Propellant  # what a controller believes
    burnt: Track  # in x

    left: Lanes
    flow: Lanes
    force: Vec3  # that the flow exerts on a turning body
    empty: Mask
    guard: Signal

    embedded = True


class Tankage(Struct):
    """A body's tanks, and what follows from their contents."""

    owner: Ref[Body]
    tanks: Table[Tank]
    full_mass: Lanes
    full_inertia_B: Mat3
    mobile: Vec3  # one for each world axis that the body may move along
    planar: bool
    solved: bool  # the body has nodes in the constraint solver

    datum_inertia_B: Mat3
    relief_B: Mat3  # these two are its `Chassis`'s, if it has spinning wheels
    reaction: Vec3
    central_inertia_B: Mat3
    position: Vec3  # of the centre of mass,
    velocity: Vec3  # and of the point of the body that is there
    acceleration: Vec3

    embedded = True
