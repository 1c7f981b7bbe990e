"""A contact between two features."""

from __future__ import annotations

from typing import TYPE_CHECKING

from roadster.engine.jit.layout import Ref, Struct
from roadster.engine.model.signals import Signal, Track
from roadster.engine.model.solids import Feature

if TYPE_CHECKING:
    from roadster.engine.jit.lanes import Lanes, Mask, Vec3
    from roadster.engine.model.body import Body
    from roadster.engine.model.constraints import Row
    from roadster.engine.model.parts import Contact
    from roadster.engine.model.shapes import Surface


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
    of_parts: bool  # the other side is a body's contact or hull, and no surface
    other_is_hull: bool
    resists: bool  # rolling or spinning
    own: Feature  # of a pair of solids
    far: Feature
    twins: Lanes  # how many pairs share its spring
    share: Lanes  # its inverse
    ground_friction: Lanes  # its surface's, or that of a patch set into that
    ground_restitution: Lanes
    rolls: bool
    both_move: bool
    on_road: bool  # a point against a surface that has siblings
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
    shadowed: Mask  # another surface of its road counts instead
    road: Lanes  # while it touches, a number that it shares with its rivals
    face: Vec3  # the solid's face that it is held to, in the solid's axes, or zero
    preload: Lanes  # depth that it already had when it engaged; if rigid, when it lifted
    relief: Lanes  # the same for a pair of solids, which adds it to its gap
    pin: Vec3  # the spoke to a flat rim's point, in its solid's axes, or zero
    gap: Lanes
    inside: Lanes  # distance to the edge of the region where `gap` holds
    rival_gap: Lanes
    normal: Vec3
    arm: Vec3
    velocity: Vec3  # of the body's point relative to the other's
    load: Lanes
    force: Vec3
    energy: Lanes
    simplex: Vec3  # with which the search for its clearance ended,
    first_simplex: Vec3  # and that when signals were last read, from which the next starts
    stretch: Track  # of the tangential spring
    gap_guard: Signal
    grip_guard: Signal
    brake_guard: Signal  # of a rigid contact: its breaking loose
    flat_guard: Signal
    gauge: Signal
    twist: Ref[Row]  # of its resistance
    row: Ref[Row]  # the rest serves rigid contacts
    warm: Vec3  # the force when signals were last read, from which the next solve starts
