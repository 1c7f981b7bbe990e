"""Constraints, and the sparse equations that find their forces."""

from __future__ import annotations

from typing import TYPE_CHECKING

from roadster.engine.jit.layout import Ref, Struct, Table, inline

if TYPE_CHECKING:
    from roadster.engine.jit.lanes import Lanes, Mask, Mat3, Vec3
    from roadster.engine.model.links import Link

LEAST_FIRMNESS = 1e-6
"""What a doubtful node's `firmest` starts from, so that a run which starts at a singular position knows it."""


class Node(Struct):
    """Three unknowns: a body's motion along the world's axes, or about its own; or the force of an exact row."""

    place: int  # in the order of elimination
    doubtful: bool  # its equations may depend on those before it
    of_row: bool
    turns: bool  # it is a body's rotation
    link: Ref[Link]  # that body's, if there are links
    weight: Mat3  # mass or inertia
    coupled: bool  # its body's centre of mass may leave its datum, and then
    partner: Ref[Node]  # the body's other node
    coupling: Mat3  # loads this one too
    free: Vec3  # zero along a locked axis
    heft: Lanes  # its body's mass, or one like it if that has none
    length: Lanes  # turns its motion into metres
    least_size: Lanes
    mobility: Lanes  # about the largest motion that a unit load gives it alone

    used: Mask
    velocity: Vec3
    last_impulse: Lanes  # when
    load: Vec3
    value: Vec3
    centre: Vec3  # the last value that could be trusted
    residual: Vec3
    stress: Lanes  # the size of the terms that cancel in the residual
    change: Vec3
    diagonal: Mat3
    size: Lanes  # of the terms that cancel in the diagonal
    right: Mat3  # the inverse of the pivot's upper factor
    first_block: int  # -1 for none
    order: Mat3  # a doubtful node's equations, firmest first,
    kept: Vec3  # and one for each that is independent
    firmest: Lanes  # the most that its weakest pivot has ever been, beside its size
    unmet: Vec3  # what the others are left short by

    embedded = True
    scratch = (
        *("weight", "free", "velocity", "load", "value", "centre", "residual", "stress", "change", "diagonal", "size"),
        *("right", "unmet", "coupling"),
    )


class Block(Struct):
    """The entries that tie a node to a later one."""

    later: Ref[Node]
    next_block: int
    upper: Mat3
    lower: Mat3


class Term(Struct):
    node: Ref[Node]
    lever: Mat3  # the load on the node, for a unit force along each of the row's axes


class Row(Struct):
    """A force along three axes that holds a relative motion. A contact's axes are its normal, forward and side."""

    exact: bool  # it always holds, and has a node for its force
    in_tree: bool  # a link hangs on its joint
    braces: bool  # one of its bodies has no inertia of its own about some axis
    node: Ref[Node]
    equations: Vec3  # one for each that it has until its joint is released
    slack: Lanes  # how it gives when a load is shared out among exact rows

    terms: Table[Term] = inline(8)
    count: int
    axes: Mat3
    heft: Lanes  # a typical force for a unit of motion
    length: Lanes  # turns its motion into metres
    light: Lanes  # and one that is safely less
    gap: Vec3  # of a joint's row: what should be zero,
    pull: Vec3  # and its second derivative if the nodes had none
    solving: Mask
    bias: Vec3  # the motion when the nodes have none
    slip: Vec3  # more of it, which only steers friction
    least: Lanes  # the first axis takes a force between these,
    most: Lanes
    grip: Lanes  # the others one of up to grip + friction x that,
    friction: Lanes
    rolls: bool  # and a wheel's second axis one within `brake` of `drive`
    drive: Lanes
    brake: Lanes
    drag: Lanes  # more brake, for each newton of load
    borne: bool  # a resistance's bounds follow the load on another row,
    bearing: Ref[Row]
    spinning: Lanes  # times these
    rolling: Lanes
    force: Vec3
    direct: Vec3  # what the direct solve found
    guess: Vec3  # the force that the solve began with
    motion: Vec3
    centre: Vec3
    step: Vec3  # the force changes by step - gain @ (the change of motion)
    gain: Mat3
    closed: Mask  # the rest is for a row that pushes only while a gap is closed
    touching: Mask
    loaded: Mask
    sticking: Mask  # it has all but stopped slipping,
    locking: Mask  # and rolling
    crowded: Mask  # one of its bodies has been struck elsewhere since its own last impact
    fall: Lanes  # the size of its body's acceleration
    roughness: Lanes  # its coefficient of friction
    restitution: Lanes
    striking: Mask
    first_strike: Mask
    rebound: Lanes
    impulse: Vec3
    impact_speed: Lanes
    impact_energy: Lanes
    last_impact: Lanes
    closing: Mask  # it has come to rest with a little speed left


class Solver(Struct):
    nodes: Table[Node]
    blocks: Table[Block]
    pair_rows: Table[Row]  # one for each pair of the pool
    twist_rows: Table[Row]  # and another, if any contact resists rolling or spinning
    joint_rows: Table[Row]
    exact_rows: Table[Row]  # the first of those
    loose_rows: Table[Ref[Row]]  # those of them that no link hangs on
    jointed: bool  # there are some joint rows
    drifts: bool  # and not only those that links hang on
    doubts: bool  # some node is doubtful
    has_loops: bool
    releases: bool  # some joint may be released
    symmetric: bool  # no row has friction, so the matrix's lower half need not be kept

    rows: Table[Ref[Row]]  # those of the next solve
    stops: Table[Ref[Row]]  # those with a gap
    active: Table[Ref[Node]]
    blocks_used: int
    level: int  # whether the joints' rows hold positions, velocities or accelerations
    ranking: Mask  # the next solve judges the doubtful nodes anew
    sharing: bool
    regularity: Lanes  # near zero at a singular position
    opening: Lanes  # the widest gap of a doubtful row
    noise: Lanes  # a motion of the last solve that is smaller than this means nothing
    jammed: Mask  # the last solve's forces had no bound
    failed: Mask  # a solve has not converged since this was last cleared
    drifted: Mask  # the state last watched should be put back on its constraints
    pending: Mask  # and that should not wait for the next step
    horizon: Lanes  # the longest step before a slide ends

    scratch = (
        "blocks",
        "pair_rows",
        "twist_rows",
        "joint_rows",
        "exact_rows",
        "loose_rows",
        "rows",
        "stops",
        "active",
    )  # Each solve fills them.
