"""Wheels that steer, spin or carry a tyre."""

from __future__ import annotations

from typing import TYPE_CHECKING

from roadster.engine.jit.layout import Ref, Struct, Table
from roadster.engine.magic_names import COEFFICIENTS
from roadster.engine.model.signals import Peak, Signal, Track

if TYPE_CHECKING:
    from roadster.engine.jit.lanes import Lanes, Mask, Mat3, Vec3
    from roadster.engine.model.body import Body
    from roadster.engine.model.parts import Contact


class Magic(Struct, more=dict.fromkeys(COEFFICIENTS, "Lanes")):
    """A Magic Formula tyre, by the names of its file."""

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Lanes: ...

    mirror: Lanes  # -1 on the other side of the vehicle from that of its file
    least_camber: Lanes  # as sines
    most_camber: Lanes
    combined: Lanes  # 0 where slip in one direction leaves the other's force alone


class Wheel(Struct):
    contact: Ref[Contact]
    spins: bool
    trails: bool  # it is steered, and its axle cannot jump
    brush: bool
    magic: Table[Magic]  # one or none
    inertia: Lanes
    spin_stated: bool
    first_spin: Lanes
    cornering_stiffness: Lanes
    slip_stiffness: Lanes
    carcass_stiffness: Lanes
    carcass_damping: Lanes
    state: Track  # x: its rim's speed about the axle, relative to the world; y: the angle to which the axle is steered

    begun: Mask
    steer: Lanes  # as commanded
    steer_rate: Lanes  # as far as it is known
    heading: Vec3
    axle_B: Vec3  # to the left, so that rolling forward is right-handed about it
    axle_aim_B: Vec3  # where the command puts it, which is what the road feels
    spin: Lanes  # relative to the body
    load: Lanes
    torque: Lanes  # about the axle; of a locked wheel, all but its brake's
    held_torque: Lanes  # what a locked wheel's brake must hold
    braking: Mask
    locked: Mask
    freedom: Lanes  # zero while it is locked, for its column
    way: Lanes  # the sign of the spin that the brake opposes
    guard: Signal
    strain: Peak  # its load or camber, over the most that its file covers
    slip_ratio: Lanes  # these are filled for samples only
    slip_angle: Lanes

    embedded = True
    scratch = ("magic",)


class Chassis(Struct):
    """A body, as its wheels see it."""

    owner: Ref[Body]
    wheels: Table[Wheel]
    spins: bool  # some wheel does
    locked_inertia_B: Mat3  # as it is stated, with its wheels locked straight

    reviewed: Mask  # its commands have been read again since its wheels began, as they may read the spins
    relief_B: Mat3  # the inertia that turns with it now, less that
    reaction: Vec3  # the moment that changes its wheels' momentum
    momentum_B: Vec3  # what its wheels add to those of the body with its stated inertia
    energy: Lanes
