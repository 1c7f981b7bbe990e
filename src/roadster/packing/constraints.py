"""The unknowns of the constraint solver, and room for its rows and its matrix."""

import numpy as np

from roadster.engine.codes import FAR
from roadster.packing.arena import Record
from roadster.scenario import Body, Scenario
from roadster.scenario.inertia import diagonal

_BLOCKS_PER_NODE = 128  # room for what elimination fills in between bodies that touch


def pack_nodes(engine: Record, scenario: Scenario) -> None:
    bodies = scenario.bodies.values()
    if all(contact.stiffness is not None for body in bodies for contact in body.contacts.values()):
        return
    solver = engine["solver"].start(failed=0)
    nodes = [
        node.set(place=place).start(last_impulse=-FAR)
        for place, node in enumerate(solver.add_records("nodes", 2 * len(bodies)))
    ]
    for record, body, shift, turn in zip(engine.records("bodies"), bodies, nodes[::2], nodes[1::2], strict=True):
        _pack_body(record.set(shift=shift, turn=turn), body, shift, turn)


def _pack_body(record: Record, body: Body, shift: Record, turn: Record) -> None:
    mass, _, inertia = body.mass_properties()
    gyration = np.sqrt((inertia[0][0] + inertia[1][1] + inertia[2][2]) / (2 * mass))
    if body.planar:
        inertia = diagonal(inertia[1][1], inertia[1][1], inertia[1][1])
    shift.set(weight=diagonal(mass, mass, mass), heft=mass, length=1.0, mobility=1 / mass)
    turn.set(weight=inertia, heft=mass, length=gyration, mobility=sum(1 / inertia[i][i] for i in range(3)) / 2)
    shift.set(free=(1.0, 0.0, 1.0) if body.planar else (1.0, 1.0, 1.0))
    turn.set(free=(0.0, 1.0, 0.0) if body.planar else (1.0, 1.0, 1.0))


def reserve_solver(engine: Record, pair_limit: int) -> None:
    solver = engine["solver"]
    if nodes := len(solver.records("nodes")):
        solver.table("pair_rows", pair_limit)
        solver.table("blocks", min(nodes * (nodes - 1) // 2, _BLOCKS_PER_NODE * nodes) + 2)
        solver.table("active", 0, room=nodes)
        for name in ("rows", "stops"):
            solver.table(name, 0, room=pair_limit)
