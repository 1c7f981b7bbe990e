"""The unknowns of the constraint solver, the order in which they are eliminated, and room for its rows and matrix."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from roadster.elements.element import Part
from roadster.engine.codes import FAR
from roadster.engine.model.constraints import LEAST_FIRMNESS
from roadster.packing.arena import Record
from roadster.packing.joint_rows import ExactRow, pack_joint_rows
from roadster.packing.masses import Carrier
from roadster.packing.vectors import IDENTITY
from roadster.scenario import Body, Scenario
from roadster.scenario.inertia import diagonal
from roadster.scenario.mechanism.tree import Assembly, spanning_tree

_BLOCKS_PER_NODE = 128  # room for what elimination fills in between bodies that touch
_ALL = (1.0, 1.0, 1.0)

Unknown = tuple[str, str]
"""The name of a body or joint, and the field of its record that leads to the node."""


def pack_nodes(
    engine: Record, scenario: Scenario, carriers: Mapping[str, Carrier], parts: Mapping[str, Part]
) -> tuple[int, dict[Unknown, Record]]:
    """`parts` are the joints. Returns how many blocks the matrix may need, and the exact rows, those of loops last."""
    solver, bodies = engine["solver"], dict(zip(scenario.bodies, engine.records("bodies"), strict=True))
    joints = pack_joint_rows(solver, scenario, parts, carriers) if parts else {}
    touching = any(
        c.stiffness is None or c.resists for body in scenario.bodies.values() for c in body.contacts.values()
    )
    if not (touching or solver.records("joint_rows")):
        return 0, {}
    assemblies = spanning_tree(scenario)
    order, closing = _elimination_order(scenario, assemblies, joints)
    nodes = dict(zip(order, solver.start(failed=0).add_records("nodes", len(order)), strict=True))
    doubts = False
    for place, ((name, field), node) in enumerate(nodes.items()):
        if name in bodies:
            doubtful = carriers[name].held and carriers[name].thin
            bodies[name].set(**{field: node})
            _pack_body_node(node.start(last_impulse=-FAR), field, scenario.bodies[name], carriers[name])
        else:
            doubtful = (name, field) in closing or scenario.bodies[scenario.joints[name].body].planar
            _pack_row_node(node, joints[name][field])
        node.set(place=place, doubtful=doubtful)
        if doubtful or name not in bodies:
            node.start(order=IDENTITY, kept=_ALL, firmest=LEAST_FIRMNESS)
        doubts |= doubtful
    solver.set(doubts=doubts, has_loops=bool(closing), symmetric=not touching)
    for name, body in bodies.items():
        for tankage in body.records("tankage"):
            tankage.set(solved=True)
            nodes[name, "shift"].set(coupled=True, partner=nodes[name, "turn"])
            nodes[name, "turn"].set(coupled=True, partner=nodes[name, "shift"])
    for assembly in assemblies:
        _link_assembly(assembly, bodies)
    room = _filled_blocks(scenario, order) + touching * _BLOCKS_PER_NODE * len(order)
    exact = {(name, field): row.record for name, rows in joints.items() for field, row in rows.items()}
    in_order = sorted(exact, key=closing.__contains__)
    return min(room, len(order) * (len(order) - 1) // 2) + 2, {row: exact[row] for row in in_order}


def _elimination_order(
    scenario: Scenario, assemblies: list[Assembly], joints: Mapping[str, Mapping[str, ExactRow]]
) -> tuple[list[Unknown], set[Unknown]]:
    """Leaves first, each body before its own joint, so that a tree fills nothing in and every pivot exists.

    A row that closes a loop waits for all of the loop below its top. Only then does a lost pivot mean redundancy.
    """
    links = {link.body: link for assembly in assemblies for link in assembly.links}
    children: dict[str | None, list[str]] = defaultdict(list)
    for link in links.values():
        children[link.parent].append(link.body)
    walk, waiting = [], list(children[None])
    while waiting:
        walk.append(body := waiting.pop())
        waiting += children[body]
    place: dict[str | None, int] = {body: index for index, body in enumerate(reversed(walk))} | {None: len(walk)}
    closing = [(name, field) for assembly in assemblies for name in assembly.closing for field in joints[name]]
    closing = [row for row in closing if row[1] != "gear_row"] + [
        (n, "gear_row") for n in joints if "gear_row" in joints[n]
    ]
    after: dict[str | None, list[Unknown]] = defaultdict(list)
    for row in closing:
        ends, last = set(_bodies_of(scenario, row)), None
        while len(ends) > 1:
            ends.remove(last := min(ends, key=place.__getitem__))
            ends.add(links[last].parent if last else None)
        after[last].append(row)
    order: list[Unknown] = []
    for body in reversed(walk):
        joint = links[body].joint
        own = [(joint, field) for field in joints[joint] if field != "gear_row"] if joint else []
        order += [(body, "shift"), (body, "turn"), *own, *after[body]]
    return order, set(closing)


def _bodies_of(scenario: Scenario, row: Unknown) -> Iterator[str | None]:
    joint = scenario.joints[row[0]]
    yield from (joint.body, joint.to)
    if joint.follows and row[1] == "gear_row":
        yield from _bodies_of(scenario, (joint.follows.joint, ""))


def _filled_blocks(scenario: Scenario, order: list[Unknown]) -> int:
    """Eliminate the joints' pattern, as if every row tied all its nodes to each other."""
    place = {unknown: index for index, unknown in enumerate(order)}
    later: dict[int, set[int]] = defaultdict(set)
    for name, joint in scenario.joints.items():
        fields = ("point_row", "turn_row", "gear_row")
        ends = filter(None, _bodies_of(scenario, (name, "gear_row")))
        tied = {place[body, field] for body in ends for field in ("shift", "turn")}
        tied |= {place[name, field] for field in fields if (name, field) in place}
        if joint.kind != "spring":
            later[min(tied)] |= tied - {min(tied)}
    for index in range(len(order)):
        if tied := later[index]:
            later[min(tied)] |= tied - {min(tied)}
    return sum(map(len, later.values()))


