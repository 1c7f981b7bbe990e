"""The bodies as a tree of links, whose joints' coordinates are integrated in place of the bodies' own states."""

from collections.abc import Mapping

import numpy as np

from roadster.elements.element import Site
from roadster.elements.joints import coordinate_track
from roadster.engine.jit.layout import LANES
from roadster.engine.model.links import MOST_EQUATIONS
from roadster.orientation import UPRIGHT, hamilton, is_turned, quat_from_euler, quat_multiply
from roadster.packing.arena import Number, Record
from roadster.packing.bodies import STATES
from roadster.packing.constraints import Unknown
from roadster.packing.elements import Sites
from roadster.packing.vectors import IDENTITY, ZERO, Vector, attitude_matrix, components, dot, scale
from roadster.scenario import Body, Scenario
from roadster.scenario.mechanism.keys import Joint
from roadster.scenario.mechanism.start import Start
from roadster.scenario.mechanism.tree import Link, spanning_tree

# The tracks of a body that follow from each kind of joint that it can hang on.
_POSED = {"hinge": STATES, "slider": STATES, "weld": STATES, "ball": ("position", "velocity")}


def pack_links(
    engine: Record, scenario: Scenario, sites: Sites, exact: Mapping[Unknown, Record], linked: bool
) -> list[Record]:
    """Returns the bodies' tracks that follow from the joints."""
    solver, site = engine["solver"], sites["", "joints"]
    # A fixed step is there to compare with a user's own solver, and tanks move a body's centre of mass.
    linked &= scenario.run.method not in ("rk4", "classroom") and not any(b.tanks for b in scenario.bodies.values())
    links = [link for assembly in spanning_tree(scenario) for link in assembly.links]
    links = [_hung_or_free(link, scenario) for link in links] if linked and solver.records("joint_rows") else []
    hung = {(link.joint, field) for link in links for field in ("point_row", "turn_row")}
    in_tree = [row.set(in_tree=True) for key, row in exact.items() if key in hung]
    engine["tree"].add_references("rows", in_tree)
    solver.add_references("loose_rows", [row for key, row in exact.items() if key not in hung])
    solver.set(drifts=len(solver.records("joint_rows")) > len(in_tree))
    posed = _pack_tree(engine, site, links) if links else []
    engine["tree"].add_references("posed", posed)
    return posed


def _hung_or_free(link: Link, scenario: Scenario) -> Link:
    """A body on any other joint is a root, and that joint's rows hold it."""
    joint = scenario.joints[link.joint] if link.joint else None
    hangs = joint and joint.kind in _POSED and not joint.releases and _keeps_plane(joint, scenario)
    return link if hangs else Link(link.body, None, None)


def _keeps_plane(joint: Joint, scenario: Scenario) -> bool:
    if not (scenario.bodies[joint.body].planar and joint.has_coordinate):
        return True
    x, y, z = joint.geometry(scenario.bodies).axis
    return not np.any(abs(x) + abs(z) if joint.kind == "hinge" else y)


def _pack_tree(engine: Record, site: Site, links: list[Link]) -> list[Record]:
    tree, packer, posed = engine["tree"], site.packer, list[Record]()
    engine["world"]["quaternion_scalar"].set(now=(1.0, 0.0, 0.0))
    records = dict(zip((link.body for link in links), tree.add_records("links", len(links)), strict=True))
    youngest = {link.parent: link for link in links}
    for link in links:
        record, body, keys = records[link.body], packer.bodies[link.body], packer.scenario.bodies[link.body]
        parent = records[link.parent] if link.parent else tree["ground"].set(body=engine["world"], gain=2.0)
        record.set(body=body, parent=parent, carries=link.body in youngest, youngest=youngest[link.parent] is link)
        for node in ("shift", "turn"):
            body.follow(node).set(link=record)
        kind = _hang(record, link, site) if link.joint else None
        ways = _freedoms(keys, kind)
        for freedom, (turns, axis) in zip(record.add_records("freedoms", len(ways)), ways, strict=True):
            freedom.set(turns=turns, axis=axis)
        body.set(posed=kind not in (None, "ball"))
        posed += [body[name] for name in _POSED.get(kind or "", ())]
    return posed


def _hang(record: Record, link: Link, site: Site) -> str:
    """Returns the kind of its joint."""
    assert link.joint
    (joint, keys, _), bodies, start = site.parts[link.joint], site.packer.scenario.bodies, site.packer.start
    rest = _relative_attitude(bodies[link.body], bodies[link.parent] if link.parent else None)
    if start.bodies[link.body].turned:
        side = _side(link, rest, keys, bodies, start)
        rest = tuple(side * part for part in rest)
    scalar, *vector = rest
    record.set(hangs=True, joint=joint.set(linked=True), reversed=keys.body != link.body)
    record.set(rest_scalar=scalar, rest_vector=tuple(vector), scalar=scalar, vector=tuple(vector))
    if keys.kind == "slider":
        site.states.append(coordinate_track(joint, start.positions[link.joint]))
    if keys.has_coordinate:
        speed = joint["speed"].start(start=(start.velocities[link.joint], 0.0, 0.0))
        site.states.append(speed.set(unit=1 / 3, relative=0.01))  # as for the rates of a free, round body
    return str(keys.kind)


def _relative_attitude(body: Body, parent: Body | None) -> Vector:
    """As a quaternion, in the stated pose."""
    if not (is_turned(body.attitude) or (parent and is_turned(parent.attitude))):
        return (1.0, 0.0, 0.0, 0.0) if parent else UPRIGHT
    own, base = (
        quat_from_euler(*map(np.nan_to_num, each.attitude)) if each else np.eye(4)[0] for each in (body, parent)
    )
    return components(quat_multiply(base * (1, -1, -1, -1), own))


def _side(link: Link, rest: Vector, joint: Joint, bodies: Mapping[str, Body], start: Start) -> Number:
    """The sign that makes a link which was moved to its start begin with the quaternion of its roll, pitch and yaw."""
    assert link.joint
    found = hamilton(start.bodies[link.parent].quaternion, rest) if link.parent else rest
    if joint.kind == "hinge":
        half = start.positions[link.joint] * (0.5 if joint.body == link.body else -0.5)
        axis = joint.geometry(bodies).axis
        axis_B = tuple(dot(own, axis) for own in attitude_matrix(bodies[link.body].attitude))
        found = hamilton(found, (np.cos(half), *scale(axis_B, np.sin(half))))
    return np.copysign(1.0, sum(a * b for a, b in zip(found, start.bodies[link.body].quaternion, strict=True)))


def _freedoms(body: Body, kind: str | None) -> list[tuple[bool, Vector]]:
    """Whether each turns, and its axis unless the pose decides that."""
    turns = [(True, axis) for axis in (IDENTITY[1:2] if body.planar else IDENTITY)]
    slides = [(False, axis) for axis in (IDENTITY[::2] if body.planar else IDENTITY)]
    return {None: slides + turns, "ball": turns, "hinge": [(True, ZERO)], "slider": [(False, ZERO)], "weld": []}[kind]


def reserve_direct_solve(engine: Record, pair_rows: int) -> None:
    tree = engine["tree"]
    if links := tree.records("links"):
        freedoms = sum(len(link.records("freedoms")) for link in links)
        rows = len(engine["solver"].records("joint_rows")) - tree.length("rows") + pair_rows
        equations = min(3 * rows, LANES * MOST_EQUATIONS)
        tree.table("freedoms", 0, room=freedoms)
        tree.table("equations", 0, room=equations)
        tree.table("shares", (equations + 3) * (freedoms + equations))  # Ranking a row tries three more.
