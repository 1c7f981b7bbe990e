"""The bodies as a tree of links, and what its direct solve works with. Vectors of a link are about its pivot."""

from __future__ import annotations

from typing import TYPE_CHECKING

from roadster.engine.jit.layout import Ref, Struct, Table

if TYPE_CHECKING:
    from roadster.engine.elements.joints import Joint
    from roadster.engine.jit.lanes import Lanes, Mask, Mat3, Vec3
    from roadster.engine.model.body import Body
    from roadster.engine.model.constraints import Row
    from roadster.engine.model.signals import Track

MOST_EQUATIONS = 36
"""In one run's direct solve, whose cost grows as their square. The general solve's is linear."""


class Freedom(Struct):
    """One way in which a link can move while its parent is still."""

    turns: bool  # about its axis; otherwise it slides along it
    axis: Vec3  # a hinge's or slider's follows the pose

    place: int  # among those of the present solve
    ease: Lanes  # its motion for a unit effort,
    scale: Lanes  # and the square root of that
    force: Vec3  # the load that such an effort takes up,
    moment: Vec3
    value: Lanes  # and its motion if its parent had none


class Link(Struct):
    """A body, and the joint by which it hangs. The pivot is that joint's point on it, or a root's own datum."""

    body: Ref[Body]
    hangs: bool  # on a joint. If not it is a root, and moves freely.
    joint: Ref[Joint]
    reversed: bool  # it is the joint's `other`
    parent: Ref[Link]  # which may be the world's
    carries: bool  # some link hangs on it
    youngest: bool  # of those that hang on its parent, it comes last
    rest_scalar: Lanes  # the quaternion of its attitude in its parent's axes, where the joint's coordinate is zero
    rest_vector: Vec3
    freedoms: Table[Freedom]

    scalar: Lanes  # the same quaternion now
    vector: Vec3
    gain: Lanes  # two over the squared length of its body's
    arm: Vec3  # from its datum to its pivot
    reach: Vec3  # from its parent's pivot to its own
    swing: Vec3  # the acceleration across its joint that speeds alone cause,
    twirl: Vec3  # and the angular one
    used: Mask
    mass: Mat3  # the inertia that the links on it add: force for an acceleration,
    coupling: Mat3  # moment for an acceleration,
    inertia: Mat3  # and moment for an angular one
    force: Vec3  # and the loads that they add
    moment: Vec3
    shift: Vec3  # the motion that a solve finds,
    turn: Vec3
    along: Lanes  # and that of its hinge or slider


class Equation(Struct):
    """One direction in which a row holds, in a direct solve."""

    row: Ref[Row]
    direction: Vec3  # in the row's axes; zero in the lanes that do not have it
    first_share: int
    inverse: Lanes  # of its pivot
    force: Lanes


class Tree(Struct):
    links: Table[Link]  # one for each body, parents first; or none, if every body is integrated for itself
    ground: Link
    rows: Table[Ref[Row]]  # those of the joints that links hang on, which only a general solve needs
    posed: Table[Ref[Track]]  # the bodies' tracks that follow from the joints' coordinates

    freedoms: Table[Ref[Freedom]]  # those of the present solve
    equations: Table[Equation]
    shares: Table[
        Lanes
    ]  # for each equation: its scaled effort on each freedom, and then its overlap with each before it
    brief: bool  # the next solve need not say how bodies move that follow from their joints
    firmness: Lanes  # the product of the loops' pivots in the last solve, which is zero at a singular position,
    ranked_at: Lanes  # and that when the equations were last ranked
    indirect: Mask  # the last solve was the general one,
    fell_back: bool  # and some was since a step was last kept