def _pack_body_node(node: Record, field: str, body: Body, carrier: Carrier) -> None:
    mass, _, inertia = body.mass_properties()
    if field == "shift":
        node.set(weight=diagonal(mass, mass, mass), free=(1.0, 0.0, 1.0) if body.planar else _ALL)
        node.set(heft=carrier.mass, length=1.0, mobility=1 / carrier.mass, least_size=carrier.mass)
        return
    weight = inertia if carrier.held else carrier.inertia
    typical = carrier.mass * carrier.length**2
    node.set(weight=diagonal(typical, weight[1][1], typical) if body.planar else weight)
    node.set(turns=True, free=(0.0, 1.0, 0.0) if body.planar else _ALL, heft=carrier.mass, length=carrier.length)
    # Nothing turns a slender bar about its own axis.
    moments = [np.where(carrier.inertia[i][i] > 0, carrier.inertia[i][i], np.inf) for i in range(3)]
    node.set(mobility=sum(1 / moment for moment in moments) / 2, least_size=typical)


def _pack_row_node(node: Record, row: ExactRow) -> None:
    row.record.set(equations=row.used)
    row.record.set(node=node.set(of_row=True, free=row.used, heft=1e-300, length=1.0, least_size=1 / row.heft))


def _link_assembly(assembly: Assembly, bodies: Mapping[str, Record]) -> None:
    members = [bodies[link.body] for link in assembly.links] if assembly.joints else []
    for member, following in zip(members, members[1:] + members[:1], strict=True):
        member.set(jointed=True, root=members[0], next_joined=following, anchored=not assembly.floats)


def reserve_solver(engine: Record, blocks: int, pair_limit: int, resisted: bool) -> None:
    solver = engine.set(has_resistance=resisted)["solver"]
    if blocks:
        solver.table("pair_rows", pair_limit)
        twists = pair_limit * resisted
        solver.table("twist_rows", twists)
        solver.table("blocks", blocks)
        solver.table("active", 0, room=len(solver.records("nodes")))
        for name in ("rows", "stops"):
            solver.table(name, 0, room=pair_limit + twists + len(solver.records("joint_rows")))
